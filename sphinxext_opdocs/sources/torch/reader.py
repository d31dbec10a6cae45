"""Importing a library, and asking torch's dispatcher for the operators of its namespace."""

from __future__ import annotations

import linecache
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Library, Location, Operator, Overload, Prose, Wrapper, dotted
from sphinxext_opdocs.model.schema import Schema, parse_schema
from sphinxext_opdocs.probe.recording.private_scalars import Redactor
from sphinxext_opdocs.prose.docstrings import NapoleonSettings
from sphinxext_opdocs.sources.common import callables
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.native_functions.reader import installed_overloads
from sphinxext_opdocs.sources.torch import TorchSpec
from sphinxext_opdocs.sources.torch.readable_defaults import with_readable_defaults
from sphinxext_opdocs.support import importing, torch_internals
from sphinxext_opdocs.support.errors import OpdocsError

#: The dispatch keys of kernels that compute, unlike those of autograd, autocast or Meta.
_BACKEND_KEY = re.compile(
    r"(Sparse(Csr)?|Quantized|NestedTensor|Mkldnn)?(CPU|CUDA|MPS|XPU|MTIA|HPU|XLA|PrivateUse1)"
    r"|Composite\w+icitAutograd\w*"
)


def read(spec: TorchSpec) -> Library:
    torch = importing.require("torch")
    namespace = spec.wanted_namespace
    with torch_internals.recording_definitions() as definitions:
        modules = _import_library(spec)
    if spec.samples and not callable(importing.import_object(spec.samples, "samples")):
        raise OpdocsError(f"{spec.samples!r} is not a function. Correct the 'samples' setting.")

    native_functions = installed_overloads() if namespace == "aten" else {}
    redactor = Redactor()  # after the imports, which may add to the environment
    collector = Collector()
    for qualified, text in _schemas(namespace, spec):
        written_schema, recorded_location = definitions.get(qualified, (None, None))
        library_block, dispatch_keys = torch_internals.registration(qualified)
        location = (
            _custom_op_location(qualified)
            or recorded_location
            or _definition_line(qualified, library_block)
        )
        with collector.declaration(location or Location(qualified)):
            schema = with_readable_defaults(parse_schema(text), written_schema, location, redactor)
            overload = _overload(schema, native_functions, location)
            tags = sorted(tag.name for tag in torch_internals.overload_callable(qualified).tags)
            backends = sorted(key for key in dispatch_keys if _BACKEND_KEY.fullmatch(key))
            overload = replace(overload, tags=tuple(tags), backends=tuple(backends))
            prose = _own_prose(qualified, schema, location, spec.napoleon)
            collector.add(namespace, schema.name, overload, prose)

    library = collector.library(spec)
    aliases = _aliases(modules)
    operators = (
        _with_wrappers(_in_declaration_order(operator), namespace, aliases)
        for operator in library.operators
    )
    library = replace(library, operators=tuple(operators))
    if namespace == "aten":
        library = replace(library, version=str(torch.__version__))
    return library


def _import_library(spec: TorchSpec) -> list[Any]:
    """Import all that may register operators, and return the modules that may offer them."""
    modules = importing.load_torch_library(spec.registering_modules(), spec.libraries)
    holders = [importing.import_object(name, "python") for name in spec.python or ()]
    for name in spec.wrappers.values():
        importing.import_object(name, "wrappers")
    return [*modules, *holders]


def _schemas(namespace: str, spec: TorchSpec) -> list[tuple[str, str]]:
    """Return the ``namespace::name.overload`` and the schema of each overload in *namespace*."""
    all_names = torch_internals.overload_names()
    schemas = []
    for name in all_names:
        if name.startswith(f"{namespace}::") and (text := torch_internals.schema_text(name)):
            schemas.append((name, text))
    if not schemas:
        loaded = ", ".join((*spec.registering_modules(), *map(str, spec.libraries)))
        known = sorted({name.partition("::")[0] for name in all_names})
        raise OpdocsError(
            f"torch has no operator in the namespace {namespace!r} after loading "
            f"{loaded or 'nothing but torch'}. "
            "Set 'import' to the module that defines them, or 'namespace' to one of: "
            f"{', '.join(known)}."
        )
    return schemas


def _custom_op_location(qualified: str) -> Location | None:
    """Return the location of the function under ``@custom_op``, for an operator made that way."""
    function = torch_internals.custom_op_function(qualified)
    return callables.location_of(function) if function else None


def _definition_line(qualified: str, library_block: Location | None) -> Location | None:
    """Return the first line from *library_block* on that names the overload in a string.

    torch only knows where the block, such as ``TORCH_LIBRARY``, starts. The result is that start
    if no line names the overload, and None if the file is not on this machine.
    """
    if library_block is None:
        return None
    lines = linecache.getlines(library_block.file)
    if not lines:
        return None
    name = re.escape(qualified.partition("::")[2])
    # The name follows a quote or `::`, and comes before its parameters or the closing quote.
    mention = re.compile(rf"[\"':]{name} ?[(\"']")
    for number in range(library_block.line, len(lines) + 1):
        if mention.search(lines[number - 1]):
            return Location(library_block.file, number)
    return library_block


def _overload(
    schema: Schema, native_functions: dict[str, Overload], location: Location | None
) -> Overload:
    """Return the overload as ``native_functions.yaml`` declares it, or else as *schema* does.

    The file has the spelling that aten's users know, and says which overloads are methods.
    """
    live = schema.to_overload(location)
    declared = native_functions.get(dotted(schema.name, schema.overload))
    if declared is None or "generated" in declared.tags:
        return live
    has_same_arguments = [a.name for a in declared.arguments] == [a.name for a in live.arguments]
    return declared if has_same_arguments else live


def _own_prose(
    qualified: str, schema: Schema, location: Location | None, napoleon: NapoleonSettings
) -> Prose | None:
    """Return the docstring of the ``@custom_op`` function, the overload or the operator."""
    candidates = (
        torch_internals.custom_op_function(qualified),
        torch_internals.overload_callable(qualified),
        torch_internals.packet(qualified),
    )
    for candidate in candidates:
        if prose := callables.prose_of(candidate, schema.name, napoleon):
            return replace(prose, location=prose.location or location)
    return None


def _aliases(modules: Iterable[Any]) -> dict[str, list[str]]:
    """Return the public Python names that are bound to each ``namespace::name``.

    After ``blur = torch.ops.mylib.blur`` in the module ``mylib``, ``mylib.blur`` is such a name.
    """
    aliases: dict[str, list[str]] = {}
    for module in modules:
        for name, member in vars(module).items():
            qualified = torch_internals.operator_behind(member)
            if not qualified or name.startswith("_"):
                continue
            names = aliases.setdefault(qualified, [])
            names.append(f"{module.__name__}.{name}")
            if function := torch_internals.author_function(member):
                names.append(f"{function.__module__}.{function.__name__}")
    return aliases


def _in_declaration_order(operator: Operator) -> Operator:
    """Sort the overloads as their file has them, but with the ``out=`` forms last."""

    def order(overload: Overload) -> tuple[bool, bool, Location]:
        writes_out = any(argument.is_out for argument in overload.arguments)
        return writes_out, overload.location is None, overload.location or Location("")

    overloads = tuple(sorted(operator.overloads, key=order))
    return replace(operator, overloads=overloads, location=overloads[0].location)


def _with_wrappers(operator: Operator, namespace: str, aliases: dict[str, list[str]]) -> Operator:
    distinct_aliases = dict.fromkeys(aliases.get(f"{namespace}::{operator.name}", ()))
    names = (*distinct_aliases, f"torch.ops.{namespace}.{operator.name}")
    return replace(operator, wrappers=tuple(Wrapper(name) for name in names))
