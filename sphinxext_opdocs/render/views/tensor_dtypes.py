"""The dtypes of each tensor that an overload takes or returns, in words.

``T`` stands for the dtype of the main data, which the entry's dtype table is about.
"""

from __future__ import annotations

from collections.abc import Callable

from sphinxext_opdocs.model import Argument, Availability, Overload, ResultDtype, dtypes
from sphinxext_opdocs.model.rows import InfluenceKind

_REMARKS: dict[InfluenceKind, str] = {
    "promoted": "promoted with {}",
    "copied-if-given": "or that of {}, if given",
    "other": "depends on {}",
}


def of_argument(overload: Overload, argument: Argument) -> str:
    """Return words such as "T (floats)", "T" or "int64". They are empty if nothing is known."""
    if not argument.parsed_type.holds_tensors:
        return ""
    return _on_all_devices(overload, lambda row: _argument(row, overload, argument))


def of_result(overload: Overload, position: int) -> str:
    """Return the dtypes of the result at *position*. They are empty if nothing is known."""
    if not overload.returns[position].parsed_type.holds_tensors:
        return ""
    # A row's results count only the tensors.
    tensors_before = [r for r in overload.returns[:position] if r.parsed_type.holds_tensors]
    return _on_all_devices(overload, lambda row: _result(row, len(tensors_before)))


def _argument(row: Availability, overload: Overload, argument: Argument) -> str:
    name = argument.name
    if own_dtypes := dict(row.arguments).get(name):
        return dtypes.in_brief(own_dtypes)
    if argument.is_out:
        outputs = [other.name for other in overload.arguments if other.is_out]
        return _result(row, outputs.index(name))
    if not row.supported or name not in (*row.varied, *row.followers):
        return ""
    if name == row.varied[0]:  # only the first tensor of dtype T says what T may be
        at_least = "at least " if set(row.undetermined).intersection(dtypes.COMMON) else ""
        return f"T ({at_least}{dtypes.common_in_brief(row.supported)})"
    for mix in row.mixes:
        if mix.argument == name:
            taken = dtypes.in_brief([*mix.dtypes, mix.beside])
            others = min(taken, dtypes.in_brief(mix.dtypes), key=len)
            return f"T, or {others} (seen with T = {mix.beside})"
    return "T"


def _on_all_devices(overload: Overload, on_device: Callable[[Availability], str]) -> str:
    """Join what *on_device* says of each row, naming the devices only if they differ."""
    devices: dict[str, list[str]] = {}
    for row in overload.availability:
        if text := on_device(row):
            devices.setdefault(text, []).append(row.device)
    if len(devices) == 1:
        return next(iter(devices))
    return "; ".join(f"{text} on {', '.join(names)}" for text, names in devices.items())


def _result(row: Availability, position: int) -> str:
    """Return words such as "T", "that of labels" or "T (promoted with other)"."""
    names: dict[InfluenceKind, list[str]] = {}
    for influence in row.influences:
        if influence.result == position:
            names.setdefault(influence.kind, []).append(influence.argument)
    if "copied" in names:
        return f"that of {names['copied'][0]}"
    usual = _result_by_t(row, position)
    remarks = [
        words.format(", ".join(names[kind])) for kind, words in _REMARKS.items() if kind in names
    ]
    return f"{usual} ({'; '.join(remarks)})" if usual and remarks else usual


def _result_by_t(row: Availability, position: int) -> str:
    """Return words such as "T", "int64" or "T, but float32 for integers"."""
    result: ResultDtype = row.results[position] if position < len(row.results) else "unknown"
    if isinstance(result, str):
        return "" if result == "unknown" else result
    inputs_by_output: dict[str, list[str]] = {}
    is_sometimes_t = False
    for input_dtype, output_dtype in result:
        if output_dtype == input_dtype:
            is_sometimes_t = True
        else:
            inputs_by_output.setdefault(output_dtype, []).append(input_dtype)
    cases = "; ".join(
        f"{output} for {dtypes.in_brief(inputs)}" for output, inputs in inputs_by_output.items()
    )
    return f"T, but {cases}" if is_sometimes_t else cases
