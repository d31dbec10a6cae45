"""Calling an operator during a walk, whichever language its kernel is written in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

from sphinxext_opdocs.analysis.kernels import kernel_choice
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.kernels.values import Doubt, Unknown, Value
from sphinxext_opdocs.analysis.registry import Kernel

#: Walks a kernel with the values of its arguments, in the schema's order, and gives its result.
CallKernel = Callable[[Kernel, list[Value]], Value]


class Language(Protocol):
    """The reader of the kernels that are written in one language."""

    def knows(self, kernel: Kernel) -> bool:
        """Whether the kernel is written in this language."""

    def start(self, dispatcher: Dispatcher) -> CallKernel:
        """Prepare for one walk. This is called at most once for each dispatcher."""


class Dispatcher:
    """Stands for torch's dispatcher, in the walk of one operator on one device."""

    def __init__(
        self,
        paths: Paths,
        device: str,
        kernels_of: Callable[[str], Sequence[Kernel]],
        languages: Sequence[Language],
    ) -> None:
        """*device* is a dispatch key. *kernels_of* gives those of ``namespace::name.overload``."""
        self.paths = paths
        self.device = device
        self._kernels_of = kernels_of
        self._languages = languages
        self._started: dict[Language, CallKernel] = {}
        #: The operators whose kernels are running, the outermost first.
        self.running: list[str] = []
        #: Whether the call has come to code that is meant for this very device, such as a kernel
        #: that is registered for it. A language sets this too, where it sees a launch.
        self.has_reached_device_kernel = False

    def call(self, name: str, values: list[Value]) -> Value:
        """Call ``namespace::name.overload``.

        A kernel for autograd that calls its own operator comes to the next kernel.
        """
        kernels = self._kernels_of(name)
        layers = kernel_choice.kernels_for(self.device, kernels)
        layer = self.running.count(name)
        if self.running and self.running[-1] != name:
            # Another kernel may already have switched autograd off, but mostly it has not.
            layer = min(layer, len(layers) - 1)
        if not layers and kernels:
            doubt = self.paths.doubt("other-device", name)
            self.paths.may_fail(doubt, frozenset(self.paths.dtype_variables))
            return self._unknown_result(doubt, values)
        if not 0 <= layer < len(layers):
            return self._unknown_result(self.paths.doubt("no-definition", name), values)

        distinct = {_identity(kernel): kernel for kernel in layers[layer]}
        options = [partial(self._call_kernel, kernel, values) for kernel in distinct.values()]
        self.running.append(name)
        try:
            return self.paths.one_of(options, self.paths.unknown("ambiguous-call", name))
        finally:
            self.running.pop()

    def _call_kernel(self, kernel: Kernel, values: list[Value]) -> Value:
        self.has_reached_device_kernel |= kernel.key == self.device
        language = next((one for one in self._languages if one.knows(kernel)), None)
        if language is None:
            doubt = Doubt("other-language", "", kernel.location or self.paths.place)
            return self._unknown_result(doubt, values)
        if language not in self._started:
            self._started[language] = language.start(self)
        return self._started[language](kernel, values)

    def _unknown_result(self, doubt: Doubt, values: list[Value]) -> Unknown:
        result = Unknown(doubt, self.paths.subjects(*values))
        self.paths.may_fail(doubt, result.subjects)
        return result


def _identity(kernel: Kernel) -> tuple[object, ...]:
    """The same for two registrations of one function."""
    tokens = kernel.function if isinstance(kernel.function, list) else []
    return (kernel.python_function, *(token.text for token in tokens))
