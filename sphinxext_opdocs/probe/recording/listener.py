"""What runs inside the recorded program, from the moment that it has imported torch."""

from __future__ import annotations

import contextlib
import json
import os
import weakref
from collections.abc import Callable, Collection
from typing import Any

import torch

from . import privacy
from .call_data import CallData
from .capture import Capture, overload_named

#: torch keeps this dispatch key for its own tests, so no operator has a kernel for it.
_SCRIPT_KEY = "TESTING_ONLY_GenericMode"


def record(namespace: str, folder: str) -> None:
    """From now on, append this process's calls to a file of its own in *folder*."""
    _Listener(namespace, _Log(folder)).install()


class _Log:
    """This process's file, with a line of JSON for each call and for each cause of an omission."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._left_out: set[tuple[str, str]] = set()

    def keep(self, name: str, call: CallData, written: Collection[str]) -> None:
        # Only this process knows which strings came from its environment, so it cleans the call.
        cleaned = privacy.cleaned(call, written)
        self._append({"name": name, "call": cleaned, "schema": str(overload_named(name)._schema)})

    def leave_out(self, name: str, cause: str) -> None:
        if (name, cause) not in self._left_out:
            self._left_out.add((name, cause))
            self._append({"name": name, "cause": cause})

    def _append(self, entry: dict[str, Any]) -> None:
        with (
            contextlib.suppress(OSError),
            open(os.path.join(self._folder, f"{os.getpid()}.jsonl"), "a") as file,
        ):
            file.write(json.dumps(entry) + "\n")


class _Listener:
    """Sends the calls of one namespace to a ``Capture``, in three ways.

    The capture's own kernels see calls from C++ and from backward. But a composite operator is
    taken apart before it reaches such a kernel, so calls from Python are intercepted as well, and
    ``_ScriptCalls`` does the like for TorchScript.
    """

    def __init__(self, namespace: str, log: _Log) -> None:
        self._namespace = namespace
        self._log = log
        self._capture = Capture(log.keep, log.leave_out)
        self._called: set[str] = set()

    def install(self) -> None:
        for operator_class in torch._ops.OpOverload, torch._ops.OpOverloadPacket:
            operator_class.__call__ = self._intercepting(operator_class.__call__)
        _ScriptCalls(self._watch_script).install()
        load_library = torch.ops.load_library

        def load_and_watch(path: str) -> None:
            load_library(path)
            self._watch_registered_operators()

        torch.ops.load_library = load_and_watch
        self._watch_registered_operators()

    def _watch_registered_operators(self) -> None:
        self._capture.watch(filter(_can_have_python_kernel, self._registered_operators()))

    def _registered_operators(self) -> list[str]:
        names = torch._C._dispatch_get_all_op_names()
        return [name for name in names if name.startswith(f"{self._namespace}::")]

    def _watch_script(self, script: Any) -> None:
        """Get ready for a scripted function or method, and report what cannot be seen in it."""
        names = self._registered_operators()
        watched = set(filter(_can_have_python_kernel, names))
        self._capture.watch(watched)  # the backward of scripted code runs without the other key
        self._capture.watch(watched, _SCRIPT_KEY)
        unwatched = [name for name in names if name not in watched]
        graph = str(script.inlined_graph) if unwatched else ""
        for name in unwatched:
            operator, _, _ = name.partition(".")
            if f" {operator}(" in graph:
                self._log.leave_out(name, "TorchScript calls it, and it returns a list of tensors")

    def _intercepting(self, original: Callable[..., Any]) -> Callable[..., Any]:
        """A replacement for the ``__call__`` method of torch's operator objects."""

        def call(operator: Any, /, *args: Any, **kwargs: Any) -> Any:
            overload = None
            with contextlib.suppress(Exception):  # the program must go on as it would without us
                overload = self._called_overload(operator, args, kwargs)
                if overload is not None and overload.name() not in self._called:
                    # More operators may have been registered since we last looked.
                    self._called.add(overload.name())
                    self._watch_registered_operators()
            if overload is None:
                return original(operator, *args, **kwargs)
            with self._capture.around(overload, args, kwargs):
                return original(operator, *args, **kwargs)

        return call

    def _called_overload(self, operator: Any, args: Any, kwargs: Any) -> Any:
        """The overload that these arguments select. None if there is none in our namespace."""
        if isinstance(operator, torch._ops.OpOverload):
            return operator if operator.namespace == self._namespace else None
        name = operator._qualified_op_name
        if not name.startswith(f"{self._namespace}::"):
            return None
        overload_names = operator.overloads()
        if len(overload_names) == 1:
            return getattr(operator, overload_names[0])
        try:
            return getattr(operator, torch._C._jit_resolve_packet(name, *args, **kwargs))
        except RuntimeError:
            self._log.leave_out(name, "the arguments fit no overload")
            return None


class _ScriptCalls:
    """Switches a dispatch key on during each call of a scripted or traced function or method.

    TorchScript's calls pass through no Python. With a key above autograd's, they reach a kernel of
    the capture even if the operator is composite.
    """

    def __init__(self, before_first_call: Callable[[Any], None]) -> None:
        """*before_first_call* gets each function or method once."""
        self._before_first_call = before_first_call
        self._seen: weakref.WeakSet[Any] = weakref.WeakSet()
        self._library: torch.library.Library | None = None

    def install(self) -> None:
        for script_class in torch._C.ScriptFunction, torch._C.ScriptMethod:
            script_class.__call__ = self._intercepting(script_class.__call__)

    def _intercepting(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def call(script: Any, /, *args: Any, **kwargs: Any) -> Any:
            with contextlib.ExitStack() as stack:
                with contextlib.suppress(
                    Exception
                ):  # the program must go on as it would without us
                    self._prepare(script)
                    key = torch._C._parse_dispatch_key(_SCRIPT_KEY)
                    stack.enter_context(torch._C._IncludeDispatchKeyGuard(key))
                return original(script, *args, **kwargs)

        return call

    def _prepare(self, script: Any) -> None:
        if self._library is None:
            library = torch.library.Library("_", "IMPL")
            library.fallback(
                torch.library.fallthrough_kernel, _SCRIPT_KEY
            )  # for all other operators
            self._library = library
        if script not in self._seen:
            self._seen.add(script)
            self._before_first_call(script)


def _can_have_python_kernel(qualified: str) -> bool:
    """Whether a kernel in Python can pass on the operator's results.

    It cannot if they include a list of tensors, because C++ may put undefined tensors in that.
    """
    try:
        return all(str(r.type) != "List[Tensor]" for r in overload_named(qualified)._schema.returns)
    except (RuntimeError, AttributeError):
        return False
