"""``opdocs show``: printing entries on the terminal."""

from __future__ import annotations

import argparse
import re

from sphinxext_opdocs.cli import one_source
from sphinxext_opdocs.cli.options import STYLES
from sphinxext_opdocs.model import snapshot_format
from sphinxext_opdocs.render.plain.entries import entry_text
from sphinxext_opdocs.render.rst.environment import Templates
from sphinxext_opdocs.render.rst.helpers import Helpers
from sphinxext_opdocs.render.rst.rendered import titled_entry
from sphinxext_opdocs.render.views.entry import EntryView

HELP = "print entries"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=[*STYLES, "rst", "json"], default="text")
    one_source.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    source, library = one_source.load(options)
    views = (EntryView.alone(operator, source) for operator in library.operators)
    if options.format == "json":
        print(snapshot_format.to_text(library), end="")
    elif options.format == "rst":
        templates = Templates(Helpers())
        for view in views:
            print(re.sub(r"\n{3,}", "\n\n", titled_entry(view, templates)))
    else:
        for view in views:
            print(entry_text(view, STYLES[options.format], for_author=True))
    return one_source.report(source)
