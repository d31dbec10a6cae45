"""Walking one statement's tokens, for the calls that define operators and register kernels."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sphinxext_opdocs.analysis.cpp import call_arguments, comments, pybind
from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments, arguments_of, string_of
from sphinxext_opdocs.analysis.cpp.conditional_texts import builds_of
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.guards import conjunction
from sphinxext_opdocs.analysis.cpp.outline import Span
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition, Registry
from sphinxext_opdocs.support.errors import OpdocsError

_LIBRARY_MACRO = re.compile(r"(STABLE_|MAKE_)?TORCH_LIBRARY(_FRAGMENT|_IMPL)?(_EXPAND)?")
_LIBRARY_CLASSES = ("Library", "StableLibrary")
_OLD_REGISTRY = "RegisterOperators"
_NO_KERNEL = re.compile(r"makeFallthrough|NotImplementedFallback|makeNamedNotSupported")
_ADD_ITS_FILE = "Add the file that defines it to 'path'"
_MAX_NESTED_HELPERS = 8


@dataclass(frozen=True)
class LibraryBlock:
    """What a variable of the type ``torch::Library``, or a pybind11 module, was made with."""

    namespace: str = ""
    key: str = ""
    is_module: bool = False
    #: It ends with its statement, where a library that is constructed may be used further down.
    is_local: bool = True


@dataclass
class ScanResult:
    functions: Functions
    #: Also report a call that may hide kernels or definitions, and is not known to.
    is_thorough: bool
    operators: Registry = field(default_factory=Registry)
    bindings: Registry = field(default_factory=Registry)
    #: The functions that were read as part of a library block.
    helpers: set[Span] = field(default_factory=set)


class Scanner:
    def __init__(
        self,
        found: ScanResult,
        tokens: list[Token],
        scopes: dict[str, LibraryBlock],
        constants: Mapping[str, str],
        callers: tuple[Token, ...] = (),
    ) -> None:
        """*scopes* gains the variables that *tokens* declare."""
        self._found = found
        self._tokens = tokens
        self._scopes = scopes
        self._constants = constants
        self._callers = callers
        #: The library of the block that was opened last.
        self._block = next(iter(scopes.values()), None) if callers else None
        self._commented: set[int] = set()

    def scan(self) -> None:
        for index, token in enumerate(self._tokens):
            is_include = token.text.lstrip().startswith("#") and self._block
            if is_include or token.text.isidentifier():
                with self._registry(self._block).declaration(token.location, self._namespace):
                    if is_include:
                        include = token.text.strip()
                        raise OpdocsError(
                            f"{include} is not found. Add it to 'path'",
                            code="missing-include",
                            subject=include,
                        )
                    self._visit_name(index)

    @property
    def _namespace(self) -> str:
        return self._block.namespace if self._block else ""

    def _registry(self, scope: LibraryBlock | None) -> Registry:
        return self._found.bindings if scope and scope.is_module else self._found.operators

    def _visit_name(self, index: int) -> None:
        name, before, after = (self._text(index + step) for step in (0, -1, 1))
        if before in (".", "->"):
            return
        if after == "(" and (_LIBRARY_MACRO.fullmatch(name) or name == "PYBIND11_MODULE"):
            self._open_block(index)
        elif name in _LIBRARY_CLASSES:
            self._declare_library(index)
        elif name == _OLD_REGISTRY:
            self._follow_old_registry(index)
        elif after in (".", "->"):
            self._follow_chain(index)
        elif self._block and after in ("(", "<"):
            self._follow_call(index)

    def _open_block(self, index: int) -> None:
        macro, arguments = self._text(index), arguments_of(self._tokens, index + 1)
        is_value = macro.startswith("MAKE_")
        if len(arguments) < 2 - is_value or not all(arguments):
            raise OpdocsError(
                "the library macro needs a namespace and a variable", code="bad-library-macro"
            )
        words = [token.text for token in arguments[0] if re.match(r"\w", token.text)]
        # An unknown macro, as in CONCAT(TORCH_EXTENSION_NAME, _ops), joins its arguments.
        namespace = "".join(words[1:] or words)
        key = arguments[1][-1].text if "_IMPL" in macro and len(arguments) > 1 else ""
        self._block = LibraryBlock(
            namespace, key, macro == "PYBIND11_MODULE", is_local=not is_value
        )
        if is_value:
            self._name_value(index, call_arguments.closing_of(self._tokens, index + 1))
        else:
            self._scopes[arguments[1 if self._block.is_module else -1][-1].text] = self._block

    def _declare_library(self, index: int) -> None:
        after = self._text(index + 1)
        if after in ("&", "*") and self._text(index + 3) in (",", ")"):
            self._scopes.setdefault(self._text(index + 2), LibraryBlock())
            return
        opening = index + 1 + (after not in ("(", "{"))
        if self._text(opening) not in ("(", "{") or self._text(index - 1) in ("class", "struct"):
            return
        arguments = arguments_of(self._tokens, opening)
        if len(arguments) < 3:
            return
        namespace, key = string_of(arguments[1], self._constants), arguments[2]
        named_key = (
            key[0].value if key and key[0].is_string else call_arguments.dispatch_key_in(key)
        )
        self._block = LibraryBlock(namespace, named_key, is_local=False)
        if after.isidentifier():
            self._scopes[after] = self._block
        else:
            self._name_value(index, call_arguments.closing_of(self._tokens, opening))

    def _name_value(self, start: int, end: int) -> None:
        """The library that was just made is assigned to a variable, or used at once."""
        assert self._block is not None
        while start and self._text(start) not in ("=", ";", "{"):
            start -= 1
        if self._text(start) == "=":
            self._scopes[self._text(start - 1)] = self._block
        self._follow_methods(end, self._block)

    def _follow_chain(self, index: int) -> None:
        scope = self._scopes.get(self._text(index))
        if scope is None and self._text(index + 2) == "def" and self._text(index + 3) == "(":
            # Its variable cannot be traced, but no other `def` takes a schema.
            first = self._tokens[index + 4 : index + 200]
            text = "".join(
                token.value for token in call_arguments.split(first)[0] if token.is_string
            )
            scope = LibraryBlock() if re.match(r"[\w:. ]+\(.*\)\s*->", text, re.DOTALL) else None
        if scope is not None:
            self._follow_methods(index, scope)

    def _follow_methods(self, receiver: int, scope: LibraryBlock) -> None:
        """Until one returns something else than the library, as ``class_<T>`` does."""
        end = receiver
        while self._text(end + 1) in (".", "->") and self._text(end + 3) == "(":
            method, arguments = self._tokens[end + 2], arguments_of(self._tokens, end + 3)
            # A chained call starts its line with the dot, any other with the variable before it.
            comment = self._tokens[end + 1].comment or self._tokens[end].comment
            with self._registry(scope).declaration(method.location, scope.namespace):
                if method.text == "def_submodule" and self._text(receiver - 1) == "=":
                    inner = f"{scope.namespace}.{string_of(arguments[0], self._constants)}"
                    self._scopes[self._text(receiver - 2)] = replace(scope, namespace=inner)
                elif method.text == "def":
                    self._define(method._replace(comment=comment), arguments, scope)
                elif method.text == "impl":
                    self._implement(arguments, scope)
            end = call_arguments.closing_of(self._tokens, end + 3)

    def _follow_old_registry(self, index: int) -> None:
        opening = index + 1 + self._text(index + 1).isidentifier()
        while self._text(opening) == "(":
            arguments, method = arguments_of(self._tokens, opening), self._tokens[opening - 1]
            comment = self._tokens[opening - 2].comment
            texts = [token.text for token in arguments[0]]
            if "schema" in texts and "options" in texts:  # op(options().schema(...).kernel(...))
                arguments = [arguments_of(arguments[0], texts.index("schema") + 1)[0], arguments[0]]
            if arguments[0]:
                self._define(method._replace(comment=comment), arguments, LibraryBlock())
            end = call_arguments.closing_of(self._tokens, opening)
            opening = end + 3 if self._text(end + 2) == "op" else -1

    def _define(self, call: Token, arguments: Arguments, scope: LibraryBlock) -> None:
        rest = [token for argument in arguments[1:] for token in argument]
        around = (guard for token in (*self._callers, call) for guard in token.guards)
        guards = tuple(dict.fromkeys(around))
        # A macro's comment is about the first of the operators that it defines, at most.
        comment = "" if call.line in self._commented else call.comment
        self._commented.add(call.line)
        for conditions, (_, *tokens) in builds_of([call, *arguments[0]]):
            text = string_of(tokens, self._constants)
            found = OperatorDefinition.parse(text, scope.namespace, call.location)
            if scope.is_module:
                found = pybind.described(found, arguments[1:], self._found.functions, call.file)
            tags = call_arguments.tags_in(rest)
            condition = conjunction(guards + conditions)
            overload = replace(found.overload, tags=tags, condition=condition)
            prose = found.prose or comments.prose_of(comment, found.name, call.location)
            self._registry(scope).define(replace(found, overload=overload, prose=prose))
            functions = [part for part in arguments[1:] if call_arguments.may_be_function(part)]
            if functions and not scope.is_module:
                self._implement([tokens, functions[0]], scope)

    def _implement(self, arguments: Arguments, scope: LibraryBlock) -> None:
        rest = [token for argument in arguments[1:] for token in argument]
        if _NO_KERNEL.search(spelled(rest)):
            return
        key = call_arguments.dispatch_key_in(rest) or scope.key
        try:
            name = string_of(arguments[0], self._constants)
            kernel = Kernel.parse(
                name, scope.namespace, key, call_arguments.function_in(arguments[-1])
            )
        except OpdocsError as error:
            if self._found.is_thorough:
                raise OpdocsError(
                    f"a kernel is left out: {error.message}",
                    code="bad-kernel",
                    subject=error.subject,
                ) from None
        else:
            self._found.operators.kernels.append(kernel)

    def _follow_call(self, index: int) -> None:
        """A function that is given the library may register more, and so may an unknown macro."""
        call, opening = (
            self._tokens[index],
            call_arguments.after_template_arguments(self._tokens, index + 1),
        )
        if self._text(opening) != "(" or call.text in ("move", "if", "TORCH_CHECK"):
            return
        try:
            arguments = arguments_of(self._tokens, opening)
        except OpdocsError:
            return
        scopes = [self._scopes.get(spelled(argument).lstrip("&*")) for argument in arguments]
        if call.text.isupper():
            self._refuse_unknown_macro(call.text, arguments, scopes)
        elif any(scopes):
            self._follow_helper(call, arguments, scopes)

    def _refuse_unknown_macro(
        self, name: str, arguments: Arguments, scopes: list[LibraryBlock | None]
    ) -> None:
        assert self._block is not None
        first = "".join(token.value for token in arguments[0] if token.is_string)
        is_for_kernels = self._block.key or re.search("IMPL|DISPATCH", name)
        if not is_for_kernels and (any(scopes) or "->" in first):
            raise OpdocsError(
                f"the macro {name} may define an operator. {_ADD_ITS_FILE}",
                code="unknown-macro",
                subject=name,
            )
        if self._found.is_thorough and (any(scopes) or re.fullmatch(r"[\w:.]+", first)):
            raise OpdocsError(
                f"the macro {name} may register a kernel. {_ADD_ITS_FILE}",
                code="unknown-macro",
                subject=name,
            )

    def _follow_helper(
        self, call: Token, arguments: Arguments, scopes: list[LibraryBlock | None]
    ) -> None:
        functions = self._found.functions
        named = functions.named([call.text], call.file, len(arguments))
        helpers = [function for function in named if function.has_body]
        helpers = [f for f in helpers if f.span.file == call.file] or helpers
        if not helpers and self._found.is_thorough and not any(s and s.is_module for s in scopes):
            raise OpdocsError(
                f"the function {call.text} may define operators. {_ADD_ITS_FILE}",
                code="unknown-function",
                subject=call.text,
            )
        for helper in helpers if len(self._callers) < _MAX_NESTED_HELPERS else ():
            names = [parameter.name for parameter in functions.parameters(helper)]
            bound = {name: scope for name, scope in zip(names, scopes, strict=False) if scope}
            literals = {
                name: string_of(argument, {})
                for name, argument in zip(names, arguments, strict=False)
                if argument and all(token.is_string for token in argument)
            }
            self._found.helpers.add(helper.span)
            tokens = functions.project.tokens(helper.span)
            body = tokens[next((n for n, t in enumerate(tokens) if t.text == "{"), 0) :]
            constants = {**self._constants, **literals}
            Scanner(self._found, body, bound, constants, (*self._callers, call)).scan()

    def _text(self, index: int) -> str:
        return self._tokens[index].text if 0 <= index < len(self._tokens) else ""
