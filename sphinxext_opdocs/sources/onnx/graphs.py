"""The body of an ONNX function, as Graphviz source."""

from __future__ import annotations

import json
from typing import Any

from sphinxext_opdocs.sources.onnx.dtype_constraints import is_function

_HEADER = (
    "digraph {",
    'bgcolor="transparent"; edge [color="#888888"];',
    'node [shape=box, style="rounded,filled", fillcolor="#f2f2f2", '
    'fontname="sans-serif", fontsize=10, height=0.3];',
)


def body_of(onnx: Any, schema: Any) -> str:
    """Return the graph of the operators that define this one.

    It is empty if the operator is no function, or if its body cannot be built without a model.
    """
    function = _function(onnx, schema) if is_function(schema) else None
    if not function or not function.node:
        return ""
    lines = list(_HEADER)
    # For each value's name, the Graphviz node that produces it.
    producers = {name: f"in{number}" for number, name in enumerate(function.input)}
    for name, identifier in producers.items():
        lines.append(f"{identifier} [label={json.dumps(name)}, shape=ellipse];")
    for number, node in enumerate(function.node):
        lines.append(f"n{number} [label={json.dumps(node.op_type)}];")
        lines += (f"{producers[name]} -> n{number};" for name in node.input if name in producers)
        producers.update(dict.fromkeys(node.output, f"n{number}"))
    for number, name in enumerate(function.output):
        if name in producers:
            lines.append(f"out{number} [label={json.dumps(name)}, shape=ellipse];")
            lines.append(f"{producers[name]} -> out{number};")
    lines.append("}")
    return "\n".join(lines)


def _function(onnx: Any, schema: Any) -> Any:
    """Return the operator's body as a ``FunctionProto``, or None if it cannot be built."""
    if schema.has_function:
        return schema.function_body
    if any(attribute.required for attribute in schema.attributes.values()):
        return None
    # The body depends on the node, so ask for that of a plain one with float inputs.
    inputs = [formal.name for formal in schema.inputs if formal.option.name != "Optional"]
    node = onnx.helper.make_node(
        schema.name, inputs, [schema.outputs[0].name], domain=schema.domain
    )
    float_tensor = onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, None)
    input_types = [float_tensor.SerializeToString()] * len(inputs)
    try:
        data = schema.get_context_dependent_function(node.SerializeToString(), input_types)
    except Exception:  # each operator's builder refuses in its own way
        return None
    return onnx.FunctionProto.FromString(data)
