"""Deriving the overloads that an ``autogen`` key asks for, by torchgen's rules.

An operator can have three forms: the functional ``add``, the in-place ``add_``, and ``add.out``.
An entry declares one of them, and may name others under ``autogen`` without giving their schemas.
"""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import replace
from string import ascii_lowercase

from sphinxext_opdocs.model.schema import Parameter, Schema
from sphinxext_opdocs.sources.common.aten_conventions import FACTORY_OPTIONS
from sphinxext_opdocs.sources.common.aten_names import is_in_place
from sphinxext_opdocs.support.errors import OpdocsError

_Parameters = tuple[Parameter, ...]

#: The tags that a generated overload takes over from the one that it is derived from.
INHERITED_TAGS = {"nondeterministic_seeded", "view_copy"}
#: These look like views by their tag or schema, but torchgen does not treat them as views.
_NOT_VIEWS = ("set_", "resize_", "resize_as_")
#: ``namespace::name.overload``, in which only the name is required.
QUALIFIED_NAME = re.compile(r"(?:(?P<namespace>\w+)::)?(?P<name>\w+)(?:\.(?P<overload>\w+))?")
#: The letter in the alias annotation of a mutated tensor, as in ``Tensor(a!)``.
_MUTATED_ALIAS = re.compile(r"\((\w)!")


def group_of(schema: Schema) -> Hashable:
    """Return a key that is the same for the functional, in-place and out forms of an overload."""
    name = schema.name.removesuffix("_").removesuffix("_functional")
    arguments = (parameter.to_argument() for parameter in schema.parameters)
    inputs = ((a.name, a.type) for a in arguments if not a.is_out and a.name not in FACTORY_OPTIONS)
    return schema.namespace, name, *inputs


def is_view(schema: Schema, tags: list[str]) -> bool:
    """Whether torchgen takes the overload for a view, whose result shares an argument's memory."""
    if schema.name in _NOT_VIEWS:
        return False
    returns_alias = any(result.to_argument().aliased for result in schema.results or ())
    # An operator that returns a list of views, as `split` does, takes a `Tensor(a -> *)`.
    is_split = any("*" in parameter.type for parameter in schema.parameters)
    return returns_alias or is_split or "inplace_view" in tags


def generated_schema(base: Schema, full_name: str) -> Schema:
    """Derive from *base* the schema of *full_name*, which is one item of its ``autogen`` key."""
    parts = QUALIFIED_NAME.fullmatch(full_name)
    if not parts:
        raise OpdocsError(
            f"'autogen' has {full_name!r}, which is no NAME.OVERLOAD",
            code="bad-value",
            subject=full_name,
        )
    overload = parts["overload"] or ""
    if "out" in overload.split("_"):
        parameters, results = _out_form(base)
    else:
        parameters, results = _functional_form(base)
    return Schema(
        base.namespace,
        parts["name"],
        overload,
        parameters,
        results,
        parenthesised=len(results) != 1,
    )


def _functional_form(base: Schema) -> tuple[_Parameters, _Parameters]:
    """Return the parameters and results of the form that returns what *base* mutates.

    ``f_(Tensor(a!) self) -> Tensor(a!)`` gives ``f(Tensor self) -> Tensor``.
    """
    base_results = base.results or ()
    results = [result for result in base_results if not result.to_argument().mutated]
    for parameter in base.parameters:
        if parameter.to_argument().mutated:
            is_returned = any(result.type == parameter.type for result in base_results)
            name = "" if is_returned else f"{parameter.name}_out"
            results.append(Parameter(_without_alias(parameter).type, name))
    return tuple(map(_without_alias, base.parameters)), tuple(results)


def _out_form(base: Schema) -> tuple[_Parameters, _Parameters]:
    """Return the parameters and results of the form that writes its results to arguments.

    ``f(Tensor self) -> Tensor`` gives ``f.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)``, and
    so does the in-place form of ``f``.
    """
    inputs = base.parameters
    if is_in_place(base.name) and inputs:
        written = [inputs[0]]
        inputs = (_without_alias(inputs[0]), *inputs[1:])
    else:
        written = [r for r in base.results or () if r.to_argument().parsed_type.holds_tensors]
    # The output tensor already has a dtype, a layout and a device.
    if {p.name for p in inputs if p.keyword_only}.issuperset(FACTORY_OPTIONS):
        inputs = tuple(p for p in inputs if p.name not in FACTORY_OPTIONS)
    outputs = _output_parameters(written, inputs)
    # An overload that writes to a list of tensors returns nothing.
    if any(output.to_argument().parsed_type.is_list for output in outputs):
        return (*inputs, *outputs), ()
    return (*inputs, *outputs), tuple(Parameter(output.type) for output in outputs)


def _output_parameters(written: list[Parameter], inputs: _Parameters) -> list[Parameter]:
    """Make a parameter for each written result, with an alias letter that *inputs* leave free."""
    used_letters = _MUTATED_ALIAS.findall(" ".join(parameter.type for parameter in inputs))
    free_letters = (letter for letter in ascii_lowercase if letter not in used_letters)
    outputs = []
    for number, (result, letter) in enumerate(zip(written, free_letters, strict=False)):
        with_alias = _without_alias(result).type.replace("Tensor", f"Tensor({letter}!)")
        name = "out" if len(written) == 1 else f"out{number}"
        outputs.append(Parameter(with_alias, name, keyword_only=True))
    return outputs


def _without_alias(parameter: Parameter) -> Parameter:
    """Remove an alias annotation such as ``(a!)`` from the parameter's type."""
    return replace(parameter, type=parameter.to_argument().type)
