"""``opdocs support``: how many overloads each device runs natively."""

from __future__ import annotations

import argparse
import sys

from sphinxext_opdocs.cli import one_source
from sphinxext_opdocs.render.views import device_support
from sphinxext_opdocs.support.errors import OpdocsError, choose_from

HELP = "print each device's share of native overloads"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tag", action="append", default=[], help="count overloads with this tag")
    parser.add_argument(
        "--fail-under", type=_percent, metavar="PERCENT", help="exit 1 if a share is smaller"
    )
    one_source.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    asked = [device.lower() for device in options.devices or ()]
    source, library = one_source.load(options, tags=options.tag, only_devices=asked)
    known = device_support.devices_of(library.operators)
    if not known:
        raise OpdocsError(f"{source.name} has no device's rows. Set 'probe' or 'availability'.")
    for device in asked:
        if device not in known:
            remedy = choose_from(device, known)
            raise OpdocsError(f"{source.name} has no device {device!r}. {remedy}")
    shares = [device_support.share_of(library.operators, d, options.tag) for d in asked or known]
    for share in shares:
        print(f"{share.device}: {share.text} ({share.percent:.1f}% native)")
    short = [share.device for share in shares if share.percent < (options.fail_under or 0)]
    if short:
        print(f"under {options.fail_under:g}%: {', '.join(short)}", file=sys.stderr)
    # Stale rows do not fail the command, since a backend's file often covers several sources.
    one_source.report(source)
    return 1 if short else 0


def _percent(text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise argparse.ArgumentTypeError(f"{text!r} is no number from 0 to 100")
    return number
