"""The overloads that an ``autogen`` key asks for: out forms, and functional ones."""

from __future__ import annotations

import re
from dataclasses import replace
from string import ascii_lowercase

from sphinxext_opdocs.model.schema import Parameter, Schema
from sphinxext_opdocs.sources.common.aten_conventions import FACTORY_OPTIONS
from sphinxext_opdocs.sources.common.aten_names import is_in_place
from sphinxext_opdocs.support.errors import OpdocsError

_Parameters = tuple[Parameter, ...]


INHERITED_TAGS = {"nondeterministic_seeded", "view_copy"}
#: Views by their tag or schema, which torchgen does not treat as such.
_NO_VIEWS = ("set_", "resize_", "resize_as_")


def group_of(schema: Schema) -> object:
    """The same for an operator's functional, in-place and out forms."""
    arguments = (parameter.to_argument() for parameter in schema.parameters)
    inputs = ((a.name, a.type) for a in arguments if not a.is_out and a.name not in FACTORY_OPTIONS)
    return schema.namespace, schema.name.removesuffix("_").removesuffix("_functional"), *inputs


def is_view(schema: Schema, tags: list[str]) -> bool:
    returns_alias = any(result.to_argument().aliased for result in schema.results or ())
    is_split = any("*" in parameter.type for parameter in schema.parameters)
    return (returns_alias or is_split or "inplace_view" in tags) and schema.name not in _NO_VIEWS


def generated_schema(base: Schema, full_name: str) -> Schema:
    parts = re.fullmatch(r"(?:\w+::)?(\w+)(?:\.(\w+))?", full_name)
    if not parts:
        raise OpdocsError(
            f"'autogen' has {full_name!r}, which is no NAME.OVERLOAD",
            code="bad-value",
            subject=full_name,
        )
    name, overload = parts[1], parts[2] or ""
    derive = _out_form if "out" in overload.split("_") else _functional_form
    parameters, results = derive(base)
    return Schema(base.namespace, name, overload, parameters, results, len(results) != 1)


def _functional_form(base: Schema) -> tuple[_Parameters, _Parameters]:
    """It returns what *base* mutates."""
    results = [result for result in base.results or () if not result.to_argument().mutated]
    for parameter in base.parameters:
        if parameter.to_argument().mutated:
            is_returned = any(result.type == parameter.type for result in base.results or ())
            name = "" if is_returned else f"{parameter.name}_out"
            results.append(Parameter(_plain(parameter).type, name))
    return tuple(map(_plain, base.parameters)), tuple(results)


def _out_form(base: Schema) -> tuple[_Parameters, _Parameters]:
    """It writes what *base* returns, or updates in place, to further arguments."""
    inputs = base.parameters
    written = [result for result in base.results or () if "Tensor" in result.type]
    if updated := _updated_in_place(base):
        inputs, written = (_plain(updated), *inputs[1:]), [updated]
    if {p.name for p in inputs if p.keyword_only}.issuperset(FACTORY_OPTIONS):
        inputs = tuple(p for p in inputs if p.name not in FACTORY_OPTIONS)
    used = {letter for p in inputs for letter in re.findall(r"\((\w)!", p.type)}
    free_letters = (letter for letter in ascii_lowercase if letter not in used)
    outs = [
        Parameter(
            _plain(result).type.replace("Tensor", f"Tensor({letter}!)"),
            "out" if len(written) == 1 else f"out{number}",
            keyword_only=True,
        )
        for number, (result, letter) in enumerate(zip(written, free_letters, strict=False))
    ]
    has_list = any("[" in out.type for out in outs)
    return (*inputs, *outs), () if has_list else tuple(Parameter(out.type) for out in outs)


def _updated_in_place(base: Schema) -> Parameter | None:
    return base.parameters[0] if is_in_place(base.name) and base.parameters else None


def _plain(parameter: Parameter) -> Parameter:
    return replace(parameter, type=parameter.to_argument().type)
