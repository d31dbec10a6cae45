"""Keeping excerpts from giving warnings.

An excerpt is a paragraph that was cut from a longer text, such as the first sentence of a
docstring. It may refer to things that this project does not have, through no fault of its author.
Whatever cannot be resolved is shown as plain text.
"""

from __future__ import annotations

import re
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms import SphinxTransform

from sphinxext_opdocs.extension.internals.side_documents import page_state
from sphinxext_opdocs.extension.nodes.compact import formula

_UNRESOLVED = "opdocs_unresolved"
#: The name and the backticks of a role, which leave its text when they are removed.
_ROLE_MARKUP = re.compile(r"^:[\w:.-]+:|`")


def prevent_warnings(excerpt: nodes.Element, document: nodes.document) -> None:
    """Remove the errors from a parsed excerpt, and mark its references as optional."""
    for node in list(excerpt.children):
        if isinstance(node, nodes.system_message):
            # docutils quotes a block that it cannot read. It is shown as it was written.
            quoted = [
                nodes.literal_block("", one.astext(), language="text")
                for one in node.findall(nodes.literal_block)
            ]
            excerpt.replace(node, quoted)
        elif isinstance(node, nodes.problematic):
            excerpt.replace(node, nodes.Text(_ROLE_MARKUP.sub("", node.astext())))
        elif isinstance(node, nodes.math):
            excerpt.replace(node, formula("", node.astext()))
        elif isinstance(node, nodes.math_block):
            line = nodes.paragraph("", "", formula("", node.astext()), classes=["op-formula"])
            excerpt.replace(node, line)
        elif isinstance(node, nodes.literal_block):
            node["language"] = "text"  # a highlighter warns of code that it cannot read
        elif isinstance(node, addnodes.pending_xref):
            node["opdocs_quiet"] = True
        elif _refers_to_a_name(node):
            page_state(document).setdefault(_UNRESOLVED, []).append(node)
        elif isinstance(node, nodes.Element) and not isinstance(node, nodes.Inline):
            prevent_warnings(node, document)


def _refers_to_a_name(node: nodes.Node) -> bool:
    """Whether *node* is a link such as ``name_``, or a substitution such as ``|name|``."""
    return isinstance(node, (nodes.reference, nodes.substitution_reference)) and "refname" in node


class UnresolvedAsText(SphinxTransform):
    """Turns an excerpt's links and substitutions into text if the page does not define them.

    This has to wait until the whole page is parsed, because ``rst_epilog`` may still define them.
    """

    default_priority = 215  # between Sphinx's own substitutions and docutils' resolving them

    def apply(self, **kwargs: Any) -> None:
        document = self.document
        for node in page_state(document).pop(_UNRESOLVED, ()):
            is_link = isinstance(node, nodes.reference)
            known = document.nameids if is_link else document.substitution_names
            if node["refname"].lower() not in known and node in node.parent.children:
                text = node.astext() if node.rawsource.startswith("`") else node.rawsource
                node.parent.replace(node, nodes.Text(text))
