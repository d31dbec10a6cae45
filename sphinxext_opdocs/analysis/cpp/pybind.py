"""A function that pybind11 binds, as its C++ signature describes it."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp import call_arguments
from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments
from sphinxext_opdocs.analysis.cpp.functions import Functions, ParsedFunction, qualified_name
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.analysis.registry import OperatorDefinition
from sphinxext_opdocs.model import Argument
from sphinxext_opdocs.model.schema import signature_of, split_outside_brackets
from sphinxext_opdocs.prose.docstrings import from_docstring

#: What a schema does not show of a C++ type: specifiers, macros, namespaces, ``&`` and ``*``.
_NOISE = re.compile(r"\b(const|static|inline|extern|constexpr|[A-Z]+_[A-Z_]+)\b|\b\w+::|[&*]")
_TYPES = {
    **dict.fromkeys(["long", "long long", "unsigned", "unsigned int", "size_t"], "int"),
    **dict.fromkeys(["string", "string_view", "char"], "str"),
    "double": "float",
    "TensorList": "Tensor[]",
    "IntArrayRef": "int[]",
}
_CONSTANTS = {
    "true": "True",
    "false": "False",
    "nullptr": "None",
    "nullopt": "None",
    "none()": "None",
}
#: ``py::arg("name")`` or ``"name"_a``, each perhaps with ``= default``.
_KEYWORD = re.compile(
    r'(?:\w+::)?arg\("(?P<name>\w+)"\)[^=]*(?:=(?P<default>.*))?'
    r'|"(?P<short_name>\w+)"_a\s*(?:=(?P<short_default>.*))?'
)
_CONTAINER = re.compile(r"(?P<name>optional|vector|ArrayRef|List|tuple|pair) ?<(?P<items>.*)>")
_SIZED_INTEGER = re.compile(r"u?int\d+_t")


def described(
    definition: OperatorDefinition, given: Arguments, functions: Functions, file: str
) -> OperatorDefinition:
    """Add the docstring and the signature to a *definition* that has only a name.

    *given* are the arguments of ``m.def`` after the name: the function, and then in any order a
    docstring and a ``py::arg`` for each parameter.
    """
    extras = given[1:]
    strings = [extra for extra in extras if call_arguments.is_literal_string(extra)]
    docstring = call_arguments.literals_in(strings[0]) if strings else ""
    prose = from_docstring(docstring, definition.name, definition.overload.location)
    definition = replace(definition, prose=prose)

    function = _bound_function(given[0], functions, file) if given else None
    if function is None:
        return definition
    overload = replace(
        definition.overload,
        arguments=_arguments(function, extras),
        returns=_returns(function),
        signature_unknown=False,
    )
    overload = replace(overload, signature=signature_of(definition.name, overload))
    return replace(definition, overload=overload)


def _bound_function(
    argument: list[Token], functions: Functions, file: str
) -> ParsedFunction | None:
    tokens = call_arguments.function_in(argument)
    is_lambda = bool(tokens) and tokens[0].text == "["
    if is_lambda:
        return ParsedFunction.parse(tokens)
    names = qualified_name(tokens)
    function = functions.defined(names, file) or functions.declared(names, file)
    return functions.signature(function) if function else None


def _arguments(function: ParsedFunction, extras: Arguments) -> tuple[Argument, ...]:
    """The C++ parameters, with the names and defaults that ``py::arg`` gives them in turn."""
    arguments = [
        Argument(parameter.name or f"arg{position}", _schema_type(spelled(parameter.type)))
        for position, parameter in enumerate(function.parameters)
    ]
    named_count = 0
    is_keyword_only = False
    for extra in extras:
        text = spelled(extra)
        if text.endswith("kw_only()"):
            is_keyword_only = True
        keyword = _KEYWORD.fullmatch(text)
        if keyword and named_count < len(arguments):
            default = _NOISE.sub("", keyword["default"] or keyword["short_default"] or "").strip()
            arguments[named_count] = replace(
                arguments[named_count],
                name=keyword["name"] or keyword["short_name"],
                default=_CONSTANTS.get(default, default) or None,
                keyword_only=is_keyword_only,
            )
            named_count += 1
    if named_count == 0:  # without py::arg, Python knows none of them by name
        return tuple(replace(argument, positional_only=True) for argument in arguments)
    return tuple(arguments)


def _returns(function: ParsedFunction) -> tuple[Argument, ...]:
    result = _schema_type(spelled(function.result))
    is_tuple = result.startswith("(")
    types = split_outside_brackets(result[1:-1]) if is_tuple else [result]
    return tuple(Argument("", type_) for type_ in types if type_ not in ("", "void", "auto"))


def _schema_type(cpp_type: str) -> str:
    """A C++ type as a schema spells it: ``int[]`` for ``const std::vector<int64_t>&``."""
    text = " ".join(_NOISE.sub(" ", cpp_type).split())
    if _SIZED_INTEGER.fullmatch(text):
        return "int"
    container = _CONTAINER.fullmatch(text)
    if not container:
        return _TYPES.get(text, text)
    items = [_schema_type(item) for item in split_outside_brackets(container["items"])]
    if container["name"] in ("tuple", "pair"):
        return f"({', '.join(items)})"
    if container["name"] == "optional":
        return f"{items[0]}?"
    return f"{items[0]}[]"
