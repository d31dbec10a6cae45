"""An overload's declared rows: one for each device whose C++ kernel can be followed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.kernel_walk.bodies import Bodies, FunctionBody
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import CppCall, Value
from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import Items, nested
from sphinxext_opdocs.analysis.cpp.kernel_walk.walker import Walker
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.analysis.kernels import declared_rows, kernel_choice
from sphinxext_opdocs.analysis.kernels.flow import Flow
from sphinxext_opdocs.analysis.registry import Kernel
from sphinxext_opdocs.model import Availability, Location, Overload
from sphinxext_opdocs.support.errors import OpdocsError

_GPU_FILE = re.compile(r"\.(cuh?|hip)$")


class CppRows:
    """Makes the rows for the overloads of one namespace, and keeps them for the next run."""

    def __init__(
        self, functions: Functions, namespace: str, kernels: Mapping[str, list[Kernel]], root: str
    ) -> None:
        """*kernels* are by their overload's full name. Rows name files relative to *root*."""
        self._bodies = Bodies(functions)
        self._memo = functions.project.memo
        self._namespace = namespace
        self._root = root
        self._kernels_of = self._memo.lookup("kernels", lambda name: kernels.get(name, []))

    def of(self, full_name: str, overload: Overload) -> tuple[Availability, ...]:
        key = ("rows", self._namespace, self._root, full_name, overload.signature)
        return self._memo.get(key, lambda: self._rows(full_name, overload))

    def _rows(self, full_name: str, overload: Overload) -> tuple[Availability, ...]:
        if not declared_rows.tensor_arguments(overload):
            return ()
        rows = [self._row(full_name, overload, device) for device in kernel_choice.DEVICES]
        return tuple(row for row in rows if row is not None)

    def _row(self, full_name: str, overload: Overload, device: str) -> Availability | None:
        kernel = self._cpp_kernel(full_name, device)
        if kernel is None:
            return None
        serves_every_device = kernel_choice.serves_every_device(kernel)
        if serves_every_device and device not in kernel_choice.USUAL_DEVICES:
            return None

        dispatch = partial(self._dispatched_bodies, device)
        walker = Walker(self._bodies, device.lower(), serves_every_device, dispatch)
        try:
            end = self._walk(kernel.function, overload, walker)
        except (OpdocsError, RecursionError):
            return None  # its dtypes stay unknown
        row = declared_rows.row_of(overload, device.lower(), end, walker.links, self._root)
        if row is None:
            return None
        if not serves_every_device:
            return replace(row.availability, status="native")
        # A kernel that is registered for every device is still written for the one that its file
        # is compiled for, unless it leaves the work to another operator.
        written_for = "CUDA" if _GPU_FILE.search(row.place.file) else "CPU"
        if walker.has_redispatched or device == written_for:
            return row.availability
        return None

    def _walk(self, function: list[Token], overload: Overload, walker: Walker) -> Flow:
        """The flow at the end of the kernel that *function* names or spells out."""
        flow = declared_rows.starting_flow(overload)
        arguments: list[Value] = list(declared_rows.argument_values(overload))
        templates = walker.types(_template_arguments(function), flow)
        call = CppCall("", templates, arguments, Location(function[0].file))
        if builds := self._bodies.of_kernel(function, len(arguments)):
            walker.enter(builds, call, flow)
        return flow

    def _cpp_kernel(self, full_name: str, device: str) -> Kernel | None:
        """The kernel for *device*, or None if builds differ in it or it is not written in C++."""
        kernels = kernel_choice.kernels_for(device, self._kernels_of(full_name))
        spellings = {_cpp_spelling(kernel) for kernel in kernels}
        if len(spellings) != 1 or "" in spellings:
            return None
        return kernels[0]

    def _dispatched_bodies(self, device: str, operator: str) -> list[FunctionBody]:
        """The builds of the kernel that runs when another kernel calls ``namespace::name``."""
        kernel = self._cpp_kernel(operator.removeprefix(f"{self._namespace}::"), device)
        if kernel is None or kernel_choice.is_for_autograd(kernel):
            return []
        return self._bodies.of_kernel(kernel.function, argument_count=0)


def _template_arguments(function: list[Token]) -> Items:
    """``float, 2`` for a kernel that is registered as ``blur<float, 2>``."""
    texts = [token.text for token in function]
    is_lambda = texts[0] == "["
    if is_lambda or "<" not in texts:
        return []
    return nested(function[texts.index("<") + 1 : -1])


def _cpp_spelling(kernel: Kernel) -> str:
    """The kernel's name or lambda as text. It is empty for a kernel in another language."""
    return spelled(kernel.function) if isinstance(kernel.function, list) else ""
