"""Giving a text its own names for footnotes, link targets and substitutions.

docutils keeps one table of each for a whole page. Two docstrings on one page may both define
``[1]`` or ``_paper:``, and would then clash. So each text is parsed with empty tables, and the
names that it defines for its own use get a suffix before they join those of the page.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms import SphinxTransform

#: How each suffix starts. The page's name and a serial number follow.
_MARK = "--opdocs-"
_SUFFIX = re.compile(rf"{_MARK}[\w-]+")
#: The tables are attributes of a document. Not every version of docutils has all of them.
_NAME_TABLES = ("nameids", "nametypes", "names", "refnames", "footnote_refs", "citation_refs")
_SUBSTITUTION_TABLES = ("substitution_defs", "substitution_names")


def parsed_apart(
    document: nodes.document, parse: Callable[[], list[nodes.Node]]
) -> list[nodes.Node]:
    """Call *parse*, and make the names that its text defines for itself unique in the project."""
    attributes = vars(document)
    page_tables = {
        name: attributes[name] for name in _NAME_TABLES + _SUBSTITUTION_TABLES if name in attributes
    }
    own_tables: dict[str, Any] = {name: {} for name in page_tables}
    attributes.update(own_tables)
    try:
        parsed = parse()
    finally:
        attributes.update(page_tables)

    env = document.settings.env
    suffix = f"{_MARK}{nodes.make_id(env.docname)}-{env.new_serialno('opdocs')}"
    new_names = {name: name + suffix for name in _rename_targets(document, own_tables, suffix)}
    for table in _NAME_TABLES:
        if table in own_tables:
            _merge(own_tables[table], page_tables[table], new_names)
    if own_tables["substitution_defs"]:
        _rename_substitutions(document, own_tables["substitution_defs"], parsed, suffix)
    return parsed


def _merge(own: dict[str, Any], page: dict[str, Any], new_names: dict[str, str]) -> None:
    """Add a text's *own* table to that of the *page*. Lists of nodes under one name are joined."""
    for name, value in own.items():
        kept = page.setdefault(new_names.get(name, name), value)
        if kept is not value and isinstance(kept, list):
            kept += value


def _rename_targets(document: nodes.document, tables: dict[str, Any], suffix: str) -> list[str]:
    """Add *suffix* to the text's local targets and to their references. Return the old names.

    Footnotes and web links are always local. A label or a citation is local only if the text uses
    it. Otherwise it is there for other pages to refer to, and keeps its name.
    """
    renamed = []
    for name, identifier in tables["nameids"].items():
        node = document.ids.get(identifier)
        if node is None:
            continue
        references = tables["refnames"].get(name, ())
        is_local = references or isinstance(node, nodes.footnote) or "refuri" in node
        if not is_local:
            continue
        renamed.append(name)
        node["names"] = [name + suffix if other == name else other for other in node["names"]]
        for reference in references:
            if reference.get("refname") == name:
                reference["refname"] += suffix
        if not references and node in document.footnotes:
            # Sphinx would warn of an uncited footnote, but a docstring may just list its sources.
            document.footnotes.remove(node)
        if isinstance(node, nodes.citation):
            # Sphinx tells citations apart by the text of their labels.
            labels: list[Any] = [node[0], *tables["citation_refs"].get(name, ())]
            for label in labels:
                label += nodes.Text(suffix)
            document.transformer.add_transform(_PlainCitationLabels)
    return renamed


def _rename_substitutions(
    document: nodes.document, definitions: dict[str, Any], parsed: list[nodes.Node], suffix: str
) -> None:
    """Add *suffix* to the substitutions that the text defines, and to its uses of them."""
    for name, definition in definitions.items():
        definition["names"] = [name + suffix]
        document.note_substitution_def(definition, name + suffix)
    for node in parsed:
        for reference in node.findall(nodes.substitution_reference):
            if reference["refname"] in definitions:
                reference["refname"] += suffix


class _PlainCitationLabels(SphinxTransform):
    """Takes the suffixes out of the citations' labels again, so that readers do not see them."""

    default_priority = 620  # just after Sphinx has noted the citations

    def apply(self, **kwargs: Any) -> None:
        for text in list(self.document.findall(nodes.Text)):
            if _MARK in text:
                text.parent.replace(text, nodes.Text(_SUFFIX.sub("", text)))


def resolve_by_plain_name(
    app: Sphinx, env: BuildEnvironment, node: addnodes.pending_xref, content: nodes.Element
) -> nodes.Element | None:
    """Resolve a missing label or citation to one that we have renamed.

    Another page refers to it by the name that its author wrote. We may have added a suffix to that
    name, or, for the title of a generated page, the page's name as a prefix.
    """
    domain, target = node.get("refdomain"), node["reftarget"]
    if node["reftype"] != "ref" or domain not in ("std", "citation"):
        return None
    generated = getattr(env.project, "generated", ())
    table = "anonlabels" if domain == "std" else "citations"
    for name in sorted(env.domaindata[domain].get(table, ())):
        page, _, title = name.partition(":")
        has_our_suffix = name.startswith(target + _MARK)
        has_our_prefix = title == target and page in map(str.lower, generated)
        if has_our_suffix or has_our_prefix:
            from_page = node.get("refdoc", env.docname)
            link: nodes.Element | None = env.domains[domain].resolve_xref(
                env, from_page, app.builder, "ref", name, node, content
            )
            return link
    return None
