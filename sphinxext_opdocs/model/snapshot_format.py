"""The snapshot file: a library as JSON that is the same for the same input, and diffs well."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from sphinxext_opdocs.model import codec, dtypes
from sphinxext_opdocs.model.records import Library, Operator, Problem, Prose
from sphinxext_opdocs.model.schema import signature_of
from sphinxext_opdocs.model.upgrade import upgraded
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import check_count, check_depth
from sphinxext_opdocs.support.location import Location

FORMAT = 1
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_NESTED = frozenset([dict, list, tuple])
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_NEXT_ITEM = re.compile(r"[^\s,]")
_REMAKE = "Make the file again with 'opdocs snapshot'."


def to_text(library: Library) -> str:
    data = codec.encode(library)
    operators = data.pop("operators")
    return _layout({"format": FORMAT, **data, "operators": operators}, "") + "\n"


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
    return from_text(read_text(path), str(path))


def from_text(text: str, file: str) -> Library:
    data = _parse(text, file)
    operators: dict[str, Operator] = {}
    problems = []
    for item, line in zip(data["operators"], _operator_lines(text), strict=False):
        location = Location(file, line)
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
        raise OpdocsError(f"the snapshot has no operator{cause}. {_REMAKE}", Location(file))
    try:
        library = codec.decode({**data, "operators": []}, Library)
    except OpdocsError as error:
        raise OpdocsError(f"{error.message}. {_REMAKE}", Location(file)) from None
    in_order = tuple(operator for _, operator in sorted(operators.items()))
    return replace(library, operators=in_order, problems=tuple(problems))


def read_whole(path: Path) -> Library:
    """Like ``read``, but any problem is an error, for uses that a lost operator would mislead."""
    return whole(read(path))


def whole(library: Library) -> Library:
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
