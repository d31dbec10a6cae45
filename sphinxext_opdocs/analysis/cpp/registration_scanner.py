"""Walking one statement's tokens, for the calls that define operators and register kernels."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import chain

from sphinxext_opdocs.analysis.cpp import call_arguments, comments, pybind
from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments, arguments_of, string_of
from sphinxext_opdocs.analysis.cpp.conditional_texts import builds_of
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.guards import conjunction
from sphinxext_opdocs.analysis.cpp.outline import CppFunction, Span
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition, Registry
from sphinxext_opdocs.support.errors import OpdocsError

_LIBRARY_MACRO = re.compile(r"(STABLE_|MAKE_)?TORCH_LIBRARY(_FRAGMENT|_IMPL)?(_EXPAND)?")
_LIBRARY_CLASSES = ("Library", "StableLibrary")
_OLD_REGISTRY = "RegisterOperators"
#: What ``m.impl`` is given in place of a kernel, to skip a dispatch key or to refuse it.
_NO_KERNEL = re.compile(r"makeFallthrough|NotImplementedFallback|makeNamedNotSupported")
_SCHEMA_START = re.compile(r"[\w:. ]+\(.*\)\s*->", re.DOTALL)
_OPERATOR_NAME = re.compile(r"[\w:.]+")
_MEMBER_ACCESS = (".", "->")
#: These may be given a library, and register nothing.
_NO_HELPERS = ("move", "if", "TORCH_CHECK")
_ADD_ITS_FILE = "Add the file that defines it to 'path'"
_MAX_NESTED_HELPERS = 8
#: How far behind an unknown variable its schema is looked for.
_MAX_SCHEMA_TOKENS = 200


@dataclass(frozen=True)
class LibraryBlock:
    """What a variable of the type ``torch::Library``, or a pybind11 module, was made with."""

    #: Empty if it is unknown, as for the parameter of a helper that no block calls.
    namespace: str = ""
    #: The dispatch key of ``TORCH_LIBRARY_IMPL``.
    key: str = ""
    is_module: bool = False
    #: Whether the variable ends with its block. One made by a constructor may be used further down.
    is_local: bool = True


@dataclass
class ScanResult:
    """What the scanners of one project share and fill in."""

    functions: Functions
    #: Whether to also report unreadable kernels, and calls that only might register something.
    is_thorough: bool
    operators: Registry = field(default_factory=Registry)
    #: The functions of pybind11 modules, each with its module as its namespace.
    bindings: Registry = field(default_factory=Registry)
    #: The functions that were scanned as part of a library block that calls them.
    helpers: set[Span] = field(default_factory=set)


class Scanner:
    """Scans one top-level statement, or the body of a helper function that is given a library.

    A method that takes an *index* reads the construct whose first name is the token there.
    """

    def __init__(
        self,
        result: ScanResult,
        tokens: list[Token],
        libraries: dict[str, LibraryBlock],
        constants: Mapping[str, str],
        callers: tuple[Token, ...] = (),
    ) -> None:
        """*libraries* has the library variables by name, and gains those that *tokens* declare.

        *constants* are the known string variables, and *callers* the calls that led to a helper.
        """
        self._result = result
        self._tokens = tokens
        self._libraries = libraries
        self._constants = constants
        self._callers = callers
        #: The library that was opened last. A helper starts inside the first that it is given.
        self._block: LibraryBlock | None = None
        if callers:
            self._block = next(iter(libraries.values()), None)
        self._lines_with_definition: set[int] = set()

    def scan(self) -> None:
        for index, token in enumerate(self._tokens):
            if token.text.isidentifier():
                with self._declaration(token, self._block):
                    self._visit_name(index)
            elif self._block and token.text.lstrip().startswith("#"):
                # The only directive that is left among the tokens is an unresolved #include.
                include = token.text.strip()
                with self._declaration(token, self._block):
                    raise OpdocsError(
                        f"{include} is not found. Add it to 'path'",
                        code="missing-include",
                        subject=include,
                    )

    def _declaration(
        self, token: Token, library: LibraryBlock | None
    ) -> AbstractContextManager[None]:
        """A block in which an error becomes a problem of *library*, at the line of *token*."""
        namespace = library.namespace if library else ""
        return self._registry(library).declaration(token.location, namespace)

    def _registry(self, library: LibraryBlock | None) -> Registry:
        return self._result.bindings if library and library.is_module else self._result.operators

    def _visit_name(self, index: int) -> None:
        if self._text(index - 1) in _MEMBER_ACCESS:
            return  # a method is read together with the variable before it
        name, following = self._text(index), self._text(index + 1)
        if following == "(" and (_LIBRARY_MACRO.fullmatch(name) or name == "PYBIND11_MODULE"):
            self._read_library_macro(index)
        elif name in _LIBRARY_CLASSES:
            self._read_library_class(index)
        elif name == _OLD_REGISTRY:
            self._read_old_registry(index)
        elif following in _MEMBER_ACCESS:
            self._read_variable(index)
        elif self._block and following in ("(", "<"):
            self._read_call(index)

    def _read_library_macro(self, index: int) -> None:
        """Read ``TORCH_LIBRARY(ns, m)``, ``TORCH_LIBRARY_IMPL(ns, CPU, m)`` and their like."""
        macro, arguments = self._text(index), arguments_of(self._tokens, index + 1)
        # MAKE_TORCH_LIBRARY(ns) is an expression, and so names no variable.
        is_expression = macro.startswith("MAKE_")
        required_count = 1 if is_expression else 2
        if len(arguments) < required_count or not all(arguments):
            raise OpdocsError(
                "the library macro needs a namespace and a variable", code="bad-library-macro"
            )
        has_key = "_IMPL" in macro and len(arguments) > 1
        self._block = LibraryBlock(
            namespace=_namespace_in(arguments[0]),
            key=arguments[1][-1].text if has_key else "",
            is_module=macro == "PYBIND11_MODULE",
            is_local=not is_expression,
        )
        if is_expression:
            self._read_library_expression(self._block, index, index + 1)
        else:
            variable = arguments[1] if self._block.is_module else arguments[-1]
            self._libraries[variable[-1].text] = self._block

    def _read_library_class(self, index: int) -> None:
        """Read a parameter ``Library& m``, or a constructor ``Library m(kind, ns, key, ...)``."""
        following = self._text(index + 1)
        is_parameter = following in ("&", "*") and self._text(index + 3) in (",", ")")
        if is_parameter:
            self._libraries.setdefault(self._text(index + 2), LibraryBlock())
            return
        opening = index + 1 if following in ("(", "{") else index + 2
        is_class_definition = self._text(index - 1) in ("class", "struct")
        if is_class_definition or self._text(opening) not in ("(", "{"):
            return
        arguments = arguments_of(self._tokens, opening)
        if len(arguments) < 3:
            return
        _kind, namespace_tokens, key_tokens, *_ = arguments
        namespace = string_of(namespace_tokens, self._constants)
        if key_tokens and key_tokens[0].is_string:
            key = key_tokens[0].value
        else:
            key = call_arguments.dispatch_key_in(key_tokens)
        self._block = LibraryBlock(namespace, key, is_local=False)
        if following.isidentifier():
            self._libraries[following] = self._block
        else:
            self._read_library_expression(self._block, index, opening)

    def _read_library_expression(self, library: LibraryBlock, index: int, opening: int) -> None:
        """Note the variable that a new *library* is assigned to, and read the calls chained to it.

        *opening* is the bracket of the call that makes the library.
        """
        closing = call_arguments.closing_of(self._tokens, opening)
        while index > 0 and self._text(index) not in ("=", ";", "{"):
            index -= 1
        if self._text(index) == "=":
            self._libraries[self._text(index - 1)] = library
        self._read_methods(closing, library)

    def _read_variable(self, index: int) -> None:
        """Read ``variable.method(...)``, if the variable is a library."""
        library = self._libraries.get(self._text(index))
        if library is None and self._calls_def_with_schema(index):
            # The variable cannot be traced, but no other class has a `def` that takes a schema.
            library = LibraryBlock()
        if library is not None:
            self._read_methods(index, library)

    def _calls_def_with_schema(self, index: int) -> bool:
        if self._text(index + 2) != "def" or self._text(index + 3) != "(":
            return False
        after_parenthesis = self._tokens[index + 4 : index + _MAX_SCHEMA_TOKENS]
        arguments = call_arguments.split_at_commas(after_parenthesis)
        return bool(_SCHEMA_START.match(call_arguments.literals_in(arguments[0])))

    def _read_methods(self, receiver: int, library: LibraryBlock) -> None:
        """Read the chain ``.def(...).impl(...)`` behind the token at *receiver*.

        It stops at a method with template arguments, since ``class_<T>`` returns no library.
        """
        end = receiver
        while self._text(end + 1) in _MEMBER_ACCESS and self._text(end + 3) == "(":
            dot, method, opening = self._tokens[end + 1], self._tokens[end + 2], end + 3
            arguments = arguments_of(self._tokens, opening)
            # A chained call starts its line with the dot, any other with the variable before it.
            comment = dot.comment or self._tokens[end].comment
            with self._declaration(method, library):
                if method.text == "def_submodule" and self._text(receiver - 1) == "=":
                    submodule = f"{library.namespace}.{string_of(arguments[0], self._constants)}"
                    variable = self._text(receiver - 2)
                    self._libraries[variable] = replace(library, namespace=submodule)
                elif method.text == "def":
                    self._define(method._replace(comment=comment), arguments, library)
                elif method.text == "impl":
                    self._add_kernel(arguments, library)
            end = call_arguments.closing_of(self._tokens, opening)

    def _read_old_registry(self, index: int) -> None:
        """Read ``RegisterOperators(...).op(...).op(...)``. Any of the calls may define one."""
        has_variable_name = self._text(index + 1).isidentifier()
        opening = index + 2 if has_variable_name else index + 1
        while self._text(opening) == "(":
            arguments = arguments_of(self._tokens, opening)
            dot, method = self._tokens[opening - 2], self._tokens[opening - 1]
            texts = [token.text for token in arguments[0]]
            if "schema" in texts and "options" in texts:  # op(options().schema(...).kernel(...))
                options = arguments[0]
                schema = arguments_of(options, texts.index("schema") + 1)[0]
                arguments = [schema, options]
            if arguments[0]:
                self._define(method._replace(comment=dot.comment), arguments, LibraryBlock())
            closing = call_arguments.closing_of(self._tokens, opening)
            if self._text(closing + 2) != "op":
                break
            opening = closing + 3

    def _define(self, call: Token, arguments: Arguments, library: LibraryBlock) -> None:
        """Add an overload for each build of the schema in one ``def``, and any kernel."""
        schema, *extras = arguments
        tags = call_arguments.tags_in(list(chain.from_iterable(extras)))
        functions = [extra for extra in extras if call_arguments.may_be_function(extra)]
        guards = self._guards_around(call)
        # All that one macro defines is on one line, and its comment is only about the first.
        comment = "" if call.line in self._lines_with_definition else call.comment
        self._lines_with_definition.add(call.line)

        # The call goes in front, so that its own guards are taken to hold.
        for build in builds_of([call, *schema]):
            built_schema = build.tokens[1:]
            text = string_of(built_schema, self._constants)
            found = OperatorDefinition.parse(text, library.namespace, call.location)
            if library.is_module:
                found = pybind.described(found, extras, self._result.functions, call.file)
            condition = conjunction(guards + build.conditions)
            overload = replace(found.overload, tags=tags, condition=condition)
            prose = found.prose or comments.prose_of(comment, found.name, call.location)
            self._registry(library).define(replace(found, overload=overload, prose=prose))
            if functions and not library.is_module:
                self._add_kernel([built_schema, functions[0]], library)

    def _guards_around(self, call: Token) -> tuple[str, ...]:
        """The guards of *call*, after those of the calls that led to this helper."""
        guards: list[str] = []
        for token in (*self._callers, call):
            guards += token.guards
        return tuple(dict.fromkeys(guards))

    def _add_kernel(self, arguments: Arguments, library: LibraryBlock) -> None:
        """Add the kernel of ``impl(name, function)`` or ``impl(name, key, function)``."""
        after_name = list(chain.from_iterable(arguments[1:]))
        if _NO_KERNEL.search(spelled(after_name)):
            return
        key = call_arguments.dispatch_key_in(after_name) or library.key
        try:
            name = string_of(arguments[0], self._constants)
            function = call_arguments.function_in(arguments[-1])
            kernel = Kernel.parse(name, library.namespace, key, function)
        except OpdocsError as error:
            if self._result.is_thorough:
                raise OpdocsError(
                    f"a kernel is left out: {error.message}",
                    code="bad-kernel",
                    subject=error.subject,
                ) from None
        else:
            self._result.operators.kernels.append(kernel)

    def _read_call(self, index: int) -> None:
        """Read a call inside a block. A helper or an unknown macro may register more."""
        call = self._tokens[index]
        opening = call_arguments.after_template_arguments(self._tokens, index + 1)
        if self._text(opening) != "(" or call.text in _NO_HELPERS:
            return
        try:
            arguments = arguments_of(self._tokens, opening)
        except OpdocsError:
            return
        # For each argument, the library that it is, if any.
        passed = [self._libraries.get(spelled(argument).lstrip("&*")) for argument in arguments]
        if call.text.isupper():
            self._check_unknown_macro(call.text, arguments, is_given_library=any(passed))
        elif any(passed):
            self._read_helper_call(call, arguments, passed)

    def _check_unknown_macro(
        self, name: str, arguments: Arguments, *, is_given_library: bool
    ) -> None:
        """Raise an error if a macro whose definition is missing looks as if it registers."""
        assert self._block is not None
        first_string = call_arguments.literals_in(arguments[0])
        is_for_kernels = bool(self._block.key) or "IMPL" in name or "DISPATCH" in name
        is_given_schema = "->" in first_string
        if not is_for_kernels and (is_given_library or is_given_schema):
            raise OpdocsError(
                f"the macro {name} may define an operator. {_ADD_ITS_FILE}",
                code="unknown-macro",
                subject=name,
            )
        is_given_name = bool(_OPERATOR_NAME.fullmatch(first_string))
        if self._result.is_thorough and (is_given_library or is_given_name):
            raise OpdocsError(
                f"the macro {name} may register a kernel. {_ADD_ITS_FILE}",
                code="unknown-macro",
                subject=name,
            )

    def _read_helper_call(
        self, call: Token, arguments: Arguments, passed: list[LibraryBlock | None]
    ) -> None:
        helpers = self._result.functions.definitions([call.text], call.file, len(arguments))
        is_given_module = any(library and library.is_module for library in passed)
        if not helpers and self._result.is_thorough and not is_given_module:
            raise OpdocsError(
                f"the function {call.text} may define operators. {_ADD_ITS_FILE}",
                code="unknown-function",
                subject=call.text,
            )
        if len(self._callers) < _MAX_NESTED_HELPERS:
            for helper in helpers:
                self._scan_helper(helper, call, arguments, passed)

    def _scan_helper(
        self,
        helper: CppFunction,
        call: Token,
        arguments: Arguments,
        passed: list[LibraryBlock | None],
    ) -> None:
        """Scan a helper's body, with the libraries and string literals that the call gives it."""
        functions = self._result.functions
        libraries: dict[str, LibraryBlock] = {}
        constants = dict(self._constants)
        parameters = functions.parameters(helper)
        for parameter, argument, library in zip(parameters, arguments, passed, strict=False):
            if library:
                libraries[parameter.name] = library
            if call_arguments.is_literal_string(argument):
                constants[parameter.name] = call_arguments.literals_in(argument)
        self._result.helpers.add(helper.span)
        tokens = functions.project.tokens(helper.span)
        body_start = next((index for index, token in enumerate(tokens) if token.text == "{"), 0)
        callers = (*self._callers, call)
        Scanner(self._result, tokens[body_start:], libraries, constants, callers).scan()

    def _text(self, index: int) -> str:
        """The text of the token at *index*, which is empty outside the statement."""
        return self._tokens[index].text if 0 <= index < len(self._tokens) else ""


def _namespace_in(argument: list[Token]) -> str:
    """The namespace that a library macro's first argument gives.

    An unknown macro, as in ``CONCAT(TORCH_EXTENSION_NAME, _ops)``, is taken to join its arguments.
    """
    words = [token.text for token in argument if re.match(r"\w", token.text)]
    is_macro_call = len(words) > 1
    return "".join(words[1:] if is_macro_call else words)
