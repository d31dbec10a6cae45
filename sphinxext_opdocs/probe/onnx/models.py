"""Giving a seed another dtype, and running it as a model."""

from __future__ import annotations

import contextlib
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from sphinxext_opdocs.model import Overload
from sphinxext_opdocs.model.type_variables import element_types
from sphinxext_opdocs.probe.onnx.seeds import Seed

#: onnx's number for each dtype.
CODES = {
    dtype: code
    for name, code in TensorProto.DataType.items()
    for dtype in element_types([f"tensor({name.lower()})"])
}
_IR_VERSION = 10
A_RECENT_OPSET = 21


def retyped(seed: Seed, overload: Overload, variable: str, dtype: str, *, with_peers: bool) -> Seed:
    """*with_peers*, the inputs of other types that had the same dtype change too."""
    formals = [argument.type for argument in overload.arguments if not argument.attribute]
    types = (formals + formals[-1:] * len(seed.inputs))[: len(seed.inputs)]
    pairs = list(zip(types, seed.inputs, strict=False))
    own = {
        _first(value).dtype
        for type_, value in pairs
        if type_ == variable and _first(value) is not None
    }
    inputs = (
        _cast(value, dtype)
        if type_ == variable
        or (with_peers and getattr(value, "dtype", "") in own and "(" not in type_)
        else value
        for type_, value in pairs
    )
    attributes = dict(seed.attributes)
    if not own:  # only a result has the type, and an attribute chooses it
        for name in {"dtype", "output_datatype"} & {a.name for a in overload.arguments}:
            attributes[name] = CODES[dtype]
        if isinstance(value := attributes.get("value"), TensorProto):
            attributes["value"] = numpy_helper.from_array(
                _cast(numpy_helper.to_array(value), dtype)
            )
        if attributes == seed.attributes and dtype != "float32":
            raise ValueError("no input or attribute sets the dtype")
    return replace(seed, inputs=tuple(inputs), attributes=attributes)


def run(seed: Seed, domain: str, name: str, version: int, provider: str) -> None:
    """Tensors go in as initializers, since numpy lacks some dtypes. Nothing is folded away."""
    names = ["" if value is None else f"in{n}" for n, value in enumerate(seed.inputs)]
    given = dict(zip(names, seed.inputs, strict=True))
    lists = {n: value for n, value in given.items() if isinstance(value, list)}
    results = [f"out{n}" for n in range(seed.outputs)]
    graph = helper.make_graph(
        [helper.make_node(name, names, results, domain=domain, **seed.attributes)],
        "probe",
        [helper.make_tensor_sequence_value_info(n, _code(v), None) for n, v in lists.items()],
        list(map(helper.make_empty_tensor_value_info, results)),
        [numpy_helper.from_array(v, n) for n, v in given.items() if n and n not in lists],
    )
    opsets = (helper.make_opsetid(*item) for item in {"": A_RECENT_OPSET, domain: version}.items())
    model = helper.make_model(graph, opset_imports=list(opsets), ir_version=_IR_VERSION)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    if provider != "CPUExecutionProvider":
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, [provider])
    session.disable_fallback()
    if lists:
        session.run(results, lists)
    else:
        session.run_with_ort_values(results, {})


def _first(value: Any) -> Any:
    return next(iter(value), None) if isinstance(value, list) else value


def _code(tensors: list[Any]) -> int:
    return int(helper.np_dtype_to_tensor_dtype(tensors[0].dtype)) if tensors else CODES["float32"]


def _cast(value: Any, dtype: str) -> Any:
    if value is None or isinstance(value, list):
        return value and [_cast(item, dtype) for item in value]
    if dtype == "string":
        return value.astype(str).astype(object)
    if value.dtype == object:
        value = np.ones(value.shape)
    with warnings.catch_warnings(), contextlib.suppress(TypeError):
        warnings.simplefilter("ignore")
        if "int" in dtype and value.dtype.kind == "f":  # a zero may be a divisor
            value = np.ceil(np.abs(value)).clip(1, 100)
        return value.astype(helper.tensor_dtype_to_np_dtype(CODES[dtype]))
    return value.astype("float32").astype(helper.tensor_dtype_to_np_dtype(CODES[dtype]))
