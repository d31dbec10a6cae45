"""The directives that pages use.

A page is read twice. The first time, a directive only records what it asks for. Once all pages
have been heard, the second reading finds its rendered pieces waiting.
"""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from docutils.statemachine import StringList
from docutils.transforms import Transform
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import OptionSpec

from sphinxext_opdocs.extension import only_directives
from sphinxext_opdocs.extension.config import napoleon_of
from sphinxext_opdocs.extension.domain import domain_of
from sphinxext_opdocs.extension.handover import RENDERED_RST
from sphinxext_opdocs.extension.internals import rst_parser, tocs
from sphinxext_opdocs.extension.nodes import parsing
from sphinxext_opdocs.extension.nodes.helper_directives import body_placeholder
from sphinxext_opdocs.model import Location, Prose, dtypes
from sphinxext_opdocs.plan.requests import (
    AutoopRequest,
    ChangesRequest,
    CoverageRequest,
    MatrixRequest,
    Mention,
    Query,
    Request,
    SummaryRequest,
    SupportRequest,
)
from sphinxext_opdocs.prose.docstrings import from_rst
from sphinxext_opdocs.prose.fields import without_fields
from sphinxext_opdocs.prose.markdown_to_rst import from_markdown
from sphinxext_opdocs.render.rst.environment import ENTRY_TEMPLATE
from sphinxext_opdocs.render.rst.rendered import RenderedRst


def ask(env: BuildEnvironment, request: Request) -> Sequence[RenderedRst]:
    """Record a request of the current page, and return its pieces once they exist."""
    slot = domain_of(env).note(request)
    return (RENDERED_RST.take(env) or {}).get(slot, ())


def _variant(value: str) -> str:
    return directives.choice(value, ("function", "method"))


def _devices(value: str) -> tuple[str, ...]:
    """Only with commas may a name have blanks."""
    text = directives.unchanged_required(value).lower()
    names = (name.strip() for name in text.split("," if "," in text else None))
    return tuple(dict.fromkeys(filter(None, names)))


def _dtypes(value: str) -> tuple[str, ...]:
    words = " ".join(_devices(value)).split()
    return tuple(
        dtypes.from_spelling(word) or directives.choice(word, dtypes.MEASURED) for word in words
    )


def _columns(value: str) -> tuple[str, ...]:
    return tuple(directives.choice(word, _COLUMNS) for word in " ".join(_devices(value)).split())


_COLUMNS = ("status", "dtypes", "constraints", "notes")
FILTER_OPTIONS: OptionSpec = {"variant": _variant, "tag": directives.unchanged_required}


class RequestingDirective(SphinxDirective):
    needs_names = True

    def request(self) -> Request:
        raise NotImplementedError

    def run(self) -> list[nodes.Node]:
        if parsing.is_inside_entry(self.env):
            raise self.error(f"{self.name!r} cannot be used inside an entry. Move it to a page.")
        document, pieces = self.state.document, ask(self.env, self.request())
        found = [only_directives.marker(document, domain_of(self.env).current_page.requests)]
        if pieces and not (self.is_rst and rst_parser.is_page_rst(self.env)):
            found += parsing.project_definitions(document, self.location())
        return found + [node for piece in pieces for node in self.nodes_of(piece)]

    def nodes_of(self, piece: RenderedRst) -> list[nodes.Node]:
        return parsing.nodes_of(piece, self.state.document, self.location())

    def location(self) -> Location:
        source, line = self.get_source_info()
        return Location(str(source or self.env.doc2path(self.env.docname)), line or 1)

    @property
    def is_rst(self) -> bool:
        return rst_parser.is_rst(self.state)

    def content_location(self, number: int) -> Location:
        if self.is_rst:
            source, offset = self.content.info(number)
            return Location(str(source), (offset or 0) + 1)
        # MyST counts content lines from the fence.
        fence = self.location()
        return Location(fence.file, fence.line + self.content_offset + number + 1)

    def query(self) -> Query:
        mentions = tuple(
            Mention(line.strip(), self.content_location(number))
            for number, line in enumerate(self.content)
            if line.strip()
        )
        if self.needs_names and all(mention.text.startswith("!") for mention in mentions):
            raise self.error(f"{self.name!r} names no operator. Add a line such as 'mylib::*'.")
        tags = self.options.get("tag", "").replace(",", " ").split()
        return Query(mentions, self.options.get("variant", ""), tuple(tags))


class OpSummary(RequestingDirective):
    has_content = True
    option_spec: ClassVar[OptionSpec] = {
        "toctree": directives.unchanged,
        "template": directives.unchanged_required,
        "summary-only": directives.flag,
        "sidebar": directives.flag,
        **FILTER_OPTIONS,
    }

    def request(self) -> Request:
        template = self.options.get("template", ENTRY_TEMPLATE)
        summary_only = "summary-only" in self.options
        return SummaryRequest(self.location(), self.query(), self._folder(), template, summary_only)

    def nodes_of(self, piece: RenderedRst) -> list[nodes.Node]:
        found = super().nodes_of(piece)
        return [*found, self._toctree(piece.pages)] if piece.pages else found

    def _folder(self) -> str | None:
        if "toctree" not in self.options:
            return None
        given = self.options["toctree"].strip().replace("\\", "/")
        here = "" if given.startswith("/") else posixpath.dirname(self.env.docname)
        folder = posixpath.normpath(posixpath.join(here, given.lstrip("/")))
        if folder.split("/")[0] == ".." or ":" in folder:
            raise self.error(f":toctree: {given} is outside the project. Name a folder inside it.")
        return "" if folder == "." else folder

    def _toctree(self, pages: tuple[str, ...]) -> nodes.Node:
        toctree = tocs.hidden_toctree(self.env.docname, pages, in_sidebar="sidebar" in self.options)
        self.set_source_info(toctree)
        pending = nodes.pending(_InsertToctree, {"toctree": toctree})
        self.state.document.note_pending(pending)
        return nodes.compound("", pending, classes=["toctree-wrapper"])


class _InsertToctree(Transform):
    """Late, because extensions that write all toctrees themselves complain of any other."""

    default_priority = 800

    def apply(self, **kwargs: Any) -> None:
        pending: Any = self.startnode
        pending.replace_self(pending.details["toctree"])


class AutoOp(RequestingDirective):
    required_arguments = 1
    has_content = True
    option_spec: ClassVar[OptionSpec] = {"template": directives.unchanged_required}

    def request(self) -> Request:
        body = self._body() if self.content else None
        template = self.options.get("template", ENTRY_TEMPLATE)
        return AutoopRequest(self.location(), self.arguments[0], body, template)

    def _body(self) -> Prose | None:
        text, location = "\n".join(self.content), self.content_location(0)
        if self.is_rst:
            body = from_rst(text, location, napoleon_of(self.config))
            return body and replace(body, written_for_docs=True)
        body = from_markdown(text, location)
        return body and replace(body, written_for_docs=True, markdown=text)

    def nodes_of(self, piece: RenderedRst) -> list[nodes.Node]:
        found = super().nodes_of(piece)
        for placeholder in list(found[-1].findall(body_placeholder)):
            text = without_fields("\n".join(self.content))
            holder: Any = nodes.Element()
            with parsing.inside_entry(self.env):
                self.state.nested_parse(StringList(text.split("\n")), self.content_offset, holder)
            placeholder.replace_self(holder.children)
        return found


class OpMatrix(RequestingDirective):
    has_content = True
    option_spec: ClassVar[OptionSpec] = {**FILTER_OPTIONS, "devices": _devices, "dtypes": _dtypes}

    def request(self) -> Request:
        devices, names = (self.options.get(option, ()) for option in ("devices", "dtypes"))
        return MatrixRequest(self.location(), self.query(), devices, names)


class OpSupport(RequestingDirective):
    has_content = True
    option_spec: ClassVar[OptionSpec] = {**FILTER_OPTIONS, "devices": _devices, "columns": _columns}

    def request(self) -> Request:
        query, devices = replace(self.query(), is_exact=True), self.options.get("devices", ())
        columns = self.options.get("columns", _COLUMNS)
        return SupportRequest(self.location(), query, devices, columns=columns)


class OpCoverage(RequestingDirective):
    has_content = True
    needs_names = False
    option_spec: ClassVar[OptionSpec] = FILTER_OPTIONS

    def request(self) -> Request:
        return CoverageRequest(self.location(), self.query())


class OpChanges(RequestingDirective):
    required_arguments = 2

    def request(self) -> Request:
        return ChangesRequest(self.location(), *self.arguments)


class GeneratedEntry(RequestingDirective):
    """The one directive of a generated page."""

    def request(self) -> Request:
        return Request(self.location())
