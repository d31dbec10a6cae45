"""Registering the extension's settings, directives, nodes and event handlers with Sphinx."""

from __future__ import annotations

from pathlib import Path

from docutils.nodes import Element
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.config import Config

from sphinxext_opdocs.extension import (
    config,
    directives,
    handover,
    last_build,
    python_entries,
    reporting,
)
from sphinxext_opdocs.extension.build import Build
from sphinxext_opdocs.extension.domain import OpDomain, OpRole
from sphinxext_opdocs.extension.internals import (
    application,
    events,
    footnotes,
    local_names,
    myst,
    search_index,
    side_documents,
    tocs,
)
from sphinxext_opdocs.extension.internals.stub_project import STUB_SUFFIX
from sphinxext_opdocs.extension.nodes import html
from sphinxext_opdocs.extension.nodes.excerpts import UnresolvedAsText
from sphinxext_opdocs.extension.nodes.expansion import ExpandCompactNodes
from sphinxext_opdocs.prose.descriptions import has_myst_parser
from sphinxext_opdocs.support.garbage import rare_full_collections

#: Priorities of event handlers. Sphinx's default is 500, and the lowest runs first.
_EARLY = 100
_BEFORE_INTERSPHINX = 400
_LATE = 900
_LAST = 999


def register(app: Sphinx) -> None:
    """Add everything to *app*. ``Build`` connects further handlers once the builder exists."""
    _add_settings_and_events(app)
    _add_markup(app)
    _add_nodes_and_transforms(app)
    _connect_handlers(app)


def _add_settings_and_events(app: Sphinx) -> None:
    # A page is read again when its fingerprint changes, so these two need not force a rebuild.
    app.add_config_value("opdocs_sources", None, "")
    app.add_config_value("opdocs_baseline", None, "")
    app.add_config_value("opdocs_autodoc_tables", False, "env", types=[bool])
    for event in config.PROCESS_EVENT, handover.RENDERED_RST.event, handover.PLAN.event:
        app.add_event(event)


def _add_markup(app: Sphinx) -> None:
    app.add_domain(OpDomain)
    app.add_role("op", OpRole())
    app.add_directive("opsummary", directives.OpSummary)
    app.add_directive("autoop", directives.AutoOp)
    app.add_directive("opmatrix", directives.OpMatrix)
    app.add_directive("opsupport", directives.OpSupport)
    app.add_directive("opcoverage", directives.OpCoverage)
    app.add_directive("opchanges", directives.OpChanges)
    app.add_directive("opdocs-generated", directives.GeneratedEntry)


def _add_nodes_and_transforms(app: Sphinx) -> None:
    for node, visit in html.VISITORS.items():
        app.add_node(node, html=(visit, None))
    app.add_transform(side_documents.AdoptSideDocuments)
    app.add_transform(footnotes.RestoreReferences)
    app.add_transform(UnresolvedAsText)
    app.add_source_suffix(STUB_SUFFIX, "restructuredtext")
    app.add_css_file("opdocs.css")
    app.add_js_file("opdocs.js", loading_method="defer")


def _connect_handlers(app: Sphinx) -> None:
    app.connect("config-inited", _configure)
    # Last: autosummary and its like open every known page here, and generated ones have no file.
    app.connect("builder-inited", _start, _LAST)
    app.connect("object-description-transform", python_entries.note_entry)
    app.connect("doctree-read", tocs.add_subentries, _LATE)
    app.connect("doctree-read", tocs.keep_out_of_sidebar, _LATE)
    app.connect("doctree-resolved", search_index.remember_stems)
    app.connect("env-purge-doc", last_build.forget_page)
    app.connect("missing-reference", local_names.resolve_by_plain_name, _BEFORE_INTERSPHINX)
    app.connect("missing-reference", _as_plain_text, _LATE)  # after intersphinx


@reporting.stopping_on_error()
def _configure(app: Sphinx, settings: Config) -> None:
    """Set up what depends on the project's settings and on its other extensions."""
    settings.html_static_path = [str(Path(__file__).parent / "static"), *settings.html_static_path]
    if config.has_markdown_descriptions(app) and has_myst_parser():
        myst.enable(app)
    if "sphinx.ext.autosummary" in app.extensions:
        app.connect("doctree-read", python_entries.note_autosummary_rows)
    if events.exists(app, "autodoc-process-docstring"):
        app.connect("autodoc-process-docstring", python_entries.use_authors_docstring, _EARLY)


@reporting.stopping_on_error()
def _start(app: Sphinx) -> None:
    """Set up what depends on the builder."""
    if app.builder.format != "html":
        app.add_post_transform(ExpandCompactNodes)
    application.around_each_build(app, rare_full_collections)
    Build(app)


def _as_plain_text(app: Sphinx, env: object, node: pending_xref, text: Element) -> Element | None:
    """Show an unresolved reference as its text, without a warning, if we marked it as quiet."""
    return text if node.get("opdocs_quiet") else None
