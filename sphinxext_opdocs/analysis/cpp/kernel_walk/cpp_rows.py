"""An overload's declared rows: one for each device whose kernel can be followed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.kernel_walk.bodies import Bodies, FunctionBody
from sphinxext_opdocs.analysis.cpp.kernel_walk.dtype_spellings import OTHER
from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import nested
from sphinxext_opdocs.analysis.cpp.kernel_walk.torch_calls import CppCall
from sphinxext_opdocs.analysis.cpp.kernel_walk.walker import Walker
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.analysis.kernels.flow import (
    ABSENT,
    EVERY_DTYPE,
    Fact,
    Flow,
    SymbolicDtype,
    linked,
)
from sphinxext_opdocs.analysis.registry import Kernel
from sphinxext_opdocs.model import Argument, Availability, Location, Overload, dtypes
from sphinxext_opdocs.support.errors import OpdocsError

_DEVICES = ("CPU", "CUDA", "XPU", "MPS", "MTIA", "HPU")
_FOR_EVERY_DEVICE = (
    *("CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"),
    *("CompositeImplicitAutograd", "Autograd"),
)
_GPU_FILE = re.compile(r"\.(cuh?|hip)$")
_INDEX_DTYPES = frozenset(["int32", "int64"])
_INDEX_NAME = re.compile(r"ind(ex|ices|ptr)|idx|(^|_)ids?$|offsets?|lengths|permute|positions")
_OUTPUT_NAME = re.compile(r"(?i)out|result|dst|dest|workspace|^[oy]$")


class Rows:
    def __init__(
        self, functions: Functions, namespace: str, kernels: Mapping[str, list[Kernel]], root: str
    ) -> None:
        """A switch's file is named from the folder *root*."""
        self._bodies = Bodies(functions)
        self._memo = functions.project.memo
        self._namespace = namespace
        self._kernels = kernels
        self._root = root
        registered = [(name, k.key, _text(k)) for name, found in kernels.items() for k in found]
        self._context = functions.project.names_and_macros(registered)

    def of(self, full_name: str, overload: Overload) -> tuple[Availability, ...]:
        key = "rows", self._context, self._root, full_name, overload.signature
        return self._memo.get(key, lambda: tuple(self._rows(full_name, overload)))

    def _rows(self, full_name: str, overload: Overload) -> Iterator[Availability]:
        tensors = [a for a in overload.arguments if a.type.startswith("Tensor")]
        for device in _DEVICES if tensors else ():
            kernel = self._kernel(full_name, device)
            is_general = bool(kernel and kernel.key in _FOR_EVERY_DEVICE)
            if kernel is None or (is_general and device not in ("CPU", "CUDA")):
                continue
            walker = Walker(self._bodies, device.lower(), is_general, partial(self._builds, device))
            path = Flow({a.name: _nothing_known(a) for a in tensors})
            try:
                self._follow(kernel, overload, walker, path)
            except (OpdocsError, RecursionError):
                continue  # its dtypes stay unknown
            row = None if path.is_dead else self._row(tensors, path.facts, walker)
            # A kernel for every device is written for the one that its file is compiled for.
            is_gpu_code = bool(row and _GPU_FILE.search(row.origin.rpartition(":")[0]))
            suits = not is_general or walker.has_redispatched or is_gpu_code == (device == "CUDA")
            if row and suits:
                yield row if is_general else replace(row, status="native")

    def _follow(self, kernel: Kernel, overload: Overload, walker: Walker, path: Flow) -> None:
        tokens: list[Token] = kernel.function
        given = [
            SymbolicDtype(a.name, is_tensor=True) if a.name in path.facts else None
            for a in overload.arguments
        ]
        texts = [token.text for token in tokens]
        has_templates = texts[0] != "[" and "<" in texts
        templates = nested(tokens[texts.index("<") + 1 : -1]) if has_templates else []
        call = CppCall("", walker.types(templates, path), given, Location(tokens[0].file))
        if builds := self._bodies.registered(tokens, len(given)):
            walker.enter(builds, call, path)

    def _kernel(self, full_name: str, device: str) -> Kernel | None:
        """None if builds differ in it, or it is not written in C++."""
        for key in device, f"Autograd{device}", *_FOR_EVERY_DEVICE:
            if found := [k for k in self._kernels.get(full_name, ()) if k.key == key]:
                return found[0] if _text(found[0]) and len(set(map(_text, found))) == 1 else None
        return None

    def _builds(self, device: str, qualified: str) -> list[FunctionBody]:
        kernel = self._kernel(qualified.removeprefix(f"{self._namespace}::"), device)
        is_backend = kernel and not kernel.key.startswith("Autograd")
        return self._bodies.registered(kernel.function, 0) if kernel and is_backend else []

    def _row(
        self, tensors: list[Argument], facts: dict[str, Fact], walker: Walker
    ) -> Availability | None:
        taken = {name: fact.named - {ABSENT, OTHER} for name, fact in facts.items()}
        data = _main_data(tensors, facts)
        place = facts[data].place or next((facts[n].place for n in taken if taken[n]), None)
        if place is None:
            return None
        peers = linked(data, walker.links)
        varied = [name for name in facts if name in peers and taken[name] == taken[data]]
        others = ((name, found) for name, found in taken.items() if name not in varied)
        file = os.path.relpath(place.file, self._root).replace(os.sep, "/")
        return Availability(
            walker.device,
            "declared",
            supported=dtypes.ordered(taken[data]),
            unsupported=tuple(d for d in dtypes.MEASURED if d not in facts[data].possible),
            origin=f"{file}:{place.line}",
            varied=tuple(varied),
            arguments=tuple((name, dtypes.ordered(found)) for name, found in others if found),
        )


def _main_data(tensors: list[Argument], facts: Mapping[str, Fact]) -> str:
    """The first required tensor that is neither an output buffer nor an index."""

    def drawbacks(argument: Argument) -> tuple[bool, bool, bool]:
        name, fact = argument.name, facts[argument.name]
        is_output = argument.mutated and (argument.is_out or bool(_OUTPUT_NAME.search(name)))
        has_floats = any("float" in dtype for dtype in fact.named)
        is_named_so = bool(_INDEX_NAME.search(name)) and not has_floats
        is_index = is_named_so or (bool(fact.named) and fact.named <= _INDEX_DTYPES)
        return is_output, argument.type.endswith("?"), is_index

    return min(tensors, key=drawbacks).name


def _nothing_known(argument: Argument) -> Fact:
    possible = EVERY_DTYPE | {ABSENT} if "?" in argument.type else EVERY_DTYPE
    return Fact(possible, possible)


def _text(kernel: Kernel) -> str:
    return spelled(kernel.function) if isinstance(kernel.function, list) else ""
