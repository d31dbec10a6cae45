"""``native_functions.yaml``, from 2017 to today, and ExecuTorch's dialect of it."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from sphinxext_opdocs.model import Argument, Library, Location, Overload, dotted
from sphinxext_opdocs.model.schema import Schema, parse_schema
from sphinxext_opdocs.overlays import dialects
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim
from sphinxext_opdocs.sources.common import aten_names, yaml_entries
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.sources.native_functions import autogen
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.yaml_text import Record

_CPP_TYPE = re.compile(r"int64_t|IntList|TensorList|double|std::|Generator ?\*")
_BACKENDS_FILE = re.compile(r"^\w+ *:|^ +type_constraint:", re.MULTILINE)
_BOTH_VARIANTS = ("function", "method")
#: The kernel of an entry that has none of these keys. The last is ExecuTorch's.
_IMPLICIT = "CompositeImplicitAutograd"
_KERNEL_KEYS = ("dispatch", "structured", "structured_delegate", "kernels")


@dataclass(frozen=True)
class _Entry:
    schema: Schema
    record: Record
    location: Location


def read(spec: ReaderSpec) -> Library:
    if spec.paths:
        return (_of_backend(spec) or _collect(spec.paths[0])).library(spec)
    path = _installed_file()
    if path is None:
        raise OpdocsError(
            "without a 'path' this kind reads torch's own file, and torch is not installed. "
            "Set 'path', or install torch."
        )
    return replace(_collect(path).library(spec), version=importlib.metadata.version("torch"))


@cache
def installed_overloads() -> dict[str, Overload]:
    """What the installed torch's file declares, by ``name.overload``."""
    path = _installed_file()
    spec = ReaderSpec(name="aten", kind="native_functions")
    operators = _collect(path).library(spec).operators if path else ()
    return {
        dotted(op.name, overload.name): overload for op in operators for overload in op.overloads
    }


def _installed_file() -> Path | None:
    """Found without importing torch."""
    spec = importlib.util.find_spec("torchgen")
    if not spec or not spec.origin:
        return None
    path = Path(spec.origin).parent / "packaged/ATen/native/native_functions.yaml"
    return path if path.is_file() else None


def _of_backend(spec: ReaderSpec) -> Collector | None:
    """None unless the file is in one of the dialects that ``availability`` takes."""
    path = spec.paths[0]
    if not _BACKENDS_FILE.search(read_text(path)):
        return None
    statements = dialects.read(OverlayFile(path))
    if statements is None:
        return None
    collector, seen = Collector(), set()
    # Its sections are namespaces only to a source that is named after one.
    is_split = spec.wanted_namespace in {statement.namespace for statement in statements}
    for found in sorted(statements, key=lambda s: (s.namespace == "*", not s.availability.status)):
        if found.name in seen:  # for another version of torch, or under a second heading
            continue
        seen.add(found.name)
        with collector.declaration(found.location):
            name, overload = _declared(found)
            row = replace(found.availability, device=found.availability.device or spec.name.lower())
            overload = replace(overload, availability=(row,), location=found.location)
            guess = "npu" if name.startswith("npu_") else "aten"
            own = guess if found.namespace == "*" else found.namespace
            collector.add(own if is_split else "aten", name, overload)
    return collector


def _declared(statement: SupportClaim) -> tuple[str, Overload]:
    if statement.schema:
        schema = parse_schema(statement.schema)
        return schema.name, schema.to_overload()
    name, _, label = statement.name.partition(".")
    return name, replace(_from_torch(name, "" if label == "default" else label), backends=())


def _from_torch(name: str, overload: str, namespace: str = "aten") -> Overload:
    full_name = dotted(name, overload)
    known = installed_overloads().get(full_name) if namespace == "aten" else None
    return known or Overload(overload, f"{full_name}(...)", signature_unknown=True)


def _collect(path: Path) -> Collector:
    collector = Collector()
    entries = []
    for record, location in yaml_entries.entries(path, collector):
        with collector.declaration(location):
            if "func" in record:
                entries.append(_Entry(parse_schema(record.text("func")), record, location))
            else:
                _add_reference(collector, record, location)
    file = _File(entries)
    for entry in entries:
        with collector.declaration(entry.location):
            name, overload = file.overload(entry)
            namespace = entry.schema.namespace or "aten"
            collector.add(namespace, name, overload)
            for generated in file.generated(entry):
                collector.add(namespace, *generated)
    return collector


def _add_reference(collector: Collector, record: Record, location: Location) -> None:
    """ExecuTorch names an aten overload, and leaves its schema to torch."""
    named = re.fullmatch(r"(?:(\w+)::)?(\w+)(?:\.(\w+))?", record.text("op").strip())
    if not named:
        raise OpdocsError(
            "an entry needs 'func: SCHEMA' or 'op: NAME.OVERLOAD'", code="incomplete-entry"
        )
    namespace, name, overload_name = named[1] or "aten", named[2], named[3] or ""
    known = _from_torch(name, overload_name, namespace)
    overload = replace(
        known,
        variants=tuple(sorted(record.words("variants"))) or known.variants,
        tags=tuple(sorted({*known.tags, *record.words("tags")})),
        backends=(),
        location=location,
    )
    collector.add(namespace, name, overload)


class _File:
    """What an entry means depends on the file's era, and on its other entries."""

    def __init__(self, entries: list[_Entry]) -> None:
        self._records = {dotted(e.schema.name, e.schema.overload): e.record for e in entries}
        self._groups: dict[object, list[_Entry]] = {}
        for entry in entries:
            self._groups.setdefault(autogen.group_of(entry.schema), []).append(entry)
        types = [parameter.type for entry in entries for parameter in entry.schema.parameters]
        cpp_types = sum(bool(_CPP_TYPE.match(type_)) for type_ in types)
        self._is_cpp = cpp_types > sum("!" in type_ for type_ in types)
        # A file spells out the variants that are not its default, which was both until 1.0.
        stated = Counter(str(entry.record.get("variants")) for entry in entries)
        both = sum(n for text, n in stated.items() if all(v in text for v in _BOTH_VARIANTS))
        self._methods_by_default = self._is_cpp and stated["function"] > both

    def overload(self, entry: _Entry) -> tuple[str, Overload]:
        record, name = entry.record, entry.schema.name
        overload = entry.schema.to_overload(entry.location)
        arguments, returns = overload.arguments, overload.returns
        if entry.schema.results is None:
            returns = tuple(
                Argument(r.text("name"), r.text("type")) for r in record.records("return")
            )
        python_defaults = record.get("python_default_init")
        if isinstance(python_defaults, Record):
            arguments = tuple(_with_python_default(a, python_defaults) for a in arguments)
        overload = replace(
            overload,
            arguments=arguments,
            returns=returns,
            variants=self._variants(record, arguments),
            tags=_tags(entry.schema, record.words("tags")),
            backends=self._backends(record),
            python_module=record.text("python_module"),
            deprecated=record.flag("deprecated"),
        )
        if self._is_cpp:
            overload = aten_names.with_mutated_self(name, overload)
        base = name.removesuffix("_out")
        is_old_out = self._is_cpp or (base in self._records and not entry.schema.namespace)
        if base != name and is_old_out and not overload.name:
            return base, aten_names.as_out_form(overload)
        return name, aten_names.named(overload)

    def generated(self, entry: _Entry) -> Iterator[tuple[str, Overload]]:
        """The overloads of its ``autogen`` key, unless torchgen passes over its group."""
        names = entry.record.words("autogen")
        group = self._groups[autogen.group_of(entry.schema)] if names else []
        # Where several forms ask, the one that mutates is the base.
        asking = (other for other in group if "autogen" in other.record)
        base = max(asking, key=lambda other: "!" in str(other.schema), default=None)
        if base is not entry or self._is_passed_over(group):
            return
        inherited = set(entry.record.words("tags")) & autogen.INHERITED_TAGS
        for name in names:
            schema = autogen.generated_schema(entry.schema, name)
            if dotted(schema.name, schema.overload) not in self._records:
                overload = replace(
                    schema.to_overload(entry.location),
                    variants=("function",),
                    tags=_tags(schema, ["generated", *inherited]),
                    backends=("CompositeExplicitAutograd",),
                )
                yield schema.name, overload

    def _is_passed_over(self, group: list[_Entry]) -> bool:
        is_core = any("core" in entry.record.words("tags") for entry in group)
        is_implicit = all(_IMPLICIT in self._backends(entry.record) for entry in group)
        return (
            (is_implicit and not is_core)
            or all(entry.record.flag("manual_cpp_binding") for entry in group)
            or any(autogen.is_view(entry.schema, entry.record.words("tags")) for entry in group)
        )

    def _variants(self, record: Record, arguments: tuple[Argument, ...]) -> tuple[str, ...]:
        if "variants" in record:
            return tuple(sorted(record.words("variants")))
        is_method = self._methods_by_default and any(a.name == "self" for a in arguments)
        return _BOTH_VARIANTS if is_method else ("function",)

    def _backends(self, record: Record) -> tuple[str, ...]:
        delegate = self._records.get(record.text("structured_delegate"))
        keys: set[str] = set()
        for holder in filter(None, [record, delegate]):
            dispatch = holder.get("dispatch", "")
            if isinstance(dispatch, Record):
                keys.update(key.strip() for listed in dispatch for key in listed.split(","))
            elif dispatch:
                keys.add("Composite")  # one kernel for all
            if "ufunc_inner_loop" in holder:
                keys.update(("CPU", "CUDA"))
        if not self._is_cpp and not any(key in record for key in _KERNEL_KEYS):
            keys.add(_IMPLICIT)
        return tuple(sorted(keys))


def _tags(schema: Schema, written: Iterable[str]) -> tuple[str, ...]:
    """With those that torchgen derives."""
    derived = {
        "pt2_compliant_tag": schema.namespace in ("", "aten"),
        "out": any(
            parameter.to_argument().is_out
            for parameter in schema.parameters
            if parameter.keyword_only
        ),
        "inplace": aten_names.is_in_place(schema.name),
    }
    return tuple(sorted({*written, *(tag for tag, applies in derived.items() if applies)}))


def _with_python_default(argument: Argument, defaults: Record) -> Argument:
    if argument.name not in defaults or argument.default is not None:
        return argument
    return replace(
        argument, default=defaults.text(argument.name), notes=("default in Python only",)
    )
