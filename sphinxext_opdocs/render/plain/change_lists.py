"""What changed between two sources, as lists."""

from __future__ import annotations

from sphinxext_opdocs.checks.comparing import Change, Changes
from sphinxext_opdocs.render.plain.style import Style, stacked


def changes_text(changes: Changes, style: Style) -> str:
    def item(change: Change) -> str:
        names = dict.fromkeys([change.old_name, change.name])
        details = style.items(style.paragraph(style.text(line)) for line in change.details)
        return f"{' → '.join(map(style.code, names))}\n{details}".strip()

    sections = {
        "Added": style.items(map(style.code, changes.added)),
        "Removed": style.items(map(style.code, changes.removed)),
        "Renamed": style.items(map(item, changes.renamed)),
        "Changed": style.items(map(item, changes.changed)),
    }
    written = (f"{style.heading(title)}\n\n{items}" for title, items in sections.items() if items)
    return stacked(written) or "No operator changed."
