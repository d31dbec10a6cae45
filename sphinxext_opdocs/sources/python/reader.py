"""Choosing between importing a module and reading its files."""

from __future__ import annotations

from sphinxext_opdocs.model import Library
from sphinxext_opdocs.sources.python import PythonSpec, from_files, imported


def read(spec: PythonSpec) -> Library:
    return from_files.read(spec) if spec.paths else imported.read(spec)
