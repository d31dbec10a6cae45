"""The operators that a ``native_functions.yaml`` among a source's files declares."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from sphinxext_opdocs.analysis.aten import build_macros, device_rows
from sphinxext_opdocs.analysis.aten.entries import Delegate, Entry, Registered
from sphinxext_opdocs.analysis.aten.native_operators import NativeOperators
from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.kernels.kernel_choice import DEVICES
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition
from sphinxext_opdocs.model import Problem
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.native_functions.reader import read_entries
from sphinxext_opdocs.sources.source import SourceTreeSpec
from sphinxext_opdocs.support.progress import announced

#: ATen keeps some tests beside its code, and they register operators of their own.
_TEST_FILE = re.compile(r".*_test|test_.*")
#: From ``aten/src/ATen/native`` up to the repository.
_FOLDERS_TO_TOP = 5
_VERSION = re.compile(r"\d+(\.\d+)+")


class NativeEntries:
    """Those of the source's own namespace. Without any, the source is read as any other."""

    def __init__(self, spec: SourceTreeSpec) -> None:
        self._spec = spec
        self._entries: dict[str, Entry] = {}
        self.problems: list[Problem] = []
        self._files = [path for path in spec.paths if path.suffix == ".yaml"]
        read = [
            spec.memo.get(("entries", str(path)), partial(self._read, path)) for path in self._files
        ]
        # The longest file is PyTorch's. A backend's own repeats some entries, with its kernels.
        for entries, problems in sorted(read, key=lambda one: -len(one[0])):
            own = [entry for namespace, entry in entries if namespace == spec.wanted_namespace]
            self.problems += problems if own or not entries else []
            for entry in own:
                self._add(entry)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def __contains__(self, full_name: str) -> bool:
        return full_name in self._entries

    def _read(self, path: Path) -> tuple[list[tuple[str, Entry]], list[Problem]]:
        self._spec.memo.text(str(path))  # so that an edit of it is noticed
        collector = Collector()
        return read_entries(path, collector), collector.problems

    def _add(self, entry: Entry) -> None:
        first = self._entries.setdefault(entry.full_name, entry)
        for_devices = {key: one for key, one in entry.kernels.items() if key in DEVICES}
        if first is not entry and for_devices:
            backends = tuple(sorted({*first.overload.backends, *for_devices}))
            overload = replace(first.overload, backends=backends)
            self._entries[entry.full_name] = Entry(
                entry.full_name, overload, {**for_devices, **first.kernels}
            )

    def _follow_delegates(self) -> None:
        """A kernel that is registered for a structured ``out`` form serves the other forms too."""
        for entry in list(self._entries.values()):
            for key, kernel in entry.kernels.items():
                if key in DEVICES and isinstance(kernel, Delegate):
                    devices = self._entries[kernel.full_name].kernels
                    self._add(replace(entry, kernels=dict.fromkeys(devices, kernel)))

    def version(self) -> str:
        """PyTorch's release, from the ``version.txt`` at the top of its repository."""
        memo = self._spec.memo
        for path in self._files:
            for file in (str(folder / "version.txt") for folder in path.parents[:_FOLDERS_TO_TOP]):
                if memo.is_file(file) and (number := _VERSION.match(memo.text(file))):
                    return number[0]
        return ""

    def cpp_files(self, paths: Sequence[Path]) -> CppFiles:
        """The C++ files, as ATen's build would have them."""
        spec = self._spec
        own = [path for path in paths if not _TEST_FILE.fullmatch(path.stem)]
        defines = {**build_macros.DEFINES, **spec.defines}
        return CppFiles(own, defines, spec.memo, build_macros.is_understood)

    def registering_files(self, project: CppFiles) -> list[str]:
        """The files that add an operator, or a kernel for one of the entries' devices.

        Most registrations in ATen are for transforms such as ``vmap``, which no row is about.
        """
        keys = {key for entry in self._entries.values() for key in entry.kernels}
        opens_library = re.compile(
            rf"TORCH_LIBRARY\w*\(\s*{self._spec.wanted_namespace}\s*,"
            rf"\s*(({'|'.join(keys)})\s*,\s*)?\w+\s*\)"
        )
        texts = {file: project.memo.text(file) for file in project.files_and_headers}
        return [file for file, text in texts.items() if opens_library.search(text)]

    def definitions(
        self, functions: Functions, kernels: Iterable[Kernel], root: str
    ) -> list[OperatorDefinition]:
        """Each entry with its rows. *kernels* are those that C++ code registers by itself."""
        namespace = self._spec.wanted_namespace
        for kernel in kernels:
            entry = self._entries.get(kernel.full_name)
            if entry and kernel.namespace == namespace and isinstance(kernel.function, list):
                registered = {kernel.key: Registered(tuple(kernel.function))}
                self._add(replace(entry, kernels=registered if kernel.function else {}))
        self._follow_delegates()
        entries = self._entries
        rows = device_rows.rows_of_all(NativeOperators(entries, functions, root), entries, root)
        return [
            OperatorDefinition(namespace, one.name, replace(one.overload, availability=next(rows)))
            for one in announced("following kernels", entries.values())
        ]
