"""Choosing the signatures to show for a callable, spelled as its author wrote them."""

from __future__ import annotations

import contextlib
import inspect
from dataclasses import dataclass, replace
from typing import Any

from sphinxext_opdocs.model import Argument
from sphinxext_opdocs.model.schema import split_outside_brackets
from sphinxext_opdocs.prose.signature_lines import later_signatures, sections
from sphinxext_opdocs.sources.common import callables
from sphinxext_opdocs.sources.python.def_statements import DefStatement


@dataclass(frozen=True)
class PythonSignature:
    """The parameters and the result's type of one way to call something."""

    #: None when the callable hides them.
    parameters: tuple[Argument, ...] | None
    result: str = ""
    #: The text between the parentheses as its author wrote it, where that is known.
    written: str | None = None

    def text(self, name: str) -> str:
        """Return the signature as it is shown, such as ``blur(x, radius=1) -> Tensor``."""
        if self.written is not None:
            shown = self.written
        elif self.parameters is not None:
            shown = _parameter_list(self.parameters)
        else:
            shown = "..."
        return f"{name}({shown}) -> {self.result}" if self.result else f"{name}({shown})"

    def without_receiver(self) -> PythonSignature:
        """Return the signature without a leading ``self`` or ``cls``."""
        if not self.parameters or self.parameters[0].name not in ("self", "cls"):
            return self
        return self.without_first()

    def without_first(self) -> PythonSignature:
        """Return the signature of a call in which the first parameter is filled in already."""
        if not self.parameters or self.parameters[0].name.startswith("*"):
            return self
        written = None
        if self.written is not None:
            rest = split_outside_brackets(self.written)[1:]
            written = ", ".join(rest[1:] if rest[:1] == ["/"] else rest)
        return PythonSignature(self.parameters[1:], self.result, written)


def signatures_of(member: Any, name: str, definitions: list[DefStatement]) -> list[PythonSignature]:
    """Return the signatures of *member*, whose ``def`` statements are *definitions*.

    The first of these that says something is used: its ``typing.overload`` signatures, what
    ``inspect`` gives, its ``def``, and the signatures that its docstring spells out.
    """
    overloads = [as_defined(definition) for definition in definitions if definition.is_overload]
    if overloads:
        return overloads
    inspected = callables.inspected_parameters(member)
    in_docstring = spelled_out_in(callables.own_docstring(member), name)
    defined = [as_defined(definition) for definition in definitions]

    if callables.is_informative(inspected):
        result = _inspected_result(member)
        if not result and in_docstring:
            result = in_docstring[0].result
        signature = PythonSignature(inspected, result)
        for in_source in defined:
            signature = _spelled_like(signature, in_source)
        return [signature]

    informative = [found for found in defined if callables.is_informative(found.parameters)]
    for signatures in informative, in_docstring, defined:
        if signatures:
            return signatures
    return [PythonSignature(inspected, _inspected_result(member))]


def spelled_out_in(docstring: str, name: str) -> list[PythonSignature]:
    """Return the signatures in a docstring, where a function written in C usually has them."""
    signatures = []
    for section in (*sections(docstring, name), *later_signatures(docstring, name)):
        parameters = callables.parse_parameters(section.parameters)
        if parameters is not None:
            signatures.append(PythonSignature(parameters, section.result, section.parameters))
    return signatures


def as_defined(definition: DefStatement) -> PythonSignature:
    parameters = callables.parse_parameters(definition.parameters)
    return PythonSignature(parameters, definition.result, definition.parameters)


def _spelled_like(inspected: PythonSignature, defined: PythonSignature) -> PythonSignature:
    """Give *inspected* the text of its ``def``, if both have the same parameters.

    So for ``eps=EPS``, the signature shows the name and the table of arguments shows the value.
    A value without a readable ``repr``, such as ``<function relu>``, is shown by name in both.
    """
    if len(inspected.parameters or ()) < len(defined.parameters or ()):
        defined = defined.without_receiver()
    live, in_source = inspected.parameters or (), defined.parameters or ()
    if [a.name for a in live] != [a.name for a in in_source]:
        return inspected  # a decorator has changed the signature on purpose
    parameters = []
    for parameter, as_written in zip(live, in_source, strict=True):
        if parameter.default and parameter.default.startswith("<"):
            parameter = replace(parameter, default=as_written.default)
        parameters.append(parameter)
    return PythonSignature(tuple(parameters), defined.result or inspected.result, defined.written)


def _inspected_result(member: Any) -> str:
    with contextlib.suppress(TypeError, ValueError):
        return callables.annotation_text(inspect.signature(member).return_annotation)
    return ""


def _parameter_list(parameters: tuple[Argument, ...]) -> str:
    """Spell *parameters* as Python does, with the markers ``/`` and ``*``."""
    parts: list[str] = []
    for parameter in parameters:
        if parameter.keyword_only and not any(part.startswith("*") for part in parts):
            parts.append("*")
        text = f"{parameter.name}: {parameter.type}" if parameter.type else parameter.name
        if parameter.default is not None:
            equals = " = " if parameter.type else "="
            text += equals + parameter.default
        parts.append(text)
    positional_only = [parameter for parameter in parameters if parameter.positional_only]
    if positional_only:
        parts.insert(len(positional_only), "/")
    return ", ".join(parts)
