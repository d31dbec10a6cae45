"""What intersphinx and autosummary know."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from docutils import nodes
from sphinx import addnodes
from sphinx.environment import BuildEnvironment


def external_operators(env: BuildEnvironment) -> Collection[str]:
    return frozenset(getattr(env, "intersphinx_inventory", {}).get("op:operator", ()))


def autosummary_names(doctree: nodes.document) -> Iterator[str]:
    from sphinx.ext.autosummary import autosummary_table  # slow to import, unless it is enabled

    for table in doctree.findall(autosummary_table):
        for row in table.findall(nodes.row):
            for reference in row[0].findall(addnodes.pending_xref):
                yield reference["reftarget"]
