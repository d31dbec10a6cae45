"""Options that several commands share."""

from __future__ import annotations

import argparse
from pathlib import Path

from sphinxext_opdocs.render.markdown.markdown_style import Markdown
from sphinxext_opdocs.render.plain.style import Style
from sphinxext_opdocs.render.text.text_style import PlainText

STYLES: dict[str, Style] = {"text": PlainText(), "markdown": Markdown()}
_MAX_LINES = 200


def add_output_arguments(parser: argparse.ArgumentParser, metavar: str) -> None:
    parser.add_argument("-o", "--output", required=True, type=Path, metavar=metavar)
    parser.add_argument(
        "--check",
        action="store_true",
        dest="only_check",
        help=f"exit 1 if {metavar} is out of date",
    )


def at_most(lines: list[str]) -> list[str]:
    """The first of the lines with which ``--check`` says what differs."""
    more = [f"... and {len(lines) - _MAX_LINES} more lines"] if len(lines) > _MAX_LINES else []
    return lines[:_MAX_LINES] + more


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
