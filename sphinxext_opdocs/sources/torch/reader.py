"""The operators that torch's dispatcher knows, however they were defined."""

from __future__ import annotations

import contextlib
import linecache
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Library, Location, Operator, Overload, Prose, Wrapper, dotted
from sphinxext_opdocs.model.schema import Parameter, Schema, SchemaError, parse_schema
from sphinxext_opdocs.probe.recording.private_scalars import Redactor
from sphinxext_opdocs.prose.docstrings import Napoleon
from sphinxext_opdocs.sources.common import callables
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.native_functions.reader import installed_overloads
from sphinxext_opdocs.sources.torch import TorchSpec
from sphinxext_opdocs.support import importing, torch_internals
from sphinxext_opdocs.support.errors import OpdocsError

_BACKEND_KEY = re.compile(
    r"(Sparse(Csr)?|Quantized|NestedTensor|Mkldnn)?(CPU|CUDA|MPS|XPU|MTIA|HPU|XLA|PrivateUse1)"
    r"|Composite\w+icitAutograd\w*"
)
_REDUCTIONS = {"1": "Mean"}


def read(spec: TorchSpec) -> Library:
    torch = importing.require("torch")
    namespace = spec.wanted_namespace
    with torch_internals.recording_definitions() as definitions:
        modules = importing.load_torch_library(spec.registering_modules(), spec.libraries)
        modules += [importing.import_object(name, "python") for name in spec.python or ()]
        for name in spec.wrappers.values():
            importing.import_object(name, "wrappers")
    if spec.samples and not callable(importing.import_object(spec.samples, "samples")):
        raise OpdocsError(f"{spec.samples!r} is not a function. Correct the 'samples' setting.")

    in_file = installed_overloads() if namespace == "aten" else {}
    collector = Collector()
    for qualified, text in _schemas(namespace, spec):
        written, place = definitions.get(qualified, (None, None))
        library_place, keys = torch_internals.registration(qualified)
        function = torch_internals.custom_op_function(qualified)
        place = (function and callables.location_of(function)) or place
        place = place or _definition_line(qualified, library_place)
        with collector.declaration(place or Location(qualified)):
            schema = _with_readable_defaults(parse_schema(text), written, place)
            overload = _as_in_file(schema, in_file, place)
            tags = (tag.name for tag in torch_internals.overload_callable(qualified).tags)
            backends = sorted(key for key in keys if _BACKEND_KEY.fullmatch(key))
            overload = replace(overload, tags=tuple(sorted(tags)), backends=tuple(backends))
            prose = _own_prose(qualified, schema, place, spec.napoleon)
            collector.add(namespace, schema.name, overload, prose)

    library = collector.library(spec)
    aliases = _aliases(modules)
    operators = (_finished(namespace, operator, aliases) for operator in library.operators)
    library = replace(library, operators=tuple(operators))
    if namespace == "aten":
        library = replace(library, version=str(torch.__version__))
    return library


def _schemas(namespace: str, spec: TorchSpec) -> list[tuple[str, str]]:
    names = torch_internals.overload_names()
    own = (name for name in names if name.startswith(f"{namespace}::"))
    schemas = [(name, text) for name in own if (text := torch_internals.schema_text(name))]
    if not schemas:
        loaded = (
            ", ".join((*spec.registering_modules(), *map(str, spec.libraries)))
            or "nothing but torch"
        )
        known = sorted({name.partition("::")[0] for name in names})
        raise OpdocsError(
            f"torch has no operator in the namespace {namespace!r} after loading {loaded}. "
            "Set 'import' to the module that defines them, or 'namespace' to one of: "
            f"{', '.join(known)}."
        )
    return schemas


def _definition_line(qualified: str, block: Location | None) -> Location | None:
    """The line that names the operator, where the file of its library block is at hand."""
    lines = linecache.getlines(block.file) if block else []
    if not block or not lines:
        return None
    name = re.compile(rf"[\"':]{re.escape(qualified.partition('::')[2])} ?[(\"']")
    numbers = range(block.line, len(lines) + 1)
    return Location(block.file, next((n for n in numbers if name.search(lines[n - 1])), block.line))


def _with_readable_defaults(schema: Schema, written: str | None, place: Location | None) -> Schema:
    """The live schema has numbers for names, and 17 digits for a float."""
    as_written: dict[str, str | None] = {}
    with contextlib.suppress(SchemaError):
        as_written = {p.name: p.default for p in parse_schema(written or "").parameters}

    def readable(parameter: Parameter) -> str | None:
        default = as_written.get(parameter.name) or parameter.default
        if default is None:
            return None
        if default.isdigit():
            if parameter.name == "reduction" and default in _REDUCTIONS and not written:
                source = "".join(linecache.getlines(place.file)) if place else ""
                if schema.namespace == "aten" or "reduction=Mean" in source:
                    return _REDUCTIONS[default]
            return torch_internals.enum_name(parameter.type.rstrip("?"), int(default)) or default
        if default.startswith(('"', "'")):
            # It may have come from this machine's environment when the library was imported.
            default = Redactor().redact(default)
        if default.startswith('"'):
            return re.sub(r"\\(.)", lambda m: "'" if m[1] == "'" else m[0], default)
        if written:
            return default
        return re.sub(r"\d+\.\d*(e[+-]?\d+)?", lambda number: repr(float(number[0])), default)

    parameters = (replace(p, default=readable(p)) for p in schema.parameters)
    return replace(schema, parameters=tuple(parameters))


def _as_in_file(schema: Schema, in_file: dict[str, Overload], place: Location | None) -> Overload:
    """aten's own file has the spelling that its readers know, and says what is a method."""
    live = schema.to_overload(place)
    declared = in_file.get(dotted(schema.name, schema.overload))
    if (
        declared
        and "generated" not in declared.tags
        and [a.name for a in declared.arguments] == [a.name for a in live.arguments]
    ):
        return declared
    return live


def _own_prose(
    qualified: str, schema: Schema, place: Location | None, napoleon: Napoleon
) -> Prose | None:
    holders = (
        torch_internals.custom_op_function(qualified),
        torch_internals.overload_callable(qualified),
        torch_internals.packet(qualified),
    )
    for holder in holders:
        if prose := callables.prose_of(holder, schema.name, napoleon):
            return replace(prose, location=prose.location or place)
    return None


def _aliases(modules: Iterable[Any]) -> dict[str, dict[str, Wrapper]]:
    """The public names under which *modules* offer operators themselves."""
    aliases: dict[str, dict[str, Wrapper]] = {}
    for module in modules:
        for name, member in vars(module).items():
            qualified = torch_internals.operator_behind(member)
            if not qualified or name.startswith("_"):
                continue
            names = [f"{module.__name__}.{name}"]
            if function := torch_internals.author_function(member):
                names.append(f"{function.__module__}.{function.__name__}")
            aliases.setdefault(qualified, {}).update({n: Wrapper(n) for n in names})
    return aliases


def _finished(
    namespace: str, operator: Operator, aliases: dict[str, dict[str, Wrapper]]
) -> Operator:
    def declaration_order(overload: Overload) -> tuple[bool, bool, Location]:
        writes_out = any(argument.is_out for argument in overload.arguments)
        return writes_out, overload.location is None, overload.location or Location("")

    overloads = tuple(sorted(operator.overloads, key=declaration_order))
    qualified = f"{namespace}::{operator.name}"
    found = (
        *aliases.get(qualified, {}).values(),
        Wrapper(f"torch.ops.{namespace}.{operator.name}"),
    )
    return replace(operator, overloads=overloads, wrappers=found, location=overloads[0].location)
