"""Making our directives work inside MyST's ``eval-rst`` blocks.

MyST parses each such block as a document of its own, here called a *side document*, and keeps only
the nodes. What was noted on that document, such as transforms and footnotes, would be lost. This
module hands it to the page's document.
"""

from __future__ import annotations

from typing import Any

from docutils import nodes
from sphinx.transforms import SphinxTransform

_USED = "opdocs_documents"
#: The attributes of a document that are dictionaries of nodes or ids.
_BY_NAME = (
    *("ids", "names", "nameids", "nametypes", "refnames", "refids"),
    *("footnote_refs", "citation_refs", "substitution_defs", "substitution_names"),
)
#: The attributes that are lists of nodes.
_LISTS = (
    *("footnotes", "autofootnotes", "autofootnote_refs", "symbol_footnotes"),
    *("symbol_footnote_refs", "citations", "indirect_targets"),
)


def page_state(document: nodes.document) -> dict[str, Any]:
    """Return a dictionary in which to keep things while a page is read.

    It is the same one for a page and for its side documents, because they share a reporter.
    """
    return vars(document.reporter)


def note_use(document: nodes.document) -> None:
    """Note that one of our directives has run in *document*, which may be a side document."""
    used = page_state(document).setdefault(_USED, [])
    if document not in used:
        used.append(document)


class AdoptSideDocuments(SphinxTransform):
    """Moves what was noted on the side documents to the page, before any other transform runs."""

    default_priority = 1

    def apply(self, **kwargs: Any) -> None:
        for number, side in enumerate(page_state(self.document).pop(_USED, ())):
            if side is not self.document:
                self._rename_taken_ids(side, f"-block{number}")
                self._adopt(side)

    def _rename_taken_ids(self, side: Any, suffix: str) -> None:
        """Add *suffix* to the ids that the page has too. Each document counts ``id1`` anew."""
        page_ids = self.document.ids
        new_ids = {
            old: old + suffix
            for old, node in side.ids.items()
            if old in page_ids and page_ids[old] is not node
        }
        for old, new in new_ids.items():
            node = side.ids.pop(old)
            side.ids[new] = node
            node["ids"] = [new if each == old else each for each in node["ids"]]
        side.nameids = {name: new_ids.get(old, old) for name, old in side.nameids.items()}

    def _adopt(self, side: Any) -> None:
        page = vars(self.document)
        for table in _BY_NAME:
            if table not in page:  # it depends on the version of docutils
                continue
            for name, value in getattr(side, table).items():
                kept = page[table].setdefault(name, value)
                if isinstance(kept, list):
                    kept += [node for node in value if node not in kept]
        for table in _LISTS:
            page[table] += getattr(side, table)
        for _priority, transform, pending, _options in side.transformer.transforms:
            if pending:
                self.document.note_pending(pending)
            else:
                self.document.transformer.add_transform(transform)
