"""Reading the nodes and data of Sphinx's own extensions, such as intersphinx and autodoc."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator

from docutils import nodes
from sphinx import addnodes
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.locale import _

from sphinxext_opdocs.prose.prose_detection import Condition

#: The paragraphs that autodoc writes by itself, as they stand in Sphinx's translation catalogue.
_AUTODOC_LINES = ("Bases: %s", "alias of %s")
#: What autodoc puts for ``%s``: a role such as ``:py:class:``, perhaps inside ``TypeVar(``.
_AUTODOC_NAMES = r"(TypeVar\()?:[\w:]+:`.+"


def external_operators(env: BuildEnvironment) -> Collection[str]:
    """Return the names of the operators that the projects in ``intersphinx_mapping`` describe."""
    return frozenset(getattr(env, "intersphinx_inventory", {}).get("op:operator", ()))


def autosummary_rows(doctree: nodes.document) -> Iterator[tuple[str, nodes.Element]]:
    """Yield the Python name in each row of the page's autosummary tables, with its table."""
    from sphinx.ext.autosummary import autosummary_table  # slow to import, unless it is enabled

    for table in doctree.findall(autosummary_table):
        for row in table.findall(nodes.row):
            for reference in row[0].findall(addnodes.pending_xref):
                yield reference["reftarget"], table


@contextlib.contextmanager
def section_labels_prefixed(config: Config) -> Iterator[None]:
    """Make autosectionlabel put the page's name before each title, so that no two labels clash."""
    name = "autosectionlabel_prefix_document"
    if name not in config:
        yield
        return
    before = config[name]
    config[name] = True
    try:
        yield
    finally:
        config[name] = before


def condition_of(node: nodes.Node) -> Condition | None:
    """Return the condition of an ``only`` or ``ifconfig`` node, and None for any other node."""
    if isinstance(node, nodes.Element) and node.tagname in ("only", "ifconfig"):
        return Condition(node.tagname, node["expr"])
    return None


def is_written_by_a_tool(node: nodes.Element) -> bool:
    """Whether *node* is no description: an autosummary, a to-do, or a line of autodoc's own."""
    if not isinstance(node, nodes.paragraph):
        return node.tagname in ("autosummary_table", "autosummary_toc", "todo_node")
    for line in _AUTODOC_LINES:
        translated = str(_(line))
        pattern = re.escape(translated).replace("%s", _AUTODOC_NAMES)
        if re.fullmatch(pattern, node.rawsource, re.DOTALL):
            return True
    return False
