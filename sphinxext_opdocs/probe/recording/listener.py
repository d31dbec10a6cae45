"""What runs inside the recorded program, from the moment that it has imported torch."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import torch

from . import privacy
from .call_data import CallData
from .capture import Capture, overload_named


def record(namespace: str, folder: str) -> None:
    """From now on, append this process's calls to a file of its own in *folder*."""
    _Listener(namespace, Capture(partial(_log_call, folder))).install()


def _log_call(folder: str, name: str, call: CallData, written: Collection[str]) -> None:
    # Only this process knows which strings came from its environment, so it cleans the call.
    cleaned = privacy.cleaned(call, written)
    entry = {"name": name, "call": cleaned, "schema": str(overload_named(name)._schema)}
    with (
        contextlib.suppress(OSError),
        open(os.path.join(folder, f"{os.getpid()}.jsonl"), "a") as file,
    ):
        file.write(json.dumps(entry) + "\n")


class _Listener:
    """Sends the calls of one namespace to a ``Capture``, in two ways.

    The capture's own kernels see calls from C++ and from backward. But a composite operator is
    taken apart before it reaches such a kernel, so calls from Python are intercepted as well.
    """

    def __init__(self, namespace: str, capture: Capture) -> None:
        self._namespace = namespace
        self._capture = capture
        self._called: set[str] = set()

    def install(self) -> None:
        for operator_class in torch._ops.OpOverload, torch._ops.OpOverloadPacket:
            operator_class.__call__ = self._intercepting(operator_class.__call__)
        load_library = torch.ops.load_library

        def load_and_watch(path: str) -> None:
            load_library(path)
            self._watch_registered_operators()

        torch.ops.load_library = load_and_watch
        self._watch_registered_operators()

    def _watch_registered_operators(self) -> None:
        names = torch._C._dispatch_get_all_op_names()
        own = (name for name in names if name.startswith(f"{self._namespace}::"))
        self._capture.watch(filter(_can_have_python_kernel, own))

    def _intercepting(self, original: Callable[..., Any]) -> Callable[..., Any]:
        """A replacement for the ``__call__`` method of torch's operator objects."""

        def call(operator: Any, /, *args: Any, **kwargs: Any) -> Any:
            overload = None
            with contextlib.suppress(Exception):  # the program must go on as it would without us
                overload = _called_overload(operator, self._namespace, args, kwargs)
                if overload is not None and overload.name() not in self._called:
                    # More operators may have been registered since we last looked.
                    self._called.add(overload.name())
                    self._watch_registered_operators()
            if overload is None:
                return original(operator, *args, **kwargs)
            with self._capture.around(overload, args, kwargs):
                return original(operator, *args, **kwargs)

        return call


def _can_have_python_kernel(qualified: str) -> bool:
    """Whether a kernel in Python can pass on the operator's results.

    It cannot if they include a list of tensors, because C++ may put undefined tensors in that.
    """
    try:
        return all(str(r.type) != "List[Tensor]" for r in overload_named(qualified)._schema.returns)
    except (RuntimeError, AttributeError):
        return False


def _called_overload(operator: Any, namespace: str, args: Any, kwargs: Any) -> Any:
    """The overload that these arguments select, or None for an operator of another namespace."""
    if isinstance(operator, torch._ops.OpOverload):
        return operator if operator.namespace == namespace else None
    name = operator._qualified_op_name
    if not name.startswith(f"{namespace}::"):
        return None
    overload_names = operator.overloads()
    if len(overload_names) == 1:
        return getattr(operator, overload_names[0])
    return getattr(operator, torch._C._jit_resolve_packet(name, *args, **kwargs))
