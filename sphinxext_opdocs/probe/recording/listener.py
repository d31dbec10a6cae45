"""What runs inside the recorded program, from the moment that it has imported torch."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Collection
from typing import Any

import torch

from . import privacy
from .call_data import CallData
from .capture import Capture, overload_named


def record(namespace: str, folder: str) -> None:
    """From now on, append this process's calls to a file of its own in *folder*."""

    def keep(name: str, call: CallData, written: Collection[str]) -> None:
        # Only this process knows which strings came from its environment.
        cleaned = privacy.cleaned(call, written)
        entry = {"name": name, "call": cleaned, "schema": str(overload_named(name)._schema)}
        with (
            contextlib.suppress(OSError),
            open(os.path.join(folder, f"{os.getpid()}.jsonl"), "a") as file,
        ):
            file.write(json.dumps(entry) + "\n")

    capture = Capture(keep)
    called: set[str] = set()

    def watch_all() -> None:
        names = torch._C._dispatch_get_all_op_names()
        own = (name for name in names if name.startswith(f"{namespace}::"))
        capture.watch(filter(_survives_python, own))

    def watching(original: Any) -> Any:
        """Composite operators are taken apart before they reach any kernel of ours."""

        def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            overload = None
            with contextlib.suppress(Exception):
                overload = _resolved(self, namespace, args, kwargs)
                if overload is not None and overload.name() not in called:
                    called.add(overload.name())
                    watch_all()
            if overload is None:
                return original(self, *args, **kwargs)
            with capture.around(overload, args, kwargs):
                return original(self, *args, **kwargs)

        return call

    for kind in torch._ops.OpOverload, torch._ops.OpOverloadPacket:
        kind.__call__ = watching(kind.__call__)
    load_library = torch.ops.load_library

    def load_and_watch(path: str) -> None:
        load_library(path)
        watch_all()

    torch.ops.load_library = load_and_watch
    watch_all()


def _survives_python(qualified: str) -> bool:
    """C++ may return undefined tensors in a list, which a kernel in Python cannot pass on."""
    try:
        return all(str(r.type) != "List[Tensor]" for r in overload_named(qualified)._schema.returns)
    except (RuntimeError, AttributeError):
        return False


def _resolved(operator: Any, namespace: str, args: Any, kwargs: Any) -> Any:
    if isinstance(operator, torch._ops.OpOverload):
        return operator if operator.namespace == namespace else None
    name = operator._qualified_op_name
    if not name.startswith(f"{namespace}::"):
        return None
    only, *others = operator.overloads()
    return getattr(
        operator, torch._C._jit_resolve_packet(name, *args, **kwargs) if others else only
    )
