"""The dtypes of each tensor of an overload. T is the one that the table of dtypes is about."""

from __future__ import annotations

from collections.abc import Callable

from sphinxext_opdocs.model import Argument, Availability, Overload, ResultDtype, dtypes


def of_argument(overload: Overload, argument: Argument) -> str:
    """Empty where that is unknown."""
    name = argument.name

    def on_device(row: Availability) -> str:
        if own := dict(row.arguments).get(name):
            return dtypes.in_brief(own)
        if argument.is_out:
            outs = [other.name for other in overload.arguments if other.is_out]
            return _result(row, outs.index(name))
        if not row.supported or name not in (*row.varied, *row.followers):
            return ""
        return f"T ({dtypes.common_in_brief(row.supported)})" if name == row.varied[0] else "T"

    return _on_all_devices(overload, on_device) if _is_tensor(argument) else ""


def of_result(overload: Overload, position: int) -> str:
    if not _is_tensor(overload.returns[position]):
        return ""
    tensors_before = sum(map(_is_tensor, overload.returns[:position]))
    return _on_all_devices(overload, lambda row: _result(row, tensors_before))


def _is_tensor(argument: Argument) -> bool:
    return "Tensor" in argument.type


def _on_all_devices(overload: Overload, on_device: Callable[[Availability], str]) -> str:
    """Devices are named where they differ."""
    devices: dict[str, list[str]] = {}
    for row in overload.availability:
        if text := on_device(row):
            devices.setdefault(text, []).append(row.device)
    if len(devices) == 1:
        return next(iter(devices))
    return "; ".join(f"{text} on {', '.join(names)}" for text, names in devices.items())


def _result(row: Availability, position: int) -> str:
    result: ResultDtype = row.results[position] if position < len(row.results) else "unknown"
    if isinstance(result, str):
        return "" if result == "unknown" else result
    causes: dict[str, list[str]] = {}
    for dtype, made in result:
        if made != dtype:
            causes.setdefault(made, []).append(dtype)
    cases = "; ".join(f"{made} for {dtypes.in_brief(names)}" for made, names in causes.items())
    return f"T, but {cases}" if any(made == dtype for dtype, made in result) else cases
