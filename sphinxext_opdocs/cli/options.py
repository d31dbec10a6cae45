"""Options that several commands share."""

from __future__ import annotations

import argparse
from pathlib import Path

from sphinxext_opdocs.extension.gate_only import Project
from sphinxext_opdocs.render.markdown import Markdown
from sphinxext_opdocs.render.plain.style import Style
from sphinxext_opdocs.render.text import Text
from sphinxext_opdocs.support.errors import OpdocsError

STYLES: dict[str, Style] = {"text": Text(), "markdown": Markdown()}


def conf_file(folder: str) -> Path:
    conf = Path(folder, "conf.py").resolve()
    if not conf.is_file():
        raise OpdocsError(f"there is no {conf}. Name the folder that holds conf.py.")
    return conf


def add_project_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("docs", metavar="DOCS_DIR", help="the folder with the pages")
    parser.add_argument(
        "-c", dest="conf", metavar="CONF_DIR", help="the folder with conf.py, if it is another"
    )
    parser.add_argument(
        "-t", dest="tags", metavar="TAG", action="append", default=[], help="as for sphinx-build"
    )


def project_of(options: argparse.Namespace) -> Project:
    """Without ``-c``, conf.py is beside the pages or in the folder above them."""
    pages = Path(options.docs).resolve()
    if not pages.is_dir():
        raise OpdocsError(
            f"there is no folder {pages}. Name the one that holds conf.py and the pages."
        )
    is_above = not (pages / "conf.py").exists() and (pages.parent / "conf.py").exists()
    conf = conf_file(options.conf or str(pages.parent if is_above else pages))
    return Project(conf, pages, tuple(options.tags))
