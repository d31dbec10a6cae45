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

_CLASSIC = (*dtypes.INTEGERS, "float16", "float32", "float64")
#: ATen added these later, each behind a flag for each device.
_FLAGGED = ("bool", "bfloat16")
_GROUPS = {
    "all": (*_CLASSIC, *_FLAGGED),
    "floating_point": dtypes.FLOATS,
    "integral": (*dtypes.INTEGERS, "bool"),
}
_ATEN_KEYS = {
    "aten_sparse",
    "aten_custom_call",
    "backend_types",
    "cpu_bool",
    "cuda_bool",
    "device_guard",
}
_BINDING_KEYS = {"python_name", "defined_if", "with_stateless", "only_stateless", "sparse"}
_DTYPE_ATOM = re.compile(r"(TH_REAL_IS|THC_REAL_IS|CUDA)_([A-Z]+)")
_NUMPY_DTYPES = ("uint8", "int32", "int64", "float32", "float64")


class _Target(NamedTuple):
    """One compilation of a declaration."""

    layout: str
    device: str
    dtype: str


class Generator:
    """The Python bindings' generator and ATen's read the same keys differently."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        keys = {key for block in blocks for key in block.record}
        has_atens_name = any(block.location.file.endswith("Declarations.cwrap") for block in blocks)
        has_atens_keys = bool(keys & _ATEN_KEYS) and not keys & _BINDING_KEYS
        self.is_aten = has_atens_name or has_atens_keys
        has_flags = any(key.endswith(_FLAGGED) for key in keys)
        self._dtypes_of_era = {*_CLASSIC, *_FLAGGED} if has_flags else set(_CLASSIC)
        is_of_september_2016 = "long_args" in keys
        self._numpy_dtypes = _NUMPY_DTYPES if is_of_september_2016 else (*_NUMPY_DTYPES, "int16")
        #: Names in conditions that mean nothing here, and count as false.
        self.unknown_names: set[str] = set()

    def availability(
        self, option: Record, guards: tuple[str, ...], *, takes_sparse: bool
    ) -> tuple[Availability, ...]:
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
        supported = {d for d in self._dtypes_of_era if _Target(layout, device, d) in targets}
        return Availability(
            f"{layout}_{device}" if layout else device,
            "declared",
            dtypes.ordered(supported),
            dtypes.ordered(self._dtypes_of_era - supported),
            "the cwrap file",
            layout=layout,
        )

    def _compiled(self, option: Record, guards: tuple[str, ...]) -> set[_Target]:
        texts = filter(None, (*guards, option.text("defined_if")))
        conditions = list(map(parse_condition, texts))
        return {
            target
            for target in self._listed(option)
            if _is_enabled(option, target)
            and all(holds(partial(self._is_set, target)) for holds in conditions)
        }

    def _listed(self, option: Record) -> set[_Target]:
        backends = option.words("backends") or ["CPU", "CUDA"]
        product = _expand(itertools.product(backends, option.words("types") or ["all"]))
        by_backend = option.get("backend_types")
        if isinstance(by_backend, Record):
            return _expand((b, name) for b in by_backend for name in by_backend.words(b))
        paired = _expand(map(_as_pair, option.sequence("backend_type_pairs")))
        if not paired:
            return product
        # The bindings add the pairs to what the other keys have narrowed down. ATen does not.
        is_narrowed = product != _expand([("CPU", "all"), ("CUDA", "all")])
        return paired | product if is_narrowed and not self.is_aten else paired

    def _is_set(self, target: _Target, name: str) -> bool:
        atom = _DTYPE_ATOM.fullmatch(name)
        if atom and (dtype := dtypes.from_spelling(atom[2])):
            device = "cpu" if atom[1] == "TH_REAL_IS" else "cuda"
            return (target.device, target.dtype) == (device, dtype)
        if name == "NUMPY_TYPE_ENUM":
            return target.device == "cpu" and target.dtype in self._numpy_dtypes
        if name == "IS_CUDA":
            return target.device == "cuda"
        if name != "IS_DISTRIBUTED":
            self.unknown_names.add(name)
        return False


def _is_enabled(option: Record, target: _Target) -> bool:
    """Some dtypes are compiled only where a flag asks for them."""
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
    """From backends such as ``SparseCPU``, and types such as ``Float`` or ``integral``."""
    targets = set()
    for backend, type_name in pairs:
        names = _GROUPS.get(type_name) or [dtypes.from_spelling(type_name) or ""]
        if not all(names):
            raise OpdocsError(f"{type_name!r} is no type", code="bad-value", subject=type_name)
        *layout, device = re.split(r"(?<=.)(?=CPU|CUDA)", backend)
        targets |= {_Target("".join(layout).lower(), device.lower(), dtype) for dtype in names}
    return targets
