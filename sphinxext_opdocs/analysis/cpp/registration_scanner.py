"""Walking one statement's tokens, for the calls that define operators and register kernels."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain

from sphinxext_opdocs.analysis.cpp import call_arguments, comments, dispatch_keys, pybind
from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments, arguments_of, string_of
from sphinxext_opdocs.analysis.cpp.census import Call
from sphinxext_opdocs.analysis.cpp.conditional_texts import builds_of
from sphinxext_opdocs.analysis.cpp.guards import conjunction
from sphinxext_opdocs.analysis.cpp.outline import CppName
from sphinxext_opdocs.analysis.cpp.scan_result import LibraryBlock, ScanResult
from sphinxext_opdocs.analysis.cpp.tokens import PARENTHESES, Token, spelled
from sphinxext_opdocs.analysis.cpp.unread_registrations import Cause, Unread
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition, Registry
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_HELPER_CALLS

_LIBRARY_MACRO = re.compile(r"(STABLE_|MAKE_)?TORCH_LIBRARY(_FRAGMENT|_IMPL)?(_EXPAND)?")
_MODULE_MACROS = ("PYBIND11_MODULE", "PYBIND11_EMBEDDED_MODULE", "NB_MODULE")
_LIBRARY_CLASSES = ("Library", "StableLibrary")
_OLD_REGISTRY = "RegisterOperators"
#: What ``m.impl`` is given in place of a kernel, to skip a dispatch key or to refuse it.
_NO_KERNEL = re.compile(r"makeFallthrough|NotImplementedFallback|makeNamedNotSupported")
_SCHEMA_START = re.compile(r"[\w:. ]+\(.*\)\s*->", re.DOTALL)
_OPERATOR_NAME = re.compile(r"[\w:.]+")
_END_OF_ARGUMENT = "end of argument"
_MEMBER_ACCESS = (".", "->")
#: These may be given a library, and register nothing.
_NO_HELPERS = ("move", "ref", "if", "TORCH_CHECK")
_AROUND_LIBRARY = ("&", "*", "(", ")", "std", "::", "move", "ref")
_ADD_ITS_FILE = "Add the file that defines it to 'path'"
#: Macros that are common in a library block and register nothing: torch's, checks and logging.
_HARMLESS_MACRO = re.compile(
    r"^(C10|TORCH|AT|PYBIND11|NB)_|CHECK|ASSERT|LOG|WARN|DEBUG|TRACE|DIAGNOSTIC|PRAGMA|UNUSED"
)
_MAX_NESTED_HELPERS = 32
#: How far behind an unknown variable its schema is looked for.
_MAX_SCHEMA_TOKENS = 200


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
        self._lines_with_definition: set[Location] = set()
        self._open_parentheses = 0

    def scan(self) -> None:
        for index, token in enumerate(self._tokens):
            self._open_parentheses += PARENTHESES.get(token.text, 0)
            if token.text.isidentifier():
                with self._declaration(token, self._block):
                    self._visit_name(index)
            elif self._block and token.text.startswith("#"):
                # The only directive that is left among the tokens is an unresolved #include.
                include = token.text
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
        if following == "(" and (_LIBRARY_MACRO.fullmatch(name) or name in _MODULE_MACROS):
            self._read_library_macro(index)
        elif name in _LIBRARY_CLASSES:
            self._read_library_class(index)
        elif name == _OLD_REGISTRY:
            self._read_old_registry(index)
        elif following in _MEMBER_ACCESS:
            self._read_variable(index)
        elif following == "=":
            self._read_assignment(index)
        elif self._block:
            if following in ("(", "<"):
                self._read_call(index)
            if name.isupper():
                self._check_macro_statement(index)

    def _note_as_read(self, index: int) -> None:
        self._result.calls.add(Call.at(self._tokens, index))

    def _note_as_unread(self, token: Token, message: str, library: LibraryBlock) -> None:
        unread = self._result.unread_bindings if library.is_module else self._result.unread
        unread.append(Unread(Cause(token.text, message, library.namespace), token.location))

    def _read_assignment(self, index: int) -> None:
        """Read ``auto& other = m;``, which gives a library a second name."""
        value = index + 2 + (self._text(index + 2) in ("&", "*"))
        if self._text(value + 1) == ";" and self._text(value) in self._libraries:
            self._libraries[self._text(index)] = self._libraries[self._text(value)]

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
        )
        self._note_as_read(index)
        if self._block.is_module:
            self._result.modules.setdefault(self._block.namespace, self._tokens[index].location)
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
                if method.text == "def_submodule":
                    library = self._submodule(library, arguments)
                    if self._text(receiver - 1) == "=":
                        self._libraries[self._text(receiver - 2)] = library
                elif method.text == "def":
                    self._define(method._replace(comment=comment), arguments, library)
                    self._note_as_read(end + 2)
                elif method.text in ("impl", "impl_UNBOXED"):
                    self._add_kernels(method, arguments, library)
                    self._note_as_read(end + 2)
            end = call_arguments.closing_of(self._tokens, opening)

    def _submodule(self, module: LibraryBlock, arguments: Arguments) -> LibraryBlock:
        name = string_of(arguments[0], self._constants)
        return replace(module, namespace=f"{module.namespace}.{name}")

    def _read_old_registry(self, index: int) -> None:
        """Read ``RegisterOperators(...).op(...).op(...)``. Any of the calls may define one."""
        has_variable_name = self._text(index + 1).isidentifier()
        opening = index + 2 if has_variable_name else index + 1
        while self._text(opening) == "(":
            arguments = arguments_of(self._tokens, opening)
            dot, method = self._tokens[opening - 2], self._tokens[opening - 1]
            if arguments[0] and arguments[0][0].text != "{":  # a list is for TorchScript alone
                with self._declaration(method, None):
                    self._define_in_old_registry(method._replace(comment=dot.comment), arguments)
                    self._note_as_read(opening - 1)
            closing = call_arguments.closing_of(self._tokens, opening)
            if self._text(closing + 2) != "op":
                break
            opening = closing + 3

    def _define_in_old_registry(self, call: Token, arguments: Arguments) -> None:
        """Read ``op(schema, f)``, ``op(schema, options)`` or ``op(options.schema(...))``."""
        schema, options = arguments[0], arguments[-1]
        texts = [token.text for token in options]
        if "options" not in texts:
            self._define(call, arguments, LibraryBlock())
            return
        if len(arguments) == 1 and "schema" in texts:
            schema = arguments_of(options, texts.index("schema") + 1)[0]
        self._define(call, [schema], LibraryBlock())
        for key_and_function in dispatch_keys.kernels_in_options(options):
            self._add_kernels(call, [schema, *key_and_function], LibraryBlock())

    def _define(self, call: Token, arguments: Arguments, library: LibraryBlock) -> None:
        """Add an overload for each build of the schema in one ``def``, and any kernel."""
        schema, *extras = arguments
        tags = call_arguments.tags_in(list(chain.from_iterable(extras)))
        functions = [extra for extra in extras if call_arguments.may_be_function(extra)]
        guards = self._guards_around(call)
        # All that one macro defines is on one line, and its comment is only about the first.
        comment = "" if call.location in self._lines_with_definition else call.comment
        self._lines_with_definition.add(call.location)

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
                self._add_kernels(call, [built_schema, functions[0]], library)

    def _guards_around(self, call: Token) -> tuple[str, ...]:
        """The guards of *call*, after those of the calls that led to this helper."""
        guards: list[str] = []
        for token in (*self._callers, call):
            guards += token.guards
        return tuple(dict.fromkeys(guards))

    def _add_kernels(self, call: Token, arguments: Arguments, library: LibraryBlock) -> None:
        """Add a kernel for each build of ``impl(name, f)`` or ``impl(name, key, f)``."""
        tokens = [call]
        for argument in arguments:
            tokens += [*argument, call._replace(text=_END_OF_ARGUMENT)]
        if any(token.text == "{" for token in tokens):
            self._add_kernel(call, arguments, library)  # the conditions in a lambda are its own
            return
        for build in builds_of(tokens):
            built: Arguments = [[]]
            for token in build.tokens[1:-1]:
                if token.text == _END_OF_ARGUMENT:
                    built.append([])
                else:
                    built[-1].append(token)
            self._add_kernel(call, [argument for argument in built if argument] or built, library)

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
        passed = [self._library_in(argument) for argument in arguments]
        if call.text.isupper():
            self._check_unknown_macro(call.text, arguments, is_given_library=any(passed))
        elif any(passed):
            self._read_helper_call(index, arguments, passed)

    def _library_in(self, argument: list[Token]) -> LibraryBlock | None:
        """The library that ``m``, ``&m``, ``std::ref(m)`` or ``m.def_submodule(...)`` is."""
        texts = [token.text for token in argument]
        if texts[1:4] == [".", "def_submodule", "("] and texts[0] in self._libraries:
            return self._submodule(self._libraries[texts[0]], arguments_of(argument, 3))
        names = [text for text in texts if text not in _AROUND_LIBRARY]
        return self._libraries.get(names[0]) if len(names) == 1 else None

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
        if not _HARMLESS_MACRO.search(macro.text) and (
            self._result.is_thorough or not self._block.key
        ):
            message = f"the macro {macro.text} may register something. {_ADD_ITS_FILE}"
            self._note_as_unread(macro, message, self._block)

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
        self, index: int, arguments: Arguments, passed: list[LibraryBlock | None]
    ) -> None:
        call = self._tokens[index]
        helpers = self._result.functions.definitions([call.text], call.file, len(arguments))
        module = next((library for library in passed if library and library.is_module), None)
        message = f"the function {call.text} may define operators. {_ADD_ITS_FILE}"
        if helpers:
            self._note_as_read(index)
        elif module and not self._makes_python_object(index, arguments):
            self._note_as_unread(call, message, module)
        elif not module and self._result.is_thorough:
            raise OpdocsError(message, code="unknown-function", subject=call.text)
        for helper in helpers:
            self._scan_helper(helper, call, arguments, passed)

    def _makes_python_object(self, index: int, arguments: Arguments) -> bool:
        """Whether a call is pybind11's own, or is given a name as in ``Class(m, "Name")``."""
        is_pybinds = self._text(index - 2) in ("py", "pybind11", "nb", "nanobind")
        return is_pybinds or any(map(call_arguments.is_literal_string, arguments))

    def _scan_helper(
        self,
        helper: CppName,
        call: Token,
        arguments: Arguments,
        passed: list[LibraryBlock | None],
    ) -> None:
        """Scan a helper's body, with the libraries and constants that the call gives it."""
        functions = self._result.functions
        libraries: dict[str, LibraryBlock] = {}
        given: dict[str, str] = {}
        parameters = functions.parameters(helper)
        for parameter, argument, library in zip(parameters, arguments, passed, strict=False):
            if library:
                libraries[parameter.name] = library
            if call_arguments.is_literal_string(argument):
                given[parameter.name] = call_arguments.literals_in(argument)
            elif value := dispatch_keys.key_named_by(argument) or self._constants.get(
                spelled(argument)
            ):
                given[parameter.name] = value
        self._result.helpers.add(helper.span)

        # Overloads that call each other would otherwise be scanned once for each way to them.
        guards = frozenset(self._guards_around(call))
        signature = (helper.span, tuple(libraries.items()), tuple(given.items()), guards)
        calls = self._result.helper_calls
        if signature in calls:
            return
        if len(calls) >= MAX_HELPER_CALLS or len(self._callers) >= _MAX_NESTED_HELPERS:
            first = (*self._callers, call)[0]
            raise OpdocsError(
                f"{first.text} leads to more than {MAX_HELPER_CALLS:,} calls of helper functions, "
                f"or {_MAX_NESTED_HELPERS} levels, and the rest are not read. Split the block",
                first.location,
                code="too-complex",
                subject=first.text,
            )
        calls.add(signature)

        # A parameter hides any constant of its name, also if its own value is unknown.
        hidden = {parameter.name for parameter in parameters}
        of_file = self._result.string_constants(helper.span.file)
        tokens = functions.project.tokens(helper.span)
        used = {token.text for token in tokens} - hidden
        constants = {name: of_file[name] for name in used if name in of_file} | given
        self._result.note_included_files(helper.span, tokens)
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
