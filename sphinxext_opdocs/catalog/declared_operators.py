"""Adding what a library's files declare to the operators that importing it gave."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.model import Library, Operator, Overload


def with_declarations(live: Library, declared: Library | None) -> tuple[Library, list[Operator]]:
    """The *live* library, completed from what its files declare.

    Also returns the operators that the files define in every build, and that no import reached.
    """
    if declared is None:
        return live, []
    in_files = {operator.name: operator for operator in declared.operators}
    operators = []
    for operator in live.operators:
        operators.append(_completed(operator, in_files.pop(operator.name, operator)))
    unreached = [operator for operator in in_files.values() if _is_in_every_build(operator)]
    problems = (*live.problems, *declared.problems)
    return replace(live, operators=tuple(operators), problems=problems), unreached


def are_other_releases(live: Library, declared: Library) -> bool:
    """Whether both have a version, and those differ. ``2.6.0+cpu`` is the release ``2.6.0``."""
    releases = [re.match(r"\d+(\.\d+)*", library.version) for library in (live, declared)]
    return all(releases) and len({release and release[0] for release in releases}) > 1


def _is_in_every_build(operator: Operator) -> bool:
    return any(not overload.condition for overload in operator.overloads)


def _completed(live: Operator, declared: Operator) -> Operator:
    """*live* with the declared rows and kernels, and any prose or location that it lacks."""
    by_name = {overload.name: overload for overload in declared.overloads}

    def completed(overload: Overload) -> Overload:
        other = by_name.get(overload.name, overload)
        return replace(
            overload,
            availability=other.availability,
            backends=tuple(sorted({*overload.backends, *other.backends})),
            location=overload.location or other.location,
        )

    return replace(
        live,
        overloads=tuple(map(completed, live.overloads)),
        prose=live.prose or declared.prose,
        location=live.location or declared.location,
    )
