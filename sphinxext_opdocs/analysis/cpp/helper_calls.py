"""Following a library into a helper function that is given it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp import call_arguments, dispatch_keys
from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments
from sphinxext_opdocs.analysis.cpp.conditional_texts import with_guards
from sphinxext_opdocs.analysis.cpp.outline import CppName
from sphinxext_opdocs.analysis.cpp.scan_result import LibraryBlock, ScanResult
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_HELPER_CALLS

_MAX_NESTED_HELPERS = 32
#: A lambda that passes on another one twice would double in size with each helper.
_MAX_FUNCTION_TOKENS = 2000


class HelperCall(NamedTuple):
    #: The calls that led here. The last is this one.
    callers: tuple[Token, ...]
    arguments: Arguments
    #: For each argument, the library that it is, if any.
    libraries: list[LibraryBlock | None]
    template_arguments: Arguments
    #: The known strings and the guards at the place of the call.
    constants: Mapping[str, str]
    guards: tuple[str, ...]


class HelperBody(NamedTuple):
    """A helper's body, with the libraries and strings that its names stand for in one call."""

    tokens: list[Token]
    libraries: dict[str, LibraryBlock]
    constants: dict[str, str]


def body_of(helper: CppName, call: HelperCall, result: ScanResult) -> HelperBody | None:
    """None if the present statement has already called *helper* in the same way."""
    functions = result.functions
    parameters = functions.parameters(helper)
    libraries: dict[str, LibraryBlock] = {}
    strings: dict[str, str] = {}
    replacements = _template_arguments(helper, call, result)
    for parameter, argument, library in zip(
        parameters, call.arguments, call.libraries, strict=False
    ):
        if library:
            libraries[parameter.name] = library
        elif value := _string_in(argument, call.constants):
            strings[parameter.name] = value
        elif _may_be_function(argument, result):
            replacements[parameter.name] = argument
    result.helpers.add(helper.span)

    # Overloads that call each other would otherwise be scanned once for each way to them.
    replaced = tuple((name, spelled(tokens)) for name, tokens in replacements.items())
    given = (tuple(libraries.items()), tuple(strings.items()), replaced)
    key = (helper.span, given, frozenset(call.guards))
    if key in result.helper_calls:
        return None
    _check_limits(call, result)
    result.helper_calls.add(key)

    # A parameter hides any constant of its name, also if its own value is unknown.
    hidden = {parameter.name for parameter in parameters}
    of_file = result.string_constants(helper.span.file)
    tokens = functions.project.tokens(helper.span)
    used = {token.text for token in tokens} - hidden
    constants = {name: of_file[name] for name in used if name in of_file} | strings
    result.note_included_files(helper.span, tokens)
    body_start = next((index for index, token in enumerate(tokens) if token.text == "{"), 0)
    return HelperBody(_replaced(tokens[body_start:], replacements), libraries, constants)


def _template_arguments(
    helper: CppName, call: HelperCall, result: ScanResult
) -> dict[str, list[Token]]:
    signature = result.functions.signature(helper)
    names = signature.template_parameters if signature else []
    return dict(zip(names, call.template_arguments, strict=False))


def _string_in(argument: list[Token], constants: Mapping[str, str]) -> str | None:
    if call_arguments.is_literal_string(argument):
        return call_arguments.literals_in(argument)
    return dispatch_keys.key_named_by(argument) or constants.get(spelled(argument))


def _may_be_function(argument: list[Token], result: ScanResult) -> bool:
    if not 0 < len(argument) <= _MAX_FUNCTION_TOKENS:
        return False
    return argument[0].text in ("&", "[") or bool(
        result.functions.index.functions(argument[-1].text)
    )


def _replaced(body: list[Token], replacements: Mapping[str, list[Token]]) -> list[Token]:
    """*body* with the call's types and functions in place of the parameters that stand for them."""
    if not replacements:
        return body
    tokens: list[Token] = []
    for token in body:
        is_member = bool(tokens) and tokens[-1].text in (".", "::")
        if token.text in replacements and not is_member:
            tokens += [with_guards(given, token.guards) for given in replacements[token.text]]
        else:
            tokens.append(token)
    return tokens


def _check_limits(call: HelperCall, result: ScanResult) -> None:
    if len(result.helper_calls) >= MAX_HELPER_CALLS or len(call.callers) > _MAX_NESTED_HELPERS:
        first = call.callers[0]
        raise OpdocsError(
            f"{first.text} leads to more than {MAX_HELPER_CALLS:,} calls of helper functions, "
            f"or {_MAX_NESTED_HELPERS} levels, and the rest are not read. Split the block",
            first.location,
            code="too-complex",
            subject=first.text,
        )
