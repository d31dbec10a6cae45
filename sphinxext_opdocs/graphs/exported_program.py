"""The graph in a ``.pt2`` file from ``torch.export.save``.

The file is a zip. Only its JSON is read, and not the weights or the pickles beside it.
"""

from __future__ import annotations

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sphinxext_opdocs.graphs.calls import (
    UNKNOWN_DTYPE,
    Arguments,
    Call,
    Graph,
    Node,
    TensorShape,
    TorchName,
)
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_GRAPH_BYTES

#: Where a program's JSON is. The second place is that of torch 2.6.
_PROGRAM = re.compile(r"([^/]+/)?models/[^/]+\.json|serialized_exported_program\.json")
#: The major version of the JSON's schema in torch 2.6 to 2.13, which changes when it breaks.
_SCHEMA_VERSION = 8
_EXPORT_AGAIN = "Save it again with torch.export.save."

# The numbers of the schema's enumerations.
_DTYPES = {
    **dict(enumerate(["uint8", "int8", "int16", "int32", "int64"], 1)),
    **dict(enumerate(["float16", "float32", "float64"], 6)),
    **dict(enumerate(["complex32", "complex64", "complex128", "bool", "bfloat16"], 9)),
    **dict(enumerate(["uint16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz"], 28)),
    **dict(enumerate(["float8_e5m2fnuz", "float8_e8m0fnu", "uint32", "uint64"], 32)),
}
_STRIDED = 7
_ENUMERATIONS = {
    "as_scalar_type": _DTYPES,
    "as_layout": {_STRIDED: "strided"},
    "as_memory_format": dict(
        enumerate(["contiguous_format", "channels_last", "channels_last_3d", "preserve_format"], 1)
    ),
}
#: These nodes give Python's numbers, assert something, or switch a mode for the graph inside them.
_BOOKKEEPING = re.compile(
    r"(_operator|math|builtins)\.\w+|torch\.sym_\w+"
    r"|torch\.ops\.aten\.(sym_|_assert_scalar|_assert_tensor_metadata).*"
    r"|torch\.ops\.higher_order\.(wrap_with_\w+|auto_functionalized\w*)"
)
#: torch 2.6 spells the path ``body.0`` as ``getattr(L['self'].body, '0')``.
_GETATTR = re.compile(r"getattr\(([^()]*), '(\w+)'\)")
_ROOT_MODULE = re.compile(r"^L\['\w+'\]\.?")


class _NotInFile(Exception):
    """An argument's value is only known when the model runs, or is of an unknown kind."""


def read(path: Path) -> Graph:
    place = Location(str(path))
    try:
        programs = list(_programs(path))
        if not programs:
            raise OpdocsError(f"this zip file has no exported program. {_EXPORT_AGAIN}", place)
        nodes: list[Node | None] = []
        for program in programs:
            _check_version(program["schema_version"]["major"], place)
            nodes += _GraphReader(program["graph_module"]["graph"], "").nodes()
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise OpdocsError(f"the file is damaged ({error}). {_EXPORT_AGAIN}", place) from None
    except (LookupError, TypeError, AttributeError) as error:
        message = f"its graph is not as torch.export writes one ({error!r}). {_EXPORT_AGAIN}"
        raise OpdocsError(message, place) from None
    return Graph(tuple(filter(None, nodes)), bookkeeping=nodes.count(None))


def _programs(path: Path) -> Iterator[Any]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not _PROGRAM.fullmatch(member.filename):
                continue
            if member.file_size > MAX_GRAPH_BYTES:
                message = "its graph is above the limit of 256 MiB. Check the model in parts."
                raise OpdocsError(message, Location(str(path)))
            yield json.loads(archive.read(member))


def _check_version(major: int, place: Location) -> None:
    if major > _SCHEMA_VERSION:
        raise OpdocsError(
            f"its schema has version {major}, and this release reads up to {_SCHEMA_VERSION}. "
            "Please upgrade sphinxext-opdocs, or export with an older torch.",
            place,
        )
    if major < _SCHEMA_VERSION:
        raise OpdocsError(
            f"its schema has the old version {major}. Export it with torch 2.6 or later.", place
        )


class _GraphReader:
    """Reads one graph. The branches of a ``cond`` and the like are graphs of their own."""

    def __init__(self, graph: Any, name: str) -> None:
        self._graph = graph
        self._name = name

    def nodes(self) -> Iterator[Node | None]:
        """Each node, also those of inner graphs. None stands for one that needs no kernel."""
        for number, node in enumerate(self._graph["nodes"]):
            values = [entry["arg"] for entry in node["inputs"]]
            # A node may wrap a call of an operator that mutates, and then names that first.
            wrapped = (value["as_operator"] for value in values if "as_operator" in value)
            target = next(wrapped, node["target"])
            yield None if _BOOKKEEPING.fullmatch(target) else self._node(target, node, number)
            for inner in (value["as_graph"] for value in values if "as_graph" in value):
                yield from _GraphReader(inner["graph"], inner["name"]).nodes()

    def _node(self, target: str, node: Any, number: int) -> Node:
        namespace, name, overload, *_ = *target.removeprefix("torch.ops.").split("."), "", ""
        inputs = tuple(
            (entry["name"], dtype)
            for entry in node["inputs"]
            for dtype in self._dtypes(entry["arg"])
        )
        results = tuple(dtype for output in node["outputs"] for dtype in self._dtypes(output))
        call = Call(namespace, name, "" if overload == "default" else overload, inputs, results)
        metadata = node.get("metadata", {})
        # This is such as "conv2d_1;builtin_function_or_method.conv2d".
        made_by = metadata.get("torch_fn", "").rpartition(".")[2]
        place = _innermost_module(metadata) or self._own_name(node, number)
        return Node(call, place, self._arguments(node), made_by)

    def _own_name(self, node: Any, number: int) -> str:
        names = (name for output in node["outputs"] for name in _tensor_names(output))
        name = node.get("name") or next(names, f"node {number}")
        return f"{self._name}/{name}" if self._name else str(name)

    def _dtypes(self, value: Any) -> Iterator[str]:
        for name in _tensor_names(value):
            yield _DTYPES.get(self._graph["tensor_values"][name]["dtype"], UNKNOWN_DTYPE)

    def _arguments(self, node: Any) -> Arguments | None:
        try:
            return tuple((entry["name"], self._value(entry["arg"])) for entry in node["inputs"])
        except _NotInFile:
            return None

    def _value(self, value: Any) -> object:
        """A value is a mapping with one key for its kind, such as ``{"as_ints": [2, 3]}``."""
        [(kind, content)] = value.items()
        match kind:
            case "as_none":
                return None
            case "as_int" | "as_bool" | "as_string":
                return content
            case "as_float":
                return float(content)  # infinities are strings
            case "as_tensor":
                return self._tensor(self._graph["tensor_values"][content["name"]])
            case "as_device":
                return "meta"
            case "as_ints" | "as_bools" | "as_strings" | "as_floats" | "as_tensors":
                return tuple(self._value({kind[:-1]: item}) for item in content)
            case "as_sym_ints" | "as_sym_floats" | "as_optional_tensors":
                return tuple(map(self._value, content))
            case "as_sym_int" | "as_sym_float" | "as_sym_bool" | "as_optional_tensor":
                return self._value(content)
            case "as_name":
                tables = ("sym_int_values", "sym_float_values", "sym_bool_values")
                found = (
                    self._graph[t][content] for t in tables if content in self._graph.get(t, ())
                )
                return self._value(next(found, {"": None}))
            case "as_expr" if content.get("hint"):  # a dynamic size has that of the example input
                return self._value(content["hint"])
        if kind in _ENUMERATIONS and content in _ENUMERATIONS[kind]:
            return TorchName(_ENUMERATIONS[kind][content])
        raise _NotInFile

    def _tensor(self, tensor: Any) -> TensorShape:
        if tensor["dtype"] not in _DTYPES or tensor["layout"] != _STRIDED:
            raise _NotInFile
        sizes: Any = tuple(map(self._value, tensor["sizes"]))
        strides: Any = tuple(map(self._value, tensor["strides"]))
        return TensorShape(_DTYPES[tensor["dtype"]], sizes, strides)


def _tensor_names(value: Any) -> Iterator[str]:
    [(kind, content)] = value.items()
    if kind == "as_tensor":
        yield content["name"]
    elif kind == "as_tensors":
        yield from (item["name"] for item in content)
    elif kind == "as_optional_tensors":
        yield from (name for item in content for name in _tensor_names(item))


def _innermost_module(metadata: Any) -> str:
    """The stack has ``key,path,class`` for each module, with ``;`` between them."""
    innermost = metadata.get("nn_module_stack", "").rpartition(";")[2]
    while _GETATTR.search(innermost):
        innermost = _GETATTR.sub(r"\1.\2", innermost)
    fields = innermost.split(",")
    path = _ROOT_MODULE.sub("", fields[1]) if len(fields) > 2 else ""
    return "" if path.startswith("_empty_nn_module_stack") else path
