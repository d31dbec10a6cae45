"""``only`` and ``ifconfig``, which drop what they hold after the pages have been read."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

from docutils import nodes
from docutils.transforms import Transform
from sphinx.application import Sphinx

from sphinxext_opdocs.extension.internals import application, other_extensions, side_documents
from sphinxext_opdocs.prose.prose_detection import Condition, Site


def marker(document: nodes.document, records: list[Any]) -> nodes.Node:
    """Once the page is parsed, the last of *records* learns the conditions around this node."""
    node = nodes.pending(_NoteConditions, {"records": records, "index": len(records) - 1})
    side_documents.note_use(document)
    document.note_pending(node)
    return node


def around(node: nodes.Node) -> tuple[Condition, ...]:
    if node.parent is None:
        return ()
    condition = other_extensions.condition_of(node.parent)
    return (*around(node.parent), *filter(None, [condition]))


class _NoteConditions(Transform):
    default_priority = 50

    def apply(self, **kwargs: Any) -> None:
        marker: Any = self.startnode
        records, index = marker.details["records"], marker.details["index"]
        records[index] = replace(records[index], conditions=around(marker))
        if marker.parent:
            marker.parent.remove(marker)


def site_of(app: Sphinx) -> Site:
    """What HTML shows counts for every builder, so that the gate alone agrees with a build."""
    builds = [(application.html_tags(app.builder), "html")]
    if app.builder.name != "dummy":
        builds.append((app.builder.tags, app.builder.name))

    @cache
    def holds(condition: Condition) -> bool:
        try:
            if condition.directive == "only":
                return any(tags.eval_condition(condition.expression) for tags, _ in builds)
            settings = vars(app.config) | {value.name: value.value for value in app.config}
            return any(eval(condition.expression, settings | {"builder": n}) for _, n in builds)
        except Exception:  # Sphinx reports the expression itself, and keeps only what `only` holds
            return condition.directive == "only"

    return Site(holds, str(app.srcdir))
