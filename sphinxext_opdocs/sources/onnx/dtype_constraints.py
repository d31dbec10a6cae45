"""An ONNX operator's dtype table: what its schema allows, and what onnxruntime registers."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Availability, Overload, dtypes
from sphinxext_opdocs.model.type_variables import allowed_by_type, element_types
from sphinxext_opdocs.support import importing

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

        self._versions: dict[tuple[str, str], list[int]] = {}
        for schema in self.schemas:
            self._versions.setdefault((schema.domain, schema.name), []).append(schema.since_version)

    def version_for(self, schema: Any) -> int:
        """An earlier one, where the operator's came after the runtime was built."""
        known = self._versions.get((schema.domain, schema.name), ())
        return int(
            max((v for v in known if v <= schema.since_version), default=schema.since_version)
        )

    def last_with_kernel(self, schema: Any, provider: str) -> int:
        found = self._kernels.get((schema.domain, schema.name), ())
        ranges = (kernel.version_range for kernel in found if kernel.provider == provider)
        return int(max((a if b == _OPEN_ENDED else b for a, b in ranges), default=0))

    def kernels(self, schema: Any, provider: str) -> Iterator[Any]:
        for kernel in self._kernels.get((schema.domain, schema.name), ()):
            first, last = kernel.version_range
            # An open range ends where the operator's next version starts.
            last = first if last == _OPEN_ENDED else last
            if kernel.provider == provider and first <= self.version_for(schema) <= last:
                yield kernel


def rows(
    schema: Any, overload: Overload, origin: str, runtime: Runtime | None
) -> tuple[Availability, ...]:
    choices = allowed_by_type(overload)
    if not choices:
        return ()
    variable, allowed = next(iter(choices.items()))
    values = (*overload.arguments, *overload.returns)
    names = ", ".join(
        value.name for value in values if value.type == variable and not value.attribute
    )
    declared = _row("standard", allowed, origin)
    found = [replace(declared, note=f"The table is for {variable}, the type of {names}")]
    if runtime:
        found += (_registered(schema, overload, runtime, name) for name in runtime.providers)
    return tuple(found)


def _registered(schema: Any, overload: Overload, runtime: Runtime, provider: str) -> Availability:
    kernels = list(runtime.kernels(schema, provider))
    choices = allowed_by_type(overload)
    # A kernel that leaves a variable unconstrained takes all that the schema does.
    taken = {
        variable: {
            name
            for kernel in kernels
            for name in element_types(kernel.type_constraints.get(variable, ())) or allowed
            if name in allowed
        }
        for variable, allowed in choices.items()
    }
    data = next(iter(choices))
    inputs = (a for a in overload.arguments if not a.attribute and a.type != data)
    others = ((a.name, taken[a.type]) for a in inputs if len(choices.get(a.type, ())) > 1)
    # The runtime puts casts around a float32 kernel, and expands a function where it has none.
    may_run = choices[data] & ({"float16"} if "float32" in taken[data] else set())
    notes = []
    if is_function(schema) or not kernels:
        may_run = choices[data]
    if is_function(schema) and taken[data] != choices[data]:
        notes.append("Where it has no kernel it runs as a function of other operators.")
    elif not kernels:
        last = runtime.last_with_kernel(schema, provider)
        earlier = f" It has some up to opset {last}." if 0 < last < schema.since_version else ""
        notes.append(f"{runtime.origin} registers no kernel for it.{earlier}")
    if (version := runtime.version_for(schema)) != schema.since_version:
        notes.append(
            f"{runtime.origin} lacks opset {schema.since_version}. The row is for opset {version}."
        )
    row = _row(provider.removesuffix("ExecutionProvider").lower(), taken[data], runtime.origin)
    return replace(
        row,
        evidence="registered",
        unsupported=tuple(name for name in row.unsupported if name not in may_run),
        note=" ".join(notes),
        arguments=tuple((name, dtypes.ordered(found)) for name, found in others if found),
        status="native" if kernels else "decomposed" if is_function(schema) else "",
    )


def is_function(schema: Any) -> bool:
    flags = ("has_function", "has_context_dependent_function")
    return any(getattr(schema, flag, False) for flag in flags)


def _row(device: str, supported: set[str], origin: str) -> Availability:
    unsupported = dtypes.ordered({*dtypes.MEASURED, "string"} - supported)
    return Availability(device, "declared", dtypes.ordered(supported), unsupported, origin)
