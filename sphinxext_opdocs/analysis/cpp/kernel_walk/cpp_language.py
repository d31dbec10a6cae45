"""What the walks through a project's C++ kernels share, and how each of them begins."""

from __future__ import annotations

from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.kernel_walk import project_calls
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Declarations
from sphinxext_opdocs.analysis.cpp.kernel_walk.plain_functions import PlainFunctions
from sphinxext_opdocs.analysis.cpp.kernel_walk.summaries import Summaries
from sphinxext_opdocs.analysis.cpp.kernel_walk.walker import Walker
from sphinxext_opdocs.analysis.kernels.dispatcher import CallKernel, Dispatcher
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.registry import Kernel
from sphinxext_opdocs.model import Location


class CppLanguage:
    """The ``Language`` of C++ and CUDA kernels."""

    def __init__(self, functions: Functions) -> None:
        memo = functions.project.memo
        self._declarations = Declarations(functions)
        self._plain = PlainFunctions(self._declarations, memo)
        self._summaries = Summaries(memo, self._walker_for_summary, project_calls.call_function)

    def knows(self, kernel: Kernel) -> bool:
        return isinstance(kernel.function, list) and bool(kernel.function)

    def start(self, dispatcher: Dispatcher) -> CallKernel:
        return self._walker(dispatcher).call_kernel

    def _walker(self, dispatcher: Dispatcher) -> Walker:
        return Walker(self._declarations, self._plain.is_plain, dispatcher, self._summaries)

    def _walker_for_summary(self, names: list[str], place: Location, device: str) -> Walker:
        """A summary serves many operators, so it must not depend on the registered kernels."""
        return self._walker(Dispatcher(Paths(names, place), device, lambda _: [], ()))
