"""Turning one call of ``def`` on a pybind11 or nanobind module, or on a class, into overloads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.bound_functions import BoundFunction
from sphinxext_opdocs.analysis.cpp.call_arguments import (
    Arguments,
    string_of,
    template_arguments_of,
)
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.guards import conjunction
from sphinxext_opdocs.analysis.cpp.scan_result import LibraryBlock
from sphinxext_opdocs.analysis.cpp.signatures.cpp_types import CppType
from sphinxext_opdocs.analysis.cpp.signatures.declared import Signature, SignatureFinder
from sphinxext_opdocs.analysis.cpp.signatures.pybind import Annotations
from sphinxext_opdocs.analysis.cpp.signatures.references import Reference, Variables, reference_in
from sphinxext_opdocs.analysis.cpp.signatures.written import written_overload
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.analysis.registry import CATCH_ALL, Kernel, OperatorDefinition
from sphinxext_opdocs.model import Overload
from sphinxext_opdocs.prose.docstrings import from_docstring
from sphinxext_opdocs.support.errors import OpdocsError


class Binder:
    """Reads the call whose method, ``def`` or ``def_static``, is the token *call*."""

    def __init__(
        self,
        functions: Functions,
        call: Token,
        module: LibraryBlock,
        constants: Mapping[str, str],
        variables: Variables,
    ) -> None:
        self._finder = SignatureFinder(functions, call)
        self._call = call
        self._module = module
        self._constants = constants
        self._variables = variables
        self._is_method = bool(module.cpp_class) and call.text == "def"

    def read(self, arguments: Arguments, guards: tuple[str, ...]) -> list[BoundFunction]:
        """*arguments* are those of one build, which has the *guards*."""
        first, *rest = arguments
        if self._is_method and len(first) > 1 and not first[0].is_string:
            return self._constructor(first, rest, guards)
        name = string_of(first, self._constants)
        if not name.isidentifier():
            raise OpdocsError(f"{name!r} is no function's name", code="bad-schema", subject=name)
        if self._is_method and name.startswith("__") and name not in ("__call__", "__init__"):
            return []

        reference = reference_in(rest[0] if rest else [], self._variables)
        annotations = Annotations.parse(rest[1:], self._constants)
        found = self._finder.signatures(reference, lambda one: annotations.fit(self._called(one)))
        signatures = [self._called(signature) for signature in found]
        namespace = self._module.namespace
        if self._is_method and name == "__init__":
            return self._called_as_class(signatures, annotations, guards)
        kernel = Kernel(namespace, name, CATCH_ALL, reference.tokens, self._call.location)
        bound = []
        for definition in self._definitions(namespace, name, signatures, annotations, guards):
            # A written signature may have other arguments than the function has parameters.
            count = len(definition.overload.arguments)
            is_callable = not signatures or any(len(one.types) == count for one in signatures)
            has_kernel = is_callable and not self._is_method
            bound.append(self._bound(definition, kernel if has_kernel else None))
        return bound

    def _called(self, signature: Signature) -> Signature:
        """Without the object, which a lambda or a free function gets as its first parameter."""
        if self._is_method and not signature.has_this:
            return signature._replace(types=signature.types[1:], names=signature.names[1:])
        return signature

    def _constructor(
        self, init: list[Token], extras: Arguments, guards: tuple[str, ...]
    ) -> list[BoundFunction]:
        """Read ``py::init<int, bool>()`` or ``py::init(f)``."""
        texts = [token.text for token in init]
        if "init" not in texts[:3] or texts[-1] != ")":
            return []  # an operator, or the support for pickling
        behind = texts.index("init") + 1
        annotations = Annotations.parse(extras, self._constants)
        if texts[-2] == "(":
            written = template_arguments_of(init[:-2])
            types = self._finder.types_of(written)
            # The constructor that has these types gives them their names.
            own_name = Token(self._module.cpp_class)
            named = self._finder.signatures(Reference([own_name, Token("::"), own_name], written))
            signatures = named or [Signature(types, ("",) * len(types), CppType(""))]
        else:
            factory = reference_in(init[behind + 1 : -1], self._variables)
            signatures = self._finder.signatures(factory)
        return self._called_as_class(signatures, annotations, guards)

    def _called_as_class(
        self, signatures: list[Signature], annotations: Annotations, guards: tuple[str, ...]
    ) -> list[BoundFunction]:
        """A constructor has the name of its class, and stands in the module."""
        module, _, name = self._module.namespace.rpartition(".")
        signatures = [
            one._replace(result=CppType(name)) for one in signatures if annotations.fit(one)
        ]
        definitions = self._definitions(module, name, signatures, annotations, guards)
        return [self._bound(definition, None) for definition in definitions]

    def _definitions(
        self,
        namespace: str,
        name: str,
        signatures: list[Signature],
        annotations: Annotations,
        guards: tuple[str, ...],
    ) -> list[OperatorDefinition]:
        """One for each of the *signatures*, or one with unknown arguments if there is none."""
        location = self._call.location
        bare = Overload(
            "",
            f"{name}(...)",
            signature_unknown=True,
            condition=conjunction(guards),
            location=location,
        )
        docstring = from_docstring(annotations.docstring, name, location)
        unknown = OperatorDefinition(namespace, name, bare, docstring, is_bound=True)
        if written := written_overload(annotations.written_signature, name, bare):
            places = signatures[0].places if signatures else ()
            return [replace(unknown, overload=written, declarations=places)]
        definitions = []
        for signature in signatures:
            overload = signature.overload(name, bare, annotations.arguments(signature))
            overload = replace(overload, condition=conjunction(guards + signature.guards))
            definitions.append(replace(unknown, overload=overload, declarations=signature.places))
        return definitions or [unknown]

    def _bound(self, definition: OperatorDefinition, kernel: Kernel | None) -> BoundFunction:
        owner = self._module.namespace if self._module.cpp_class else ""
        return BoundFunction(definition, kernel, self._module.file, owner)
