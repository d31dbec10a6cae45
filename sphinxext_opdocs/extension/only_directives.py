"""Noticing the ``only`` and ``ifconfig`` directives around an entry.

Sphinx drops their content only after all pages have been read. An entry that no reader sees must
not count as documentation, so each request records the conditions that it stands in.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

from docutils import nodes
from docutils.transforms import Transform
from sphinx.application import Sphinx
from sphinx.util.tags import Tags

from sphinxext_opdocs.extension.internals import application, other_extensions, side_documents
from sphinxext_opdocs.prose.prose_detection import Condition, ProjectContext


def marker(document: nodes.document, records: list[Any]) -> nodes.Node:
    """Return a node that records the conditions around it in the last of *records*.

    A directive cannot see its parents while it runs. So the node waits until the page is parsed,
    sets the record's ``conditions``, and removes itself.
    """
    node = nodes.pending(_NoteConditions, {"records": records, "index": len(records) - 1})
    side_documents.note_use(document)
    document.note_pending(node)
    return node


def around(node: nodes.Node) -> tuple[Condition, ...]:
    """Return the conditions that *node* stands in, the outermost first."""
    conditions: list[Condition] = []
    parent = node.parent
    while parent is not None:
        if condition := other_extensions.condition_of(parent):
            conditions.insert(0, condition)
        parent = parent.parent
    return tuple(conditions)


class _NoteConditions(Transform):
    """Does the work of a ``marker`` node, once its page is parsed."""

    default_priority = 50

    def apply(self, **kwargs: Any) -> None:
        marker: Any = self.startnode
        records, index = marker.details["records"], marker.details["index"]
        records[index] = replace(records[index], conditions=around(marker))
        if marker.parent:
            marker.parent.remove(marker)


def site_of(app: Sphinx) -> ProjectContext:
    """Return the record that tells the plan which conditions hold in this project.

    A condition holds if it does for HTML or for the running builder. So ``opdocs check``, which
    uses the dummy builder, agrees with a build of the site.
    """
    tags_by_builder = [("html", application.html_tags(app.builder))]
    if app.builder.name != "dummy":
        tags_by_builder.append((app.builder.name, app.builder.tags))

    def holds_for(condition: Condition, builder: str, tags: Tags) -> bool:
        if condition.directive == "only":
            return tags.eval_condition(condition.expression)
        # This is how ifconfig evaluates its expression.
        settings = vars(app.config) | {value.name: value.value for value in app.config}
        return bool(eval(condition.expression, settings | {"builder": builder}))

    @cache
    def holds(condition: Condition) -> bool:
        try:
            return any(holds_for(condition, builder, tags) for builder, tags in tags_by_builder)
        except Exception:
            # Sphinx reports a broken expression itself. It then keeps the content of an `only`,
            # and drops that of an `ifconfig`.
            return condition.directive == "only"

    return ProjectContext(holds, str(app.srcdir))
