"""Records as JSON data, and back, with cattrs.

A field that has its default value is left out, and a key that this release does not know is
ignored. So a field can be added without a new version of the snapshot format.
"""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeVar, get_args, get_origin

import cattrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.model.records import Argument, Overload
from sphinxext_opdocs.model.rows import Availability, ResultDtype
from sphinxext_opdocs.support.errors import OpdocsError

R = TypeVar("R")

_converter = cattrs.Converter()
#: Written even when they have their default value.
_ALWAYS_STORED: dict[type, tuple[str, ...]] = {
    Argument: ("default",),
    Overload: ("arguments", "autograd", "availability"),
    Availability: ("supported", "unsupported"),
}


def encode(record: object) -> dict[str, Any]:
    data: dict[str, Any] = _converter.unstructure(record)
    return data


def decode(data: object, record: type[R]) -> R:
    """The *record* that *data* stands for. A fault is an error that gives its path in the data."""
    try:
        return _converter.structure(data, record)
    except (cattrs.BaseValidationError, ValueError) as error:
        faults = cattrs.transform_error(error, record.__name__.lower(), _describe)
        fault = faults[0].replace(" @ ", " at ")
        raise OpdocsError(fault, code="bad-value", cause=fault) from None


def _describe(error: BaseException, expected: object) -> str:
    """The words for one fault. cattrs adds where it is."""
    return "a key is missing" if isinstance(error, KeyError) else str(error)


def _checked(value: Any, expected: type) -> Any:
    """*value*, if it is exactly of the *expected* type.

    Left to itself, cattrs would turn 3 into a string, and a string into a list of letters.
    """
    if type(value) is not expected:
        raise ValueError(f"{json.dumps(value)[:60]} is no {expected.__name__}")
    return value


def _is_a(origin: object, hint: object) -> bool:
    return get_origin(hint) is origin


def _read_choice(value: object, literal: Any) -> object:
    if value not in get_args(literal):
        raise ValueError(f"{json.dumps(value)[:60]} is not one of {', '.join(get_args(literal))}")
    return value


def _tuple_reader(sequence: Any) -> Callable[[Any, Any], Any]:
    as_list = list[get_args(sequence)[0]]  # type: ignore[misc, valid-type]
    read = _converter.get_structure_hook(as_list)
    return lambda value, _: tuple(read(_checked(value, list), as_list))


def _read_pairs(data: Any, _: object) -> tuple[tuple[str, str], ...]:
    return tuple((dtype, _checked(text, str)) for dtype, text in _checked(data, dict).items())


def _read_arguments(data: Any, _: object) -> tuple[tuple[str, tuple[str, ...]], ...]:
    items = _checked(data, dict).items()
    return tuple((name, _converter.structure(names, tuple[str, ...])) for name, names in items)


def _read_results(data: Any, _: object) -> tuple[ResultDtype, ...]:
    return tuple(r if isinstance(r, str) else _read_pairs(r, None) for r in _checked(data, list))


def _write_results(results: tuple[ResultDtype, ...]) -> list[object]:
    return [result if isinstance(result, str) else dict(result) for result in results]


def _read_rows(data: Any, _: object) -> tuple[Availability, ...]:
    """In a file the rows are a mapping by device, and in a record each row names its device."""
    rows = []
    for device, fields in _checked(data, dict).items():
        named = {**_checked(fields, dict), "device": device.lower()}
        row = _converter.structure(named, Availability)
        if both := set(row.suspect) & {*row.supported, *row.unsupported}:
            raise ValueError(f"{min(both)} is suspect on {device}, and so in no other list")
        if both := set(row.supported) & set(row.unsupported):
            raise ValueError(f"{min(both)} is both supported and unsupported on {device}")
        supported, unsupported = dtypes.ordered(row.supported), dtypes.ordered(row.unsupported)
        rows.append(dataclasses.replace(row, supported=supported, unsupported=unsupported))
    return tuple(rows)


def _write_rows(rows: tuple[Availability, ...]) -> dict[str, Any]:
    return {fields.pop("device"): fields for fields in map(encode, rows)}


_ROW_OVERRIDES = {
    "errors": override(struct_hook=_read_pairs, unstruct_hook=dict),
    "arguments": override(struct_hook=_read_arguments, unstruct_hook=dict),
    "results": override(struct_hook=_read_results, unstruct_hook=_write_results),
}


def _overrides(record: type) -> dict[str, Any]:
    """How the fields of *record* differ in a file from what cattrs would write by itself."""
    return {
        **dict.fromkeys(
            ("location", "problems", "faults", "conventions", "history"), override(omit=True)
        ),
        "variadic": override(omit=True),
        **dict.fromkeys(_ALWAYS_STORED.get(record, ()), override(omit_if_default=False)),
        **(_ROW_OVERRIDES if record is Availability else {}),
        "availability": override(
            omit_if_default=False, struct_hook=_read_rows, unstruct_hook=_write_rows
        ),
    }


def _record_reader(record: Any) -> Callable[[Any, Any], Any]:
    read = make_dict_structure_fn(record, _converter, **_overrides(record))
    return lambda value, _: read(_checked(value, dict), record)


def _record_writer(record: Any) -> Callable[[Any], dict[str, Any]]:
    """A function that writes a *record* with its keys in the order of its fields."""
    write = make_dict_unstructure_fn(
        record, _converter, _cattrs_omit_if_default=True, **_overrides(record)
    )
    names = [field.name for field in dataclasses.fields(record)]

    def in_declared_order(value: object) -> dict[str, Any]:
        data = write(value)
        return {name: data[name] for name in names if name in data}

    return in_declared_order


_converter.register_structure_hook(str, _checked)
_converter.register_structure_hook(bool, _checked)
_converter.register_structure_hook_func(partial(_is_a, Literal), _read_choice)
_converter.register_structure_hook_factory(partial(_is_a, tuple), _tuple_reader)
_converter.register_structure_hook_factory(dataclasses.is_dataclass, _record_reader)
_converter.register_unstructure_hook_factory(dataclasses.is_dataclass, _record_writer)
