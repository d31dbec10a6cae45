"""docutils' tables of footnotes, targets and substitutions, which are one for a whole page."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms import SphinxTransform

_MARK = "--opdocs-"
_NAME_TABLES = ("nameids", "nametypes", "names", "refnames", "footnote_refs", "citation_refs")
_SUBSTITUTION_TABLES = ("substitution_defs", "substitution_names")


def parsed_apart(
    document: nodes.document, parse: Callable[[], list[nodes.Node]]
) -> list[nodes.Node]:
    """What *parse* defines for its own use gets a name that nothing else in the project has."""
    tables = vars(document)
    outer = {name: tables[name] for name in _NAME_TABLES + _SUBSTITUTION_TABLES if name in tables}
    inner: dict[str, Any] = {name: {} for name in outer}
    tables.update(inner)
    try:
        parsed = parse()
    finally:
        tables.update(outer)

    env = document.settings.env
    suffix = f"{_MARK}{nodes.make_id(env.docname)}-{env.new_serialno('opdocs')}"
    renamed = {name: name + suffix for name in _rename_targets(document, inner, suffix)}
    for table in filter(inner.__contains__, _NAME_TABLES):
        for name, value in inner[table].items():
            kept = outer[table].setdefault(renamed.get(name, name), value)
            if kept is not value and isinstance(kept, list):
                kept += value
    if inner["substitution_defs"]:
        _rename_substitutions(document, inner["substitution_defs"], parsed, suffix)
    return parsed


def _rename_targets(document: nodes.document, tables: dict[str, Any], suffix: str) -> list[str]:
    """A label or a citation that the text does not use itself is there for other pages."""
    local = []
    for name, identifier in tables["nameids"].items():
        node = document.ids.get(identifier)
        references = tables["refnames"].get(name, ())
        if node is None or not (references or isinstance(node, nodes.footnote) or "refuri" in node):
            continue
        local.append(name)
        node["names"] = [name + suffix if other == name else other for other in node["names"]]
        for reference in references:
            if reference.get("refname") == name:
                reference["refname"] += suffix
        if not references and node in document.footnotes:
            document.footnotes.remove(node)  # a list of references need not be cited
        if isinstance(node, nodes.citation):
            # Sphinx tells citations apart by the text of their labels.
            labels: list[Any] = [node[0], *tables["citation_refs"].get(name, ())]
            for label in labels:
                label += nodes.Text(suffix)
            document.transformer.add_transform(_PlainCitationLabels)
    return local


def _rename_substitutions(
    document: nodes.document, definitions: dict[str, Any], parsed: list[nodes.Node], suffix: str
) -> None:
    for name, definition in definitions.items():
        definition["names"] = [name + suffix]
        document.note_substitution_def(definition, name + suffix)
    for reference in (r for node in parsed for r in node.findall(nodes.substitution_reference)):
        if reference["refname"] in definitions:
            reference["refname"] += suffix


class _PlainCitationLabels(SphinxTransform):
    default_priority = 620  # just after Sphinx has noted the citations

    def apply(self, **kwargs: Any) -> None:
        for text in list(self.document.findall(nodes.Text)):
            if _MARK in text:
                text.parent.replace(text, nodes.Text(re.sub(rf"{_MARK}[\w-]+", "", text)))


def resolve_by_plain_name(
    app: Sphinx, env: BuildEnvironment, node: addnodes.pending_xref, content: nodes.Element
) -> Any:
    """A label or citation that we made unique answers to its name if nothing else does."""
    domain, target = node.get("refdomain"), node["reftarget"]
    if node["reftype"] != "ref" or domain not in ("std", "citation"):
        return None
    generated = getattr(env.project, "generated", ())
    for name in sorted(
        env.domaindata[domain].get("anonlabels" if domain == "std" else "citations", ())
    ):
        page, _, title = name.partition(":")
        if name.startswith(target + _MARK) or (
            title == target and page in map(str.lower, generated)
        ):
            page = node.get("refdoc", env.docname)
            return env.domains[domain].resolve_xref(
                env, page, app.builder, "ref", name, node, content
            )
    return None
