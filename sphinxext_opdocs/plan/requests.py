"""What each page said while it was read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose.prose_detection import Condition, Site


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
    #: Those that enclose it.
    conditions: tuple[Condition, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class SummaryRequest(Request):
    query: Query
    #: The folder for generated pages, from the top of the project.
    toctree: str | None
    template: str
    summary_only: bool


@dataclass(frozen=True)
class AutoopRequest(Request):
    name: str
    body: Prose | None
    template: str


@dataclass(frozen=True)
class StandInRequest(Request):
    """An ``autofunction`` that could not import its function, which may be an operator."""

    #: The Python names that it may mean.
    names: tuple[str, ...]
    template: str
    #: What autodoc said. It is said after all, if there is no such operator.
    warning: str


@dataclass(frozen=True)
class MatrixRequest(Request):
    query: Query
    #: Empty for all.
    devices: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()


@dataclass(frozen=True)
class SupportRequest(MatrixRequest):
    #: What a cell says.
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class CoverageRequest(Request):
    #: With no mentions, every source.
    query: Query


@dataclass(frozen=True)
class ChangesRequest(Request):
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
    requests: list[Request] = field(default_factory=list)
    python_entries: list[PythonEntry] = field(default_factory=list)
    references: list[Mention] = field(default_factory=list)

    def as_built(self, site: Site) -> PageRecord:
        """Without what an ``only`` or ``ifconfig`` drops. Requests keep their numbers."""

        def is_kept(item: Request | PythonEntry) -> bool:
            return all(map(site.holds, item.conditions))

        requests = [r if is_kept(r) else Request(r.location) for r in self.requests]
        return PageRecord(requests, list(filter(is_kept, self.python_entries)), self.references)


#: In the order in which pages get to be an operator's home.
Records = Mapping[str, PageRecord]
R = TypeVar("R", bound=Request)


def requests_of(records: Records, kind: type[R]) -> Iterator[tuple[Slot, R]]:
    for docname, record in records.items():
        for number, request in enumerate(record.requests):
            if isinstance(request, kind):
                yield Slot(docname, number), request
