"""Parsing Markdown with myst-parser's renderer, inside a page of any format."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

#: For a project that does not enable MyST itself. They match our own Markdown converter.
_DEFAULT_SETTINGS = {
    "enable_extensions": {"colon_fence", "dollarmath"},
    "dmath_allow_space": False,
    "dmath_allow_digits": False,
    "dmath_double_inline": True,
}


def enable(app: Sphinx) -> None:
    """Set up MyST's settings and its link resolver, without making pages of ``.md`` files."""
    from myst_parser.sphinx_ext.main import setup_sphinx

    if not is_enabled(app):
        setup_sphinx(app, load_parser=False)
        for name, value in _DEFAULT_SETTINGS.items():
            app.config[f"myst_{name}"] = value
        app.config["myst_update_mathjax"] = False


def is_enabled(app: Sphinx) -> bool:
    return "myst_enable_extensions" in app.config


def parse(text: str, file: str, document: nodes.document) -> list[nodes.Node]:
    """Parse the Markdown *text* into nodes of *document*. Warnings name *file* as their source."""
    from myst_parser.mdit_to_docutils.sphinx_ import SphinxRenderer
    from myst_parser.parsers.mdit import create_md_parser

    holder = nodes.Element()
    holder.document = document
    with _reported_in(file, document):
        parser = create_md_parser(_settings(text, document), SphinxRenderer)
        parser.options.update({"document": document, "current_node": holder})
        renderer: Any = parser.renderer
        # A whole render would also replace what the page has noted about itself.
        renderer.setup_render(parser.options, {})
        renderer.nested_render_text(text, 0)
        _render_footnotes_set_aside(renderer)
    _resolve_anchors(holder, renderer._heading_slugs, document)
    return holder.children


def _render_footnotes_set_aside(renderer: Any) -> None:
    """Render the footnotes, which myst-parser before version 4 keeps for the end of a page."""
    for definitions in list(renderer.md_env.get("foot_refs", {}).values()):
        for definition in definitions:
            renderer.render_footnote_reference(definition)


def _settings(text: str, document: nodes.document) -> Any:
    """Return the project's MyST settings, with those that the front matter of *text* changes."""
    from myst_parser.config.main import TopmatterReadError, merge_file_level, read_topmatter

    settings = document.settings.env.myst_config
    try:
        front_matter = read_topmatter(text)
    except TopmatterReadError as error:
        document.reporter.warning(f"{error}. Correct the front matter.", line=1)
        return settings

    def warn(kind: object, message: str) -> None:
        document.reporter.warning(message, line=1)

    return merge_file_level(settings, front_matter, warn) if front_matter else settings


@contextlib.contextmanager
def _reported_in(file: str, document: nodes.document) -> Iterator[None]:
    """Make the warnings of MyST and of docutils name *file*, and not the page being read."""

    def relocate(record: Any) -> bool:
        if isinstance(record.location, tuple):
            _docname, line = record.location
            record.location = f"{file}:{line or 1}"
        return True

    logger = logging.getLogger("sphinx.myst_parser.warnings_")
    logger.addFilter(relocate)
    reporter = vars(document.reporter)
    before = document["source"], reporter["source"], reporter["get_source_and_line"]
    document["source"] = reporter["source"] = file
    reporter["get_source_and_line"] = lambda line=None: (file, line)
    try:
        yield
    finally:
        logger.removeFilter(relocate)
        document["source"], reporter["source"], reporter["get_source_and_line"] = before


def _resolve_anchors(holder: nodes.Element, slugs: Any, document: nodes.document) -> None:
    """Resolve the links of the form ``[text](#anchor)`` among the children of *holder*.

    MyST does that in a transform, which only its own pages run. So the transform is run here, on a
    temporary document that has these nodes and the page's names.
    """
    from myst_parser.mdit_to_docutils.transforms import ResolveAnchorIds

    temporary: Any = nodes.document(document.settings, document.reporter)
    temporary.children = holder.children
    temporary.myst_slugs = slugs
    for table in "ids", "nameids", "nametypes":
        setattr(temporary, table, getattr(document, table))
    ResolveAnchorIds(temporary).apply()
    for reference in holder.findall(nodes.reference):
        reference.attributes.pop("id_link", None)
