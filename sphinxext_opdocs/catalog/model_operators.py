"""Gathering what is known about the operators that a model uses."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sphinxext_opdocs.catalog import device_choice, loading, model_files
from sphinxext_opdocs.catalog.loading import LoadedSource
from sphinxext_opdocs.catalog.source_spec import SourceSpec
from sphinxext_opdocs.graphs.calls import Call, Graph
from sphinxext_opdocs.graphs.targets import CallName, ModelOperators, Target, name_of
from sphinxext_opdocs.model import Availability, Location, Operator, Overload, dotted
from sphinxext_opdocs.overlays.related_forms import is_composite
from sphinxext_opdocs.sources.onnx import DEFAULT_DOMAIN, OnnxSpec
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.progress import Progress


def gather(
    path: Path,
    graph: Graph,
    sources: Sequence[LoadedSource],
    devices: Sequence[str],
    cache: Path,
    progress: Progress,
) -> ModelOperators:
    """Find and measure the operators of *graph*. Without *devices*, all that have rows are used."""
    # The model's own calls are traced below, so those of measuring are not needed.
    sources = [
        device_choice.measuring_only(loaded, devices, traces=False)
        for loaded in _for_model(sources, graph, cache)
    ]
    finder = _Finder(sources, devices, progress)
    finder.add(node.call for node in graph.nodes)
    if graph.nodes and not any(target.overloads for target in finder.targets.values()):
        names = " or ".join({repr(loaded.source.name): None for loaded in sources})
        message = f"the model uses no operator of {names}. Name the source that has its operators."
        raise OpdocsError(message, Location(str(path)))
    found = [Operator(target.label, target.overloads) for target in finder.targets.values()]
    device_choice.refuse_unknown(devices, sources[0], found)
    if not finder.devices:
        name = sources[0].source.name
        raise OpdocsError(f"{name} has no device's rows. Set 'probe' or 'availability'.")

    composites = (node for node in graph.nodes if finder.needs_parts(node.call))
    graph = model_files.with_parts(graph, composites, path, cache)
    calls = {node.call for node in graph.nodes}
    while calls := {p for call in calls if finder.needs_parts(call) for p in call.parts or ()}:
        finder.add(calls)
    made_by = {node.made_by for node in graph.nodes if node.made_by not in ("", node.call.name)}
    makers = {name: finder.devices_listing(name) for name in sorted(made_by)}
    return ModelOperators(path.name, graph, finder.targets, finder.devices, makers)


def at_opset(spec: SourceSpec, graph: Graph) -> SourceSpec:
    """*spec*, and for ONNX with the opset in which the model imports its domain."""
    reader = spec.reader
    if not isinstance(reader, OnnxSpec):
        return spec
    opset = dict(graph.opsets).get(reader.domain or DEFAULT_DOMAIN, reader.opset)
    return replace(spec, reader=replace(reader, opset=opset))


def _for_model(
    sources: Sequence[LoadedSource], graph: Graph, cache: Path
) -> Iterator[LoadedSource]:
    """The sources at the model's opsets. One for ONNX also stands for the model's other domains."""
    missing = {node.call.namespace for node in graph.nodes}
    missing -= {"", *(loaded.source.namespace for loaded in sources)}
    for loaded in sources:
        spec = at_opset(loaded.spec, graph)
        yield loaded if spec == loaded.spec else loading.load(spec, cache)
        for domain in sorted(missing) if isinstance(spec.reader, OnnxSpec) else ():
            reader = replace(spec.reader, namespace=domain)
            other = replace(spec, reader=reader, include=(), exclude=(), descriptions=None)
            with contextlib.suppress(OpdocsError):  # a domain without schemas stays unknown
                yield loading.load(at_opset(other, graph), cache)


class _Finder:
    """Collects the targets of calls, and measures those that are new."""

    def __init__(
        self, sources: Sequence[LoadedSource], devices: Sequence[str], progress: Progress
    ) -> None:
        self._sources = sources
        self._asked = tuple(devices)
        self._progress = progress
        self.targets: dict[CallName, Target] = {}

    @property
    def devices(self) -> tuple[str, ...]:
        """The devices that were asked for, or else those that have a list or run something."""
        overloads = (one for target in self.targets.values() for one in target.overloads)
        rows = (row for overload in overloads for row in overload.availability)
        real = (row for row in rows if row.is_from_list or row.status not in ("", "unsupported"))
        return self._asked or tuple(dict.fromkeys(row.device for row in real))

    def add(self, calls: Iterable[Call]) -> None:
        names = sorted({name_of(call) for call in calls} - self.targets.keys())
        for loaded in self._sources:
            keys = {
                name: list(_keys_in(loaded, name)) for name in names if name not in self.targets
            }
            wanted = list({operator: None for found in keys.values() for operator, _ in found})
            operators = dict(zip(wanted, loaded.completed(wanted, self._progress), strict=True))
            for name, found in keys.items():
                if found:
                    self.targets[name] = _target(name, found, operators)
        for name in names:
            self.targets.setdefault(name, self._listed_elsewhere(name))

    def _listed_elsewhere(self, name: CallName) -> Target:
        """A backend's file may list an operator that no source has, such as a custom one."""
        namespace, operator, overload, _ = name
        full_name = dotted(operator, overload)
        label = f"{namespace}::{full_name}" if namespace else full_name
        rows: dict[str, Availability] = {}
        for loaded in self._sources:
            rows |= loaded.overlays.rows_for_stranger(label)
        return Target(
            label, (Overload(overload, availability=tuple(rows.values())),) if rows else ()
        )

    def needs_parts(self, call: Call) -> bool:
        """Whether some device runs the call with a kernel that calls other operators."""
        for overload in self.targets[name_of(call)].overloads:
            for row in overload.availability:
                is_shown = not self._asked or row.device in self._asked
                if is_shown and row.may_be_composite and is_composite(overload):
                    return True
        return False

    def devices_listing(self, name: str) -> frozenset[str]:
        overlays = (loaded.overlays for loaded in self._sources)
        return frozenset(device for one in overlays for device in one.devices_listing(name))


def _keys_in(loaded: LoadedSource, name: CallName) -> Iterator[tuple[str, str]]:
    """The operators and overloads of a source that a call may be of."""
    namespace, operator_name, overload_name, opset = name
    operators = loaded.declared
    if not namespace:
        yield from _usual_overloads(loaded.overlays.names.match_text(operator_name), operators)
    elif namespace == loaded.source.namespace and operator_name in operators:
        names = [overload.name for overload in operators[operator_name].overloads]
        if opset:  # ONNX's overloads are named after their first opset
            versions = [int(one) for one in names if one.isdecimal() and int(one) <= opset]
            overload_name = str(max(versions, default=""))
        if overload_name in names:
            yield operator_name, overload_name


def _usual_overloads(
    keys: list[tuple[str, str]], operators: Mapping[str, Operator]
) -> list[tuple[str, str]]:
    """What a name without an overload stands for: the default one, or else all but the ``out=``."""
    if len(keys) == 1:
        return keys
    usual = [
        (name, overload.name)
        for name in dict(keys)
        for overload in operators[name].current_overloads
        if not operators[name].functional_sibling(overload)
    ]
    return [key for key in usual if key[1] == ""] or usual


def _target(
    name: CallName, keys: list[tuple[str, str]], operators: Mapping[str, Operator]
) -> Target:
    overloads = tuple(
        overload
        for operator, overload_name in keys
        for overload in operators[operator].overloads
        if overload.name == overload_name
    )
    return Target(dotted(*name[1:3]), overloads)
