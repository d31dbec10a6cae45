"""What ATen's generators take from a name, and what they derive from a schema."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.errors import OpdocsError
from sphinxext_opdocs.model import FACTORY_OPTIONS, Overload
from sphinxext_opdocs.schema import Parameter, Schema

_IN_PLACE = re.compile(
    r".*[^_]_|__i(add|sub|mul|div|truediv|floordiv|mod|pow|and|or|xor|[lr]shift)__"
)


def with_mutated_self(name: str, overload: Overload) -> Overload:
    """For formats that have no alias annotations."""
    if not _IN_PLACE.fullmatch(name):
        return overload
    arguments = (replace(a, mutated=True) if a.name == "self" else a for a in overload.arguments)
    return replace(overload, arguments=tuple(arguments))


def as_out_form(overload: Overload) -> Overload:
    """An old ``NAME_out`` takes its results as its first arguments."""
    if any(argument.is_out for argument in overload.arguments):
        return named(overload)
    count = max(len(overload.returns), 1)
    outs = (replace(a, keyword_only=True, mutated=True) for a in overload.arguments[:count])
    return named(replace(overload, arguments=(*overload.arguments[count:], *outs)))


def named(overload: Overload) -> Overload:
    """Before overloads had names, an out form was told apart by its arguments alone."""
    is_unnamed_out = not overload.name and any(a.is_out for a in overload.arguments)
    return replace(overload, name="out") if is_unnamed_out else overload


def generated_schema(base: Schema, full_name: str) -> Schema:
    """The overload that an ``autogen`` key asks for: an out form, or a functional one."""
    parts = re.fullmatch(r"(?:\w+::)?(\w+)(?:\.(\w+))?", full_name)
    if not parts:
        raise OpdocsError(f"'autogen' has {full_name!r}, which is no NAME.OVERLOAD")
    name, overload = parts[1], parts[2] or ""
    parameters, results = base.parameters, base.results or ()
    is_in_place = bool(_IN_PLACE.fullmatch(base.name)) and bool(parameters)
    if "out" not in overload.split("_"):
        mutated = [p for p in parameters if p.to_argument().mutated]
        kept = (r for r in results if not r.to_argument().mutated)
        results = (
            *kept,
            *(
                Parameter(
                    _plain(p).type, "" if is_in_place and p is parameters[0] else f"{p.name}_out"
                )
                for p in mutated
            ),
        )
        parameters = tuple(map(_plain, parameters))
    else:
        written = [parameters[0]] if is_in_place else [r for r in results if "Tensor" in r.type]
        if is_in_place:
            parameters = (_plain(parameters[0]), *parameters[1:])
        if {p.name for p in parameters if p.keyword_only} >= FACTORY_OPTIONS:
            parameters = tuple(p for p in parameters if p.name not in FACTORY_OPTIONS)
        used = {letter for p in parameters for letter in re.findall(r"\((\w)!", p.type)}
        letters = (letter for letter in "abcdefghijklmnopqrstuvwxyz" if letter not in used)
        outs = [
            Parameter(
                _plain(result).type.replace("Tensor", f"Tensor({letter}!)"),
                "out" if len(written) == 1 else f"out{number}",
                keyword_only=True,
            )
            for number, (result, letter) in enumerate(zip(written, letters, strict=False))
        ]
        parameters = (*parameters, *outs)
        has_list = any("[" in out.type for out in outs)
        results = () if has_list else tuple(Parameter(out.type) for out in outs)
    return Schema(base.namespace, name, overload, parameters, results, len(results) != 1)


def _plain(parameter: Parameter) -> Parameter:
    return replace(parameter, type=parameter.to_argument().type)
