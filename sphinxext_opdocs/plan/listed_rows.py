"""What a device's own file or kernels name: among a source's operators, and beyond them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from sphinxext_opdocs.catalog.lookup import Source
from sphinxext_opdocs.model import Availability, Operator, Overload
from sphinxext_opdocs.overlays.one_file import combined
from sphinxext_opdocs.overlays.overlay_file import SupportClaim


def only_listed(operator: Operator, devices: Collection[str]) -> Operator | None:
    """*operator* with the overloads that one of *devices* names. No devices stand for all."""
    names = frozenset(
        overload.name
        for overload in operator.current_overloads
        for row in overload.availability
        if _is_named(row) and (not devices or row.device in devices)
    )
    return operator.narrowed(names) if names else None


def _is_named(row: Availability) -> bool:
    if row.is_from_list:
        return row.evidence == "stated"
    return row.status == "native" and not row.composite


def other_operators(sources: Sequence[Source], devices: Collection[str]) -> list[Operator]:
    """An operator without a signature for each listed name that none of *sources* has."""
    by_name: dict[str, dict[str, list[SupportClaim]]] = {}
    for claim in _in_no_source(sources):
        device = claim.availability.device
        if not devices or device in devices:
            by_name.setdefault(claim.full_name, {}).setdefault(device, []).append(claim)
    return [
        Operator(name, (Overload("", availability=tuple(map(combined, by_device.values()))),))
        for name, by_device in by_name.items()
    ]


def _in_no_source(sources: Sequence[Source]) -> Iterable[SupportClaim]:
    """Several sources may share a file. Then a row has to be left over by each of them."""
    left_over = [set(source.other_rows) for source in sources]
    files = [{row.file for row in source.rows} for source in sources]
    for claim in dict.fromkeys(claim for source in sources for claim in source.other_rows):
        readers = (n for n, used in enumerate(files) if claim.location.file in used)
        if all(claim in left_over[n] for n in readers):
            yield claim
