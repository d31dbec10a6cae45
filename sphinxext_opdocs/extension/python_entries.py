"""Noticing Python-domain entries, which may be entries for operators."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from sphinxext_opdocs.extension import only_directives
from sphinxext_opdocs.extension.directives import ask
from sphinxext_opdocs.extension.domain import domain_of
from sphinxext_opdocs.extension.internals import other_extensions
from sphinxext_opdocs.extension.nodes import parsing
from sphinxext_opdocs.model import ArgumentText, Location, Prose
from sphinxext_opdocs.plan.requests import PythonEntry, TablesRequest
from sphinxext_opdocs.prose import rst, summaries
from sphinxext_opdocs.prose.fields import split_fields
from sphinxext_opdocs.support import torch_internals


def note_entry(app: Sphinx, domain: str, objtype: str, content: addnodes.desc_content) -> None:
    if domain != "py" or parsing.is_inside_entry(app.env):
        return
    prose_of_entry = _prose(content)
    for signature in content.parent.children:
        if not isinstance(signature, addnodes.desc_signature) or not signature.get("fullname"):
            continue
        name = ".".join(filter(None, [signature.get("module"), signature.get("fullname")]))
        page = str(app.env.doc2path(app.env.docname))
        is_on_page = signature.source and ":docstring of " not in signature.source
        location = Location(str(signature.source), signature.line or 1)
        location = location if is_on_page else Location(page)
        prose = replace(prose_of_entry, location=location) if prose_of_entry else None
        if prose and is_on_page:  # what autodoc shows is checked as a docstring
            prose = replace(prose, arguments=_arguments(content))
        entry = PythonEntry(name, "".join(signature["ids"][:1]), prose, location)
        entries = domain_of(app.env).current_page.python_entries
        entries.append(entry)
        document: Any = content.document
        content += only_directives.marker(document, entries)
        if app.config.opdocs_autodoc_tables:
            for piece in ask(app.env, TablesRequest(location, name)):
                content.extend(parsing.nodes_of(piece, document, location))


def _prose(content: addnodes.desc_content) -> Prose | None:
    """Its text is never shown. It is there to be judged like any other."""
    text = "\n\n".join(_as_rst(content))
    has_lead = any(isinstance(child, nodes.paragraph) for child in content.children)
    return Prose(text, summaries.first_sentence(text) if has_lead else "") if text else None


def _as_rst(parent: nodes.Element) -> Iterator[str]:
    """The paragraphs that a person wrote, inside the conditions and fields that they stand in."""
    for node in parent.children:
        if not isinstance(node, nodes.Element) or other_extensions.is_written_by_a_tool(node):
            continue
        if isinstance(node, nodes.paragraph):
            words = (child for child in node.children if not _is_version_label(child))
            yield rst.escape("".join(child.astext() for child in words))
        elif condition := other_extensions.condition_of(node):
            body = "\n\n".join(_as_rst(node))
            yield rst.hang(".. ", f"{condition.directive}:: {condition.expression}\n\n{body}")
        elif isinstance(node, nodes.field):
            yield rst.hang(f":{node[0].astext().partition(':')[0]}: ", " ".join(_as_rst(node)))
        elif isinstance(node, nodes.bullet_list):
            yield "\n".join(f"- {item}" for item in _as_rst(node))
        elif not isinstance(node, (addnodes.desc, nodes.system_message)):
            yield from _as_rst(node)


def _is_version_label(node: nodes.Node) -> bool:
    return isinstance(node, nodes.inline) and "versionmodified" in node["classes"]


def _arguments(content: addnodes.desc_content) -> tuple[ArgumentText, ...]:
    lists = (child for child in content.children if isinstance(child, nodes.field_list))
    fields = (field.children for field_list in lists for field in field_list.children)
    return split_fields(
        "\n".join(f":{name.astext()}: {rst.one_line(body.astext())}" for name, body in fields)
    )[1]


def note_autosummary_rows(app: Sphinx, doctree: nodes.document) -> None:
    page = Location(str(app.env.doc2path(app.env.docname)))
    for name, table in other_extensions.autosummary_rows(doctree):
        entry = PythonEntry(name, "", None, page, only_directives.around(table))
        domain_of(app.env).current_page.python_entries.append(entry)


def use_authors_docstring(
    app: Sphinx, what: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    """For a ``custom_op``, autodoc finds the docstring of torch's wrapper class."""
    if function := torch_internals.author_function(obj):
        lines[:] = [*inspect.cleandoc(function.__doc__ or "").splitlines(), ""]
    elif torch_internals.operator_behind(obj) and obj.__doc__ == type(obj).__doc__:
        lines.clear()
