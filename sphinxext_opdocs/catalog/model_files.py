"""Reading a model's file and lowering its nodes, in a child process where needed, and cached."""

from __future__ import annotations

import importlib.metadata
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from sphinxext_opdocs.catalog import child_process
from sphinxext_opdocs.catalog.cache import CacheFile, digest
from sphinxext_opdocs.graphs import exported_program, lowering, name_list, onnx_model
from sphinxext_opdocs.graphs.calls import Call, Graph, Node
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError

_ZIP_START = b"PK\x03\x04"
_LFS_START = b"version https://git-lfs"
T = TypeVar("T")


def read(path: Path, cache: Path) -> Graph:
    place = Location(str(path))
    try:
        with path.open("rb") as file:
            start = file.read(len(_LFS_START))
    except OSError as error:
        raise OpdocsError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    if start == _LFS_START:
        raise OpdocsError("this is only a pointer of Git LFS. Run 'git lfs pull'.", place)
    if path.suffix.lower() == ".pt2" or start.startswith(_ZIP_START):
        return exported_program.read(path)
    if path.suffix.lower() != ".onnx":
        return name_list.read(path)
    state = path.stat().st_size, path.stat().st_mtime_ns
    try:
        return _cached(partial(onnx_model.read, path), "onnx", path, state, cache)
    except child_process.ChildCrashed as crash:
        raise OpdocsError(f"onnx {crash} on this file. Export the model again.", place) from None


def with_parts(graph: Graph, wanted: Iterable[Node], path: Path, cache: Path) -> Graph:
    """*graph* with those parts of the *wanted* nodes that the installed torch finds."""
    calls = list({(n.call, n.arguments): None for n in wanted if n.arguments is not None})
    if not calls or not _version_of("torch"):
        return graph
    try:
        found = _cached(partial(lowering.parts_of_nodes, calls), "torch", path, calls, cache)
    except child_process.ChildCrashed:
        return graph  # the nodes are then judged by their rows alone
    lowered: dict[object, Call] = {
        key: replace(key[0], parts=parts) for key, parts in zip(calls, found, strict=True)
    }
    nodes = (replace(n, call=lowered.get((n.call, n.arguments), n.call)) for n in graph.nodes)
    return replace(graph, nodes=tuple(nodes))


def _cached(function: Callable[[], T], package: str, path: Path, state: object, cache: Path) -> T:
    """Call *function* in a child, unless it was called for the same *state* and *package*."""
    name = f"{digest(package, path.resolve())}.model"
    file = CacheFile(cache / name, sys.prefix, _version_of(package), state)
    records: list[T] = file.read()
    if not records:
        records = [child_process.call(function)]
        file.replace(*records)
    return records[0]


def _version_of(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return ""
