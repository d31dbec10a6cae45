"""What intersphinx and autosummary know."""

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

_AUTODOC_LINES = ("Bases: %s", "alias of %s")


def external_operators(env: BuildEnvironment) -> Collection[str]:
    return frozenset(getattr(env, "intersphinx_inventory", {}).get("op:operator", ()))


def autosummary_rows(doctree: nodes.document) -> Iterator[tuple[str, nodes.Element]]:
    """The name in each row, with its table."""
    from sphinx.ext.autosummary import autosummary_table  # slow to import, unless it is enabled

    for table in doctree.findall(autosummary_table):
        for row in table.findall(nodes.row):
            for reference in row[0].findall(addnodes.pending_xref):
                yield reference["reftarget"], table


@contextlib.contextmanager
def section_labels_prefixed(config: Config) -> Iterator[None]:
    """autosectionlabel then puts the page's name before each title, so that none collides."""
    name = "autosectionlabel_prefix_document"
    if name not in config:
        yield
        return
    before, config[name] = config[name], True
    try:
        yield
    finally:
        config[name] = before


def condition_of(node: nodes.Node) -> Condition | None:
    if isinstance(node, nodes.Element) and node.tagname in ("only", "ifconfig"):
        return Condition(node.tagname, node["expr"])
    return None


def is_written_by_a_tool(node: nodes.Element) -> bool:
    """autodoc's lines on base classes and aliases, in the project's language, and other tables."""
    if not isinstance(node, nodes.paragraph):
        return node.tagname in ("autosummary_table", "autosummary_toc", "todo_node")
    names = r"(TypeVar\()?:[\w:]+:`.+"
    patterns = (re.escape(str(_(line))).replace("%s", names) for line in _AUTODOC_LINES)
    return any(re.fullmatch(pattern, node.rawsource, re.DOTALL) for pattern in patterns)
