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


class RepeatFilter(logging.Filter):
    """A page that is read twice warns once. Sphinx holds warnings back until reading ends."""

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
    """Take back the held warnings that quote one of these pages, or a glob that matches one."""

    def is_about_one(record: logging.LogRecord) -> bool:
        quoted = re.findall(r"(?<!\w)'[./]*([^']+)'(?!\w)", logging.LogRecord.getMessage(record))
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
    """The docutils *reporter* still returns its messages as nodes."""
    levels = reporter.report_level, reporter.halt_level
    reporter.report_level = reporter.halt_level = _SILENT
    try:
        yield
    finally:
        reporter.report_level, reporter.halt_level = levels


def is_suppressed(subtype: str, suppress_warnings: list[str]) -> bool:
    return is_suppressed_warning("opdocs", subtype, suppress_warnings)
