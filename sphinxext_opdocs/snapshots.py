"""The snapshot file: a library as JSON that is the same for the same input, and diffs well."""

from __future__ import annotations

import dataclasses
import json
import re
import types
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from sphinxext_opdocs import dtypes
from sphinxext_opdocs.errors import OpdocsError
from sphinxext_opdocs.files import read_text
from sphinxext_opdocs.limits import check_count, check_depth
from sphinxext_opdocs.model import (
    Argument,
    Availability,
    Library,
    Location,
    Operator,
    Overload,
    Problem,
)
from sphinxext_opdocs.schema import signature_of

FORMAT = 1
_NOT_STORED = ("location", "problems", "device")
_ALWAYS_STORED: dict[type, tuple[str, ...]] = {
    Argument: ("default",),
    Overload: ("arguments", "autograd", "availability"),
    Availability: ("supported", "unsupported"),
}
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_REMAKE = "Make the file again with 'opdocs snapshot'."


def to_text(library: Library) -> str:
    data = _encode(library)
    operators = data.pop("operators")
    return _layout({"format": FORMAT, **data, "operators": operators}, "") + "\n"


def _encode(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    data = {}
    for field in dataclasses.fields(value):
        item = getattr(value, field.name)
        is_wanted = item != field.default or field.name in _ALWAYS_STORED.get(type(value), ())
        if is_wanted and field.name not in _NOT_STORED:
            data[field.name] = _encode(item)
    if isinstance(value, Overload):
        data["availability"] = {row.device: _encode(row) for row in value.availability}
    if isinstance(value, Availability) and value.errors:
        data["errors"] = dict(value.errors)
    return data


def _layout(value: Any, indent: str) -> str:
    """One line for each argument, each list of words and each error."""
    items = list(value.values()) if isinstance(value, dict) else value
    is_flat = not isinstance(items, list) or not any(isinstance(i, (dict, list)) for i in items)
    if is_flat and (not isinstance(value, dict) or "name" in value or not value):
        return json.dumps(value, ensure_ascii=False)
    inner = indent + " "
    if isinstance(value, dict):
        lines = [f"{inner}{json.dumps(key)}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"


def read(path: Path) -> Library:
    """An operator that cannot be read is a problem; a fault in the rest is an error."""
    text = read_text(path)
    data = _parse(text, str(path))
    operators: dict[str, Operator] = {}
    problems = []
    for item, line in zip(data["operators"], _operator_lines(text), strict=False):
        location = Location(str(path), line)
        try:
            operator = _located(_decode(Operator, item, "operator"), location)
            if operators.setdefault(operator.name, operator) is not operator:
                raise OpdocsError(f"{operator.name!r} appears twice")
        except OpdocsError as error:
            problems.append(Problem(location, error.message))
    if not operators:
        cause = f" ({problems[0].message})" if problems else ""
        raise OpdocsError(f"the snapshot has no operator{cause}. {_REMAKE}", Location(str(path)))
    try:
        library: Library = _decode(Library, {**data, "operators": []}, "snapshot")
    except OpdocsError as error:
        raise OpdocsError(f"{error.message}. {_REMAKE}", Location(str(path))) from None
    in_order = tuple(operator for _, operator in sorted(operators.items()))
    return dataclasses.replace(library, operators=in_order, problems=tuple(problems))


def read_whole(path: Path) -> Library:
    """For uses in which a lost operator would give a wrong answer."""
    library = read(path)
    for problem in library.problems:
        raise OpdocsError(f"{problem.message}. {_REMAKE}", problem.location)
    return library


def _parse(text: str, file: str) -> dict[str, Any]:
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
    opening = re.search(r'"operators"\s*:\s*\[', text)
    position, counted, line = opening.end() if opening else len(text), 0, 1
    separator, decoder = re.compile(r"[\s,]*"), json.JSONDecoder()
    while True:
        position += len(separator.match(text, position)[0])  # type: ignore[index]
        line += text.count("\n", counted, position)
        counted = position
        yield line
        if text[position : position + 1] not in ("]", ""):
            position = decoder.raw_decode(text, position)[1]


def _located(operator: Operator, location: Location) -> Operator:
    if not operator.name or not operator.overloads:
        raise OpdocsError("an operator needs a name and an overload")
    if len({overload.name for overload in operator.overloads}) < len(operator.overloads):
        raise OpdocsError(f"two overloads of {operator.name!r} have one name")
    overloads = tuple(
        overload
        if overload.signature
        else dataclasses.replace(overload, signature=signature_of(operator.name, overload))
        for overload in operator.overloads
    )
    return dataclasses.replace(operator, overloads=overloads, location=location)


@cache
def _fields(record: Any) -> list[tuple[str, Any, bool]]:
    hints = get_type_hints(record)
    return [
        (field.name, hints[field.name], field.default is dataclasses.MISSING)
        for field in dataclasses.fields(record)
        if field.name not in ("location", "problems")
    ]


def _decode(kind: Any, value: Any, key: str) -> Any:
    """Keys that this release does not know are ignored."""
    if type(value) is kind:
        return value
    origin, parameters = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return None if value is None else _decode(parameters[0], value, key)
    if origin is Literal and value in parameters:
        return value
    if key == "availability" and origin is tuple and isinstance(value, dict):
        return tuple(_availability(device, row) for device, row in value.items())
    if origin is tuple and isinstance(value, dict) and key == "errors":
        return tuple((name, _decode(str, text, key)) for name, text in value.items())
    if origin is tuple and isinstance(value, list) and key not in ("availability", "errors"):
        return tuple(_decode(parameters[0], item, key) for item in value)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        for name, _, is_required in _fields(kind):
            if is_required and name not in value:
                raise OpdocsError(f"{name!r} is missing from {key!r}")
        return kind(**{n: _decode(hint, value[n], n) for n, hint, _ in _fields(kind) if n in value})
    choices = f"; use one of {', '.join(parameters)}" if origin is Literal else ""
    raise OpdocsError(f"{key!r} cannot be {json.dumps(value)[:60]}{choices}")


def _availability(device: str, data: Any) -> Availability:
    named = {**data, "device": device.lower()} if isinstance(data, dict) else data
    row: Availability = _decode(Availability, named, device)
    if both := set(row.supported) & set(row.unsupported):
        raise OpdocsError(f"{min(both)} is both supported and unsupported on {device}")
    return dataclasses.replace(
        row, supported=dtypes.ordered(row.supported), unsupported=dtypes.ordered(row.unsupported)
    )
