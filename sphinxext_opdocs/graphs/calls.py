"""The records of a model's graph."""

from __future__ import annotations

from dataclasses import dataclass

from sphinxext_opdocs.model import dotted

#: The dtype of a tensor whose dtype the file does not give.
UNKNOWN_DTYPE = "?"


@dataclass(frozen=True)
class Call:
    """One use of an operator, with the dtypes of its tensors."""

    #: Empty in a list of names, where ``name`` is as it was written.
    namespace: str
    name: str
    overload: str = ""
    #: The argument and the dtype of each tensor. ONNX has positions, such as "0", for names.
    inputs: tuple[tuple[str, str], ...] = ()
    results: tuple[str, ...] = ()
    #: The calls that its kernel for all devices makes. None if it has none, or they are unknown.
    parts: tuple[Call, ...] | None = None
    #: For ONNX, the version in which the model imports the call's domain.
    opset: int = 0

    @property
    def full_name(self) -> str:
        return dotted(self.name, self.overload)


@dataclass(frozen=True)
class TensorShape:
    """A tensor without its values."""

    dtype: str
    sizes: tuple[int, ...]
    strides: tuple[int, ...]


@dataclass(frozen=True)
class TorchName:
    """An argument that is an attribute of torch, such as ``float16`` or ``channels_last``."""

    name: str


#: The arguments of a call by name: numbers, strings, the two records above, and tuples of these.
Arguments = tuple[tuple[str, object], ...]


@dataclass(frozen=True)
class Node:
    call: Call
    #: Where it is in the model, such as ``encoder.layers.0.linear1``.
    place: str
    #: What the call is lowered with. None if the file does not have all of them.
    arguments: Arguments | None = None
    #: The name of the Python function whose call made the node, if the file has it.
    made_by: str = ""


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    #: For ONNX, each domain with its version.
    opsets: tuple[tuple[str, int], ...] = ()
    #: How many further nodes only work out sizes or assert something, and need no kernel.
    bookkeeping: int = 0
