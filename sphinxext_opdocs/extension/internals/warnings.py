"""Keeping warnings from being shown, and from being counted for ``-W``."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

from sphinx.util.logging import WarningStreamHandler, is_suppressed_warning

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
        key = (str(getattr(record, "location", "")), logging.LogRecord.getMessage(record))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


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
