"""Each signature of a callable, as its author wrote it."""

from __future__ import annotations

import contextlib
import inspect
import re
from dataclasses import dataclass, replace
from typing import Any

from sphinxext_opdocs.model import Argument
from sphinxext_opdocs.prose.signature_lines import sections
from sphinxext_opdocs.sources.common import callables
from sphinxext_opdocs.sources.python.def_statements import DefStatement


@dataclass(frozen=True)
class PythonSignature:
    #: None when the callable hides them.
    parameters: tuple[Argument, ...] | None
    result: str = ""
    #: The parameters as they were typed, where that is known.
    written: str | None = None

    def text(self, name: str) -> str:
        shown = self.written
        if shown is None:
            shown = "..." if self.parameters is None else _parameter_list(self.parameters)
        return f"{name}({shown}) -> {self.result}" if self.result else f"{name}({shown})"

    def without_receiver(self) -> PythonSignature:
        if not self.parameters or self.parameters[0].name not in ("self", "cls"):
            return self
        written = self.written and re.sub(r"^\w+(: [\w.]+)?(, /)?(, |$)", "", self.written)
        return PythonSignature(self.parameters[1:], self.result, written)


def signatures_of(member: Any, name: str, definitions: list[DefStatement]) -> list[PythonSignature]:
    if listed := [_as_defined(found) for found in definitions if found.is_overload]:
        return listed
    inspected = callables.inspected_parameters(member)
    in_docstring = [
        PythonSignature(parameters, section.result, section.parameters)
        for section in sections(callables.own_docstring(member), name)
        if (parameters := callables.parse_parameters(section.parameters)) is not None
    ]
    defined = [_as_defined(found) for found in definitions]
    if not callables.is_telling(inspected):
        telling = [found for found in defined if callables.is_telling(found.parameters)]
        return telling or in_docstring or defined or [PythonSignature(inspected, _result(member))]
    signature = PythonSignature(
        inspected, _result(member) or "".join(s.result for s in in_docstring[:1])
    )
    for found in defined:
        signature = _spelled_like(signature, found)
    return [signature]


def _as_defined(definition: DefStatement) -> PythonSignature:
    parameters = callables.parse_parameters(definition.parameters)
    return PythonSignature(parameters, definition.result, definition.parameters)


def _spelled_like(inspected: PythonSignature, defined: PythonSignature) -> PythonSignature:
    """The table keeps a default's value, where that says more than its name."""
    if len(inspected.parameters or ()) < len(defined.parameters or ()):
        defined = defined.without_receiver()
    live, typed = inspected.parameters or (), defined.parameters or ()
    if [a.name for a in live] != [a.name for a in typed]:
        return inspected  # a decorator has changed the signature on purpose
    parameters = (
        replace(value, default=text.default) if (value.default or "").startswith("<") else value
        for value, text in zip(live, typed, strict=True)
    )
    return PythonSignature(tuple(parameters), defined.result or inspected.result, defined.written)


def _result(member: Any) -> str:
    with contextlib.suppress(TypeError, ValueError):
        return callables.annotation_text(inspect.signature(member).return_annotation)
    return ""


def _parameter_list(parameters: tuple[Argument, ...]) -> str:
    parts: list[str] = []
    for parameter in parameters:
        if parameter.keyword_only and not any(part.startswith("*") for part in parts):
            parts.append("*")
        text = f"{parameter.name}: {parameter.type}" if parameter.type else parameter.name
        equals = " = " if parameter.type else "="
        parts.append(text if parameter.default is None else text + equals + parameter.default)
    if count := sum(parameter.positional_only for parameter in parameters):
        parts.insert(count, "/")
    return ", ".join(parts)
