"""``Declarations.yaml``, which ATen's generator writes for binding authors."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.model import Argument, Library, Location, Overload
from sphinxext_opdocs.model.schema import parse_schema, signature_of
from sphinxext_opdocs.sources.common import aten_names, yaml_entries
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record

_VARIANTS = {"namespace": "function", "Tensor": "method"}
_TYPES = {
    **dict.fromkeys(["IntList", "IntArrayRef"], "int[]"),
    **dict.fromkeys(["real", "accreal"], "Scalar"),
    **dict.fromkeys(["string", "string_view"], "str"),
    **dict.fromkeys(["TensorList", "ITensorListRef"], "Tensor[]"),
    "int64_t": "int",
    "double": "float",
    "SymIntArrayRef": "SymInt[]",
    "DimnameList": "Dimname[]",
    "OptionalIntArrayRef": "int[]?",
    "OptionalSymIntArrayRef": "SymInt[]?",
    "Generator*": "Generator",
}
_TEMPLATES = (
    (re.compile(r"optional<([^<>]+)>"), r"\1?"),
    (re.compile(r"(?:ArrayRef|List|vector)<([^<>]+)>"), r"\1[]"),
    (re.compile(r"array<(\w+),(\d+)>"), r"\1[\2]"),
)


def read(spec: ReaderSpec) -> Library:
    collector = Collector()
    for record, location in yaml_entries.entries(spec.paths[0], collector):
        with collector.declaration(location):
            _add(collector, record, location)
    return collector.library(spec)


def _add(collector: Collector, record: Record, location: Location) -> None:
    if text := record.text("schema_string"):
        schema = parse_schema(text)
        namespace, name, overload = schema.namespace, schema.name, schema.to_overload(location)
    else:
        namespace, (name, overload) = "", _from_cpp(record, location)
    overload = replace(
        aten_names.named(overload),
        variants=tuple(sorted(_VARIANTS[w] for w in record.words("method_of") if w in _VARIANTS)),
        python_module=record.text("python_module"),
        deprecated=record.flag("deprecated"),
    )
    collector.add(namespace or "aten", name, overload)


def _from_cpp(record: Record, location: Location) -> tuple[str, Overload]:
    name = record.text("name")
    if not name or "arguments" not in record:
        raise OpdocsError(
            "an entry needs a 'schema_string', or a 'name' and 'arguments'", code="incomplete-entry"
        )
    arguments = sorted(
        map(_argument, record.records("arguments")), key=lambda a: a.keyword_only + a.is_out
    )
    returns = tuple(
        result for result in map(_argument, record.records("returns")) if result.type != "void"
    )
    overload = Overload(
        record.text("overload_name"), "", tuple(arguments), returns, location=location
    )
    if any(argument.is_out for argument in arguments):
        name = name.removesuffix("_out")
    elif name.endswith("_out") and arguments and arguments[0].mutated:
        name, overload = name.removesuffix("_out"), aten_names.as_out_form(overload)
    overload = aten_names.with_mutated_self(name, overload)
    return name, replace(overload, signature=signature_of(name, overload))


def _argument(record: Record) -> Argument:
    declared = record.text("type")
    type_ = readable_type(record.text("dynamic_type") or declared)
    if not type_:
        name = record.text("name")
        raise OpdocsError(f"the argument {name!r} has no type", code="bad-argument", subject=name)
    if size := record.text("size"):
        type_ = type_.replace("[]", f"[{size}]")
    if (record.flag("is_nullable") or "optional<" in declared) and not type_.endswith("?"):
        type_ += "?"
    default = record.get("default")
    return Argument(
        record.text("name"),
        type_,
        "{}" if default == {} else record.text("default") if "default" in record else None,
        keyword_only=record.flag("kwarg_only") or record.flag("output"),
        mutated=record.flag("output") or bool(re.fullmatch(r"(at::)?Tensor ?&", declared)),
    )


def readable_type(cpp: str) -> str:
    """``const at::Scalar &`` is ``Scalar``, and ``c10::optional<int64_t>`` is ``int?``."""
    text = re.sub(r"\bconst\b|&|(::)?\b(at|c10|std)::|\s", "", cpp)
    text = re.sub(r"\w+\*?", lambda word: _TYPES.get(word[0], word[0]), text)
    for _ in range(min(text.count("<"), 4)):
        for pattern, shown in _TEMPLATES:
            text = pattern.sub(shown, text)
    return text
