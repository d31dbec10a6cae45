"""The graph in an ``.onnx`` file, with the dtypes that onnx infers for it."""

from __future__ import annotations

import importlib
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sphinxext_opdocs.graphs.calls import UNKNOWN_DTYPE, Call, Graph, Node
from sphinxext_opdocs.graphs.onnx_weights import without_weights
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.model.type_variables import element_types
from sphinxext_opdocs.support import importing
from sphinxext_opdocs.support.errors import OpdocsError

_DEFAULT_DOMAIN = "ai.onnx"
_EXPORT_AGAIN = "Export the model again."


def read(path: Path) -> Graph:
    onnx = importing.require("onnx")
    place = Location(str(path))
    try:
        model = onnx.ModelProto.FromString(without_weights(path))
    except Exception as error:  # ours, or protobuf's own
        raise OpdocsError(f"this is no ONNX model ({error}). {_EXPORT_AGAIN}", place) from None
    if not model.HasField("graph") or not model.opset_import:
        raise OpdocsError(f"the model has no graph or no opset. {_EXPORT_AGAIN}", place)
    _check_versions(onnx, model, place)
    try:
        if model.functions:
            model = importlib.import_module("onnx.inliner").inline_local_functions(model)
        model = onnx.shape_inference.infer_shapes(model)
    except Exception as error:  # onnx has several kinds
        cause = str(error).strip().partition("\n")[0]
        raise OpdocsError(f"the graph is not valid ({cause}). {_EXPORT_AGAIN}", place) from None

    dtypes_by_code = {
        code: min(element_types([f"tensor({name.lower()})"]))
        for name, code in onnx.TensorProto.DataType.items()
        if code
    }
    opsets = _opsets(model)
    nodes = (
        replace(node, call=replace(node.call, opset=opsets.get(node.call.namespace, 0)))
        for node in _nodes(model.graph, "", {}, dtypes_by_code)
    )
    return Graph(tuple(nodes), tuple(opsets.items()))


def _opsets(model: Any) -> dict[str, int]:
    return {one.domain or _DEFAULT_DOMAIN: one.version for one in model.opset_import}


def _check_versions(onnx: Any, model: Any, place: Location) -> None:
    versions = [
        ("IR version", model.ir_version, onnx.IR_VERSION),
        ("opset", _opsets(model).get(_DEFAULT_DOMAIN, 0), onnx.defs.onnx_opset_version()),
    ]
    for what, version, newest in versions:
        if version > newest:
            raise OpdocsError(
                f"the model has {what} {version}, and onnx {onnx.__version__} knows up to {newest}."
                " Upgrade onnx.",
                place,
            )


def _nodes(
    graph: Any, prefix: str, outer: Mapping[str, str], dtypes_by_code: Mapping[int, str]
) -> Iterator[Node]:
    """The nodes of *graph* and of the graphs inside it, which see the *outer* values too."""
    known = ChainMap(dict(_dtypes_of_values(graph, dtypes_by_code)), dict(outer))
    for node in graph.node:
        # An optional input or output that is left out has the empty name.
        inputs = tuple(
            (str(position), known.get(name, UNKNOWN_DTYPE))
            for position, name in enumerate(node.input)
            if name
        )
        results = tuple(known.get(name, UNKNOWN_DTYPE) for name in node.output if name)
        place = prefix + (node.name or next(iter(node.output), node.op_type))
        yield Node(Call(node.domain or _DEFAULT_DOMAIN, node.op_type, "", inputs, results), place)
        for attribute in node.attribute:
            for inner in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from _nodes(inner, f"{place}/{attribute.name}/", known, dtypes_by_code)


def _dtypes_of_values(graph: Any, dtypes_by_code: Mapping[int, str]) -> Iterator[tuple[str, str]]:
    tensors = [*graph.initializer, *(sparse.values for sparse in graph.sparse_initializer)]
    codes = [(tensor.name, tensor.data_type) for tensor in tensors]
    values = (*graph.input, *graph.value_info, *graph.output)
    codes += [(value.name, _element_code(value.type)) for value in values]
    return ((name, dtypes_by_code[code]) for name, code in codes if code in dtypes_by_code)


def _element_code(type_: Any) -> int:
    """onnx's number for the dtype of a tensor, also of one in a sequence or an optional."""
    kind = type_.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        return _element_code(getattr(type_, kind).elem_type)
    return (
        int(getattr(type_, kind).elem_type) if kind in ("tensor_type", "sparse_tensor_type") else 0
    )
