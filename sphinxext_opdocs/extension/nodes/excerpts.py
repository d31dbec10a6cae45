"""Text that was cut from its context. What the page cannot resolve stays text, quietly."""

from __future__ import annotations

import re
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms import SphinxTransform

from sphinxext_opdocs.extension.internals.side_documents import page_state
from sphinxext_opdocs.extension.nodes.compact import formula

_UNRESOLVED = "opdocs_unresolved"


def soften(paragraph: nodes.paragraph, document: nodes.document) -> None:
    for node in list(paragraph.children):
        if isinstance(node, nodes.system_message):
            paragraph.remove(node)
        elif isinstance(node, nodes.problematic):
            paragraph.replace(node, nodes.Text(re.sub(r"^:[\w:.-]+:|`", "", node.astext())))
        elif isinstance(node, nodes.math):
            paragraph.replace(node, formula("", node.astext()))
        elif isinstance(node, addnodes.pending_xref):
            node["opdocs_quiet"] = True
        elif (
            isinstance(node, (nodes.reference, nodes.substitution_reference)) and "refname" in node
        ):
            page_state(document).setdefault(_UNRESOLVED, []).append(node)


class UnresolvedAsText(SphinxTransform):
    """``rst_epilog`` defines its names only after the excerpts of a page were parsed."""

    default_priority = 215  # between Sphinx's own substitutions and docutils' resolving them

    def apply(self, **kwargs: Any) -> None:
        document = self.document
        for node in page_state(document).pop(_UNRESOLVED, ()):
            is_link = isinstance(node, nodes.reference)
            known = document.nameids if is_link else document.substitution_names
            if node["refname"].lower() not in known and node in node.parent.children:
                text = node.astext() if node.rawsource.startswith("`") else node.rawsource
                node.parent.replace(node, nodes.Text(text))
