"""Turning one call of ``def`` or ``impl`` into definitions and kernels."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

from sphinxext_opdocs.analysis.cpp import call_arguments, comments, dispatch_keys
from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments, arguments_of, string_of
from sphinxext_opdocs.analysis.cpp.conditional_texts import builds_of
from sphinxext_opdocs.analysis.cpp.guards import conjunction
from sphinxext_opdocs.analysis.cpp.scan_result import LibraryBlock, ScanResult
from sphinxext_opdocs.analysis.cpp.signatures.declared import SignatureFinder
from sphinxext_opdocs.analysis.cpp.signatures.inferred import arguments_of_schema
from sphinxext_opdocs.analysis.cpp.signatures.pybind import Annotations
from sphinxext_opdocs.analysis.cpp.signatures.references import Variables, reference_in
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.analysis.registry import CATCH_ALL, Kernel, OperatorDefinition
from sphinxext_opdocs.model import Location, Overload, Prose
from sphinxext_opdocs.prose.docstrings import from_docstring
from sphinxext_opdocs.support.errors import OpdocsError

#: What ``m.impl`` is given in place of a kernel, to skip a dispatch key or to refuse it.
_NO_KERNEL = re.compile(r"makeFallthrough|NotImplementedFallback|makeNamedNotSupported")
_END_OF_ARGUMENT = "end of argument"


class Registrar:
    """Adds what the calls in one statement register to a ``ScanResult``.

    In each method, *call* is the token ``def`` or ``impl``, with the comment above the call.
    """

    def __init__(
        self,
        result: ScanResult,
        constants: Mapping[str, str],
        variables: Variables,
        callers: tuple[Token, ...],
    ) -> None:
        """*constants* are the known strings, and *callers* the calls that led to this statement."""
        self._result = result
        self._constants = constants
        self._variables = variables
        self._callers = callers
        self._lines_with_definition: set[Location] = set()

    def guards_around(self, call: Token) -> tuple[str, ...]:
        """The guards of *call*, after those of the calls that led to this helper."""
        guards: list[str] = []
        for token in (*self._callers, call):
            guards += token.guards
        return tuple(dict.fromkeys(guards))

    def _comment_of(self, call: Token, name: str) -> Prose | None:
        """All that one macro defines is on one line, and its comment is only about the first."""
        if call.location in self._lines_with_definition:
            return None
        return comments.prose_of(call.comment, name, call.location)

    # torch

    def define(self, call: Token, arguments: Arguments, library: LibraryBlock) -> None:
        """Read ``def(schema)``, ``def(schema, f)`` or ``def(name, f)``, each perhaps with tags."""
        schema, *extras = arguments
        tags = call_arguments.tags_in(list(chain.from_iterable(extras)))
        function = next(filter(call_arguments.may_be_function, extras), [])
        for built_schema in self._define_builds(call, schema, function, library, tags):
            if function:
                self.add_kernels(call, [built_schema, function], library)

    def define_in_old_registry(self, call: Token, arguments: Arguments) -> None:
        """Read ``op(schema, f)``, ``op(schema, options)`` or ``op(options.schema(...))``."""
        schema, options = arguments[0], arguments[-1]
        texts = [token.text for token in options]
        if "options" not in texts:
            self.define(call, arguments, LibraryBlock())
            return
        if len(arguments) == 1 and "schema" in texts:
            schema = arguments_of(options, texts.index("schema") + 1)[0]
        kernels = list(dispatch_keys.kernels_in_options(options))
        first_function = kernels[0][-1] if kernels else []
        self._define_builds(call, schema, first_function, LibraryBlock())
        for key_and_function in kernels:
            self.add_kernels(call, [schema, *key_and_function], LibraryBlock())

    def _define_builds(
        self,
        call: Token,
        schema: list[Token],
        function: list[Token],
        library: LibraryBlock,
        tags: tuple[str, ...] = (),
    ) -> Arguments:
        """Add an overload for each build of *schema*, and return the builds."""
        # The call goes in front, so that its own guards are taken to hold.
        builds = builds_of([call, *schema])
        for build in builds:
            text = string_of(build.tokens[1:], self._constants)
            found = OperatorDefinition.parse(text, library.namespace, call.location)
            prose = self._comment_of(call, found.name)
            for overload, guards in self._with_schema(found, function, call):
                condition = conjunction(self.guards_around(call) + build.conditions + guards)
                overload = replace(overload, tags=tags, condition=condition)
                self._result.operators.define(replace(found, overload=overload, prose=prose))
        self._lines_with_definition.add(call.location)
        return [build.tokens[1:] for build in builds]

    def _with_schema(
        self, found: OperatorDefinition, function: list[Token], call: Token
    ) -> Iterator[tuple[Overload, tuple[str, ...]]]:
        """The overload with its own schema, or else with each that torch infers in some build."""
        signatures = []
        if found.overload.signature_unknown:
            reference = reference_in(function, self._variables)
            signatures = SignatureFinder(self._result.functions, call).signatures(reference)
        for signature in signatures:
            arguments = arguments_of_schema(signature)
            yield signature.overload(found.name, found.overload, arguments), signature.guards
        if not signatures:
            yield found.overload, ()

    def add_kernels(self, call: Token, arguments: Arguments, library: LibraryBlock) -> None:
        """Add a kernel for each build of ``impl(name, f)`` or ``impl(name, key, f)``."""
        for _, built in _builds_of_call(call, arguments):
            self._add_kernel(call, built, library)

    def _add_kernel(self, call: Token, arguments: Arguments, library: LibraryBlock) -> None:
        if _NO_KERNEL.search(spelled(list(chain.from_iterable(arguments[1:])))):
            return
        try:
            name = string_of(arguments[0], self._constants)
            key = dispatch_keys.key_of_kernel(arguments[1:], self._constants) or library.key
            function = call_arguments.function_in(arguments[-1])
            kernel = Kernel.parse(
                name, library.namespace, dispatch_keys.checked(key), function, call.location
            )
        except OpdocsError as error:
            if self._result.is_thorough:
                raise OpdocsError(
                    f"a kernel is left out: {error.message}",
                    code="bad-kernel",
                    subject=error.subject,
                ) from None
        else:
            self._result.operators.kernels.append(kernel)

    # pybind11 and nanobind

    def bind(self, call: Token, arguments: Arguments, module: LibraryBlock) -> None:
        """Read ``def(name, f, ...)`` on a module."""
        for conditions, built in _builds_of_call(call, arguments):
            self._bind_in_build(call, built, module, self.guards_around(call) + conditions)
        self._lines_with_definition.add(call.location)

    def _bind_in_build(
        self, call: Token, arguments: Arguments, module: LibraryBlock, guards: tuple[str, ...]
    ) -> None:
        name = string_of(arguments[0], self._constants)
        if not name.isidentifier():
            raise OpdocsError(f"{name!r} is no function's name", code="bad-schema", subject=name)
        reference = reference_in(arguments[1] if arguments[1:] else [], self._variables)
        annotations = Annotations.parse(arguments[2:], self._constants)
        finder = SignatureFinder(self._result.functions, call)

        bare = Overload("", f"{name}(...)", signature_unknown=True, location=call.location)
        overloads = [
            replace(
                signature.overload(name, bare, annotations.arguments(signature)),
                condition=conjunction(guards + signature.guards),
            )
            for signature in finder.signatures(reference, annotations.fit)
        ]
        prose = from_docstring(annotations.docstring, name, call.location)
        prose = prose or self._comment_of(call, name)
        kernel = Kernel(module.namespace, name, CATCH_ALL, reference.tokens, call.location)
        for overload in overloads or [replace(bare, condition=conjunction(guards))]:
            definition = OperatorDefinition(module.namespace, name, overload, prose, is_bound=True)
            self._result.bound.append((definition, kernel))


def _builds_of_call(
    call: Token, arguments: Arguments
) -> Iterator[tuple[tuple[str, ...], Arguments]]:
    """The conditions and the arguments of each call that the open ``#if`` in it can make."""
    tokens = [call]
    for argument in arguments:
        tokens += [*argument, call._replace(text=_END_OF_ARGUMENT)]
    if any(token.text == "{" for token in tokens):
        yield (), arguments  # the conditions in a lambda are its own
        return
    for build in builds_of(tokens):
        built: Arguments = [[]]
        for token in build.tokens[1:-1]:
            if token.text == _END_OF_ARGUMENT:
                built.append([])
            else:
                built[-1].append(token)
        yield build.conditions, [argument for argument in built if argument] or built
