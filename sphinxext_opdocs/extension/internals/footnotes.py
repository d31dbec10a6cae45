"""Keeping the footnotes of an entry away from the parser of a Markdown page.

Before version 4, myst-parser looks for a Markdown definition of every footnote reference on its
page. It warns about those of an entry, or crashes if they have no label. So an empty node takes the
place of each until the page is parsed.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from docutils import nodes
from sphinx.transforms import SphinxTransform

from sphinxext_opdocs.extension.internals.side_documents import page_state

_HIDDEN = "opdocs_hidden_footnote_references"


def hide_references(parsed: Iterable[nodes.Node], document: nodes.document) -> None:
    """Put an empty node in place of each footnote reference in *parsed*."""
    hidden = page_state(document).setdefault(_HIDDEN, [])
    for node in parsed:
        for reference in list(node.findall(nodes.footnote_reference)):
            placeholder = nodes.inline()
            reference.parent.replace(reference, placeholder)
            hidden.append((placeholder, reference))


class RestoreReferences(SphinxTransform):
    """Puts back the references that ``hide_references`` took out, once the page is parsed."""

    default_priority = 2  # before any transform that looks at footnotes

    def apply(self, **kwargs: Any) -> None:
        for placeholder, reference in page_state(self.document).pop(_HIDDEN, ()):
            placeholder.parent.replace(placeholder, reference)
