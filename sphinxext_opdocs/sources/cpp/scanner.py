"""Walking one file's tokens, for the calls that define operators and register kernels."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.sources.common.guards import conjunction
from sphinxext_opdocs.sources.cpp.calls import Arguments, arguments_of, string_of
from sphinxext_opdocs.sources.cpp.registry import DISPATCH_KEY, Registry
from sphinxext_opdocs.sources.cpp.tokens import Macros, Token
from sphinxext_opdocs.support.errors import OpdocsError

_LIBRARY_MACRO = re.compile(r"(STABLE_)?TORCH_LIBRARY(_FRAGMENT|_IMPL)?(_EXPAND)?")
_SET_BY_THE_BUILD = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
_OLD_REGISTRY = "RegisterOperators"


@dataclass(frozen=True)
class _Scope:
    """A block in which *variable* is a ``torch::Library``."""

    variable: str
    depth: int
    namespace: str = ""
    dispatch_key: str = ""

    def ends_at(self, token: Token) -> bool:
        if token.code == "}":
            return token.depth - 1 <= self.depth
        return token.code == ";" and token.depth <= self.depth


class Scanner:
    def __init__(
        self, file: str, tokens: list[Token], macros: Macros, registry: Registry, namespace: str
    ) -> None:
        """*namespace* stands in for one that only the build knows."""
        self._file = file
        self._tokens = tokens
        self._macros = macros
        self._registry = registry
        self._default_namespace = namespace
        self._scope: _Scope | None = None
        #: What the current statement is calling methods on.
        self._receiver = ""

    def scan(self) -> None:
        for index, token in enumerate(self._tokens):
            if token.code == ";":
                self._receiver = ""
            if self._scope and self._scope.ends_at(token):
                self._scope = None
            if token.code.isidentifier():
                with self._registry.collector.declaration(self._location(index)):
                    self._visit_name(index)

    def _visit_name(self, index: int) -> None:
        token, scope = self._tokens[index], self._scope
        name = token.code
        is_call = self._code(index + 1) == "("
        if name == _OLD_REGISTRY or (scope and name == scope.variable):
            self._receiver = name

        if is_call and _LIBRARY_MACRO.fullmatch(name):
            self._scope = self._library_scope(self._arguments(index), token.depth)
        elif (self._code(index - 2), self._code(index - 1)) == ("Library", "&"):
            self._scope = _Scope(name, token.depth)
        elif name in self._macros.defining:
            raise OpdocsError(
                f"the macro {name} defines an operator, and only a compiler can tell which"
            )
        elif is_call and self._code(index - 1) in (".", "->"):
            self._visit_method(index)
        elif is_call and name.isupper() and scope and not scope.dispatch_key:
            _refuse_if_it_may_define(name, scope, self._arguments(index))

    def _visit_method(self, index: int) -> None:
        method, scope = self._code(index), self._scope
        if method == "op" and self._receiver == _OLD_REGISTRY:
            self._define(index, namespace="")
        if not scope or self._receiver != scope.variable:
            return
        if self._code(index - 2) not in (scope.variable, ")"):  # neither direct nor chained
            return
        if method == "def":
            self._define(index, scope.namespace)
        elif method == "impl":
            name, *rest = self._arguments(index)
            text = "".join(token.text for token in name if token.is_string)
            self._registry.implement(text, scope.namespace, scope.dispatch_key or _key_in(rest))

    def _define(self, index: int, namespace: str) -> None:
        location = self._location(index)
        text = string_of(self._arguments(index)[0], self._macros)
        # A chained call starts its line with the dot, any other with the variable before it.
        comment = self._tokens[index - 1].comment or self._tokens[max(index - 2, 0)].comment
        condition = conjunction(self._tokens[index].guards)
        self._registry.define(text, namespace, location, condition, comment)

    def _library_scope(self, arguments: Arguments, depth: int) -> _Scope:
        if len(arguments) < 2 or not all(arguments):
            raise OpdocsError("the library macro needs a namespace and a variable")
        first, *key, variable = arguments
        words = [token.text for token in first if re.match(r"\w", token.text)]
        # CONCAT(TORCH_EXTENSION_NAME, _suffix) joins its arguments.
        namespace = "".join(map(self._expanded, words[1:] or words))
        return _Scope(variable[-1].text, depth, namespace, key[0][-1].text if key else "")

    def _expanded(self, name: str) -> str:
        value = self._macros.values.get(name)
        if value and value.isidentifier():
            name = value
        return self._default_namespace if _SET_BY_THE_BUILD.fullmatch(name) else name

    def _code(self, index: int) -> str:
        return self._tokens[index].code if 0 <= index < len(self._tokens) else ""

    def _arguments(self, index: int) -> Arguments:
        return arguments_of(self._tokens, index + 1)

    def _location(self, index: int) -> Location:
        return Location(self._file, self._tokens[index].line)


def _refuse_if_it_may_define(macro: str, scope: _Scope, arguments: Arguments) -> None:
    words = [[token.code for token in argument] for argument in arguments]
    if [scope.variable] in words and not re.search("IMPL|DISPATCH", macro):
        raise OpdocsError(f"the macro {macro} may define an operator, and only a compiler can tell")


def _key_in(arguments: Arguments) -> str:
    """``CUDA`` from ``torch::kCUDA`` or ``DispatchKey::CUDA``."""
    words = [token.code for argument in arguments for token in argument]
    for previous, word in pairwise(words):
        is_key = word.startswith("k") or "DispatchKey" in words
        if previous == "::" and is_key and DISPATCH_KEY.search(word):
            return word.removeprefix("k")
    return ""
