"""Writing the differences between two sources as Markdown or text, for ``opdocs diff``."""

from __future__ import annotations

from sphinxext_opdocs.checks.comparing import Change, Changes
from sphinxext_opdocs.render.plain.style import Style, stacked
from sphinxext_opdocs.render.views.report_wording import (
    CHANGE_TITLES,
    breaking_summary,
    marked_details,
    no_changes,
)


def changes_text(changes: Changes, style: Style) -> str:
    """Return a heading and a list for each kind of change that occurred."""
    items_by_kind = {
        "added": [style.code(name) for name in changes.added],
        "removed": [style.code(name) for name in changes.removed],
        "renamed": [_item(change, style) for change in changes.renamed],
        "changed": [_item(change, style) for change in changes.changed],
    }
    blocks = [style.paragraph(style.phrase(breaking_summary(changes)))] if changes else []
    for kind, title in CHANGE_TITLES.items():
        if items := items_by_kind[kind]:
            blocks += [style.heading(title), style.items(items)]
    return stacked(blocks) or style.phrase(no_changes())


def _item(change: Change, style: Style) -> str:
    """Return the operator's name, or its old and its new name, above a list of the details."""
    names = style.code(change.name)
    if change.old_name != change.name:
        names = f"{style.code(change.old_name)} → {names}"
    details = style.items(style.paragraph(style.text(line)) for line in marked_details(change))
    return f"{names}\n{details}".strip()
