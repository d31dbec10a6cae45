"""``opdocs matrix``: the table of operators by dtypes."""

from __future__ import annotations

import argparse

from sphinxext_opdocs.cli import one_source
from sphinxext_opdocs.cli.options import STYLES
from sphinxext_opdocs.overlays.tables import csv_text
from sphinxext_opdocs.render.views.overlay_table import overlay_table

HELP = "print the dtype table"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=[*STYLES, "csv"], default="text")
    one_source.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    source, library = one_source.load(options)
    cells = overlay_table(library.operators)
    if options.format == "csv":
        print(csv_text.to_text(cells), end="")
    else:
        style = STYLES[options.format]
        print(style.table([[style.text(cell) for cell in row] for row in cells]))
    return one_source.report(source)
