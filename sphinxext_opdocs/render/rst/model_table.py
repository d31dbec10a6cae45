"""A model's report as the variables of its template."""

from __future__ import annotations

from typing import Any

from sphinxext_opdocs.plan.model_report import ModelReport
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.views import model_check


def variables(report: ModelReport) -> dict[str, Any]:
    rows = []
    for line in model_check.line_views(report):
        operator = f"{rst.literal(line.operator)}\n\n{rst.escape(line.dtypes)}"
        nodes = rst.escape(f"{line.nodes} in {line.places}")
        rows.append([operator, *map(_cell, line.cells), nodes])
    return {
        "outcomes": {name: model_check.outcome_on(report, name) for name in report.devices},
        "header": ["Operator", *map(rst.escape, report.devices), "Nodes"],
        "rows": rows,
        "footnote": model_check.footnote(report),
    }


def _cell(cell: model_check.VerdictCell) -> str:
    paragraphs = [" ".join(cell.reasons)]
    if cell.constraints:
        paragraphs.append(f"Not checked: {' · '.join(cell.constraints)}")
    verdict = cell.verdict if cell.verdict == "runs" else f"**{cell.verdict}**"
    return "\n\n".join([verdict, *map(rst.escape, filter(None, paragraphs))])
