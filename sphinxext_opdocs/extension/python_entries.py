"""Noticing the entries of the Python domain, such as those that autodoc makes.

Such an entry may describe an operator or its wrapper, and then counts as its documentation. Each is
recorded with its prose, and the plan later matches the names to operators.
"""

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
    """Record a Python entry that Sphinx has just parsed, and append its dtype table if wanted."""
    if domain != "py" or parsing.is_inside_entry(app.env):
        return
    prose = _prose(content)
    document: Any = content.document
    for signature in content.parent.children:
        if not isinstance(signature, addnodes.desc_signature) or not signature.get("fullname"):
            continue
        entry = _entry_of(app, signature, content, prose)
        entries = domain_of(app.env).current_page.python_entries
        entries.append(entry)
        content += only_directives.marker(document, entries)
        if app.config.opdocs_autodoc_tables:
            for rendered in ask(app.env, TablesRequest(entry.location, entry.name)):
                content.extend(parsing.nodes_of(rendered, document, entry.location))


def _entry_of(
    app: Sphinx,
    signature: addnodes.desc_signature,
    content: addnodes.desc_content,
    prose: Prose | None,
) -> PythonEntry:
    """Return the record of one signature. The signatures of an entry share its *prose*."""
    name = signature["fullname"]
    if module := signature.get("module"):
        name = f"{module}.{name}"
    anchor = signature["ids"][0] if signature["ids"] else ""
    # autodoc gives the source of its entries as "<file>:docstring of <name>".
    is_on_page = signature.source and ":docstring of " not in signature.source
    if is_on_page:
        location = Location(str(signature.source), signature.line or 1)
    else:
        location = Location(str(app.env.doc2path(app.env.docname)))
    if prose:
        # The arguments that autodoc shows are checked where the docstring is read.
        arguments = _arguments(content) if is_on_page else ()
        prose = replace(prose, location=location, arguments=arguments)
    return PythonEntry(name, anchor, prose, location)


def _prose(content: addnodes.desc_content) -> Prose | None:
    """Turn the parsed content back into prose, so that the gate can judge it like any other.

    The text is never shown, so it need not keep the author's markup.
    """
    text = "\n\n".join(_as_rst(content))
    if not text:
        return None
    has_paragraph = any(isinstance(child, nodes.paragraph) for child in content.children)
    return Prose(text, summaries.first_sentence(text) if has_paragraph else "")


def _as_rst(parent: nodes.Element) -> Iterator[str]:
    """Yield the paragraphs that a person wrote, inside the conditions and fields around them."""
    for node in parent.children:
        if not isinstance(node, nodes.Element) or other_extensions.is_written_by_a_tool(node):
            continue
        if isinstance(node, nodes.paragraph):
            words = (child for child in node.children if not _is_version_label(child))
            yield rst.escape("".join(child.astext() for child in words))
        elif condition := other_extensions.condition_of(node):
            body = "\n\n".join(_as_rst(node))
            yield rst.hanging_indent(
                ".. ", f"{condition.directive}:: {condition.expression}\n\n{body}"
            )
        elif isinstance(node, nodes.field):
            field_name = node[0].astext().partition(":")[0]
            yield rst.hanging_indent(f":{field_name}: ", " ".join(_as_rst(node)))
        elif isinstance(node, nodes.bullet_list):
            yield "\n".join(f"- {item}" for item in _as_rst(node))
        elif not isinstance(node, (addnodes.desc, nodes.system_message)):
            yield from _as_rst(node)


def _is_version_label(node: nodes.Node) -> bool:
    """Whether *node* is a label that Sphinx wrote, such as "Added in version 2.1"."""
    return isinstance(node, nodes.inline) and "versionmodified" in node["classes"]


def _arguments(content: addnodes.desc_content) -> tuple[ArgumentText, ...]:
    """Return the texts of the entry's ``:param:`` fields."""
    lines = []
    for child in content.children:
        if isinstance(child, nodes.field_list):
            for field in child.children:
                name, body = field.children
                lines.append(f":{name.astext()}: {rst.one_line(body.astext())}")
    return split_fields("\n".join(lines))[1]


def note_autosummary_rows(app: Sphinx, doctree: nodes.document) -> None:
    """Record each row of the page's autosummary tables, as an entry without prose or anchor."""
    page = Location(str(app.env.doc2path(app.env.docname)))
    for name, table in other_extensions.autosummary_rows(doctree):
        entry = PythonEntry(name, "", None, page, only_directives.around(table))
        domain_of(app.env).current_page.python_entries.append(entry)


def use_authors_docstring(
    app: Sphinx, what: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    """Give autodoc the docstring that the operator's author wrote, by changing *lines*.

    For a ``custom_op``, autodoc finds the docstring of torch's wrapper class. That is replaced by
    the decorated function's. Any other operator that has only its class's docstring is left without
    one.
    """
    if function := torch_internals.author_function(obj):
        lines[:] = [*inspect.cleandoc(function.__doc__ or "").splitlines(), ""]
    elif torch_internals.operator_behind(obj) and obj.__doc__ == type(obj).__doc__:
        lines.clear()
