"""The kind ``python``: the public callables of a module or class, which is imported.

A dotted name goes in, and each function, method or class in it comes out as an operator. Start
with ``reader``, which chooses the members. ``signatures`` picks the best signature for each, from
``inspect``, the docstring, or the source text that ``def_statements`` finds.
"""

from __future__ import annotations

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec

# It has ATen's conventions, since such modules are mostly torch's own or written in its style.
KIND = Kind(__name__, ReaderSpec, ATEN, only_for_measuring=("libraries",))
