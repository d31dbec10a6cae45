"""Adding to an operator's current version what a runtime has for it in all opsets."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Availability, Operator
from sphinxext_opdocs.sources.onnx.dtype_constraints import device_of, is_function
from sphinxext_opdocs.sources.onnx.runtime_kernels import Runtime


def with_kernels(
    operator: Operator, schema: Any, runtime: Runtime, *, is_opset_chosen: bool
) -> Operator:
    """*schema* is that of the current version.

    The standard's newest version is often ahead of a runtime's kernels. Unless the user has chosen
    an opset, such a provider's row is for the last version that it has kernels for.
    """
    [current] = operator.current_overloads
    rows = {row.device: row for row in current.availability}
    for provider in runtime.providers:
        device = device_of(provider)
        if device not in rows:
            continue
        last = runtime.last_opset_with_kernel(schema, provider)
        is_behind = 0 < last < schema.since_version and not runtime.kernels(schema, provider)
        if is_behind and not (is_opset_chosen or schema.deprecated or is_function(schema)):
            rows[device] = _row_in_opset(operator, device, last) or rows[device]
        rows[device] = replace(rows[device], kernels=runtime.kernels_by_opsets(schema, provider))
    completed = replace(current, availability=tuple(rows.values()))
    overloads = (completed if one is current else one for one in operator.overloads)
    return replace(operator, overloads=tuple(overloads))


def _row_in_opset(operator: Operator, device: str, opset: int) -> Availability | None:
    for overload in operator.overloads:  # the newest comes first
        for row in overload.availability:
            if row.device == device and int(overload.name) <= opset:
                return replace(row, newest_opset=opset, constraints=f"up to opset {opset}")
    return None
