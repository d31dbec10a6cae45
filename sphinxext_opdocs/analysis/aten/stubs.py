"""Calling a dispatch stub, which holds one function for each device."""

from __future__ import annotations

from functools import partial

from sphinxext_opdocs.analysis.aten import structured
from sphinxext_opdocs.analysis.aten.aten_walk import AtenWalk
from sphinxext_opdocs.analysis.aten.entries import Structured
from sphinxext_opdocs.analysis.cpp.kernel_walk import builds, unknown_code
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Call, Modelled
from sphinxext_opdocs.analysis.kernels.values import CPU, Value


def named(walk: AtenWalk, name: str, qualifier: tuple[str, ...]) -> Modelled | None:
    """The stub of this name, if there is one."""
    entries = walk.operators.macros.stub(name)
    namespaces = {"at", "native", *(entry.namespace for entry in entries)}
    if not namespaces.issuperset(qualifier[-1:]):
        return None  # a backend's own function, such as `xpu::pool_kernel`, may have a stub's name
    is_stub = entries or _generated_loop(walk, name, walk.device)
    scopes = (*walk.frame.context.scopes, *qualifier)
    return Modelled(name, partial(_call, name, scopes)) if is_stub else None


def _generated_loop(walk: AtenWalk, name: str, device: str) -> tuple[str, ...]:
    """For ``ufunc_inner_loop``, torchgen writes a stub too, which other kernels may call."""
    entries = walk.operators.overloads_of(name.removesuffix("_stub")) if "_stub" in name else ()
    kernels = [entry.kernels.get(device) for entry in entries]
    return next((one.loop for one in kernels if isinstance(one, Structured) and one.loop), ())


def _call(name: str, scopes: tuple[str, ...], walk: AtenWalk, call: Call) -> Value:
    """The first argument is the device."""
    paths = walk.paths
    device = "CPU" if call.values[:1] == [CPU] else walk.device
    arguments = call.arguments[1:]
    if arguments and (loop := _generated_loop(walk, name, device)):
        return structured.run_loop(walk, arguments[0].value, loop)
    entries = [entry for entry in walk.operators.macros.stub(name) if entry.device == device]
    in_scope = [entry for entry in entries if entry.namespace in scopes[-1:]]
    entries = in_scope or [entry for entry in entries if not entry.namespace] or entries
    if not entries:
        doubt = paths.doubt("other-device", name)
        paths.may_fail(doubt, frozenset(paths.dtype_variables))
        return unknown_code.call_unknown(walk, call, doubt)
    variants = [
        (entry.function[0].guards, partial(walk.call_registered, list(entry.function), arguments))
        for entry in entries
    ]
    place = paths.place
    result = builds.one_of(paths, variants, paths.unknown("ambiguous-call", name))
    paths.place = place
    return result
