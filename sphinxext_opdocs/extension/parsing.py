"""Parsing our rst inside a page of any format."""

from __future__ import annotations

import linecache
import re
from collections.abc import Iterable
from functools import cache
from types import SimpleNamespace
from typing import Any

from docutils import nodes
from docutils.parsers.rst import languages, states
from docutils.statemachine import StringList, string2lines

from sphinxext_opdocs.model import Location, Prose

# A docstring starts a few lines into its function, and napoleon changes its length.
_SLACK = 80


class Body(states.Body):
    """Named as the state that it replaces."""

    def explicit_list(self, blank_finish: bool) -> None:
        # docutils builds a whole state machine for each run of directives, only to group them.
        if not blank_finish:
            super().explicit_list(blank_finish)


@cache
def _state_machine() -> Any:
    """One serves all entries, which never nest."""
    classes = [Body if state is states.Body else state for state in states.state_classes]
    return states.NestedStateMachine(classes, "Body")


def parse_rst(text: str, document: Any, location: Location, proses: Iterable[Prose]) -> list[Any]:
    """A MyST page's own nested parse would take rst for Markdown, so this uses docutils'.

    A fault is reported in the prose that the line came from, else at *location*.
    """
    lines = string2lines(text, convert_whitespace=True)
    origins = _origins(proses)
    origin = default = (location.file, location.line - 1)
    items = []
    for line in lines:
        key = _key(line)
        origin = origins.get(key, origin if not key else default)
        items.append(origin)

    inliner = states.Inliner()
    inliner.init_customizations(document.settings)
    memo = SimpleNamespace(
        document=document,
        reporter=document.reporter,
        language=languages.get_language(document.settings.language_code),
        title_styles=[],
        section_level=0,
        section_bubble_up_kludge=False,
        inliner=inliner,
    )
    machine = _state_machine()
    holder = nodes.Element()
    holder.document = document
    reporter = vars(document.reporter)
    outer = reporter.get("get_source_and_line")
    reporter["get_source_and_line"] = machine.get_source_and_line
    try:
        machine.run(StringList(lines, items=items), 0, memo, holder, match_titles=False)
    finally:
        del reporter["get_source_and_line"]
        if outer:
            reporter["get_source_and_line"] = outer
    return holder.children


def _key(line: str) -> str:
    """The end of a line survives the move from a docstring into a table."""
    return re.sub(r"^[*-] ", "", line.strip())[-24:]


def _origins(proses: Iterable[Prose]) -> dict[str, tuple[str, int]]:
    origins: dict[str, tuple[str, int]] = {}
    for prose in proses:
        if prose.location is None:
            continue
        file, start = prose.location.file, prose.location.line - 1
        parts = [prose.text, prose.returns, *(argument.text for argument in prose.arguments)]
        own = {_key(line) for part in parts for line in part.splitlines()} - {""}
        linecache.checkcache(file)
        source = linecache.getlines(file)[start : start + 2 * len(own) + _SLACK]
        stripped = [line.rstrip().removesuffix('"""') for line in source]
        for key in own:
            offset = next((n for n, line in enumerate(stripped) if line.endswith(key)), 0)
            origins.setdefault(key, (file, start + offset))
    return origins
