"""MyST parses each ``eval-rst`` block as a document of its own, and keeps only the nodes.

What was noted on that document, such as transforms and footnotes, is handed to the page here.
"""

from __future__ import annotations

from typing import Any

from docutils import nodes
from sphinx.transforms import SphinxTransform

_USED = "opdocs_documents"
_BY_NAME = (
    *("ids", "names", "nameids", "nametypes", "refnames", "refids"),
    *("footnote_refs", "citation_refs", "substitution_defs", "substitution_names"),
)
_LISTS = (
    *("footnotes", "autofootnotes", "autofootnote_refs", "symbol_footnotes"),
    *("symbol_footnote_refs", "citations", "indirect_targets"),
)


def page_state(document: nodes.document) -> dict[str, Any]:
    """The same for a page and its side documents, which share a reporter."""
    return vars(document.reporter)


def note_use(document: nodes.document) -> None:
    used = page_state(document).setdefault(_USED, [])
    if document not in used:
        used.append(document)


class AdoptSideDocuments(SphinxTransform):
    default_priority = 1

    def apply(self, **kwargs: Any) -> None:
        for number, side in enumerate(page_state(self.document).pop(_USED, ())):
            if side is not self.document:
                self._rename_taken_ids(side, f"-block{number}")
                self._adopt(side)

    def _rename_taken_ids(self, side: Any, suffix: str) -> None:
        """Each document counts its automatic ids from one."""
        taken = {i for i, node in side.ids.items() if self.document.ids.get(i, node) is not node}
        for old in taken:
            node = side.ids[old + suffix] = side.ids.pop(old)
            node["ids"] = [i + suffix if i == old else i for i in node["ids"]]
        side.nameids = {name: i + suffix if i in taken else i for name, i in side.nameids.items()}

    def _adopt(self, side: Any) -> None:
        page = vars(self.document)
        for table in filter(page.__contains__, _BY_NAME):
            for name, value in getattr(side, table).items():
                kept = page[table].setdefault(name, value)
                if isinstance(kept, list):
                    kept += [node for node in value if node not in kept]
        for table in _LISTS:
            page[table] += getattr(side, table)
        for _, transform, pending, _ in side.transformer.transforms:
            if pending:
                self.document.note_pending(pending)
            else:
                self.document.transformer.add_transform(transform)
