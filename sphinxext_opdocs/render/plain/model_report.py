"""A model's report as text or Markdown."""

from __future__ import annotations

from sphinxext_opdocs.plan.model_report import ModelReport
from sphinxext_opdocs.render.plain.style import Style
from sphinxext_opdocs.render.views import model_check


def report_text(report: ModelReport, style: Style) -> str:
    """Each device's outcome, a table of verdicts, and below it the words that would not fit."""
    outcomes = [f"{name}: {model_check.outcome_on(report, name)}" for name in report.devices]
    table = [["Operator", "Dtypes", "Nodes", *report.devices, "Where"]]
    reasons, constraints = [], []
    for line in model_check.line_views(report):
        verdicts = [cell.verdict for cell in line.cells]
        table.append([line.operator, line.dtypes, str(line.nodes), *verdicts, line.places])
        subject = f"{line.operator} ({line.dtypes})" if line.dtypes else line.operator
        for device, cell in zip(report.devices, line.cells, strict=True):
            if cell.reasons:
                reasons.append(f"{subject}, {device}: {cell.verdict}. {' '.join(cell.reasons)}")
            constraints += [f"{line.operator}, {device}: {text}" for text in cell.constraints]

    blocks = [style.paragraph(style.text(outcome)) for outcome in outcomes]
    blocks.append(style.table([[style.text(cell) for cell in row] for row in table]))
    for title, items in ("Reasons", reasons), ("Constraints, not checked", constraints):
        if items:
            blocks += [style.heading(title), style.items(map(style.text, dict.fromkeys(items)))]
    return style.blocks([*blocks, style.text(model_check.footnote(report))])
