"""Reading ``Declarations.yaml``, which ATen's generator writes for the authors of bindings."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.model import Argument, Library, Location, Overload
from sphinxext_opdocs.model.argument_types import parse_type
from sphinxext_opdocs.model.schema import parse_schema, signature_of
from sphinxext_opdocs.sources.common import aten_names, yaml_entries
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record

#: The variant that each word under ``method_of`` stands for.
_VARIANTS = {"namespace": "function", "Tensor": "method"}
#: The schema's name for each C++ type.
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
#: How a schema spells an innermost template: ``int?``, ``int[]`` and ``bool[3]``.
_TEMPLATES = (
    (re.compile(r"optional<([^<>]+)>"), r"\1?"),
    (re.compile(r"(?:ArrayRef|List|vector)<([^<>]+)>"), r"\1[]"),
    (re.compile(r"array<(\w+),(\d+)>"), r"\1[\2]"),
)
_MAX_TEMPLATE_DEPTH = 4
#: What a schema leaves out of a C++ type: ``const``, ``&``, namespaces and spaces.
_CPP_NOISE = re.compile(r"\bconst\b|&|(::)?\b(at|c10|std)::|\s")
#: A reference that is not ``const``, which is how a function takes a tensor that it writes to.
_MUTABLE_TENSOR = re.compile(r"(at::)?Tensor ?&")


def read(spec: ReaderSpec) -> Library:
    collector = Collector()
    for record, location in yaml_entries.entries(spec.paths[0], collector):
        with collector.declaration(location):
            _add(collector, record, location)
    return collector.library(spec)


def _add(collector: Collector, record: Record, location: Location) -> None:
    """Add the overload of one entry. Newer files have its schema, and older ones only C++ types."""
    namespace = "aten"
    if text := record.text("schema_string"):
        schema = parse_schema(text)
        namespace = schema.namespace or namespace
        name, overload = schema.name, schema.to_overload(location)
    else:
        name, overload = _from_cpp(record, location)
    variants = (_VARIANTS[word] for word in record.words("method_of") if word in _VARIANTS)
    overload = replace(
        aten_names.with_out_name(overload),
        variants=tuple(sorted(variants)),
        python_module=record.text("python_module"),
        deprecated=record.flag("deprecated"),
    )
    collector.add(namespace, name, overload)


def _from_cpp(record: Record, location: Location) -> tuple[str, Overload]:
    """Return the operator's name and the overload of an entry that has no schema."""
    name = record.text("name")
    if not name or "arguments" not in record:
        raise OpdocsError(
            "an entry needs a 'schema_string', or a 'name' and 'arguments'", code="incomplete-entry"
        )
    arguments = aten_names.in_schema_order(map(_argument, record.records("arguments")))
    results = map(_argument, record.records("returns"))
    returns = tuple(result for result in results if result.type != "void")
    overload = Overload(record.text("overload_name"), "", arguments, returns, location=location)
    if any(argument.is_out for argument in arguments):
        name = name.removesuffix("_out")
    elif name.endswith("_out") and arguments and arguments[0].mutated:
        # The entry does not mark its outputs, so they are its first arguments.
        name = name.removesuffix("_out")
        overload = aten_names.as_out_form(overload)
    overload = aten_names.with_mutated_self(name, overload)
    return name, replace(overload, signature=signature_of(name, overload))


def _argument(record: Record) -> Argument:
    cpp_type = record.text("type")
    spelling = readable_type(record.text("dynamic_type") or cpp_type)
    if not spelling:
        name = record.text("name")
        raise OpdocsError(f"the argument {name!r} has no type", code="bad-argument", subject=name)
    if size := record.text("size"):
        spelling = spelling.replace("[]", f"[{size}]")
    is_optional = record.flag("is_nullable") or "optional<" in cpp_type
    if is_optional and not parse_type(spelling).is_optional:
        spelling += "?"
    return Argument(
        record.text("name"),
        spelling,
        _default(record),
        keyword_only=record.flag("kwarg_only") or record.flag("output"),
        mutated=record.flag("output") or bool(_MUTABLE_TENSOR.fullmatch(cpp_type)),
    )


def _default(record: Record) -> str | None:
    if "default" not in record:
        return None
    # YAML reads C++'s `{}` as an empty mapping.
    return "{}" if record["default"] == {} else record.text("default")


def readable_type(cpp: str) -> str:
    """Spell a C++ type as a schema would.

    ``const at::Scalar &`` becomes ``Scalar``, and ``c10::optional<int64_t>`` becomes ``int?``.
    """
    text = _CPP_NOISE.sub("", cpp)
    text = re.sub(r"\w+\*?", lambda word: _TYPES.get(word[0], word[0]), text)
    # Each round rewrites the innermost templates.
    for _ in range(min(text.count("<"), _MAX_TEMPLATE_DEPTH)):
        for template, spelling in _TEMPLATES:
            text = template.sub(spelling, text)
    return text
