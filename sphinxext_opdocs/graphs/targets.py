"""A graph together with the overloads that its calls are of."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from sphinxext_opdocs.graphs.calls import Call, Graph
from sphinxext_opdocs.model import Overload

#: A call's namespace, name, overload and opset.
CallName = tuple[str, str, str, int]


@dataclass(frozen=True)
class Target:
    """What a call's name stands for."""

    #: The name as a report shows it, such as ``add.Tensor``.
    label: str
    #: With their rows. A name in a list may stand for several, and an unknown name for none.
    overloads: tuple[Overload, ...] = ()


@dataclass(frozen=True)
class ModelOperators:
    """A model's graph, with the targets of its calls and of those parts that a device needs."""

    file_name: str
    graph: Graph
    targets: Mapping[CallName, Target]
    devices: tuple[str, ...]
    #: For each function that made nodes of other names, the devices whose files list it.
    makers: Mapping[str, frozenset[str]]


def name_of(call: Call) -> CallName:
    return call.namespace, call.name, call.overload, call.opset
