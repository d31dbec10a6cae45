"""The words of a model's report, for ``opsupport :model:`` and ``opdocs support --model``."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sphinxext_opdocs.model import Availability
from sphinxext_opdocs.plan.model_report import ModelLine, ModelReport
from sphinxext_opdocs.plan.model_verdicts import Ground, Verdict, verdict_of
from sphinxext_opdocs.render.views.dtype_rows import stated_note
from sphinxext_opdocs.render.views.phrases import some_of

_MAX_PLACES = 3
_OUTCOMES: dict[Verdict, str] = {
    "blocked": "does not run",
    "unknown": "may or may not run",
    "falls back": "runs, partly on another device",
    "runs": "runs",
}
#: The words after a number of nodes: for one, and for several.
_COUNTED: dict[Verdict, tuple[str, str]] = {
    "blocked": ("is blocked", "are blocked"),
    "unknown": ("is unknown", "are unknown"),
    "falls back": ("falls back", "fall back"),
    "runs": ("runs", "run"),
}


@dataclass(frozen=True)
class VerdictCell:
    """How the nodes of one line fare on one device."""

    verdict: Verdict
    reasons: list[str]
    #: The vendor's words, which nobody has checked against the nodes.
    constraints: list[str]


@dataclass(frozen=True)
class LineView:
    operator: str
    dtypes: str
    nodes: int
    places: str
    #: One for each device.
    cells: list[VerdictCell]


def outcome_on(report: ModelReport, device: str) -> str:
    """A sentence such as "net.pt2 does not run. Of its 9 nodes, 1 is blocked, 8 run."."""
    counts = report.node_counts(device)
    outcome = _OUTCOMES[next(iter(counts), "runs")]
    position = report.devices.index(device)
    has_constraints = any(_constraints(line, line.grounds[position]) for line in report.lines)
    if has_constraints and not counts.keys() & {"blocked", "unknown"}:
        outcome += ", if it meets the constraints"
    total = sum(counts.values())
    parts = ", ".join(f"{n} {_COUNTED[verdict][n != 1]}" for verdict, n in counts.items())
    tally = f" Of its {total} node{'s' * (total != 1)}, {parts}." if counts else ""
    return f"{report.file_name} {outcome}.{tally}"


def footnote(report: ModelReport) -> str:
    sentences = []
    if report.opsets:
        opsets = ", ".join(f"{domain} {version}" for domain, version in report.opsets)
        sentences.append(f"Judged in the model's opsets: {opsets}.")
    if report.bookkeeping:
        sentences.append(
            f"Nodes that only handle sizes, modes or assertions: {report.bookkeeping}."
        )
    return " ".join(sentences)


def line_views(report: ModelReport) -> list[LineView]:
    return [
        LineView(
            line.operator,
            ", ".join(line.dtypes),
            len(line.places),
            some_of(list(dict.fromkeys(line.places)), _MAX_PLACES),
            [_cell(line, grounds) for grounds in line.grounds],
        )
        for line in report.lines
    ]


def _cell(line: ModelLine, grounds: Sequence[Ground]) -> VerdictCell:
    verdict = verdict_of(grounds)
    reasons = _why_it_runs(line, grounds) if verdict == "runs" else _why_not(line, grounds)
    return VerdictCell(verdict, list(dict.fromkeys(reasons)), _constraints(line, grounds))


def _why_it_runs(line: ModelLine, grounds: Sequence[Ground]) -> Iterator[str]:
    parts = dict.fromkeys(ground.operator for ground in grounds)
    if not grounds:
        yield "It computes nothing here."
    elif list(parts) != [line.operator]:
        yield f"It runs as {', '.join(parts)}."
    for ground in grounds:
        row = ground.row
        assert row is not None
        if row.served_by:
            yield f"{ground.operator} is served by {row.served_by}."
        if ground.dtype in row.with_casts:
            yield f"The runtime casts {ground.dtype} to float32 for it."
        elif depends_on := dict(row.errors).get(ground.dtype):
            yield f"{ground.operator} in {ground.dtype}: {depends_on}."


def _why_not(line: ModelLine, grounds: Sequence[Ground]) -> Iterator[str]:
    """Parts that fail for one reason share a sentence."""
    verdict = verdict_of(grounds)
    parts_by_reason: dict[str, dict[str, None]] = {}
    for ground in grounds:
        if ground.verdict == verdict:
            parts_by_reason.setdefault(_reason(ground), {})[ground.operator] = None
    for reason, parts in parts_by_reason.items():
        lead = "" if list(parts) == [line.operator] else f"It calls {', '.join(parts)}: "
        yield f"{lead}{reason.rstrip('.')}."


def _reason(ground: Ground) -> str:
    row = ground.row or Availability("", "stated")
    dtype, origin = ground.dtype, row.origin or "the source"
    error = dict(row.errors).get(dtype, "")
    match ground.cause:
        case "unknown-operator":
            return "Neither the source nor a device's file has this operator"
        case "no-row":
            return "Nothing was measured or stated for the device"
        case "no-kernel" | "fallback" | "no-status" | "kernel":
            return _about_status(row)
        case "opset-too-new":
            return f"The runtime has it only up to opset {row.newest_opset}"
        case "opset-too-old":
            return f"The runtime has it only from opset {row.oldest_opset}"
        case "dtype-refused":
            return f"Not in {dtype}: {error}" if error else f"{origin} rules out {dtype}"
        case "wrong-numbers":
            return f"It gives wrong numbers in {dtype}"
        case "dtype-unknown" if row.is_from_list and not row.answered:
            return f"It has a kernel, but {origin} states no dtypes"
        case "dtype-unknown":
            return f"{dtype} is not settled by {origin}" + (f": {error}" if error else "")
        case "dtype-not-in-model":
            return "The model's file does not show the dtype"
        case "other-argument":
            return f"Nothing shows that {ground.subject} may be {dtype}"
        case "overloads-differ":
            return "Its overloads differ. Name one"
        case "decomposed-early":
            return (
                f"It was decomposed from {ground.subject}, which the device lists. "
                "Check the program before its decompositions"
            )


def _about_status(row: Availability) -> str:
    if row.needs:
        return f"The device lacks {', '.join(row.needs)}"
    if row.evidence == "inferred" and not row.served_by:
        untraced = ", and its parts are not known" if row.composite else ""
        return f"{row.origin} does not list it{untraced}"
    if row.is_from_list:
        name = row.served_by or "it"
        return f"{row.origin} lists {name} as {row.status or 'neither supported nor unsupported'}"
    if row.status == "fallback":
        return "The device has no kernel, and uses its fallback"
    if row.status == "unsupported":
        return f"The device has no kernel. {row.note}".strip()
    return row.note or "How the device runs it is not known"


def _constraints(line: ModelLine, grounds: Sequence[Ground]) -> list[str]:
    texts = []
    for ground in grounds:
        if row := ground.row:
            lead = "" if ground.operator == line.operator else f"{ground.operator}: "
            conditions = [f"only if {c.text}" for c in row.conditions if ground.dtype in c.dtypes]
            words = [row.constraints, stated_note(row), *conditions]
            texts += [lead + text for text in words if text]
    return list(dict.fromkeys(texts))
