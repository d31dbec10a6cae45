"""Noticing Python-domain entries, which may be entries for operators."""

from __future__ import annotations

import inspect
from dataclasses import replace
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from sphinxext_opdocs.extension.directives import ask
from sphinxext_opdocs.extension.domain import domain_of
from sphinxext_opdocs.extension.internals import other_extensions
from sphinxext_opdocs.extension.nodes import parsing
from sphinxext_opdocs.model import ArgumentText, Location, Prose
from sphinxext_opdocs.plan.requests import PythonEntry, TablesRequest
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.prose.docstrings import split_fields
from sphinxext_opdocs.support import torch_internals


def note_entry(app: Sphinx, domain: str, objtype: str, content: addnodes.desc_content) -> None:
    if domain != "py" or parsing.is_inside_entry(app.env):
        return
    for signature in content.parent.children:
        if not isinstance(signature, addnodes.desc_signature) or not signature.get("fullname"):
            continue
        name = ".".join(filter(None, [signature.get("module"), signature.get("fullname")]))
        page = str(app.env.doc2path(app.env.docname))
        is_on_page = signature.source and ":docstring of " not in signature.source
        location = Location(str(signature.source), signature.line or 1)
        location = location if is_on_page else Location(page)
        prose = _prose(content, location)
        if prose and is_on_page:  # what autodoc shows is checked as a docstring
            prose = replace(prose, arguments=_arguments(content))
        entry = PythonEntry(name, "".join(signature["ids"][:1]), prose, location)
        domain_of(app.env).current_page.python_entries.append(entry)
        if app.config.opdocs_autodoc_tables:
            document: Any = content.document
            for piece in ask(app.env, TablesRequest(location, name)):
                content.extend(parsing.nodes_of(piece, document, location))


def _prose(content: addnodes.desc_content, location: Location) -> Prose | None:
    paragraphs = [
        text
        for child in content.children
        if not isinstance(child, (addnodes.desc, nodes.system_message))
        for paragraph in child.findall(nodes.paragraph)
        if _is_prose(paragraph) and (text := paragraph.astext().strip())
    ]
    if not paragraphs:
        return None
    has_lead = any(isinstance(child, nodes.paragraph) for child in content.children)
    summary = rst.first_sentence(rst.escape(paragraphs[0])) if has_lead else ""
    return Prose("", summary, location=location)


def _arguments(content: addnodes.desc_content) -> tuple[ArgumentText, ...]:
    lists = (child for child in content.children if isinstance(child, nodes.field_list))
    fields = (field.children for field_list in lists for field in field_list.children)
    return split_fields(
        "\n".join(f":{name.astext()}: {rst.one_line(body.astext())}" for name, body in fields)
    )[1]


def note_autosummary_rows(app: Sphinx, doctree: nodes.document) -> None:
    page = Location(str(app.env.doc2path(app.env.docname)))
    for name in other_extensions.autosummary_names(doctree):
        domain_of(app.env).current_page.python_entries.append(PythonEntry(name, "", None, page))


def _is_prose(paragraph: nodes.paragraph) -> bool:
    """Not what autodoc makes up: base classes, aliases and types."""
    if paragraph.astext().startswith(("Bases: ", "alias of ")):
        return False
    field = paragraph.parent.parent
    return not (isinstance(field, nodes.field) and "type" in field[0].astext().partition(" ")[0])


def use_authors_docstring(
    app: Sphinx, what: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    """For a ``custom_op``, autodoc finds the docstring of torch's wrapper class."""
    if function := torch_internals.author_function(obj):
        lines[:] = [*inspect.cleandoc(function.__doc__ or "").splitlines(), ""]
    elif torch_internals.operator_behind(obj) and obj.__doc__ == type(obj).__doc__:
        lines.clear()
