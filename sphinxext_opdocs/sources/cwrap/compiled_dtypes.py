"""The devices and dtypes for which a cwrap declaration is compiled."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from sphinxext_opdocs.model import Availability, dtypes
from sphinxext_opdocs.sources.cwrap.blocks import Block
from sphinxext_opdocs.sources.cwrap.defined_if import parse_condition
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record, Value

#: The dtypes that PyTorch has had from the start.
_CLASSIC = (*dtypes.INTEGERS, "float16", "float32", "float64")
#: ATen added these later. A block asks for them with a flag such as ``cpu_bool``.
_FLAGGED = ("bool", "bfloat16")
#: The words under ``types`` that stand for several dtypes.
_GROUPS = {
    "all": (*_CLASSIC, *_FLAGGED),
    "floating_point": dtypes.FLOATS,
    "integral": (*dtypes.INTEGERS, "bool"),
}
#: Keys that show a file to be ATen's, unless it also has one of the Python bindings' keys.
_ATEN_KEYS = {
    "aten_sparse",
    "aten_custom_call",
    "backend_types",
    "cpu_bool",
    "cuda_bool",
    "device_guard",
}
_BINDING_KEYS = {"python_name", "defined_if", "with_stateless", "only_stateless", "sparse"}
#: A macro that is set while one dtype is compiled: ``TH_REAL_IS_FLOAT`` on the CPU, and
#: ``THC_REAL_IS_FLOAT`` or ``CUDA_FLOAT`` on CUDA.
_DTYPE_MACRO = re.compile(r"(?P<prefix>TH_REAL_IS|THC_REAL_IS|CUDA)_(?P<dtype>[A-Z]+)")
#: The dtypes for which the macro ``NUMPY_TYPE_ENUM`` was set at first. int16 came later.
_NUMPY_DTYPES = ("uint8", "int32", "int64", "float32", "float64")
#: The point between the layout and the device in a backend such as ``SparseCPU``.
_BEFORE_DEVICE = re.compile(r"(?<=.)(?=CPU|CUDA)")


class _Target(NamedTuple):
    """A layout, device and dtype for which a declaration is compiled."""

    #: Empty for dense tensors.
    layout: str
    device: str
    dtype: str


class CompiledDtypes:
    """Works out what PyTorch's code generator would have compiled for the blocks of one file.

    There were two generators, that of the Python bindings and that of ATen, and they read the same
    keys differently. Which one a file is for, and how old it is, is told from its name and keys.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        keys = {key for block in blocks for key in block.record}
        has_atens_name = any(block.location.file.endswith("Declarations.cwrap") for block in blocks)
        has_atens_keys = bool(keys & _ATEN_KEYS) and not keys & _BINDING_KEYS
        self.is_aten = has_atens_name or has_atens_keys
        has_flags = any(key.endswith(_FLAGGED) for key in keys)
        #: The dtypes that existed when the file was written. All others stay unknown.
        self._existing_dtypes = {*_CLASSIC, *_FLAGGED} if has_flags else set(_CLASSIC)
        # Only the earliest files have `long_args` as a key of the block itself.
        is_of_september_2016 = "long_args" in keys
        self._numpy_dtypes = _NUMPY_DTYPES if is_of_september_2016 else (*_NUMPY_DTYPES, "int16")
        #: The macros in conditions that we do not know, and have taken to be false.
        self.unknown_names: set[str] = set()

    def availability(
        self, option: Record, guards: tuple[str, ...], *, takes_sparse: bool
    ) -> tuple[Availability, ...]:
        """Return the dtype table of one option of a block, with a row for each device.

        *guards* are the ``#if`` conditions around the block. *takes_sparse* says whether one of
        the arguments is a sparse tensor.
        """
        targets = self._compiled(option, guards)
        if self.is_aten and option.flag("aten_sparse"):
            targets |= _as_sparse(targets)
        if self.is_aten and takes_sparse:
            targets.discard(_Target("", "cuda", "float16"))
        own_layout = "sparse" if option.flag("sparse") else ""
        if own_layout:
            targets = _as_sparse(targets)
        backends = {(own_layout, "cpu"), (own_layout, "cuda")}
        backends |= {(target.layout, target.device) for target in targets}
        rows = (self._row(layout, device, targets) for layout, device in backends)
        return tuple(sorted(rows, key=lambda row: row.device))

    def _row(self, layout: str, device: str, targets: set[_Target]) -> Availability:
        supported = {d for d in self._existing_dtypes if _Target(layout, device, d) in targets}
        return Availability(
            f"{layout}_{device}" if layout else device,
            "declared",
            dtypes.ordered(supported),
            dtypes.ordered(self._existing_dtypes - supported),
            "the cwrap file",
            layout=layout,
        )

    def _compiled(self, option: Record, guards: tuple[str, ...]) -> set[_Target]:
        """Return the listed targets that the option's flags and conditions leave."""
        texts = (*guards, option.text("defined_if"))
        conditions = [parse_condition(text) for text in texts if text]
        return {
            target
            for target in self._listed(option)
            if _is_enabled(option, target)
            and all(holds(partial(self._is_set, target)) for holds in conditions)
        }

    def _listed(self, option: Record) -> set[_Target]:
        """Return the targets that the option lists, in any of the format's three ways."""
        backends = option.words("backends") or ["CPU", "CUDA"]
        product = _expand(itertools.product(backends, option.words("types") or ["all"]))
        by_backend = option.get("backend_types")
        if isinstance(by_backend, Record):
            targets: set[_Target] = set()
            for backend in by_backend:
                targets |= _expand((backend, name) for name in by_backend.words(backend))
            return targets
        paired = _expand(map(_as_pair, option.sequence("backend_type_pairs")))
        if not paired:
            return product
        # The bindings add the pairs to what the other keys have narrowed down. ATen does not.
        is_narrowed = product != _expand([("CPU", "all"), ("CUDA", "all")])
        if is_narrowed and not self.is_aten:
            return paired | product
        return paired

    def _is_set(self, target: _Target, name: str) -> bool:
        """Whether the macro *name* is set while *target* is compiled."""
        macro = _DTYPE_MACRO.fullmatch(name)
        if macro and (dtype := dtypes.from_spelling(macro["dtype"])):
            device = "cpu" if macro["prefix"] == "TH_REAL_IS" else "cuda"
            return (target.device, target.dtype) == (device, dtype)
        if name == "NUMPY_TYPE_ENUM":
            return target.device == "cpu" and target.dtype in self._numpy_dtypes
        if name == "IS_CUDA":
            return target.device == "cuda"
        if name != "IS_DISTRIBUTED":
            self.unknown_names.add(name)
        return False


def _is_enabled(option: Record, target: _Target) -> bool:
    """Whether the flags allow *target*. bool, bfloat16 and the CPU's float16 each need one."""
    if target.dtype in _FLAGGED:
        return option.flag(f"{target.device}_{target.dtype}")
    return option.flag("cpu_half") or (target.device, target.dtype) != ("cpu", "float16")


def _as_sparse(targets: set[_Target]) -> set[_Target]:
    return {target._replace(layout="sparse") for target in targets}


def _as_pair(item: Value) -> tuple[str, str]:
    if not isinstance(item, list) or len(item) != 2:
        raise OpdocsError("each of 'backend_type_pairs' must be [backend, type]", code="bad-value")
    return str(item[0]), str(item[1])


def _expand(pairs: Iterable[tuple[str, str]]) -> set[_Target]:
    """Return the targets of pairs like ``("SparseCPU", "Float")`` or ``("CUDA", "integral")``."""
    targets = set()
    for backend, type_name in pairs:
        *layout_parts, device = _BEFORE_DEVICE.split(backend)
        layout = "".join(layout_parts).lower()
        targets |= {_Target(layout, device.lower(), dtype) for dtype in _dtypes_named(type_name)}
    return targets


def _dtypes_named(type_name: str) -> Sequence[str]:
    if type_name in _GROUPS:
        return _GROUPS[type_name]
    if dtype := dtypes.from_spelling(type_name):
        return [dtype]
    raise OpdocsError(f"{type_name!r} is no type", code="bad-value", subject=type_name)
