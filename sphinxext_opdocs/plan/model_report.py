"""The answer to "will my model run?": its nodes in groups, with a verdict for each device."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from sphinxext_opdocs.graphs.calls import Call
from sphinxext_opdocs.graphs.targets import ModelOperators, name_of
from sphinxext_opdocs.plan.model_verdicts import (
    VERDICTS,
    Ground,
    Verdict,
    grounds_for,
    verdict_of,
    worst,
)

#: For each device, the grounds of its verdict.
_Grounds = tuple[tuple[Ground, ...], ...]


@dataclass(frozen=True)
class ModelLine:
    """The nodes that use one operator in the same dtypes, and that fare alike."""

    operator: str
    dtypes: tuple[str, ...]
    #: One for each node.
    places: tuple[str, ...]
    grounds: _Grounds

    @property
    def verdicts(self) -> list[Verdict]:
        return list(map(verdict_of, self.grounds))


@dataclass(frozen=True)
class ModelReport:
    file_name: str
    devices: tuple[str, ...]
    #: The worst come first.
    lines: tuple[ModelLine, ...]
    opsets: tuple[tuple[str, int], ...]
    bookkeeping: int

    def node_counts(self, device: str) -> dict[Verdict, int]:
        """How many nodes have each verdict, the worst first. Those that none has are left out."""
        counts: Counter[Verdict] = Counter()
        for line in self.lines:
            counts[line.verdicts[self.devices.index(device)]] += len(line.places)
        return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}

    @property
    def verdict(self) -> Verdict:
        return worst(verdict for line in self.lines for verdict in line.verdicts)


def report_on(model: ModelOperators) -> ModelReport:
    uses: dict[tuple[Call, str], list[str]] = {}
    for node in model.graph.nodes:
        uses.setdefault((node.call, node.made_by), []).append(node.place)
    groups: dict[tuple[str, tuple[str, ...], _Grounds], list[str]] = {}
    for (call, made_by), places in uses.items():
        dtypes = tuple(dict.fromkeys([dtype for _, dtype in call.inputs] or call.results))
        grounds = tuple(_grounds(model, call, made_by, device) for device in model.devices)
        key = model.targets[name_of(call)].label, dtypes, grounds
        groups.setdefault(key, []).extend(places)

    lines = [
        ModelLine(label, dtypes, tuple(places), grounds)
        for (label, dtypes, grounds), places in groups.items()
    ]
    lines.sort(key=lambda line: (VERDICTS.index(worst(line.verdicts)), -len(line.places)))
    graph = model.graph
    return ModelReport(
        model.file_name, model.devices, tuple(lines), graph.opsets, graph.bookkeeping
    )


def _grounds(model: ModelOperators, call: Call, made_by: str, device: str) -> tuple[Ground, ...]:
    """A backend that lists ``conv2d`` may take the ``convolution`` that was made of one, or not."""
    grounds = grounds_for(call, device, model.targets)
    is_unlisted = any(g.cause in ("no-kernel", "no-status", "fallback") for g in grounds)
    is_stated = any(g.row and g.row.evidence != "inferred" for g in grounds if g.verdict != "runs")
    if is_unlisted and not is_stated and device in model.makers.get(made_by, ()):
        return (Ground("unknown", "decomposed-early", call.full_name, subject=made_by),)
    return grounds
