"""A source that ``opdocs snapshot`` froze."""

from __future__ import annotations

from sphinxext_opdocs import snapshots
from sphinxext_opdocs.model import Library
from sphinxext_opdocs.sources.spec import ReaderSpec
from sphinxext_opdocs.sources.wrappers import with_wrappers


def read(spec: ReaderSpec) -> Library:
    return with_wrappers(snapshots.read(spec.paths[0]), spec.python or ())
