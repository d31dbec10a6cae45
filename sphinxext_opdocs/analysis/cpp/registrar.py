"""Turning one call of ``def`` or ``impl`` into definitions and kernels."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

from sphinxext_opdocs.analysis.cpp import call_arguments, comments, dispatch_keys
from sphinxext_opdocs.analysis.cpp.binder import Binder
from sphinxext_opdocs.analysis.cpp.bound_functions import BoundFunction
from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments, arguments_of, string_of
from sphinxext_opdocs.analysis.cpp.conditional_texts import builds_of
from sphinxext_opdocs.analysis.cpp.guards import conjunction
from sphinxext_opdocs.analysis.cpp.scan_result import LibraryBlock, ScanResult
from sphinxext_opdocs.analysis.cpp.signatures.declared import SignatureFinder
from sphinxext_opdocs.analysis.cpp.signatures.inferred import arguments_of_schema
from sphinxext_opdocs.analysis.cpp.signatures.references import Variables, reference_in
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition
from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose.prose_detection import is_sentence
from sphinxext_opdocs.support.errors import OpdocsError

#: What ``m.impl`` is given in place of a kernel, to skip a dispatch key or to refuse it.
_NO_KERNEL = re.compile(r"makeFallthrough|NotImplementedFallback|makeNamedNotSupported")
#: The start of a comment that heads a group of functions.
_ABOUT_SEVERAL = re.compile(r"(?i)\s*(these|those|the following|all|below)\b")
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
        return comments.prose_of(self._result.comments.of_call(call), name, call.location)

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
            guards = self.guards_around(call) + build.conditions
            overload = replace(found.overload, tags=tags, condition=conjunction(guards))
            found = replace(found, overload=overload, prose=prose)
            for definition in self._with_inferred_schema(found, function, call, guards) or [found]:
                self._result.operators.define(definition)
        self._lines_with_definition.add(call.location)
        return [build.tokens[1:] for build in builds]

    def _with_inferred_schema(
        self, found: OperatorDefinition, function: list[Token], call: Token, guards: tuple[str, ...]
    ) -> list[OperatorDefinition]:
        """If *found* has only a name, a copy with each schema that torch infers in some build."""
        if not found.overload.signature_unknown:
            return []
        reference = reference_in(function, self._variables)
        definitions = []
        for signature in SignatureFinder(self._result.functions, call).signatures(reference):
            arguments = arguments_of_schema(signature)
            overload = signature.overload(found.name, found.overload, arguments)
            overload = replace(overload, condition=conjunction(guards + signature.guards))
            definitions.append(replace(found, overload=overload, declarations=signature.places))
        return definitions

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
            self._result.operators.kernels.append(replace(kernel, guards=self.guards_around(call)))

    # pybind11 and nanobind

    def bind(
        self, call: Token, arguments: Arguments, module: LibraryBlock, *, heads_group: bool
    ) -> None:
        """Read ``def(name, f, ...)`` on a module or a class.

        *heads_group* says that the next line has another call, with no comment of its own.
        """
        binder = Binder(self._result.functions, call, module, self._constants, self._variables)
        for conditions, built in _builds_of_call(call, arguments):
            for found in binder.read(built, self.guards_around(call) + conditions):
                self._result.bound.append(self._with_comment(found, call, heads_group))
        self._lines_with_definition.add(call.location)

    def alias(
        self,
        call: Token,
        name: list[Token],
        module: LibraryBlock,
        original: list[Token],
        original_module: LibraryBlock,
    ) -> None:
        """Give the function that is bound as *original*, if there is one, a further *name*."""
        wanted = (original_module.namespace, call_arguments.literals_in(original), module.file)
        for found in list(self._result.bound):
            if (found.definition.namespace, found.definition.name, found.module_file) == wanted:
                new_name = string_of(name, self._constants)
                self._result.bound.append(found.as_alias(module.namespace, new_name, call.location))

    def _with_comment(self, bound: BoundFunction, call: Token, heads_group: bool) -> BoundFunction:
        """The comment above a ``def`` stands in for a docstring that says little.

        It may be about a whole group instead. That is likely if two of these hold: more calls
        follow it closely, the function has a docstring of its own, or the comment is only a title.
        """
        definition = bound.definition
        if is_sentence(definition.prose) or _ABOUT_SEVERAL.match(call.comment):
            return bound
        comment = self._comment_of(call, definition.name)
        lines = self._result.comments.of_call(call).split("\n")
        is_text = any(is_sentence(Prose(line)) for line in lines)
        drawbacks = [heads_group, definition.prose is not None, not is_text]
        if comment and sum(drawbacks) < 2:
            return bound._replace(definition=replace(definition, prose=comment))
        return bound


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
