"""A signature that the author has written in Python, as in ``nb::sig("def blur(x: array)")``."""

from __future__ import annotations

import ast
from dataclasses import replace

from sphinxext_opdocs.model import Argument, Overload


def written_overload(text: str, name: str, bare: Overload) -> Overload | None:
    """*bare* with the signature in *text*, or None if that is no ``def`` that Python can parse."""
    try:
        [function] = ast.parse(f"{text.strip()}: pass").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    if not isinstance(function, ast.FunctionDef):
        return None
    parameters_and_result = text[text.index("(", text.rfind(f"def {function.name}") + 1) :]
    result = ast.unparse(function.returns) if function.returns else ""
    return replace(
        bare,
        signature=name + " ".join(parameters_and_result.split()),
        arguments=_arguments(function.args),
        returns=() if result in ("", "None") else (Argument("", result),),
        signature_unknown=False,
    )


def _arguments(declared: ast.arguments) -> tuple[Argument, ...]:
    positional = [*declared.posonlyargs, *declared.args]
    defaults = [None] * (len(positional) - len(declared.defaults)) + declared.defaults
    arguments = [
        replace(_argument(parameter, default), positional_only=parameter in declared.posonlyargs)
        for parameter, default in zip(positional, defaults, strict=True)
    ]
    if declared.vararg:
        arguments.append(_variadic("*", declared.vararg))
    for parameter, default in zip(declared.kwonlyargs, declared.kw_defaults, strict=True):
        arguments.append(replace(_argument(parameter, default), keyword_only=True))
    if declared.kwarg:
        arguments.append(_variadic("**", declared.kwarg))
    return tuple(argument for argument in arguments if argument.name != "self")


def _argument(parameter: ast.arg, default: ast.expr | None) -> Argument:
    annotation = ast.unparse(parameter.annotation) if parameter.annotation else ""
    return Argument(parameter.arg, annotation, ast.unparse(default) if default else None)


def _variadic(stars: str, parameter: ast.arg) -> Argument:
    return replace(_argument(parameter, None), name=stars + parameter.arg, omissible=True)
