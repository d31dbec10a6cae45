"""An ONNX operator's dtype table: what its schema allows, and what onnxruntime registers."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Availability, Overload, dtypes
from sphinxext_opdocs.support import importing

_RENAMED = {"float4e2m1": "float4_e2m1fn", "float8e8m0": "float8_e8m0fnu"}
_SELECTORS = {"bool", "int32", "int64"}
_OPEN_ENDED = 2**31 - 1


class Runtime:
    def __init__(self) -> None:
        self.origin = f"onnxruntime {importing.require('onnxruntime').__version__}"
        state = importlib.import_module("onnxruntime.capi._pybind_state")
        self.schemas: list[Any] = state.get_all_operator_schema()
        self._kernels: dict[tuple[str, str], list[Any]] = {}
        for kernel in state.get_all_opkernel_def():
            self._kernels.setdefault((kernel.domain, kernel.op_name), []).append(kernel)
        self.providers = sorted({k.provider for found in self._kernels.values() for k in found})

    def kernels(self, schema: Any, provider: str) -> Iterator[Any]:
        for kernel in self._kernels.get((schema.domain, schema.name), ()):
            first, last = kernel.version_range
            # An open range does not reach a version that came after the runtime was built.
            last = first if last == _OPEN_ENDED else last
            if kernel.provider == provider and first <= schema.since_version <= last:
                yield kernel


def rows(
    schema: Any, overload: Overload, origin: str, runtime: Runtime | None
) -> tuple[Availability, ...]:
    allowed_by = {constraint.name: _dtypes(constraint.types) for constraint in overload.constraints}
    values = [a for a in (*overload.arguments, *overload.returns) if not a.keyword_only]
    choices = {value.type: allowed_by.get(value.type) or _dtypes([value.type]) for value in values}
    choices = {type_: names for type_, names in choices.items() if names}
    if not choices:
        return ()
    # The table is about the data, which a condition, a shape or an index is not.
    variable = next((t for t, names in choices.items() if names - _SELECTORS), next(iter(choices)))
    allowed = choices[variable]
    names = ", ".join(value.name for value in values if value.type == variable)
    declared = _row("standard", allowed, origin)
    found = [replace(declared, note=f"The table is for {variable}, the type of {names}")]
    for provider in runtime.providers if runtime else ():
        assert runtime is not None
        device = provider.removesuffix("ExecutionProvider").lower()
        kernels = list(runtime.kernels(schema, provider))
        # A kernel that leaves the variable unconstrained takes all that the schema does.
        registered = {
            name
            for kernel in kernels
            for name in _dtypes(kernel.type_constraints.get(variable, ())) or allowed
        }
        row = replace(_row(device, registered & allowed, runtime.origin), evidence="registered")
        if is_function(schema):
            note = (
                ""
                if registered >= allowed
                else "Where it has no kernel it runs as a function of other operators"
            )
            row = replace(row, unsupported=declared.unsupported, note=note)
        elif not kernels:
            row = replace(row, unsupported=(), note=f"{runtime.origin} registers no kernel for it")
        found.append(row)
    return tuple(found)


def is_function(schema: Any) -> bool:
    flags = ("has_function", "has_context_dependent_function")
    return any(getattr(schema, flag, False) for flag in flags)


def _row(device: str, supported: set[str], origin: str) -> Availability:
    unsupported = dtypes.ordered({*dtypes.MEASURED, "string"} - supported)
    return Availability(device, "declared", dtypes.ordered(supported), unsupported, origin)


def _dtypes(types: Iterable[str]) -> set[str]:
    """The element types of tensors, also inside sequences and optionals."""
    elements = (name for text in types for name in re.findall(r"tensor\((\w+)\)", text))
    return {_RENAMED.get(name) or dtypes.from_spelling(name) or name for name in elements}
