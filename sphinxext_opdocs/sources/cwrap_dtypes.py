"""The devices and dtypes for which a cwrap declaration is compiled."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from sphinxext_opdocs import dtypes
from sphinxext_opdocs.errors import OpdocsError
from sphinxext_opdocs.model import Availability
from sphinxext_opdocs.sources.cwrap_blocks import Block
from sphinxext_opdocs.sources.preprocessor import parse_condition
from sphinxext_opdocs.sources.yaml_text import Record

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

_Pairs = set[tuple[str, str]]


class Generator:
    """The Python bindings' generator and ATen's read the same keys differently."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        keys = {key for block in blocks for key in block.record}
        is_named_so = any(block.location.file.endswith("Declarations.cwrap") for block in blocks)
        self.is_aten = is_named_so or bool(keys & _ATEN_KEYS and not keys & _BINDING_KEYS)
        has_flags = any(key.endswith(_FLAGGED) for key in keys)
        self._known = (*_CLASSIC, *_FLAGGED) if has_flags else _CLASSIC
        self._numpy = {"uint8", "int32", "int64", "float32", "float64"}
        if not any("long_args" in block.record for block in blocks):  # after September 2016
            self._numpy.add("int16")
        #: Names in conditions that mean nothing here, and count as false.
        self.unknown_names: set[str] = set()

    def availability(
        self, option: Record, guards: tuple[str, ...], *, takes_sparse: bool
    ) -> tuple[Availability, ...]:
        conditions = [
            parse_condition(text) for text in (*guards, option.text("defined_if")) if text
        ]
        pairs = {
            (backend, dtype)
            for backend, dtype in self._pairs(option)
            if self._is_enabled(option, _device(backend), dtype)
            and all(holds(partial(self._is_set, _device(backend), dtype)) for holds in conditions)
        }
        if self.is_aten and option.flag("aten_sparse"):
            pairs |= {(f"sparse_{_device(backend)}", dtype) for backend, dtype in pairs}
        if self.is_aten and takes_sparse:
            pairs.discard(("cuda", "float16"))
        prefix = "sparse_" if option.flag("sparse") else ""
        pairs = {(prefix + _device(b) if prefix else b, dtype) for b, dtype in pairs}
        rows = []
        for backend in sorted(
            {f"{prefix}cpu", f"{prefix}cuda", *(backend for backend, _ in pairs)}
        ):
            supported = {dtype for dtype in self._known if (backend, dtype) in pairs}
            unsupported = dtypes.ordered(set(self._known) - supported)
            rows.append(
                Availability(
                    backend, "declared", dtypes.ordered(supported), unsupported, "the cwrap file"
                )
            )
        return tuple(rows)

    def _pairs(self, option: Record) -> _Pairs:
        backends = option.words("backends") or ["CPU", "CUDA"]
        product = _expand(
            [(b, name) for b in backends for name in option.words("types") or ["all"]]
        )
        by_backend = option.get("backend_types")
        if isinstance(by_backend, Record):
            return _expand([(b, name) for b in by_backend for name in by_backend.words(b)])
        listed = option.sequence("backend_type_pairs")
        if not all(isinstance(pair, list) and len(pair) == 2 for pair in listed):
            raise OpdocsError("each of 'backend_type_pairs' must be [backend, type]")
        pairs = _expand([(str(pair[0]), str(pair[1])) for pair in listed if isinstance(pair, list)])
        narrows = product != _expand([("CPU", "all"), ("CUDA", "all")])
        return pairs | product if not pairs or (narrows and not self.is_aten) else pairs

    def _is_enabled(self, option: Record, device: str, dtype: str) -> bool:
        if dtype in _FLAGGED:
            return option.flag(f"{device}_{dtype}")
        return option.flag("cpu_half") or (device, dtype) != ("cpu", "float16")

    def _is_set(self, device: str, dtype: str, name: str) -> bool:
        atom = _DTYPE_ATOM.fullmatch(name)
        if atom and dtypes.from_spelling(atom[2]):
            is_device = device == ("cpu" if atom[1] == "TH_REAL_IS" else "cuda")
            return is_device and dtypes.from_spelling(atom[2]) == dtype
        if name == "NUMPY_TYPE_ENUM":
            return device == "cpu" and dtype in self._numpy
        if name not in ("IS_CUDA", "IS_DISTRIBUTED"):
            self.unknown_names.add(name)
        return name == "IS_CUDA" and device == "cuda"


def _device(backend: str) -> str:
    return backend.rpartition("_")[2]


def _expand(pairs: list[tuple[str, str]]) -> _Pairs:
    expanded = set()
    for backend, name in pairs:
        names = _GROUPS.get(name) or [dtypes.from_spelling(name) or ""]
        if not all(names):
            raise OpdocsError(f"{name!r} is no type")
        layout = re.sub(r"(?<=.)(?=CPU|CUDA)", "_", backend).lower()
        expanded |= {(layout, dtype) for dtype in names}
    return expanded
