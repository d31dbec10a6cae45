"""Which overload a C++ call such as ``at::sum(x, dim)`` means, and with which arguments.

The build generates these functions and methods from the schemas, so the schemas decide.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple

from sphinxext_opdocs.analysis.aten.aten_walk import AtenWalk
from sphinxext_opdocs.analysis.aten.entries import Entry
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Element, Record
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    NOTHING,
    Dtype,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_dtype,
)
from sphinxext_opdocs.model import Argument, dtypes

#: How C++ orders the arguments: as the schema, with ``self`` first, or with the outputs first.
Order = Literal["schema", "method", "out first"]
_OPTIONS = ("dtype", "layout", "device", "pin_memory")

_NO_FIT, _POSSIBLE, _CONVERTED, _EXACT = 0, 1, 2, 3
#: For each kind of value, how well it fits which kinds of parameter.
_FITS: dict[str, dict[str, int]] = {
    "tensor": {"Tensor": _EXACT, "Tensor[]": _CONVERTED},
    "tensors": {"Tensor[]": _EXACT},
    "list": {"[]": _EXACT, "Scalar[]": _CONVERTED, "Tensor[]": _POSSIBLE},
    "dtype": {"ScalarType": _EXACT, "options": _CONVERTED},
    "options": {"options": _EXACT},
    "device": {"Device": _EXACT, "options": _CONVERTED},
    "bool": {"bool": _EXACT, "Scalar": _CONVERTED, "int": _POSSIBLE},
    "int": {
        "int": _EXACT,
        **dict.fromkeys(["Scalar", "float", "[]", "other"], _CONVERTED),
        "bool": _POSSIBLE,
    },
    "float": {"float": _EXACT, "Scalar": _CONVERTED, "int": _POSSIBLE},
    "text": {"str": _EXACT},
    "symbol": {"other": _EXACT, "options": _POSSIBLE},
}
_OF_ANY_NUMBER = ("Scalar", "int", "float", "bool", "str", "[]", "Scalar[]", "other", "Device")


class Match(NamedTuple):
    entry: Entry
    #: One for each argument of the schema.
    values: list[Value]


class _Parameter(NamedTuple):
    """Of the C++ function."""

    kind: str
    #: One argument of the schema, or the four that ``TensorOptions`` stands for.
    arguments: tuple[Argument, ...]

    @property
    def may_be_left_out(self) -> bool:
        return all(argument.default is not None for argument in self.arguments)


def named(walk: AtenWalk, name: str) -> tuple[list[Entry], Order]:
    """The overloads behind the name of a C++ function, such as ``add`` or ``add_out``."""
    stem = name.replace("_symint", "")
    for suffix, order in (("_out", "out first"), ("_outf", "schema")):
        if stem.endswith(suffix) and not walk.operators.overloads_of(stem):
            entries = walk.operators.overloads_of(stem.removesuffix(suffix))
            return [entry for entry in entries if _has_out(entry)], order  # type: ignore[return-value]
    return [entry for entry in walk.operators.overloads_of(stem) if not _has_out(entry)], "schema"


def _has_out(entry: Entry) -> bool:
    return any(argument.is_out for argument in entry.overload.arguments)


def best_match(
    walk: AtenWalk, entries: Sequence[Entry], order: Order, values: Sequence[Value]
) -> Match | None:
    kinds = [_kinds_of(walk, value) for value in values]
    fitting = [
        (score, entry, parameters)
        for entry in entries
        for parameters in _signatures(entry.overload.arguments, order)
        if (score := _score(parameters, kinds)) is not None
    ]
    if not fitting:
        return None
    _, entry, parameters = max(fitting, key=lambda one: one[0])
    by_name: dict[str, Value] = {}
    for parameter, value in zip(parameters, values, strict=False):
        if parameter.kind == "options":
            options = walk.one_options(value)
            by_name |= {"dtype": options.dtype or NOTHING, "device": options.device or NOTHING}
        else:
            by_name[parameter.arguments[0].name] = value
    declared = entry.overload.arguments
    return Match(entry, [by_name.get(one.name, _default(one.default)) for one in declared])


@cache
def _signatures(arguments: tuple[Argument, ...], order: Order) -> list[list[_Parameter]]:
    """A factory can be called with ``TensorOptions``, or with their four parts."""
    if order != "schema":
        first = [
            one for one in arguments if (one.name == "self" if order == "method" else one.is_out)
        ]
        arguments = (*first, *(one for one in arguments if one not in first))
    apart = [_Parameter(_kind_of_argument(one), (one,)) for one in arguments]
    names = tuple(argument.name for argument in arguments)
    start = names.index("dtype") if "dtype" in names else 0
    end = start + len(_OPTIONS)
    if names[start:end] != _OPTIONS:
        return [apart]
    return [[*apart[:start], _Parameter("options", arguments[start:end]), *apart[end:]], apart]


def _kind_of_argument(argument: Argument) -> str:
    parsed = argument.parsed_type
    if parsed.base == "Dimname":
        return "name"
    if parsed.is_list:
        return f"{parsed.base}[]" if parsed.base in ("Tensor", "Scalar") else "[]"
    if parsed.is_integer:
        return "int"
    is_distinct = parsed.base in (
        "Tensor",
        "Scalar",
        "ScalarType",
        "Device",
        "float",
        "bool",
        "str",
    )
    return parsed.base if is_distinct else "other"


def _kinds_of(walk: AtenWalk, value: Value) -> set[str]:
    return {_kind_of(walk, one) for one in alternatives_of(walk.paths.simplified(value))}


def _kind_of(walk: AtenWalk, value: Value) -> str:
    match value:
        case Tensor():
            return "tensor"
        case Items(values=()):
            return "empty"
        case Items():
            items = [one for item in value.values for one in alternatives_of(item)]
            return "tensors" if any(isinstance(one, Tensor) for one in items) else "list"
        case Options():
            return "options"
        case Symbol():
            return {"device": "device", "optional": "nothing"}.get(value.family, "symbol")
        case bool() | int() | float():
            return type(value).__name__
        case str():
            return "text"
        case Unknown() if walk.paths.schema_types.get(value.identity) == "str":
            return "text"
        case Unknown() if value.is_integer:
            return "int"
        case Element() | Record():
            return "number"
        case Unknown() if value.doubt is None or value.doubt.cause == "run-time":
            return "number"
    return "dtype" if is_dtype(value) else "anything"


def _score(parameters: list[_Parameter], kinds: list[set[str]]) -> int | None:
    """How well the values fit, or None if the function cannot be called with them."""
    if len(kinds) > len(parameters):
        return None
    if not all(parameter.may_be_left_out for parameter in parameters[len(kinds) :]):
        return None
    scores = [
        max(_fit(kind, parameter) for kind in own)
        for parameter, own in zip(parameters, kinds, strict=False)
    ]
    return sum(scores) if all(scores) else None


def _fit(kind: str, parameter: _Parameter) -> int:
    is_optional = parameter.arguments[0].parsed_type.is_optional
    if kind == "nothing":
        return _CONVERTED if is_optional else _NO_FIT
    if kind == "empty":
        return _CONVERTED if is_optional or parameter.kind.endswith(("[]", "Tensor")) else _POSSIBLE
    if parameter.kind == "name":  # nothing here is known to be a dimension's name
        return _POSSIBLE if kind in ("number", "list", "anything") else _NO_FIT
    if kind == "number":
        return _CONVERTED if parameter.kind in _OF_ANY_NUMBER else _NO_FIT
    if kind == "anything":
        return _EXACT if parameter.kind == "Tensor" else _CONVERTED
    return _FITS[kind].get(parameter.kind, _NO_FIT)


@cache
def _default(text: str | None) -> Value:
    if text in (None, "None"):
        return NOTHING
    with suppress(ValueError, SyntaxError):
        value = ast.literal_eval(text or "")
        return Items(tuple(value)) if isinstance(value, list) else value
    dtype = dtypes.from_spelling(text or "")
    return Dtype(dtype) if dtype else CHOSEN_BY_CALLER
