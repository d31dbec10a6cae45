"""``opdocs support``: how many overloads each device runs natively, or whether a model runs."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from sphinxext_opdocs.catalog import model_files, model_operators
from sphinxext_opdocs.catalog.cache import cache_folder
from sphinxext_opdocs.cli import one_source
from sphinxext_opdocs.cli.options import STYLES
from sphinxext_opdocs.cli.terminal_progress import show_progress
from sphinxext_opdocs.plan.model_report import report_on
from sphinxext_opdocs.render.plain.model_report import report_text
from sphinxext_opdocs.render.views import device_support
from sphinxext_opdocs.support.errors import OpdocsError

HELP = "print each device's share of native overloads, or whether a model runs"
#: A model that may or may not run must not pass in CI, and is not known to fail either.
_EXIT_STATUSES = {"blocked": 1, "unknown": 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tag", action="append", default=[], help="count overloads with this tag")
    parser.add_argument(
        "--fail-under", type=_percent, metavar="PERCENT", help="exit 1 if a share is smaller"
    )
    parser.add_argument(
        "--model",
        type=Path,
        metavar="FILE",
        help="judge a .pt2 or .onnx file or a list of names: exit 1 if blocked, 3 if unknown",
    )
    parser.add_argument("--format", choices=[*STYLES], default="text", help="of a model's report")
    one_source.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    return _check_model(options) if options.model else _print_shares(options)


def _print_shares(options: argparse.Namespace) -> int:
    source, library = one_source.load(options, tags=options.tag)
    devices = one_source.asked_devices(options) or device_support.devices_of(library.operators)
    if not devices:
        raise OpdocsError(f"{source.name} has no device's rows. Set 'probe' or 'availability'.")
    shares = [device_support.share_of(library.operators, one, options.tag) for one in devices]
    for share in shares:
        print(f"{share.device}: {share.text} ({share.percent:.1f}% native)")
    short = [share.device for share in shares if share.percent < (options.fail_under or 0)]
    if short:
        print(f"under {options.fail_under:g}%: {', '.join(short)}", file=sys.stderr)
    # Stale rows do not fail the command, since a backend's file often covers several sources.
    one_source.report(source)
    return 1 if short else 0


def _check_model(options: argparse.Namespace) -> int:
    if options.tag or options.fail_under is not None or "::" in options.name:
        raise OpdocsError("--model chooses the operators. Drop --tag, --fail-under and ::GLOB.")
    cache = cache_folder()
    graph = model_files.read(options.model, cache)
    spec = model_operators.at_opset(one_source.spec_of(options, needs_devices=True), graph)
    loaded = one_source.loaded_for_devices(spec, options)
    devices = one_source.asked_devices(options)
    with one_source.suggesting_devices(loaded, devices):
        model = model_operators.gather(
            options.model, graph, [loaded], devices, cache, show_progress
        )
    report = report_on(model)
    print(report_text(report, STYLES[options.format]))
    one_source.report(loaded.source)
    return _EXIT_STATUSES.get(report.verdict, 0)


def _percent(text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise argparse.ArgumentTypeError(f"{text!r} is no number from 0 to 100")
    return number
