"""Reading the methods that are called on a library, a module or a bound class."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp import (
    call_arguments,
)
from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments, arguments_of, string_of
from sphinxext_opdocs.analysis.cpp.registrar import Registrar
from sphinxext_opdocs.analysis.cpp.scan_result import LibraryBlock, ScanResult
from sphinxext_opdocs.analysis.cpp.tokens import MEMBER_ACCESS, Token, TokenReader

_AROUND_LIBRARY = ("&", "*", "(", ")", "std", "::", "move", "ref")


class MethodChains(TokenReader):
    """Hands each call in a chain such as ``m.def(...).impl(...)`` to a ``Registrar``."""

    def __init__(
        self,
        result: ScanResult,
        tokens: list[Token],
        libraries: dict[str, LibraryBlock],
        constants: Mapping[str, str],
        registrar: Registrar,
    ) -> None:
        """*libraries* has the library variables by name, and gains those of submodules."""
        self._result = result
        self._tokens = tokens
        self._libraries = libraries
        self._constants = constants
        self._registrar = registrar

    def read(self, receiver: int, library: LibraryBlock) -> None:
        """Read the chain ``.def(...).impl(...)`` behind the token at *receiver*.

        It stops at a method with template arguments, since ``class_<T>`` returns no library.
        """
        end = receiver
        while self._text(end + 1) in MEMBER_ACCESS and self._text(end + 3) == "(":
            dot, method, opening = self._tokens[end + 1], self._tokens[end + 2], end + 3
            arguments = arguments_of(self._tokens, opening)
            # A chained call starts its line with the dot, any other with the variable before it.
            comment = dot.comment or self._tokens[end].comment
            call = method._replace(comment=comment)
            closing = call_arguments.closing_of(self._tokens, opening)
            with self._result.declaration(method, library):
                if method.text == "def_submodule":
                    library = self.submodule(library, arguments)
                    if self._text(receiver - 1) == "=":
                        self._libraries[self._text(receiver - 2)] = library
                elif method.text in ("def", "def_static") and library.is_module:
                    heads_group = self._is_followed_closely(closing)
                    self._registrar.bind(call, arguments, library, heads_group=heads_group)
                elif method.text == "attr" and self._text(closing + 1) == "=":
                    self._read_attribute(call, arguments[0], closing + 2, library)
                elif method.text == "def":
                    self._registrar.define(call, arguments, library)
                elif method.text in ("impl", "impl_UNBOXED"):
                    self._registrar.add_kernels(method, arguments, library)
                if method.text in ("def", "impl", "impl_UNBOXED"):
                    self._result.note_as_read(self._tokens, end + 2)
            end = closing

    def _read_attribute(
        self, call: Token, name: list[Token], start: int, module: LibraryBlock
    ) -> None:
        """Read ``m.attr("a") = m.attr("b")`` or ``m.attr("a") = py::cpp_function(f)``.

        *start* is the index of the value. Any other value is no function.
        """
        value = call_arguments.until_semicolon(self._tokens, start)
        texts = [token.text for token in value]
        if texts[1:4] == [".", "attr", "("] and len(texts) == 6 and texts[0] in self._libraries:
            self._registrar.alias(call, name, module, value[4:5], self._libraries[texts[0]])
        elif texts[2:4] == ["cpp_function", "("]:
            self._registrar.bind(call, [name, *arguments_of(value, 3)], module, heads_group=False)

    def _is_followed_closely(self, closing: int) -> bool:
        """Whether code without a comment comes on the line below the call that ends there."""
        following = closing + 1 + (self._text(closing + 1) == ";")
        if self._text(following) in ("", "}"):
            return False
        token = self._tokens[following]
        return not token.comment and token.line == self._tokens[closing].line + 1

    def submodule(self, module: LibraryBlock, arguments: Arguments) -> LibraryBlock:
        name = string_of(arguments[0], self._constants)
        return replace(module, namespace=f"{module.namespace}.{name}")

    def read_old_registry(self, index: int) -> None:
        """Read ``RegisterOperators(...).op(...).op(...)``. Any of the calls may define one."""
        has_variable_name = self._text(index + 1).isidentifier()
        opening = index + 2 if has_variable_name else index + 1
        while self._text(opening) == "(":
            arguments = arguments_of(self._tokens, opening)
            dot, method = self._tokens[opening - 2], self._tokens[opening - 1]
            if arguments[0] and arguments[0][0].text != "{":  # a list is for TorchScript alone
                with self._result.declaration(method, None):
                    call = method._replace(comment=dot.comment)
                    self._registrar.define_in_old_registry(call, arguments)
                    self._result.note_as_read(self._tokens, opening - 1)
            closing = call_arguments.closing_of(self._tokens, opening)
            if self._text(closing + 2) != "op":
                break
            opening = closing + 3

    def library_in(self, argument: list[Token]) -> LibraryBlock | None:
        """The library that ``m``, ``&m``, ``std::ref(m)`` or ``m.def_submodule(...)`` is."""
        texts = [token.text for token in argument]
        if texts[1:4] == [".", "def_submodule", "("] and texts[0] in self._libraries:
            return self.submodule(self._libraries[texts[0]], arguments_of(argument, 3))
        names = [text for text in texts if text not in _AROUND_LIBRARY]
        return self._libraries.get(names[0]) if len(names) == 1 else None
