"""The keys of a source's ``probe`` setting."""

from __future__ import annotations

from dataclasses import dataclass

from sphinxext_opdocs.support.keys import TEXTS, Given, Key, ValueType, as_text, as_texts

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


@dataclass(frozen=True)
class ProbeSettings:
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
