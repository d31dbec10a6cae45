"""What an entry says of an operator's past: when it came, changed and was deprecated."""

from __future__ import annotations

from collections.abc import Iterator

from sphinxext_opdocs.model import Operator, Prose, dtypes
from sphinxext_opdocs.model.deprecation import deprecation_in
from sphinxext_opdocs.model.records import Gain, Release
from sphinxext_opdocs.render.views.phrases import Code, Phrase


def _when(release: Release) -> str:
    return f"{'after' if release.is_later else 'in'} {release.version}"


def _since(release: Release) -> str:
    return f"{'after' if release.is_later else 'since'} {release.version}"


def arrival(operator: Operator) -> str:
    """Such as "Added in 1.1". It is empty for an operator of the oldest snapshot."""
    first = next((release for release in operator.history if release.is_first), None)
    return f"Added {_when(first)}" if first else ""


def deprecation_notice(operator: Operator, shown: Prose | None) -> str:
    """Such as "Deprecated since 2.0: Use blur.". It is empty if the *shown* text says so itself."""
    if not operator.is_deprecated or deprecation_in(shown):
        return ""
    stated = operator.deprecation
    seen = [release for release in operator.history if release.deprecates]
    if stated and stated.since:
        lead = f"Deprecated since {stated.since}"
    else:
        lead = f"Deprecated {_since(seen[-1])}" if seen else "Deprecated"
    if stated and stated.message:
        return f"{lead}: {stated.message}"
    return f"{lead}." if seen or stated else ""  # otherwise the badge has said it all


def release_notes(operator: Operator) -> Iterator[Phrase]:
    """A sentence for each release that changed the operator, the newest first."""
    for release in reversed(operator.history):
        if release.changes:
            yield (f"Changed {_when(release)}: {'; '.join(release.changes)}.",)
        if release.deprecates:
            yield (f"Deprecated {_when(release)}.",)
        if release.old_name:
            yield (f"Renamed {_when(release)}, from ", Code(release.old_name), ".")


def support_notes(operator: Operator) -> Iterator[Phrase]:
    """Sentences such as "cuda: float16 since 1.1.", for what is still supported."""
    told: set[tuple[str, tuple[str, ...], str]] = set()
    for release in reversed(operator.history):
        new_devices = {(g.device, g.overloads) for g in release.gains if not g.dtypes}
        for gain in release.gains:
            if gain.dtypes and (gain.device, gain.overloads) in new_devices:
                continue  # a new device brings all its dtypes
            keys = {(gain.device, gain.overloads, name) for name in _still_held(operator, gain)}
            names = [name for *_, name in keys - told]
            told |= keys
            if names:
                subject = ", ".join((gain.device, *gain.overloads))
                what = dtypes.in_brief(names) if gain.dtypes else "Supported"
                yield (f"{subject}: {what} {_since(release)}.",)


def _still_held(operator: Operator, gain: Gain) -> list[str]:
    """The gain's dtypes that have a yes today. The empty name stands for the device itself."""
    overloads = [
        o for o in operator.current_overloads if o.label in gain.overloads or not gain.overloads
    ]
    rows = [row for one in overloads for row in one.availability if row.device == gain.device]
    if gain.dtypes:
        return [name for name in gain.dtypes if any(name in row.supported for row in rows)]
    has_key = any(gain.device in map(str.lower, one.backends) for one in overloads)
    runs = any(row.runs for row in rows)
    return [""] if runs or (has_key and not rows) else []
