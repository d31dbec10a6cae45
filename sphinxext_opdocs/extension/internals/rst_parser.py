"""Parsing rst inside a page of any format. A MyST page's own parser would take it for Markdown."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

import sphinx
from docutils import nodes
from docutils.parsers.rst import Parser, languages, states
from docutils.statemachine import StringList
from sphinx.environment import BuildEnvironment
from sphinx.util import get_filetype


class Body(states.Body):
    """docutils' state for the body of a document, made faster for a run of directives.

    It has to be called ``Body``, because docutils finds a state by the name of its class.
    """

    def explicit_list(self, blank_finish: bool) -> None:
        # docutils builds a whole state machine for each run of directives, only to group them.
        if not blank_finish:
            super().explicit_list(blank_finish)


def parse(lines: StringList, document: nodes.document) -> list[nodes.Node]:
    """Parse *lines* as rst into nodes of *document*. They cannot have section titles.

    An error is reported at the source and offset that *lines* has for its line.
    """
    machine = _state_machine()
    holder = nodes.Element()
    holder.document = document
    with _lines_found_by(machine.get_source_and_line, document.reporter):
        machine.run(lines, 0, _shared_by_states(document), holder, match_titles=False)
    return holder.children


def is_rst(state: object) -> bool:
    """Whether a directive with this state stands in rst."""
    return isinstance(state, states.RSTState)


def is_page_rst(env: BuildEnvironment) -> bool:
    """Whether the page being read is rst as a whole, and not Markdown with a block of rst."""
    if sphinx.version_info >= (7, 4):
        return isinstance(env.parser, Parser)
    file_type = get_filetype(env.config.source_suffix, env.doc2path(env.docname))
    return issubclass(env.app.registry.get_source_parser(file_type), Parser)


@cache
def _state_machine() -> Any:
    """Return the parser's state machine. One serves all entries, because they never nest."""
    classes = [Body if state is states.Body else state for state in states.state_classes]
    return states.NestedStateMachine(classes, "Body")


def _shared_by_states(document: nodes.document) -> SimpleNamespace:
    """Return what docutils calls the memo, which it makes only when it parses a whole document."""
    inliner = states.Inliner()
    inliner.init_customizations(document.settings)
    return SimpleNamespace(
        document=document,
        reporter=document.reporter,
        language=languages.get_language(document.settings.language_code),
        title_styles=[],
        section_level=0,
        section_bubble_up_kludge=False,
        inliner=inliner,
    )


@contextlib.contextmanager
def _lines_found_by(finder: Callable[..., object], reporter: object) -> Iterator[None]:
    """Make *reporter* ask *finder*, not the page's parser, for each message's file and line."""
    attributes = vars(reporter)
    outer = attributes.get("get_source_and_line")
    attributes["get_source_and_line"] = finder
    try:
        yield
    finally:
        del attributes["get_source_and_line"]
        if outer:
            attributes["get_source_and_line"] = outer
