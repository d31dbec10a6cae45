"""Adding what a library's files declare to the operators that importing it gave."""

from __future__ import annotations

from dataclasses import replace

from sphinxext_opdocs.model import Library, Operator, Overload


def with_declarations(live: Library, declared: Library | None) -> tuple[Library, list[Operator]]:
    """Also the operators that every build should have, and this one lacks."""
    if declared is None:
        return live, []
    in_files = {operator.name: operator for operator in declared.operators}
    operators = tuple(_completed(op, in_files.pop(op.name, op)) for op in live.operators)
    unreached = [op for op in in_files.values() if not all(o.condition for o in op.overloads)]
    problems = (*live.problems, *declared.problems)
    return replace(live, operators=operators, problems=problems), unreached


def _completed(live: Operator, declared: Operator) -> Operator:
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
