"""What the directives of each page asked for while the page was read.

These records are all that the Sphinx environment keeps of a directive.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose.prose_detection import Condition, ProjectContext


class Slot(NamedTuple):
    """A directive: its page, and its number on that page."""

    docname: str
    number: int


@dataclass(frozen=True)
class Mention:
    """A name or glob, as written."""

    text: str
    location: Location


@dataclass(frozen=True)
class Query:
    """A directive's lines and filters."""

    mentions: tuple[Mention, ...]
    variant: str = ""
    tags: tuple[str, ...] = ()
    #: Tags choose overloads and not whole operators, and no in-place twin comes along.
    is_exact: bool = False


@dataclass(frozen=True)
class Request:
    """One directive on a page."""

    location: Location
    #: The ``only`` and ``ifconfig`` directives that enclose it.
    conditions: tuple[Condition, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class SummaryRequest(Request):
    """An ``opsummary``."""

    query: Query
    #: The folder for generated pages, from the top of the project.
    toctree: str | None
    template: str
    summary_only: bool


@dataclass(frozen=True)
class AutoopRequest(Request):
    """An ``autoop``."""

    name: str
    body: Prose | None
    template: str


@dataclass(frozen=True)
class StandInRequest(Request):
    """An ``autofunction`` that could not import its function, which may be an operator."""

    #: The Python names that it may mean.
    names: tuple[str, ...]
    template: str
    #: autodoc's warning, which was held back. It is shown if there is no such operator.
    warning: str


@dataclass(frozen=True)
class MatrixRequest(Request):
    """An ``opmatrix``."""

    query: Query
    #: These two choose rows and columns. An empty one chooses all.
    devices: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()


@dataclass(frozen=True)
class SupportRequest(MatrixRequest):
    """An ``opsupport``."""

    #: What each cell shows, of the status, the dtypes, the constraints and the notes.
    columns: tuple[str, ...] = ()
    only_listed: bool = False


@dataclass(frozen=True)
class ModelRequest(Request):
    """An ``opsupport`` with a ``:model:``. Its query only says which sources to ask."""

    query: Query
    devices: tuple[str, ...]
    path: Path


@dataclass(frozen=True)
class CoverageRequest(Request):
    """An ``opcoverage``."""

    #: With no mentions, every source.
    query: Query


@dataclass(frozen=True)
class ChangesRequest(Request):
    """An ``opchanges``, with the names of its two sources."""

    old: str
    new: str


@dataclass(frozen=True)
class TablesRequest(Request):
    """The end of a Python-domain entry, where a dtype table goes if it is an operator's."""

    name: str


@dataclass(frozen=True)
class PythonEntry:
    """A Python-domain entry, made by autodoc or by hand."""

    name: str
    #: Empty when nothing can link to it: with ``:no-index:``, or as a row of an autosummary.
    anchor: str
    prose: Prose | None
    location: Location
    conditions: tuple[Condition, ...] = ()


@dataclass
class PageRecord:
    """All that one page asked for. ``references`` are its uses of the ``op`` role."""

    requests: list[Request] = field(default_factory=list)
    python_entries: list[PythonEntry] = field(default_factory=list)
    references: list[Mention] = field(default_factory=list)

    def as_built(self, site: ProjectContext) -> PageRecord:
        """The record without what an ``only`` or ``ifconfig`` drops from this build.

        A dropped request is replaced by an empty one, so that the others keep their numbers.
        """

        def is_kept(item: Request | PythonEntry) -> bool:
            return all(map(site.holds, item.conditions))

        requests = [r if is_kept(r) else Request(r.location) for r in self.requests]
        return PageRecord(requests, list(filter(is_kept, self.python_entries)), self.references)


#: By page name. Of two pages that could hold an operator's entry, the earlier one gets it.
Records = Mapping[str, PageRecord]
R = TypeVar("R", bound=Request)


def requests_of(records: Records, kind: type[R]) -> Iterator[tuple[Slot, R]]:
    """Every request of one *kind*, in the order of pages and then of lines."""
    for docname, record in records.items():
        for number, request in enumerate(record.requests):
            if isinstance(request, kind):
                yield Slot(docname, number), request
