"""What happened to each operator in each release, from the snapshots of those releases."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from sphinxext_opdocs.checks.comparing import differences_of, renames_between
from sphinxext_opdocs.model import Availability, Operator, Overload, Prose
from sphinxext_opdocs.model.records import Gain, Release


@dataclass(frozen=True)
class History:
    """The past of a library, up to and with one release."""

    version: str
    #: That release's operators, with only what a comparison needs.
    operators: Mapping[str, Operator]
    #: For each of them, the releases in which something happened to it, oldest first.
    releases: Mapping[str, tuple[Release, ...]]

    @classmethod
    def starting_with(cls, version: str, operators: Iterable[Operator]) -> History:
        """Nobody knows since when the operators of the oldest snapshot have been there."""
        return cls(version, {operator.name: _essence(operator) for operator in operators}, {})

    def followed_by(self, version: str, operators: Iterable[Operator]) -> History:
        by_name = {operator.name: operator for operator in operators}
        old_names = self.old_names(by_name)
        releases = {
            name: self.releases_of(operator, Release(version), old_names)
            for name, operator in by_name.items()
        }
        return replace(History.starting_with(version, by_name.values()), releases=releases)

    def old_names(self, operators: Mapping[str, Operator]) -> dict[str, str]:
        """For those of the next release's *operators* that were renamed, the name before."""
        return {new: old for old, new in renames_between(self.operators, operators).items()}

    def releases_of(
        self, operator: Operator, release: Release, old_names: Mapping[str, str]
    ) -> tuple[Release, ...]:
        """The past of an operator of the next *release*, with that if something happened in it."""
        old_name = old_names.get(operator.name, operator.name)
        old = self.operators.get(old_name)
        if old is None:
            return (replace(release, is_first=True, deprecates=operator.is_deprecated),)
        differences = differences_of(old, operator)
        deprecates = operator.is_deprecated and not old.is_deprecated
        others = [one.text for one in differences if not one.gained_on]
        happened = replace(
            release,
            old_name=old_name if old_name != operator.name else "",
            deprecates=deprecates,
            changes=tuple(text for text in others if not (deprecates and text == "deprecated")),
            gains=tuple(
                Gain(d.gained_on, d.dtypes, d.overloads) for d in differences if d.gained_on
            ),
        )
        earlier = self.releases.get(old_name, ())
        return earlier if happened == release else (*earlier, happened)


def _essence(operator: Operator) -> Operator:
    """The history is loaded in every build, so it keeps no texts that it does not compare."""

    def row(one: Availability) -> Availability:
        cells = one.supported, one.unsupported
        kept = Availability(one.device, one.evidence, *cells, suspect=one.suspect)
        return replace(kept, status=one.status, requirements=one.requirements)

    def overload(one: Overload) -> Overload:
        rows = tuple(map(row, one.availability))
        return replace(one, availability=rows, graph="", decompositions=(), location=None)

    prose = operator.description and Prose(operator.description.text)
    return Operator(operator.name, tuple(map(overload, operator.current_overloads)), prose)
