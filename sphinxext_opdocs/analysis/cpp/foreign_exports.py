"""Noticing the functions that a library exports through a binding system that we do not read.

Whatever the system is called, its macro stands outside any function, and is given a name and an
ordinary function on tensors. An instantiation macro is given a template or types instead, and a
logging macro stands inside a function.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.call_arguments import (
    Arguments,
    arguments_of,
    closing_of,
    function_in,
)
from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions, ParsedFunction, qualified_name
from sphinxext_opdocs.analysis.cpp.outline import Span
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.analysis.cpp.unread_registrations import Cause, Unread
from sphinxext_opdocs.support.errors import OpdocsError

#: A macro that starts a line, with the start of its arguments.
_MACRO_CALL = re.compile(
    r"^[ \t]*(?P<macro>[A-Z][A-Z0-9_]+)\s*\((?P<given>[^;{)]{0,400})", re.MULTILINE
)
#: torch's own macros, and those that add one device's code to a function that exists already.
_ADDS_NO_OPERATOR = re.compile(r"^(TORCH|AT)_|DISPATCH|INSTANTIAT")
#: The name has to tell if a macro is given only a function, or is defined among the files.
_SAYS_EXPORT = re.compile(r"(^|_)(EXPORT|EXPOSE)(_|$)")


class _Use(NamedTuple):
    macro: Token
    arguments: Arguments


def unread_exports(
    functions: Functions, listed: set[str], registering_macros: set[str]
) -> list[Unread]:
    """Each use of a macro that exports functions on tensors.

    *listed* names the operators and kernels that were found, whose export is no loss. The scanner
    and the census answer for the *registering_macros*.
    """
    project = functions.project
    defined = project.macros().definitions

    def may_export(macro: str) -> bool:
        if macro in registering_macros or _ADDS_NO_OPERATOR.search(macro):
            return False
        return macro not in defined or bool(_SAYS_EXPORT.search(macro))

    calls_by_macro: dict[str, list[tuple[str, re.Match[str]]]] = {}
    for file in project.files_and_headers:
        for call in _MACRO_CALL.finditer(project.memo.text(file)):
            calls_by_macro.setdefault(call["macro"], []).append((file, call))

    unread = []
    for macro, calls in calls_by_macro.items():
        words = (word for _, call in calls for word in re.findall(r"\w+", call["given"]))
        if not may_export(macro) or not any(map(functions.index.functions, words)):
            continue
        spans = [project.statement_at(file, call.start("macro")) for file, call in calls]
        uses = [
            use
            for span in dict.fromkeys(spans)
            for use in _uses_in(span, project)
            if use.macro.text == macro and not _is_given_any(use, listed)
        ]
        # One function on tensors shows what a macro is for, and then all its uses count.
        if any(_exports_function_on_tensors(use, functions) for use in uses):
            unread += [Unread(_cause(macro), use.macro.location) for use in uses]
    return unread


def _uses_in(span: Span, project: CppFiles) -> list[_Use]:
    """The macros that start a statement. There are several if they need no semicolon."""
    uses = []
    with suppress(OpdocsError):  # a statement that is past a limit or never closes
        coming = project.unexpanded_tokens(span)
        first = next(coming, Token(""))
        tokens = [first, *coming] if first.text.isupper() else []
        texts = [token.text for token in tokens] + ["", ""]
        start = 0
        while texts[start].isupper() and texts[start + 1] == "(":
            use = _Use(tokens[start], arguments_of(tokens, start + 1))
            start = closing_of(tokens, start + 1) + 1
            if texts[start] not in ("{", "("):  # else it is the head of a function
                uses.append(use)
    return uses


def _is_given_any(use: _Use, names: set[str]) -> bool:
    return any(qualified_name(argument)[-1] in names for argument in use.arguments)


def _exports_function_on_tensors(use: _Use, functions: Functions) -> bool:
    if len(use.arguments) < 2 and not _SAYS_EXPORT.search(use.macro.text):
        return False
    for argument in map(function_in, use.arguments):
        name = qualified_name(argument)[-1]
        # A namesake that the file cannot see is not what the macro is given.
        for declared in functions.index.visible(name, use.macro.file):
            is_function = declared in functions.index.functions_in(name, declared.span.file)
            signature = functions.signature(declared) if is_function else None
            if signature is None or not _has_tensor(signature):
                continue
            if not signature.template_parameters or "<" in spelled(argument):
                return True
    return False


def _has_tensor(signature: ParsedFunction) -> bool:
    types = [signature.result, *(parameter.type for parameter in signature.parameters)]
    return any("tensor" in spelled(type_).lower() for type_ in types)


def _cause(macro: str) -> Cause:
    message = (
        f"the macro {macro} seems to export functions on tensors, but belongs to no binding system "
        "that is read. Document their Python wrappers with a source of the kind 'python', or "
        f"turn {macro} into a library macro in 'defines'"
    )
    return Cause(macro, message)
