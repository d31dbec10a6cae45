"""Narrowing a source to some devices, whether a file describes them or they have to be measured."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sphinxext_opdocs.catalog.loading import LoadedSource
from sphinxext_opdocs.model import Operator
from sphinxext_opdocs.support.errors import OpdocsError, choose_from


def known_devices(loaded: LoadedSource) -> set[str]:
    """The devices that have rows before anything is measured."""
    return loaded.overlays.devices | _devices_in(loaded.declared.values())


def measuring_only(loaded: LoadedSource, devices: Sequence[str], *, traces: bool) -> LoadedSource:
    """The source with measuring limited to *devices*, if any are given.

    A device that a file describes is not looked for on this machine, unless the settings measure it
    too. With *traces*, a backend's list still gets the decompositions that measuring finds.
    """
    if not devices or not loaded.prober or not loaded.spec.probe:
        return loaded
    measured = loaded.spec.probe.devices
    live = tuple(one for one in devices if one in measured or one not in loaded.overlays.devices)
    if traces and not live and loaded.overlays.listed_devices.intersection(devices):
        live = measured[:1]
    return replace(loaded, prober=loaded.prober.on(live))


def refuse_unknown(devices: Sequence[str], loaded: LoadedSource, shown: Iterable[Operator]) -> None:
    known = known_devices(loaded) | _devices_in(shown)
    for device in devices:
        if device not in known:
            remedy = choose_from(device, known) if known else "Set 'probe' or 'availability'."
            raise OpdocsError(f"{loaded.source.name} has no device {device!r}. {remedy}")


def with_rows_of(operator: Operator, devices: Sequence[str]) -> Operator:
    """*operator* with only the rows of *devices*, if any are given."""
    if not devices:
        return operator
    overloads = (
        replace(one, availability=tuple(row for row in one.availability if row.device in devices))
        for one in operator.overloads
    )
    return replace(operator, overloads=tuple(overloads))


def _devices_in(operators: Iterable[Operator]) -> set[str]:
    overloads = (overload for operator in operators for overload in operator.overloads)
    return {row.device for overload in overloads for row in overload.availability}
