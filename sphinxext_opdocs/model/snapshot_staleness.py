"""Telling where a stored snapshot is out of date, for ``snapshot --check``."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import codec
from sphinxext_opdocs.model.records import Library, Operator, Overload
from sphinxext_opdocs.model.rows import Availability

#: Keys that joined the format after its first release.
_LATER_KEYS = (
    "markdown",
    "part",
    "positional_only",
    "stands_alone",
    "status",
    "needs",
    "examples",
    "advice",
    "example",
    "followers",
    "reasons",
    "requirements",
    "conditions",
    "mixes",
    "influences",
    "passings",
    "delegate",
    "decompositions",
    "served_by",
    "composite",
    "with_casts",
    "kernels",
    "oldest_opset",
    "newest_opset",
)


def outdated_parts(stored: Library, current: Library) -> list[str]:
    """Where a *stored* snapshot differs from one that would be made now, as ``blur: prose``.

    It makes no difference on which processor a row was measured, on which line an operator is
    declared, or that the file's release did not have some key yet.
    """
    rows = [row for op in stored.operators for o in op.overloads for row in o.availability]
    has_details = any(row.results or row.arguments for row in rows)
    essence = _without_machine if has_details else _answers_only
    old, new = (json.dumps(codec.encode(_with_rows(side, essence))) for side in (stored, current))
    lacking = {key for key in _LATER_KEYS if f'"{key}": ' not in old}

    def without_lacking(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in pairs if key not in lacking}

    paths = _differing_paths(json.loads(old), json.loads(new, object_pairs_hook=without_lacking))
    return [
        f"{path[1]}: {'.'.join(path[2:])}".rstrip(": ") if path[1:] else path[0] for path in paths
    ]


def _differing_paths(old: Any, new: Any) -> Iterator[tuple[str, ...]]:
    """The keys that lead to each difference in JSON data. An item of a list goes by its name."""
    if old == new:
        return
    old, new = _by_name(old), _by_name(new)
    if not isinstance(old, dict) or not isinstance(new, dict) or old == new:
        yield ()
        return
    for key in old | new:
        yield from ((key, *rest) for rest in _differing_paths(old.get(key), new.get(key)))


def _by_name(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(one, dict) and "name" in one for one in value):
        return {item["name"] or "default": item for item in value}
    return value


def _without_machine(row: Availability) -> Availability:
    return replace(row, origin=row.software or row.origin)


def _answers_only(row: Availability) -> Availability:
    """The row without its call and details, for a snapshot that predates those."""
    if not row.software:
        return row
    return replace(
        _without_machine(row), call="", varied=(), errors=(), note="", arguments=(), results=()
    )


def _with_rows(library: Library, row: Callable[[Availability], Availability]) -> Library:
    """*library* with the function *row* applied to each row, and without its operators' lines."""

    def overload(found: Overload) -> Overload:
        return replace(found, availability=tuple(map(row, found.availability)))

    def operator(found: Operator) -> Operator:
        return replace(found, overloads=tuple(map(overload, found.overloads)), declared_at="")

    return replace(library, operators=tuple(map(operator, library.operators)))
