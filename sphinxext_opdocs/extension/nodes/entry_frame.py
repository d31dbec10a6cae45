"""The frame around an entry: its heading, anchors and index entries.

They are added outside the template, so that links work whatever a user's template does.
"""

from __future__ import annotations

from docutils import nodes
from sphinx import addnodes

from sphinxext_opdocs.extension.internals import tocs
from sphinxext_opdocs.extension.nodes.compact import signature
from sphinxext_opdocs.plan import page_names
from sphinxext_opdocs.plan.directive_contents import Subject


def framed(
    subject: Subject, inside: list[nodes.Node], document: nodes.document, *, has_anchor: bool
) -> list[nodes.Node]:
    """Return the entry of *subject*, with the nodes *inside* as its content. It is the last node.

    An operator may be shown several times. Only the entry that *has_anchor* is a target for links,
    and is listed in the index and in the table of contents.
    """
    heading = _heading(subject)
    entry = addnodes.desc(domain="op", objtype="operator", desctype="operator")
    entry["classes"] += ["op", "operator"]
    entry += [heading, addnodes.desc_content("", *inside)]
    if not has_anchor:
        return [entry]

    names = [operator.name for operator in subject.operators]
    tocs.name_in_toc(heading, " / ".join(names), (subject.source, names[0]))
    _add_anchors(subject, heading, inside, document)
    if versions := _versions(subject):
        tocs.list_below(document.settings.env, heading["ids"][0], versions)
    return [_index_entries(subject), entry]


def _versions(subject: Subject) -> dict[str, str]:
    """Return the title of each version by its anchor, if the operator has several."""
    operator = subject.operators[0]
    if not any(overload.superseded for overload in operator.overloads):
        return {}
    return {
        page_names.anchor(subject.source, operator.name, overload.name): overload.since.capitalize()
        for overload in operator.overloads
    }


def _heading(subject: Subject) -> addnodes.desc_signature:
    """Return a heading such as "aten::add / add_ 2.13"."""
    heading = addnodes.desc_signature(classes=["sig", "sig-object", "op"])
    heading += addnodes.desc_addname("", f"{subject.source}::")
    for number, operator in enumerate(subject.operators):
        if number > 0:
            heading += nodes.Text(" / ")
        heading += addnodes.desc_name("", operator.name)
    if subject.version:
        heading += addnodes.desc_annotation("", f" {subject.version}", classes=["op-version"])
    return heading


def _add_anchors(
    subject: Subject, heading: nodes.Element, inside: list[nodes.Node], document: nodes.document
) -> None:
    """Anchor each overload at its signature, or at the heading if the template shows none."""
    signatures = {
        (node["operator"], node["overload"]): node for node in inside if isinstance(node, signature)
    }
    for operator in subject.operators:
        _add_anchor(heading, page_names.anchor(subject.source, operator.name), document)
        for overload in operator.overloads:
            node = signatures.get((operator.name, overload.name), heading)
            anchor = page_names.anchor(subject.source, operator.name, overload.name)
            _add_anchor(node, anchor, document)


def _index_entries(subject: Subject) -> addnodes.index:
    entries = []
    for operator in subject.operators:
        # In an index entry, a semicolon would start a subentry.
        label = f"{operator.name} ({subject.source} operator)".replace(";", ",")
        anchor = page_names.anchor(subject.source, operator.name)
        entries.append(("single", label, anchor, "", None))
    return addnodes.index(entries=entries)


def _add_anchor(node: nodes.Element, anchor: str, document: nodes.document) -> None:
    node["ids"].append(anchor)
    document.ids[anchor] = node
