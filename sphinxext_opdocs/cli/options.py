"""Options that several commands share."""

from __future__ import annotations

import argparse

from sphinxext_opdocs.render.markdown import Markdown
from sphinxext_opdocs.render.plain.style import Style
from sphinxext_opdocs.render.text import Text

STYLES: dict[str, Style] = {"text": Text(), "markdown": Markdown()}


def add_project_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "docs",
        metavar="DOCS_DIR",
        nargs="?",
        default=".",
        help="the folder with the pages, or a pyproject.toml",
    )
    parser.add_argument(
        "-c", dest="conf", metavar="CONF_DIR", help="the folder with conf.py, if it is another"
    )
    parser.add_argument(
        "-t", dest="tags", metavar="TAG", action="append", default=[], help="as for sphinx-build"
    )
