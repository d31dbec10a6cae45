"""``native_functions.yaml``, from 2017 to today."""

from __future__ import annotations

import importlib.util
from dataclasses import replace
from pathlib import Path

from sphinxext_opdocs.model import Library, Overload, dotted
from sphinxext_opdocs.schema import parse_schema
from sphinxext_opdocs.sources import yaml_text
from sphinxext_opdocs.sources.collecting import Collector
from sphinxext_opdocs.sources.spec import ReaderSpec


def installed_file() -> Path | None:
    """The copy inside the installed torch, found without importing it."""
    spec = importlib.util.find_spec("torchgen")
    if not spec or not spec.origin:
        return None
    path = Path(spec.origin).parent / "packaged/ATen/native/native_functions.yaml"
    return path if path.is_file() else None


def installed_overloads() -> dict[str, Overload]:
    """What the installed torch's file declares, by ``name.overload``."""
    path = installed_file()
    operators = read(ReaderSpec("aten", "native_functions", (path,))).operators if path else ()
    return {dotted(op.name, o.name): o for op in operators for o in op.overloads}


def read(spec: ReaderSpec) -> Library:
    collector = Collector()
    for entry, location in yaml_text.entries(spec.paths[0], collector):
        with collector.declaration(location):
            schema = parse_schema(entry.text("func"))
            variants = tuple(sorted(entry.words("variants") or ["function"]))
            overload = replace(
                schema.to_overload(location), variants=variants, tags=tuple(entry.words("tags"))
            )
            collector.add(schema.namespace or "aten", schema.name, overload)
    return collector.library(spec)
