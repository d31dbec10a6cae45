"""The setting ``history``: reading its snapshots once, and giving each operator its past."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from sphinxext_opdocs.catalog.cache import CacheFile, digest
from sphinxext_opdocs.catalog.source_spec import SourceSpec
from sphinxext_opdocs.checks.history import History
from sphinxext_opdocs.model import Library, Location, Operator
from sphinxext_opdocs.model.records import Release
from sphinxext_opdocs.support.dependencies import stamp_of
from sphinxext_opdocs.support.errors import OpdocsError


@dataclass(frozen=True)
class Past:
    """What today's operators of one source are compared with."""

    history: History
    #: The release that today's operators are, in which nothing has happened yet.
    today: Release
    old_names: Mapping[str, str]

    def added_to(self, operator: Operator) -> Operator:
        releases = self.history.releases_of(operator, self.today, self.old_names)
        return replace(operator, history=releases) if releases else operator


def past_of(
    spec: SourceSpec, version: str, operators: Mapping[str, Operator], cache: Path
) -> Past | None:
    """*operators* are all that the source declares, at *version*, which may be empty."""
    if not spec.history:
        return None
    history = _history(spec.history, cache)
    if operators.keys().isdisjoint(history.operators):
        message = "the snapshot has none of this source's operators. Correct 'history'."
        raise OpdocsError(message, Location(str(spec.history[-1][1])))
    # What differs from the snapshot of today's own version has not been released.
    release = version.partition("+")[0]
    is_released = release not in ("", *(name for name, _ in spec.history))
    today = Release(release) if is_released else Release(history.version, is_later=True)
    return Past(history, today, history.old_names(operators))


def _history(snapshots: tuple[tuple[str, Path], ...], cache: Path) -> History:
    stamps = [stamp_of(str(path)) for _, path in snapshots]
    file = CacheFile(cache / f"{digest(snapshots)}.history", stamps)
    cached: list[History] = file.read()
    if cached:
        return cached[0]
    (version, path), *later = snapshots
    history = History.starting_with(version, _read(path).operators)
    for version, path in later:
        history = history.followed_by(version, _read(path).operators)
    file.replace(history)
    return history


def _read(path: Path) -> Library:
    from sphinxext_opdocs.model import snapshot_format  # it is slow to import, and rarely needed

    return snapshot_format.read_whole(path)
