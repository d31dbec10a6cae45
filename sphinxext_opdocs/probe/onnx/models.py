"""Giving a seed another dtype, and running it as a model."""

from __future__ import annotations

import contextlib
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from onnx import ModelProto, TensorProto, helper, numpy_helper

from sphinxext_opdocs.model import Overload
from sphinxext_opdocs.model.type_variables import element_types
from sphinxext_opdocs.probe.onnx.seeds import Seed, declared_inputs

_A_RECENT_OPSET = 21
_IR_VERSION = 10
#: How the names of the nodes start that the runtime puts around a kernel for float32.
_INSERTED_CAST = b"InsertedPrecisionFreeCast"
#: The attributes that choose the dtype of a result.
_DTYPE_ATTRIBUTES = ("dtype", "output_datatype")


def _dtype_codes() -> dict[str, int]:
    codes = {}
    for name, code in TensorProto.DataType.items():
        for dtype in element_types([f"tensor({name.lower()})"]):
            codes[dtype] = code
    return codes


#: onnx's number for each dtype.
_CODES = _dtype_codes()


def retyped(
    seed: Seed, overload: Overload, variable: str, dtype: str, *, with_other_variables: bool
) -> Seed:
    """*seed* with *dtype* for the type variable *variable*, such as ``T``.

    *with_other_variables* also changes the inputs of other type variables that had the same dtype.
    """
    typed_inputs = _with_types(seed, overload)
    old_dtypes = set()
    for type_name, value in typed_inputs:
        array = _first_array(value)
        if type_name == variable and array is not None:
            old_dtypes.add(array.dtype)

    variables = {constraint.name for constraint in overload.constraints}
    inputs = []
    for type_name, value in typed_inputs:
        had_same_dtype = isinstance(value, np.ndarray) and value.dtype in old_dtypes
        changes_too = with_other_variables and type_name in variables and had_same_dtype
        inputs.append(_cast(value, dtype) if type_name == variable or changes_too else value)

    if old_dtypes:
        return replace(seed, inputs=tuple(inputs))
    return replace(seed, inputs=tuple(inputs), attributes=_attributes_for(seed, overload, dtype))


def _with_types(seed: Seed, overload: Overload) -> list[tuple[str, Any]]:
    """Each input of *seed* with its declared type. The last declared input may be variadic."""
    types = [argument.type for argument in declared_inputs(overload)]
    while types and len(types) < len(seed.inputs):
        types.append(types[-1])
    return list(zip(types, seed.inputs, strict=False))


def _attributes_for(seed: Seed, overload: Overload, dtype: str) -> dict[str, Any]:
    """The attributes that give a result *dtype*, for a type variable that no input has."""
    attributes = dict(seed.attributes)
    for argument in overload.arguments:
        if argument.name in _DTYPE_ATTRIBUTES:
            attributes[argument.name] = _CODES[dtype]
    value = attributes.get("value")
    if isinstance(value, TensorProto):
        attributes["value"] = numpy_helper.from_array(_cast(numpy_helper.to_array(value), dtype))
    if attributes == seed.attributes and dtype != "float32":
        raise ValueError("no input or attribute sets the dtype")
    return attributes


class Model(NamedTuple):
    proto: ModelProto
    #: The inputs that have to be passed when it is run.
    sequences: dict[str, list[np.ndarray]]


def of_one_node(seed: Seed, domain: str, name: str, opset: int) -> Model:
    # An input that is left out has the empty name.
    input_names = ["" if value is None else f"in{n}" for n, value in enumerate(seed.inputs)]
    output_names = [f"out{n}" for n in range(seed.output_count)]
    arrays, sequences = {}, {}
    for input_name, value in zip(input_names, seed.inputs, strict=True):
        if isinstance(value, list):
            sequences[input_name] = value
        elif value is not None:
            arrays[input_name] = value

    # Arrays go in as initializers, since the runtime's Python API cannot pass every dtype.
    graph = helper.make_graph(
        [helper.make_node(name, input_names, output_names, domain=domain, **seed.attributes)],
        "probe",
        inputs=[_sequence_info(key, sequence) for key, sequence in sequences.items()],
        outputs=[helper.make_empty_tensor_value_info(key) for key in output_names],
        initializer=[numpy_helper.from_array(array, key) for key, array in arrays.items()],
    )
    opsets = {"": _A_RECENT_OPSET, domain: opset}
    imports = [helper.make_opsetid(key, version) for key, version in opsets.items()]
    return Model(helper.make_model(graph, opset_imports=imports, ir_version=_IR_VERSION), sequences)


def run(model: Model, provider: str) -> None:
    """It raises whatever the runtime raises."""
    session = _session(model.proto, provider)
    output_names = [output.name for output in model.proto.graph.output]
    if model.sequences:
        session.run(output_names, model.sequences)
    else:
        session.run_with_ort_values(output_names, {})


def gets_casts(model: Model, provider: str) -> bool:
    """Whether the runtime puts casts into the model, as the graph that it would run shows."""
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(Exception):
        path = Path(folder, "as_run.onnx")
        _session(model.proto, provider, saved_as=str(path))
        return _INSERTED_CAST in path.read_bytes()
    return False


def _session(model: ModelProto, provider: str, saved_as: str = "") -> onnxruntime.InferenceSession:
    """A session in which the node is neither folded into a constant nor run by another provider."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = saved_as
    options.intra_op_num_threads = 1
    if provider != "CPUExecutionProvider":
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, [provider])
    session.disable_fallback()
    return session


def _sequence_info(name: str, sequence: list[np.ndarray]) -> Any:
    code = helper.np_dtype_to_tensor_dtype(sequence[0].dtype) if sequence else _CODES["float32"]
    return helper.make_tensor_sequence_value_info(name, int(code), None)


def _first_array(value: Any) -> np.ndarray | None:
    if isinstance(value, list):
        return value[0] if value else None
    return value


def _cast(value: Any, dtype: str) -> Any:
    """One input of a seed in *dtype*."""
    if value is None:
        return None
    if isinstance(value, list):
        return [_cast(item, dtype) for item in value]
    if dtype == "string":
        return value.astype(str).astype(object)
    if value.dtype == object:  # strings
        value = np.ones(value.shape)
    with warnings.catch_warnings(), contextlib.suppress(TypeError):
        warnings.simplefilter("ignore")
        if "int" in dtype and value.dtype.kind == "f":  # avoid zero, which may be a divisor
            value = np.ceil(np.abs(value)).clip(1, 100)
        return value.astype(helper.tensor_dtype_to_np_dtype(_CODES[dtype]))
    # numpy has no direct cast between some rare dtypes.
    return value.astype("float32").astype(helper.tensor_dtype_to_np_dtype(_CODES[dtype]))
