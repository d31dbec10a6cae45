"""The frame around an entry: heading, anchors and index entries, whatever the template does."""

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
    heading = addnodes.desc_signature(classes=["sig", "sig-object", "op"])
    heading += addnodes.desc_addname("", f"{subject.source}::")
    for number, operator in enumerate(subject.operators):
        if number:
            heading += nodes.Text(" / ")
        heading += addnodes.desc_name("", operator.name)
    if subject.version:
        heading += addnodes.desc_annotation("", f" {subject.version}", classes=["op-version"])
    entry = addnodes.desc(domain="op", objtype="operator", desctype="operator")
    entry["classes"] += ["op", "operator"]
    entry += [heading, addnodes.desc_content("", *inside)]
    if not has_anchor:
        return [entry]

    names = [operator.name for operator in subject.operators]
    tocs.name_in_toc(heading, " / ".join(names), (subject.source, names[0]))
    signatures = {(n["operator"], n["overload"]): n for n in inside if isinstance(n, signature)}
    index = addnodes.index(entries=[])
    for operator in subject.operators:
        anchor = page_names.anchor(subject.source, operator.name)
        _mark(heading, anchor, document)
        label = f"{operator.name} ({subject.source} operator)".replace(";", ",")
        index["entries"].append(("single", label, anchor, "", None))
        for overload in operator.overloads:
            node = signatures.get((operator.name, overload.name), heading)
            _mark(node, page_names.anchor(subject.source, operator.name, overload.name), document)
    return [index, entry]


def _mark(node: nodes.Element, anchor: str, document: nodes.document) -> None:
    node["ids"].append(anchor)
    document.ids[anchor] = node
