"""The kernels that the entries of ``native_functions.yaml`` name, by torchgen's rules."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from sphinxext_opdocs.analysis.aten.entries import (
    Delegate,
    Entry,
    NativeFunction,
    NativeKernel,
    Structured,
)
from sphinxext_opdocs.model import Overload, dotted, dtypes
from sphinxext_opdocs.sources.common.aten_names import is_in_place
from sphinxext_opdocs.sources.native_functions import autogen
from sphinxext_opdocs.sources.native_functions.function_entries import FunctionEntry
from sphinxext_opdocs.support.yaml_text import Record

_INTEGRAL, _FLOATING = dtypes.INTEGERS, ("float32", "float64")
#: The names for several dtypes that ``ufunc_inner_loop`` may use.
_DTYPE_CLASSES = {
    "Integral": _INTEGRAL,
    "Floating": _FLOATING,
    "Complex": dtypes.COMPLEX,
    "All": (*_INTEGRAL, *_FLOATING),
    "AllAndComplex": (*_INTEGRAL, *_FLOATING, *dtypes.COMPLEX),
    "FloatingAndComplex": (*_FLOATING, *dtypes.COMPLEX),
}
#: What the keys for every device were called up to PyTorch 1.8.
_RENAMED_KEYS = {
    "DefaultBackend": "CompositeExplicitAutograd",
    "Math": "CompositeImplicitAutograd",
}


class KernelEntries:
    """The ``func`` entries of one file, as the reader of ATen's kernels takes them."""

    def __init__(self, entries: list[FunctionEntry]) -> None:
        self._records = {_full_name(entry): entry.record for entry in entries}
        self._functional = {
            autogen.group_of(entry.schema): _full_name(entry)
            for entry in entries
            if not any(one.to_argument().mutated for one in entry.schema.parameters)
        }
        #: For each structured entry, those that delegate to it. The functional form comes first.
        self._delegating: dict[str, list[str]] = {}
        for entry in sorted(entries, key=lambda entry: is_in_place(entry.schema.name)):
            target = entry.record.text("structured_delegate")
            self._delegating.setdefault(target, []).append(_full_name(entry))

    def declared(self, entry: FunctionEntry, name: str, overload: Overload) -> Entry:
        record = entry.record
        functions = dict(_dispatch_table(record))
        kernels: dict[str, NativeKernel] = {
            key: NativeFunction(function) for key, function in functions.items()
        }
        if record.flag("structured"):
            kernels |= self._structured(_full_name(entry), record, functions)
        elif (target := record.text("structured_delegate")) in self._records:
            keys = self._structured(target, self._records[target], None)
            kernels = dict.fromkeys(keys, Delegate(target)) | kernels
        elif not kernels and not target:
            has_out = any(argument.is_out for argument in overload.arguments)
            function = f"{name}_out" if has_out else name
            kernels["CompositeImplicitAutograd"] = NativeFunction(function)
        return Entry(dotted(name, overload.name), overload, kernels)

    def generated(self, base: FunctionEntry, name: str, overload: Overload) -> Entry:
        """An overload from the ``autogen`` key of *base*.

        An ``out`` form calls the functional one, and a functional form calls *base* on a copy.
        """
        target = _full_name(base)
        if any(argument.is_out for argument in overload.arguments):
            target = self._functional.get(autogen.group_of(base.schema), target)
        kernels = {"CompositeExplicitAutograd": Delegate(target)}
        return Entry(dotted(name, overload.name), overload, kernels)

    def _structured(
        self, full_name: str, record: Record, functions: Mapping[str, str] | None
    ) -> dict[str, Structured]:
        """Only dense tensors have structured kernels. Those for other layouts are plain."""
        forms = self._delegating.get(full_name, [full_name])
        metas = tuple(form.replace(".", "_") for form in forms)
        precomputed = tuple(map(_precomputed_names, record.sequence("precomputed")))
        kernels = {
            key: Structured(metas, function, precomputed)
            for key, function in (functions or dict(_dispatch_table(record))).items()
            if not key.startswith(("Sparse", "Quantized", "Nested", "Mkldnn", "ZeroTensor"))
        }
        for device in ("CPU", "CUDA"):
            if device not in kernels and (loop := _loop_dtypes(record, device)):
                kernels[device] = Structured(metas, "", loop=loop)
        return kernels


def _full_name(entry: FunctionEntry) -> str:
    return dotted(entry.schema.name, entry.schema.overload)


def _dispatch_table(record: Record) -> Iterator[tuple[str, str]]:
    """Each key with its function. A line may have several keys, and a function a namespace."""
    table = record.get("dispatch")
    if isinstance(table, Record):
        for keys in table:
            for key in map(str.strip, keys.split(",")):
                yield _RENAMED_KEYS.get(key, key), table.text(keys).rpartition("::")[2]


def _precomputed_names(line: object) -> tuple[str, tuple[str, ...]]:
    """``("size", ("rows", "columns"))`` for the line ``size -> int rows, int columns``."""
    replaced, _, parameters = str(line).rpartition("->")
    return replaced.strip(), tuple(re.findall(r"(\w+)\s*(?:,|$)", parameters))


def _loop_dtypes(record: Record, device: str) -> tuple[str, ...]:
    """From lines such as ``Generic: add (AllAndComplex, Half)``. A key may start with a device."""
    loops = record.get("ufunc_inner_loop")
    if not isinstance(loops, Record):
        return ()
    other_device = "CUDA" if device == "CPU" else "CPU"
    words = [
        word
        for key in loops
        if not key.startswith(other_device)
        for word in re.findall(r"\w+", loops.text(key).partition("(")[2])
    ]
    named = [_DTYPE_CLASSES.get(word) or (dtypes.from_spelling(word),) for word in words]
    return dtypes.ordered(dtype for group in named for dtype in group if dtype)
