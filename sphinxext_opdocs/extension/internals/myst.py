"""myst-parser's renderer, for Markdown inside a page of any format."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

#: Without pages of its own, a project has no MyST settings. These match our own converter.
_STAND_IN_SETTINGS = {
    "enable_extensions": {"colon_fence", "dollarmath"},
    "dmath_allow_space": False,
    "dmath_allow_digits": False,
    "dmath_double_inline": True,
}


def enable(app: Sphinx) -> None:
    """Its settings and its resolver of links, without making ``.md`` files pages."""
    from myst_parser.sphinx_ext.main import setup_sphinx

    if not is_enabled(app):
        setup_sphinx(app, load_parser=False)
        for name, value in _STAND_IN_SETTINGS.items():
            app.config[f"myst_{name}"] = value
        app.config["myst_update_mathjax"] = False


def is_enabled(app: Sphinx) -> bool:
    return "myst_enable_extensions" in app.config


def parse(text: str, file: str, document: nodes.document) -> list[nodes.Node]:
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
    """Before version 4, myst-parser keeps the text of footnotes for the end of a whole render."""
    for definitions in list(renderer.md_env.get("foot_refs", {}).values()):
        for definition in definitions:
            renderer.render_footnote_reference(definition)


def _settings(text: str, document: nodes.document) -> Any:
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
    def relocate(record: Any) -> bool:
        if isinstance(record.location, tuple):  # the page's name, and a line of the text
            record.location = f"{file}:{record.location[1] or 1}"
        return True

    logger = logging.getLogger("sphinx.myst_parser.warnings_")
    logger.addFilter(relocate)
    reporter = vars(document.reporter)
    outer = document["source"], reporter["source"], reporter["get_source_and_line"]
    document["source"] = reporter["source"] = file
    reporter["get_source_and_line"] = lambda line=None: (file, line)
    try:
        yield
    finally:
        logger.removeFilter(relocate)
        document["source"], reporter["source"], reporter["get_source_and_line"] = outer


def _resolve_anchors(holder: nodes.Element, slugs: Any, document: nodes.document) -> None:
    """MyST resolves ``[text](#anchor)`` in a transform, which only its own pages have."""
    from myst_parser.mdit_to_docutils.transforms import ResolveAnchorIds

    view: Any = nodes.document(document.settings, document.reporter)
    view.children = holder.children
    view.myst_slugs = slugs
    for table in "ids", "nameids", "nametypes":
        setattr(view, table, getattr(document, table))
    ResolveAnchorIds(view).apply()
    for reference in holder.findall(nodes.reference):
        reference.attributes.pop("id_link", None)
