"""Reading a file that ``opdocs snapshot`` wrote."""

from __future__ import annotations

from sphinxext_opdocs.model import Library, snapshot_format
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec


def read(spec: ReaderSpec) -> Library:
    return snapshot_format.read(spec.paths[0])
