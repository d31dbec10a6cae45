"""Keeping warnings from being shown, and from being counted for ``-W``."""

from __future__ import annotations

import contextlib
import fnmatch
import logging
import re
from collections.abc import Collection, Iterator
from typing import Any

from docutils import nodes
from sphinx.util.logging import (
    MemoryHandler,
    WarningStreamHandler,
    get_node_location,
    is_suppressed_warning,
)

_SILENT = 5  # above every level of docutils message
#: A name in single quotes, without a leading ``./``, ``../`` or ``/``. An apostrophe is no quote.
_QUOTED_PAGE = re.compile(r"(?<!\w)'[./]*([^']+)'(?!\w)")


class RepeatFilter(logging.Filter):
    """Drops repeated warnings from ``start`` to ``stop``, so that a page read twice warns once.

    Sphinx holds warnings back until reading ends. So those of both readings pass through this
    filter, even though it is started only after the second.
    """

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[tuple[str, str]] | None = None
        for handler in logging.getLogger("sphinx").handlers:
            if isinstance(handler, WarningStreamHandler):
                handler.filters.insert(0, self)  # ahead of the filter that counts

    def start(self) -> None:
        self._seen = set()

    def stop(self) -> None:
        self._seen = None

    def filter(self, record: logging.LogRecord) -> bool:
        if self._seen is None:
            return True
        location = getattr(record, "location", "")
        place = get_node_location(location) if isinstance(location, nodes.Node) else location
        key = (str(place), logging.LogRecord.getMessage(record))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def withdraw_about(docnames: Collection[str]) -> None:
    """Take back the toctree warnings that name one of these pages, or a glob that matches one.

    This is possible because Sphinx holds warnings back until reading ends.
    """

    def is_about_one(record: logging.LogRecord) -> bool:
        quoted = _QUOTED_PAGE.findall(logging.LogRecord.getMessage(record))
        return any(fnmatch.filter(docnames, f"*{pattern}") for pattern in quoted)

    for handler in logging.getLogger("sphinx").handlers:
        if isinstance(handler, MemoryHandler):
            handler.buffer[:] = [
                record
                for record in handler.buffer
                if not (_is_of_a_toctree(record) and is_about_one(record))
            ]


def _is_of_a_toctree(record: logging.LogRecord) -> bool:
    return "toctree" in str(record.msg) or getattr(record, "type", "") in ("toc", "etoc")


@contextlib.contextmanager
def silenced(reporter: Any) -> Iterator[None]:
    """Keep a docutils *reporter* from printing or raising. It still returns messages as nodes."""
    levels = reporter.report_level, reporter.halt_level
    reporter.report_level = reporter.halt_level = _SILENT
    try:
        yield
    finally:
        reporter.report_level, reporter.halt_level = levels


def is_suppressed(subtype: str, suppress_warnings: list[str]) -> bool:
    """Whether the setting *suppress_warnings* turns off our warnings of this *subtype*."""
    return is_suppressed_warning("opdocs", subtype, suppress_warnings)
