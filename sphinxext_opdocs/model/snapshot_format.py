"""The snapshot file: a library as JSON that is the same for the same input, and diffs well."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from sphinxext_opdocs.model import codec, dtypes
from sphinxext_opdocs.model.records import Library, Operator, Overload, Problem, Prose
from sphinxext_opdocs.model.rows import Availability
from sphinxext_opdocs.model.schema import signature_of
from sphinxext_opdocs.model.upgrade import upgraded
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import check_count, check_depth
from sphinxext_opdocs.support.location import Location

FORMAT = 1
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
    "newest_opset",
)
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_NESTED = frozenset([dict, list, tuple])
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_NEXT_ITEM = re.compile(r"[^\s,]")
_REMAKE = "Make the file again with 'opdocs snapshot'."


def to_text(library: Library) -> str:
    data = codec.encode(library)
    operators = data.pop("operators")
    return _layout({"format": FORMAT, **data, "operators": operators}, "") + "\n"


def is_up_to_date(stored: Library, current: Library) -> bool:
    """Whether a *stored* snapshot says the same as one that would be made now.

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

    return bool(json.loads(old) == json.loads(new, object_pairs_hook=without_lacking))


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


def _layout(value: Any, indent: str) -> str:
    """*value* as JSON that diffs well, with a line for each argument, list of words and error."""
    if _fits_one_line(value):
        return _ENCODER.encode(value)
    inner = indent + " "
    if isinstance(value, dict):
        lines = [
            f"{inner}{_ENCODER.encode(key)}: {_layout(item, inner)}" for key, item in value.items()
        ]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"


def _fits_one_line(value: object) -> bool:
    if isinstance(value, dict):
        if "name" in value:
            return _NESTED.isdisjoint(map(type, value.values()))
        return all(item in dtypes.MEASURED for item in value.values())
    return not isinstance(value, (list, tuple)) or _NESTED.isdisjoint(map(type, value))


def read(path: Path) -> Library:
    """The library in a snapshot file.

    An operator that cannot be read becomes a problem, and the rest loads. A fault elsewhere in the
    file is an error.
    """
    text = read_text(path)
    data = _parse(text, str(path))
    operators: dict[str, Operator] = {}
    problems = []
    for item, line in zip(data["operators"], _operator_lines(text), strict=False):
        location = Location(str(path), line)
        try:
            operator = _completed(codec.decode(item, Operator), location)
            if operators.setdefault(operator.name, operator) is not operator:
                raise OpdocsError(
                    f"{operator.name!r} appears twice", code="duplicate", subject=operator.name
                )
        except OpdocsError as error:
            problems.append(Problem.of_error(error, location))
    if not operators:
        cause = f" ({problems[0].message})" if problems else ""
        raise OpdocsError(f"the snapshot has no operator{cause}. {_REMAKE}", Location(str(path)))
    try:
        library = codec.decode({**data, "operators": []}, Library)
    except OpdocsError as error:
        raise OpdocsError(f"{error.message}. {_REMAKE}", Location(str(path))) from None
    in_order = tuple(operator for _, operator in sorted(operators.items()))
    return replace(library, operators=in_order, problems=tuple(problems))


def read_whole(path: Path) -> Library:
    """Like ``read``, but any problem is an error, for uses that a lost operator would mislead."""
    library = read(path)
    if library.problems:
        problem = library.problems[0]
        raise OpdocsError(f"{problem.message}. {_REMAKE}", problem.location)
    return library


def is_snapshot(path: Path) -> bool:
    """Whether the file may be overwritten as a snapshot. A later format is an error."""
    try:
        data = json.loads(read_text(path, errors="replace"))
    except (ValueError, RecursionError):
        return False
    if not isinstance(data, dict) or type(data.get("format")) is not int:
        return False
    operators = data.get("operators")
    if data["format"] > FORMAT and operators is not None:
        read(path)  # This raises the error that says to upgrade.
    is_list = isinstance(operators, list) and isinstance(data.get("namespace"), str)
    return is_list and all(isinstance(op, dict) and "overloads" in op for op in data["operators"])


def _parse(text: str, file: str) -> dict[str, Any]:
    """The file's JSON data, after checking its limits and its format's version."""
    # The depth is checked first, because `json` would end in a RecursionError.
    brackets = re.sub(r"[^\[\]{}]+", "", _STRING.sub("", text))
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in brackets)
    check_depth(max(depths, default=0), Location(file))
    try:
        data = json.loads(text)
    except ValueError as error:
        location = Location(file, getattr(error, "lineno", 1))
        reason = getattr(error, "msg", error)
        raise OpdocsError(f"this is not JSON ({reason}). {_REMAKE}", location) from None
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is int and version > FORMAT:
        raise OpdocsError(
            f"this snapshot has format {version}, and this release reads up to format {FORMAT}. "
            "Please upgrade sphinxext-opdocs.",
            Location(file),
        )
    if version != FORMAT or not isinstance(data.get("operators"), list):
        message = f"this is not a snapshot: it needs 'format' and 'operators'. {_REMAKE}"
        raise OpdocsError(message, Location(file))
    check_count(len(data["operators"]), Location(file))
    return dict(data)


def _operator_lines(text: str) -> Iterator[int]:
    """The line on which each item of ``operators`` starts, which ``json`` does not keep."""
    opening = re.search(r'"operators"\s*:\s*\[', text)
    end = opening.end() if opening else len(text)
    decoder = json.JSONDecoder()
    line, counted = 1, 0
    while True:
        item = _NEXT_ITEM.search(text, end)
        if item and item[0] != "]":
            line += text.count("\n", counted, item.start())
            counted = item.start()
            end = decoder.raw_decode(text, item.start())[1]
        yield line


def _completed(operator: Operator, location: Location) -> Operator:
    """A checked *operator*, with what a snapshot does not store: its locations and signatures."""
    if not operator.name or not operator.overloads:
        raise OpdocsError("an operator needs a name and an overload", code="incomplete-entry")
    if len({overload.name for overload in operator.overloads}) < len(operator.overloads):
        raise OpdocsError(
            f"two overloads of {operator.name!r} have one name",
            code="duplicate",
            subject=operator.name,
        )
    overloads = tuple(
        overload
        if overload.signature
        else replace(overload, signature=signature_of(operator.name, overload))
        for overload in operator.overloads
    )

    def located(prose: Prose | None) -> Prose | None:
        return prose and replace(prose, location=location)

    wrappers = tuple(replace(w, prose=located(w.prose)) for w in operator.wrappers)
    operator = replace(operator, prose=located(operator.prose), wrappers=wrappers)
    return upgraded(replace(operator, overloads=overloads, location=location))
