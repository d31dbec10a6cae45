"""The directives that pages use.

A page is read twice. The first time, a directive only records its request, because what it shows
depends on all the other pages. The second time, its rst has been rendered, and it parses that.
"""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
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
    ModelRequest,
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
    """Record a request of the current page, and return its rst. The first reading gets none."""
    slot = domain_of(env).note(request)
    rendered = RENDERED_RST.take(env)
    return rendered.get(slot, ()) if rendered else ()


def _variant(value: str) -> str:
    return directives.choice(value, ("function", "method", "property"))


def _names(value: str) -> tuple[str, ...]:
    """Split an option into distinct names in lower case.

    Commas separate the names, which may then have blanks in them. Without commas, blanks do.
    """
    text = directives.unchanged_required(value).lower()
    parts = text.split(",") if "," in text else text.split()
    names = [part.strip() for part in parts if part.strip()]
    return tuple(dict.fromkeys(names))


def _words(value: str) -> list[str]:
    """Split an option into words in lower case, at both commas and blanks."""
    return " ".join(_names(value)).split()


def _dtypes(value: str) -> tuple[str, ...]:
    """Read dtypes in any spelling. For an unknown one, ``choice`` raises an error with a list."""
    return tuple(
        dtypes.from_spelling(word) or directives.choice(word, dtypes.MEASURED)
        for word in _words(value)
    )


def _columns(value: str) -> tuple[str, ...]:
    return tuple(directives.choice(word, _COLUMNS) for word in _words(value))


_COLUMNS = ("status", "dtypes", "constraints", "notes")
FILTER_OPTIONS: OptionSpec = {"variant": _variant, "tag": directives.unchanged_required}


class RequestingDirective(SphinxDirective):
    """The base of our directives. A subclass only has to say what it asks for."""

    #: Whether it is an error if the content names no operator.
    needs_names = True

    def request(self) -> Request:
        """Return what this directive asks for, from its arguments, options and content."""
        raise NotImplementedError

    def run(self) -> list[nodes.Node]:
        if parsing.is_inside_entry(self.env):
            raise self.error(f"{self.name!r} cannot be used inside an entry. Move it to a page.")
        document = self.state.document
        all_rendered = ask(self.env, self.request())
        requests = domain_of(self.env).current_page.requests
        result = [only_directives.marker(document, requests)]
        if all_rendered and not self._is_on_rst_page():
            result += parsing.project_definitions(document, self.location())
        for rendered in all_rendered:
            result += self.nodes_of(rendered)
        return result

    def _is_on_rst_page(self) -> bool:
        return self.is_rst and rst_parser.is_page_rst(self.env)

    def nodes_of(self, rendered: RenderedRst) -> list[nodes.Node]:
        """Parse one template's output. A subclass may add to the nodes."""
        return parsing.nodes_of(rendered, self.state.document, self.location())

    def location(self) -> Location:
        source, line = self.get_source_info()
        return Location(str(source or self.env.doc2path(self.env.docname)), line or 1)

    @property
    def is_rst(self) -> bool:
        """Whether the directive is written in rst, which may be a block inside a Markdown page."""
        return rst_parser.is_rst(self.state)

    def content_location(self, number: int) -> Location:
        """Return where a line of the content stands. *number* counts from 0."""
        if self.is_rst:
            source, offset = self.content.info(number)
            return Location(str(source), (offset or 0) + 1)
        # MyST counts content lines from the fence.
        fence = self.location()
        return Location(fence.file, fence.line + self.content_offset + number + 1)

    def query(self) -> Query:
        """Return the operators that the content's lines and the filter options choose."""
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
    """``opsummary``: a table of operators, with their entries below it or on generated pages."""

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

    def nodes_of(self, rendered: RenderedRst) -> list[nodes.Node]:
        found = super().nodes_of(rendered)
        return [*found, self._toctree(rendered.pages)] if rendered.pages else found

    def _folder(self) -> str | None:
        """Return the folder of the generated pages, or None if the entries stay on this page.

        The result starts from the project's root. As in a toctree, the option itself is relative to
        the page unless it starts with a slash.
        """
        if "toctree" not in self.options:
            return None
        given = self.options["toctree"].strip().replace("\\", "/")
        here = "" if given.startswith("/") else posixpath.dirname(self.env.docname)
        folder = posixpath.normpath(posixpath.join(here, given.lstrip("/")))
        if folder.split("/")[0] == ".." or ":" in folder:
            raise self.error(f":toctree: {given} is outside the project. Name a folder inside it.")
        return "" if folder == "." else folder

    def _toctree(self, pages: tuple[str, ...]) -> nodes.Node:
        """Return a node that becomes the hidden toctree of the generated *pages*."""
        toctree = tocs.hidden_toctree(self.env.docname, pages, in_sidebar="sidebar" in self.options)
        self.set_source_info(toctree)
        pending = nodes.pending(_InsertToctree, {"toctree": toctree})
        self.state.document.note_pending(pending)
        return nodes.compound("", pending, classes=["toctree-wrapper"])


class _InsertToctree(Transform):
    """Puts our toctree in place once the page is parsed.

    Extensions such as sphinx-external-toc write all toctrees themselves, and warn of any other that
    they find. This runs after they have looked.
    """

    default_priority = 800

    def apply(self, **kwargs: Any) -> None:
        pending: Any = self.startnode
        pending.replace_self(pending.details["toctree"])


class AutoOp(RequestingDirective):
    """``autoop``: the entry of one operator. The content, if any, is its description."""

    required_arguments = 1
    has_content = True
    option_spec: ClassVar[OptionSpec] = {"template": directives.unchanged_required}

    def request(self) -> Request:
        body = self._body() if self.content else None
        template = self.options.get("template", ENTRY_TEMPLATE)
        return AutoopRequest(self.location(), self.arguments[0], body, template)

    def _body(self) -> Prose | None:
        text = "\n".join(self.content)
        location = self.content_location(0)
        if self.is_rst:
            body = from_rst(text, location, napoleon_of(self.config))
            return replace(body, written_for_docs=True) if body else None
        body = from_markdown(text, location)
        return replace(body, written_for_docs=True, markdown=text) if body else None

    def nodes_of(self, rendered: RenderedRst) -> list[nodes.Node]:
        """Parse the entry. A Markdown body is read by the page's own parser, and put into it."""
        found = super().nodes_of(rendered)
        entry = found[-1]
        for placeholder in list(entry.findall(body_placeholder)):
            text = without_fields("\n".join(self.content))
            holder = nodes.Element()
            with parsing.inside_entry(self.env):
                self.state.nested_parse(StringList(text.split("\n")), self.content_offset, holder)
            placeholder.replace_self(holder.children)
        return found


class OpMatrix(RequestingDirective):
    """``opmatrix``: one table with the dtypes of many operators."""

    has_content = True
    option_spec: ClassVar[OptionSpec] = {**FILTER_OPTIONS, "devices": _names, "dtypes": _dtypes}

    def request(self) -> Request:
        devices = self.options.get("devices", ())
        dtype_names = self.options.get("dtypes", ())
        return MatrixRequest(self.location(), self.query(), devices, dtype_names)


class OpSupport(RequestingDirective):
    """``opsupport``: how each device supports each operator."""

    has_content = True
    option_spec: ClassVar[OptionSpec] = {
        **FILTER_OPTIONS,
        "devices": _names,
        "columns": _columns,
        "only-listed": directives.flag,
        "model": directives.unchanged_required,
    }

    def request(self) -> Request:
        devices = self.options.get("devices", ())
        if "model" in self.options:
            return self._model_request(devices)
        return SupportRequest(
            self.location(),
            replace(self.query(), is_exact=True),
            devices,
            columns=self.options.get("columns", _COLUMNS),
            only_listed="only-listed" in self.options,
        )

    def _model_request(self, devices: tuple[str, ...]) -> Request:
        if others := sorted(self.options.keys() - {"model", "devices"}):
            raise self.error(f"':model:' chooses the operators and columns. Drop ':{others[0]}:'.")
        every_source = Query((Mention("*", self.location()),))
        query = self.query() if any(self.content) else every_source
        path = Path(self.env.relfn2path(self.options["model"].strip())[1])
        return ModelRequest(self.location(), query, devices, path)


class OpCoverage(RequestingDirective):
    """``opcoverage``: which operators are documented, and which are not."""

    has_content = True
    needs_names = False
    option_spec: ClassVar[OptionSpec] = FILTER_OPTIONS

    def request(self) -> Request:
        return CoverageRequest(self.location(), self.query())


class OpChanges(RequestingDirective):
    """``opchanges``: the differences between an old and a new source."""

    required_arguments = 2

    def request(self) -> Request:
        return ChangesRequest(self.location(), *self.arguments)


class GeneratedEntry(RequestingDirective):
    """The one directive of a generated page. The plan knows from the page's name what it shows."""

    def request(self) -> Request:
        return Request(self.location())
