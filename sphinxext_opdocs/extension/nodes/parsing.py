"""Turning a rendered piece into nodes, with each fault reported where its text was written."""

from __future__ import annotations

import contextlib
import linecache
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from docutils import nodes
from docutils.statemachine import StringList, string2lines
from sphinx.environment import BuildEnvironment

from sphinxext_opdocs.extension.internals import footnotes, local_names, rst_parser
from sphinxext_opdocs.extension.internals.relative_paths import Base
from sphinxext_opdocs.extension.internals.side_documents import page_state
from sphinxext_opdocs.extension.nodes.entry_frame import framed
from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose.safe_links import runs_a_script
from sphinxext_opdocs.render.rst.rendered import RenderedRst

_IN_ENTRY = "op:in-entry"
_HAS_DEFINITIONS = "opdocs_definitions"
# A docstring starts a few lines into its function, and napoleon changes its length.
_SLACK = 80
_ENDING_LENGTH = 24


def nodes_of(piece: RenderedRst, document: nodes.document, directive: Location) -> list[nodes.Node]:
    subject = piece.subject
    # Abridged prose never warns, so it needs no line numbers.
    proses = [p for p in subject.proses() if not subject.is_abridged(p)] if subject else []
    env, asked_at = document.settings.env, piece.asked_at or directive
    parse = partial(rst_parser.parse, _located_lines(piece.text, proses, asked_at), document)
    base = Base(env, [*map(Path, piece.folders), Path(asked_at.file).absolute().parent])
    with inside_entry(env), base.for_directives():
        parsed = local_names.parsed_apart(document, parse)
    base.rebase(parsed)
    _disarm_scripts(parsed)
    if not rst_parser.is_page_rst(env):
        footnotes.hide_references(parsed, document)
    return framed(subject, parsed, document, has_anchor=piece.has_anchor) if subject else parsed


def _disarm_scripts(parsed: list[nodes.Node]) -> None:
    """A docstring, or a snapshot that was made from a comment, may hold a link that runs code."""
    for link in [found for node in parsed for found in node.findall(nodes.Element)]:
        if runs_a_script(link.get("refuri", "")):
            link["refuri"] = "#"


def project_definitions(document: nodes.document, page: Location) -> list[nodes.Node]:
    """What ``rst_prolog`` and ``rst_epilog`` define, for a page that is not rst."""
    config = document.settings.env.config
    text = "\n\n".join(filter(None, [config.rst_prolog, config.rst_epilog]))
    if not text or page_state(document).get(_HAS_DEFINITIONS):
        return []
    page_state(document)[_HAS_DEFINITIONS] = True
    parsed = rst_parser.parse(_located_lines(text, (), page), document)
    return [node for node in parsed if isinstance(node, nodes.Invisible)]


@contextlib.contextmanager
def inside_entry(env: BuildEnvironment) -> Iterator[None]:
    """What an entry holds must not change where entries go."""
    env.ref_context[_IN_ENTRY] = True
    try:
        yield
    finally:
        del env.ref_context[_IN_ENTRY]


def is_inside_entry(env: BuildEnvironment) -> bool:
    return _IN_ENTRY in env.ref_context


def _located_lines(text: str, proses: Iterable[Prose], directive: Location) -> StringList:
    """A line that no prose has came from the template, and counts as the directive's."""
    written_at: dict[str, Location] = {}
    for prose in proses:
        written_at = _locations_in(prose) | written_at
    lines = string2lines(text, convert_whitespace=True)
    location = directive
    origins = []
    for line in lines:
        if ending := _ending(line):
            location = written_at.get(ending, directive)
        origins.append((location.file, location.line - 1))
    return StringList(lines, items=origins)


def _locations_in(prose: Prose) -> dict[str, Location]:
    """Where each of its lines stands in its file, by the line's ending."""
    start = prose.location
    if start is None:
        return {}
    texts = [prose.text, prose.returns, *(argument.text for argument in prose.arguments)]
    endings = {_ending(line) for text in texts for line in text.splitlines()} - {""}
    linecache.checkcache(start.file)
    nearby = range(start.line, start.line + 2 * len(endings) + _SLACK)
    source = {n: linecache.getline(start.file, n).rstrip().removesuffix('"' * 3) for n in nearby}

    def line_number(ending: str) -> int:
        return next((n for n, line in source.items() if line.endswith(ending)), start.line)

    return {ending: Location(start.file, line_number(ending)) for ending in endings}


def _ending(line: str) -> str:
    """The end of a line survives the move from a docstring into a table."""
    return re.sub(r"^[*-] ", "", line.strip())[-_ENDING_LENGTH:]
