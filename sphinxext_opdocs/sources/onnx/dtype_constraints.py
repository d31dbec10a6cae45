"""An ONNX operator's dtype table: what its schema allows, and what onnxruntime registers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Availability, Overload, dtypes
from sphinxext_opdocs.model.type_variables import allowed_by_type, element_types
from sphinxext_opdocs.sources.onnx.runtime_kernels import Runtime

#: For each type variable of an operator, such as ``T``, a set of dtypes.
_DtypesByVariable = dict[str, set[str]]


def rows(
    schema: Any, overload: Overload, origin: str, runtime: Runtime | None
) -> tuple[Availability, ...]:
    """Return a row for what the standard allows, and one for each provider of *runtime*.

    An operator may have several type variables. The columns are about that of its data.
    """
    allowed = allowed_by_type(overload)
    if not allowed:
        return ()
    data_variable = next(iter(allowed))
    values = (*overload.arguments, *overload.returns)
    names = ", ".join(
        value.name for value in values if value.type == data_variable and not value.attribute
    )
    standard = _row("standard", allowed[data_variable], origin)
    table = [replace(standard, note=f"The table is for {data_variable}, the type of {names}")]
    if runtime:
        table += (_provider_row(schema, overload, runtime, name) for name in runtime.providers)
    return tuple(table)


def _provider_row(schema: Any, overload: Overload, runtime: Runtime, provider: str) -> Availability:
    """Return the row of one provider. A dtype that may run without a kernel stays unknown."""
    kernels = runtime.kernels(schema, provider)
    allowed = allowed_by_type(overload)
    registered = _registered_dtypes(kernels, allowed)
    data_variable = next(iter(allowed))
    allowed_data, registered_data = allowed[data_variable], registered[data_variable]

    if is_function(schema) or not kernels:
        # Where it has no kernel, the runtime may expand the operator into others.
        may_run = allowed_data
    elif "float32" in registered_data:
        # The runtime runs float16 by putting casts around a float32 kernel.
        may_run = allowed_data & {"float16"}
    else:
        may_run = set()

    notes = []
    if is_function(schema) and registered_data != allowed_data:
        notes.append("Where it has no kernel it may run as a function of other operators.")
    elif not kernels:
        notes.append(f"{runtime.origin} registers no kernel for it.")
        last = runtime.last_opset_with_kernel(schema, provider)
        if 0 < last < schema.since_version:
            notes.append(f"It has some up to opset {last}.")
    version = runtime.version_for(schema)
    if version != schema.since_version:
        notes.append(
            f"{runtime.origin} lacks opset {schema.since_version}. The row is for opset {version}."
        )

    # The inputs that have a choice of dtypes apart from the data's, such as indices.
    other_inputs = []
    for argument in overload.arguments:
        if argument.attribute or argument.type == data_variable:
            continue
        if len(allowed.get(argument.type, ())) > 1 and registered[argument.type]:
            other_inputs.append((argument.name, dtypes.ordered(registered[argument.type])))

    row = _row(device_of(provider), registered_data, runtime.origin)
    return replace(
        row,
        evidence="registered",
        unsupported=tuple(name for name in row.unsupported if name not in may_run),
        note=" ".join(notes),
        arguments=tuple(other_inputs),
        # Whether a function's parts have kernels is only known once it has run.
        status="native" if kernels else "",
        newest_opset=0 if schema.domain else runtime.newest_opset,
    )


def device_of(provider: str) -> str:
    return provider.removesuffix("ExecutionProvider").lower()


def _registered_dtypes(kernels: list[Any], allowed: _DtypesByVariable) -> _DtypesByVariable:
    """Return those of the *allowed* dtypes that one of *kernels* takes."""
    registered: _DtypesByVariable = {variable: set() for variable in allowed}
    for kernel in kernels:
        for variable, in_schema in allowed.items():
            # A kernel that leaves a variable unconstrained takes all that the schema does.
            in_kernel = element_types(kernel.type_constraints.get(variable, ())) or in_schema
            registered[variable] |= in_kernel & in_schema
    return registered


def is_function(schema: Any) -> bool:
    """Whether a graph of other operators defines this one, which ONNX calls a function."""
    flags = ("has_function", "has_context_dependent_function")
    return any(getattr(schema, flag, False) for flag in flags)


def _row(device: str, supported: set[str], origin: str) -> Availability:
    unsupported = dtypes.ordered({*dtypes.MEASURED, "string"} - supported)
    return Availability(device, "declared", dtypes.ordered(supported), unsupported, origin)
