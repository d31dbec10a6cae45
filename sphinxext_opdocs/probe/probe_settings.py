"""The keys of a source's ``probe`` setting."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.support.keys import PATHS, TEXTS, Given, Key, ValueType, as_text, as_texts

_DEFAULT_DEVICES = ("cpu",)


def _as_devices(given: Given) -> tuple[str, ...]:
    return tuple(dict.fromkeys(device.lower() for device in as_texts(given))) or _DEFAULT_DEVICES


def _as_dotted_name(given: Given) -> str:
    if callable(given.value):
        raise given.should_be("the function's dotted name, such as 'mylib.docs.samples'")
    return as_text(given)


def _as_seconds(given: Given) -> float:
    if type(given.value) not in (int, float) or not given.value > 0:
        raise given.should_be("a positive number of seconds")
    return float(given.value)


def _as_tolerances(given: Given) -> tuple[tuple[str, float], ...] | None:
    """The user's tolerance for each dtype. True sets none, and False turns the check off."""
    expected = "True, False, or a dict of tolerances such as {'float16': 0.01}"
    if isinstance(given.value, bool):
        return () if given.value else None
    if not isinstance(given.value, Mapping):
        raise given.should_be(expected)
    tolerances = []
    for spelling, tolerance in given.value.items():
        dtype = dtypes.from_spelling(str(spelling))
        is_valid = type(tolerance) in (int, float) and tolerance >= 0
        if not dtype or not is_valid:
            raise given.should_be(expected)
        tolerances.append((dtype, tolerance))
    return tuple(sorted(tolerances))


@dataclass(frozen=True)
class ProbeSettings:
    """How one source is measured. Each field is a key in ``conf.py`` and a command-line option."""

    devices: tuple[str, ...] = Key(
        "devices",
        ValueType(_as_devices, TEXTS.argparse_options),
        "torch devices. An absent one gets a row of unknowns.",
        '`["cpu"]`',
        flags=("--device",),
        metavar="DEVICE",
    ).field(_DEFAULT_DEVICES)
    samples: str = Key(
        "samples",
        ValueType(_as_dotted_name),
        "The dotted name of a function that supplies calls.",
        metavar="FUNCTION",
    ).field("")
    skip: tuple[str, ...] = Key(
        "skip", TEXTS, "Globs of operators or overloads never to call.", metavar="GLOB"
    ).field(())
    timeout: float = Key(
        "timeout",
        ValueType(_as_seconds, {"type": float}),
        "Seconds for one call.",
        "`10`",
        metavar="SECONDS",
    ).field(10.0)
    calls: tuple[Path, ...] = Key(
        "calls",
        PATHS,
        "Files from `opdocs record`, whose calls come before any search.",
        metavar="FILE",
    ).field(())
    #: None when results are not checked.
    compare: tuple[tuple[str, float], ...] | None = Key(
        "compare",
        ValueType(_as_tolerances, {"action": argparse.BooleanOptionalAction}),
        "Whether to compare each dtype's results with a reference. "
        "A dict sets relative tolerances by dtype.",
        "`True`",
    ).field(())
