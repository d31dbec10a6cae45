"""Reading ``native_functions.yaml``, ExecuTorch's dialect of it, or a backend's list."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from sphinxext_opdocs.analysis.aten.entries import Entry
from sphinxext_opdocs.model import Library, Location, Overload, dotted
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.overlays import dialects
from sphinxext_opdocs.overlays.overlay_file import ANY_NAMESPACE, OverlayFile, SupportClaim
from sphinxext_opdocs.sources.common import yaml_entries
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.sources.native_functions import autogen
from sphinxext_opdocs.sources.native_functions.function_entries import (
    FunctionEntries,
    FunctionEntry,
)
from sphinxext_opdocs.sources.native_functions.kernel_entries import KernelEntries
from sphinxext_opdocs.support import yaml_text
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.yaml_text import Record

#: A quick test for a backend's list of operators: it has a key at the top level, where
#: ``native_functions.yaml`` has only list items, or it is ExecuTorch's ``edge.yaml``.
_MAY_BE_BACKEND_FILE = re.compile(r"^\w+ *:|^ +type_constraint:", re.MULTILINE)


def read(spec: ReaderSpec) -> Library:
    if spec.paths:
        collector = _read_backend_file(spec) or _read_entries(spec.paths[0])
        return collector.library(spec)
    path = _installed_file()
    if path is None:
        raise OpdocsError(
            "without a 'path' this kind reads torch's own file, and torch is not installed. "
            "Set 'path', or install torch."
        )
    return replace(_read_entries(path).library(spec), version=importlib.metadata.version("torch"))


@cache
def installed_overloads() -> dict[str, Overload]:
    """Return the overloads that the installed torch's file declares, by ``name.overload``."""
    path = _installed_file()
    if path is None:
        return {}
    library = _read_entries(path).library(ReaderSpec(name="aten", kind="native_functions"))
    return {
        dotted(operator.name, overload.name): overload
        for operator in library.operators
        for overload in operator.overloads
    }


def _installed_file() -> Path | None:
    """Return the file that the installed torch ships, if any, without importing torch."""
    spec = importlib.util.find_spec("torchgen")
    if not spec or not spec.origin:
        return None
    path = Path(spec.origin).parent / "packaged/ATen/native/native_functions.yaml"
    return path if path.is_file() else None


def _read_entries(path: Path) -> Collector:
    collector = Collector()
    for namespace, entry in read_entries(path, collector):
        collector.add(namespace, entry.name, entry.overload)
    return collector


def read_entries(path: Path, collector: Collector) -> list[tuple[str, Entry]]:
    """Each overload of a file's ``func`` entries, after its namespace.

    Problems go to *collector*, and so do ExecuTorch's ``op`` entries, which name no C++ of ATen's.
    """
    entries = []
    for record, location in yaml_entries.entries(path, collector):
        with collector.declaration(location):
            if "func" in record:
                entries.append(FunctionEntry(parse_schema(record.text("func")), record, location))
            else:
                _add_op_entry(collector, record, location)
    whole_file, kernels = FunctionEntries(entries), KernelEntries(entries)
    found = []
    for entry in entries:
        with collector.declaration(entry.location):
            namespace = entry.schema.namespace or "aten"
            found.append((namespace, kernels.declared(entry, *whole_file.overload(entry))))
            for name, overload in whole_file.generated(entry):
                found.append((namespace, kernels.generated(entry, name, overload)))
    return found


def _add_op_entry(collector: Collector, record: Record, location: Location) -> None:
    """Add an entry such as ``op: add.out``, which only names an overload that torch declares."""
    parts = autogen.QUALIFIED_NAME.fullmatch(record.text("op").strip())
    if not parts:
        raise OpdocsError(
            "an entry needs 'func: SCHEMA' or 'op: NAME.OVERLOAD'", code="incomplete-entry"
        )
    namespace = parts["namespace"] or "aten"
    in_torch = _installed_overload(parts["name"], parts["overload"] or "", namespace)
    overload = replace(
        in_torch,
        variants=tuple(sorted(record.words("variants"))) or in_torch.variants,
        tags=tuple(sorted({*in_torch.tags, *record.words("tags")})),
        backends=(),
        location=location,
    )
    collector.add(namespace, parts["name"], overload)


def _installed_overload(name: str, overload: str, namespace: str = "aten") -> Overload:
    """Return the overload as the installed torch declares it, or else without a signature."""
    full_name = dotted(name, overload)
    if namespace == "aten" and full_name in installed_overloads():
        return installed_overloads()[full_name]
    return Overload(overload, f"{full_name}(...)", signature_unknown=True)


def _read_backend_file(spec: ReaderSpec) -> Collector | None:
    """Read a backend's list of operators, in a dialect that the setting ``availability`` takes.

    The result is None if the file is in none of them.
    """
    path = spec.paths[0]
    text = read_text(path)
    if not _MAY_BE_BACKEND_FILE.search(text):
        return None
    document, _repeated_keys = yaml_text.parse(text, Location(str(path)))
    claims = dialects.read(document, OverlayFile(path))
    if claims is None:
        return None
    collector = Collector()
    # A source that asks for one of the file's namespaces gets only that. Any other gets all the
    # operators, as aten's.
    keeps_namespaces = spec.wanted_namespace in {claim.namespace for claim in claims}
    for claim in _one_claim_per_name(claims):
        with collector.declaration(claim.location):
            name, overload = _claimed_overload(claim)
            device = claim.availability.device or spec.name.lower()
            row = replace(claim.availability, device=device)
            overload = replace(overload, availability=(row,), location=claim.location)
            namespace = _namespace_of(claim, name) if keeps_namespaces else "aten"
            collector.add(namespace, name, overload)
    return collector


def _one_claim_per_name(claims: list[SupportClaim]) -> list[SupportClaim]:
    """Drop the repeats of an overload, which are for other versions of torch or other headings.

    The claim that is kept is one with a namespace if possible, and then one with a kernel.
    """

    def preference(claim: SupportClaim) -> tuple[bool, bool]:
        return claim.namespace == ANY_NAMESPACE, not claim.availability.status

    by_name: dict[str, SupportClaim] = {}
    for claim in sorted(claims, key=preference):
        by_name.setdefault(claim.name, claim)
    return list(by_name.values())


def _claimed_overload(claim: SupportClaim) -> tuple[str, Overload]:
    """Return the operator's name and the overload, from the claim's schema or else from torch."""
    if claim.schema:
        schema = parse_schema(claim.schema)
        return schema.name, schema.to_overload()
    name, _, label = claim.name.partition(".")
    in_torch = _installed_overload(name, "" if label == "default" else label)
    return name, replace(in_torch, backends=())


def _namespace_of(claim: SupportClaim, name: str) -> str:
    if claim.namespace != ANY_NAMESPACE:
        return claim.namespace
    # Only Ascend's file leaves the namespace open, and its own operators have this prefix.
    return "npu" if name.startswith("npu_") else "aten"
