"""Walking one statement's tokens, to find its libraries and modules and where they are passed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp import (
    call_arguments,
    dispatch_keys,
    helper_calls,
    unknown_macros,
)
from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments, arguments_of, string_of
from sphinxext_opdocs.analysis.cpp.functions import qualified_name
from sphinxext_opdocs.analysis.cpp.method_chains import MethodChains
from sphinxext_opdocs.analysis.cpp.registrar import Registrar
from sphinxext_opdocs.analysis.cpp.scan_result import LibraryBlock, ScanResult
from sphinxext_opdocs.analysis.cpp.tokens import MEMBER_ACCESS, PARENTHESES, Token, TokenReader
from sphinxext_opdocs.analysis.cpp.unread_registrations import ADD_ITS_FILE, Cause, Unread
from sphinxext_opdocs.support.errors import OpdocsError

_LIBRARY_MACRO = re.compile(r"(STABLE_|MAKE_)?TORCH_LIBRARY(_FRAGMENT|_IMPL)?(_EXPAND)?")
_MODULE_MACROS = ("PYBIND11_MODULE", "PYBIND11_EMBEDDED_MODULE", "NB_MODULE")
_LIBRARY_CLASSES = ("Library", "StableLibrary")
_BOUND_CLASSES = ("class_", "classh")
_OLD_REGISTRY = "RegisterOperators"
_SCHEMA_START = re.compile(r"[\w:. ]+\(.*\)\s*->", re.DOTALL)
#: These may be given a library, and register nothing.
_NO_HELPERS = ("move", "ref", "if", "TORCH_CHECK")
#: How far behind an unknown variable its schema is looked for.
_MAX_SCHEMA_TOKENS = 200


class Scanner(TokenReader):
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
        self._open_parentheses = 0
        #: The functions and lambdas that local variables have been given so far.
        self._values: dict[str, list[Token]] = {}
        self._registrar = Registrar(result, constants, self._values, callers)
        self._chains = MethodChains(result, tokens, libraries, constants, self._registrar)

    def scan(self) -> None:
        for index, token in enumerate(self._tokens):
            self._open_parentheses += PARENTHESES.get(token.text, 0)
            if token.text.isidentifier():
                with self._result.declaration(token, self._block):
                    self._visit_name(index)
            elif self._block and token.text.startswith("#"):
                # The only directive that is left among the tokens is an unresolved #include.
                include = token.text
                with self._result.declaration(token, self._block):
                    raise OpdocsError(
                        f"{include} is not found. Add it to 'path'",
                        code="missing-include",
                        subject=include,
                    )

    def _visit_name(self, index: int) -> None:
        if self._text(index - 1) in MEMBER_ACCESS:
            return  # a method is read together with the variable before it
        name, following = self._text(index), self._text(index + 1)
        if following == "(" and (_LIBRARY_MACRO.fullmatch(name) or name in _MODULE_MACROS):
            self._read_library_macro(index)
        elif name in _LIBRARY_CLASSES:
            self._read_library_class(index)
        elif name in _BOUND_CLASSES and following == "<":
            self._read_bound_class(index)
        elif name == _OLD_REGISTRY:
            self._chains.read_old_registry(index)
        elif following in MEMBER_ACCESS:
            self._read_variable(index)
        elif following == "=":
            self._read_assignment(index)
        elif self._block:
            if following in ("(", "<"):
                self._read_call(index)
            if name.isupper():
                self._check_macro_statement(index)

    def _note_as_unread(self, token: Token, message: str, library: LibraryBlock) -> None:
        unread = self._result.unread_bindings if library.is_module else self._result.unread
        unread.append(Unread(Cause(token.text, message, library.namespace), token.location))

    def _read_assignment(self, index: int) -> None:
        """Read ``auto& other = m;``, which gives a library a second name, or ``auto f = &g;``."""
        value = index + 2 + (self._text(index + 2) in ("&", "*"))
        if self._text(value + 1) == ";" and self._text(value) in self._libraries:
            self._libraries[self._text(index)] = self._libraries[self._text(value)]
        elif self._block and self._text(index - 1) in ("auto", "&"):
            self._values[self._text(index)] = call_arguments.until_semicolon(
                self._tokens, index + 2
            )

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
            is_module=macro in _MODULE_MACROS,
            is_local=not is_expression,
            file=self._tokens[index].file,
        )
        self._result.note_as_read(self._tokens, index)
        if self._block.is_module:
            opened = self._result.modules.setdefault(self._block.namespace, [])
            opened.append(self._tokens[index].location)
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
        key = dispatch_keys.key_of(key_tokens, self._constants)
        self._block = LibraryBlock(namespace, key, is_local=False)
        if following.isidentifier():
            self._libraries[following] = self._block
        else:
            self._read_library_expression(self._block, index, opening)

    def _read_bound_class(self, index: int) -> None:
        """Read ``py::class_<A>(m, "A")`` or ``py::class_<A> variable(m, "A")``."""
        behind = call_arguments.after_template_arguments(self._tokens, index + 1)
        opening = behind + self._text(behind).isidentifier()
        arguments = arguments_of(self._tokens, opening) if self._text(opening) == "(" else []
        module = self._chains.library_in(arguments[0]) if len(arguments) > 1 else None
        if module is None or not module.is_module:
            return
        with self._result.declaration(self._tokens[index], module):
            types = call_arguments.template_arguments_of(self._tokens[index:behind]) or [[]]
            cpp_class = qualified_name(types[0])[-1] or "unknown"
            bound_class = replace(
                self._chains.submodule(module, arguments[1:]), cpp_class=cpp_class
            )
            if opening > behind:
                self._libraries[self._text(behind)] = bound_class
            else:
                self._read_library_expression(bound_class, index, opening)

    def _read_library_expression(self, library: LibraryBlock, index: int, opening: int) -> None:
        """Note the variable that a new *library* is assigned to, and read the calls chained to it.

        *opening* is the bracket of the call that makes the library.
        """
        closing = call_arguments.closing_of(self._tokens, opening)
        while index > 0 and self._text(index) not in ("=", ";", "{"):
            index -= 1
        if self._text(index) == "=":
            self._libraries[self._text(index - 1)] = library
        self._chains.read(closing, library)

    def _read_variable(self, index: int) -> None:
        """Read ``variable.method(...)``, if the variable is a library."""
        library = self._libraries.get(self._text(index))
        if library is None and self._calls_def_with_schema(index):
            # The variable cannot be traced, but no other class has a `def` that takes a schema.
            library = LibraryBlock()
        if library is not None:
            self._chains.read(index, library)

    def _calls_def_with_schema(self, index: int) -> bool:
        if self._text(index + 2) != "def" or self._text(index + 3) != "(":
            return False
        after_parenthesis = self._tokens[index + 4 : index + _MAX_SCHEMA_TOKENS]
        arguments = call_arguments.split_at_commas(after_parenthesis)
        return bool(_SCHEMA_START.match(call_arguments.literals_in(arguments[0])))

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
        passed = [self._chains.library_in(argument) for argument in arguments]
        if call.text.isupper():
            assert self._block is not None
            unknown_macros.check_call(
                call.text,
                arguments,
                self._block,
                is_given_library=any(passed),
                is_thorough=self._result.is_thorough,
            )
        elif any(passed):
            self._read_helper_call(index, arguments, passed)

    def _check_macro_statement(self, index: int) -> None:
        """An unknown macro that is a whole statement may use the library without being given it."""
        assert self._block is not None
        macro, following = self._tokens[index], self._text(index + 1)
        before = self._text(index - 1)
        starts_statement = before in ("{", ";", "}", ")") or before.isupper()
        is_whole = following in ("(", ";", "}") or following.isupper()
        is_whole = is_whole or (following in self._libraries and self._text(index + 2) == ".")
        if self._open_parentheses or not starts_statement or not is_whole:
            return
        is_of_interest = self._result.is_thorough or not self._block.key
        if is_of_interest and not unknown_macros.is_harmless(macro.text):
            message = f"the macro {macro.text} may register something. {ADD_ITS_FILE}"
            self._note_as_unread(macro, message, self._block)

    def _read_helper_call(
        self, index: int, arguments: Arguments, passed: list[LibraryBlock | None]
    ) -> None:
        call = self._tokens[index]
        helpers = self._result.functions.definitions([call.text], call.file, len(arguments))
        module = next((library for library in passed if library and library.is_module), None)
        message = f"the function {call.text} may define operators. {ADD_ITS_FILE}"
        if helpers:
            self._result.note_as_read(self._tokens, index)
        elif module and not module.cpp_class and not self._makes_python_object(index, arguments):
            self._note_as_unread(call, message, module)
        elif not module and self._result.is_thorough:
            raise OpdocsError(message, code="unknown-function", subject=call.text)
        callers = (*self._callers, call)
        name_end = call_arguments.after_template_arguments(self._tokens, index + 1)
        types = call_arguments.template_arguments_of(self._tokens[index:name_end])
        guards = self._registrar.guards_around(call)
        given = helper_calls.HelperCall(callers, arguments, passed, types, self._constants, guards)
        for helper in helpers:
            if body := helper_calls.body_of(helper, given, self._result):
                Scanner(self._result, body.tokens, body.libraries, body.constants, callers).scan()

    def _makes_python_object(self, index: int, arguments: Arguments) -> bool:
        """Whether a call is pybind11's own, or is given a name as in ``Class(m, "Name")``."""
        is_pybinds = self._text(index - 2) in ("py", "pybind11", "nb", "nanobind")
        return is_pybinds or any(map(call_arguments.is_literal_string, arguments))


def _namespace_in(argument: list[Token]) -> str:
    """The namespace that a library macro's first argument gives.

    An unknown macro, as in ``CONCAT(TORCH_EXTENSION_NAME, _ops)``, is taken to join its arguments.
    """
    words = [token.text for token in argument if re.match(r"\w", token.text)]
    is_macro_call = len(words) > 1
    return "".join(words[1:] if is_macro_call else words)
