"""A function that pybind11 binds, as its C++ signature describes it."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp import call_arguments
from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments
from sphinxext_opdocs.analysis.cpp.functions import Functions, Head, path_of
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.analysis.registry import OperatorDefinition
from sphinxext_opdocs.model import Argument
from sphinxext_opdocs.model.schema import signature_of, split_outside_brackets
from sphinxext_opdocs.prose.docstrings import from_docstring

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
_KEYWORD = re.compile(r'(?:\w+::)?arg\("(\w+)"\)[^=]*(?:=(.*))?|"(\w+)"_a\s*(?:=(.*))?')


def described(
    found: OperatorDefinition, given: Arguments, functions: Functions, file: str
) -> OperatorDefinition:
    """*given* are the arguments of ``m.def`` after the name."""
    texts = (part for part in given[1:] if part and all(token.is_string for token in part))
    docstring = call_arguments.string_of(next(texts, []), {})
    found = replace(found, prose=from_docstring(docstring, found.name, found.overload.location))
    head = _head(call_arguments.function_in(given[0]), functions, file) if given else None
    if head is None:
        return found
    arguments = [
        Argument(parameter.name or f"arg{position}", _type(spelled(parameter.type)))
        for position, parameter in enumerate(head.parameters)
    ]
    position, is_keyword_only = 0, False
    for text in map(spelled, given[1:]):
        is_keyword_only |= text.endswith("kw_only()")
        if (keyword := _KEYWORD.fullmatch(text)) and position < len(arguments):
            default = _NOISE.sub("", keyword[2] or keyword[4] or "").strip()
            arguments[position] = replace(
                arguments[position],
                name=keyword[1] or keyword[3],
                default=_CONSTANTS.get(default, default) or None,
                keyword_only=is_keyword_only,
            )
            position += 1
    if not position:  # without py::arg, Python knows none by name
        arguments = [replace(argument, positional_only=True) for argument in arguments]
    result = _type(spelled(head.result))
    results = split_outside_brackets(result[1:-1]) if result.startswith("(") else [result]
    returns = tuple(Argument("", type_) for type_ in results if type_ not in ("", "void", "auto"))
    overload = replace(
        found.overload, arguments=tuple(arguments), returns=returns, signature_unknown=False
    )
    return replace(found, overload=replace(overload, signature=signature_of(found.name, overload)))


def _head(function: list[Token], functions: Functions, file: str) -> Head | None:
    if function and function[0].text == "[":
        return Head.parse(function)
    path = path_of(function)
    found = functions.defined(path, file) or functions.declared(path, file)
    return functions.written_head(found) if found else None


def _type(text: str) -> str:
    """As a schema would spell it."""
    text = " ".join(_NOISE.sub(" ", text).split())
    generic = re.fullmatch(r"(optional|vector|ArrayRef|List|tuple|pair) ?<(.*)>", text)
    if not generic:
        return "int" if re.fullmatch(r"u?int\d+_t", text) else _TYPES.get(text, text)
    inner = [_type(part) for part in split_outside_brackets(generic[2])]
    if generic[1] in ("tuple", "pair"):
        return f"({', '.join(inner)})"
    return inner[0] + ("?" if generic[1] == "optional" else "[]")
