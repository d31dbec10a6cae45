"""Parsing rendered rst into nodes, on a page that may itself be rst or Markdown."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx.environment import BuildEnvironment

from sphinxext_opdocs.extension.internals import footnotes, local_names, rst_parser
from sphinxext_opdocs.extension.internals.relative_paths import RelativePaths
from sphinxext_opdocs.extension.internals.side_documents import page_state
from sphinxext_opdocs.extension.nodes.entry_frame import framed
from sphinxext_opdocs.extension.nodes.line_origins import located_lines
from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose.safe_links import runs_a_script
from sphinxext_opdocs.render.rst.rendered import RenderedRst

_IN_ENTRY = "op:in-entry"
_HAS_DEFINITIONS = "opdocs_definitions"


def nodes_of(
    rendered: RenderedRst, document: nodes.document, directive: Location
) -> list[nodes.Node]:
    """Parse *rendered* as part of *document*. The inside of an entry also gets its frame.

    *directive* is where the directive stands that shows it.
    """
    env = document.settings.env
    asked_at = rendered.asked_at or directive
    lines = located_lines(rendered.text, _proses_that_may_warn(rendered), asked_at)
    page_folder = Path(asked_at.file).absolute().parent
    paths = RelativePaths(env, [*map(Path, rendered.folders), page_folder])
    with inside_entry(env), paths.for_directives():
        parsed = local_names.parsed_apart(document, lambda: rst_parser.parse(lines, document))
    elements = [element for top in parsed for element in top.findall(nodes.Element)]
    paths.rebase(elements)
    _disarm_scripts(elements)
    if not rst_parser.is_page_rst(env):
        footnotes.hide_references(parsed, document)
    if rendered.subject is None:
        return parsed
    return framed(rendered.subject, parsed, document, has_anchor=rendered.has_anchor)


def _proses_that_may_warn(rendered: RenderedRst) -> list[Prose]:
    """Return the proses whose line numbers are needed. Abridged prose never gives a warning."""
    subject = rendered.subject
    if subject is None:
        return []
    return [prose for prose in subject.proses() if not subject.is_abridged(prose)]


def _disarm_scripts(elements: list[nodes.Element]) -> None:
    """Make each link that would run code, such as ``javascript:...``, lead nowhere.

    A docstring, or a snapshot that was made from a comment, may hold such a link.
    """
    for element in elements:
        if runs_a_script(element.get("refuri", "")):
            element["refuri"] = "#"


def project_definitions(document: nodes.document, page: Location) -> list[nodes.Node]:
    """Return the targets and substitutions of ``rst_prolog`` and ``rst_epilog``, once for a page.

    Sphinx adds those settings only to rst pages, but an entry on a Markdown page may need them too.
    """
    config = document.settings.env.config
    text = "\n\n".join(filter(None, [config.rst_prolog, config.rst_epilog]))
    if not text or page_state(document).get(_HAS_DEFINITIONS):
        return []
    page_state(document)[_HAS_DEFINITIONS] = True
    parsed = rst_parser.parse(located_lines(text, (), page), document)
    return [node for node in parsed if isinstance(node, nodes.Invisible)]


@contextlib.contextmanager
def inside_entry(env: BuildEnvironment) -> Iterator[None]:
    """Note that an entry is being parsed.

    The entries have been placed by then. So one of our directives in an author's text is refused,
    and a Python object that is described there does not count as an operator's entry.
    """
    env.ref_context[_IN_ENTRY] = True
    try:
        yield
    finally:
        del env.ref_context[_IN_ENTRY]


def is_inside_entry(env: BuildEnvironment) -> bool:
    return _IN_ENTRY in env.ref_context
