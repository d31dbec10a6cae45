"""Whether an ``#if`` holds, when some of its macros are known and the build sets the others."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

#: A macro's body; False if it is known not to be defined, and None if nothing is known.
Known = Callable[[str], str | bool | None]

_WORD = re.compile(r"defined\s*(?:\(\s*(\w+)\s*\)|\s(\w+))|\w+|&&|\|\||!(?!=)")
_NUMBER = re.compile(r"(0[xX][0-9a-fA-F]+|\d+)[uUlL]*")
# Python's `~` binds as tightly as C's `!` does.
_AS_PYTHON = {"&&": " and ", "||": " or ", "!": "~", "true": "1", "false": "0"}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Invert: operator.not_,
    ast.USub: operator.neg,
}
_MAX_NESTED_MACROS = 4


def holds(condition: str, known: Known) -> bool | None:
    try:
        value = _value(ast.parse(_as_python(condition, known).strip(), mode="eval").body)
    except (SyntaxError, ValueError, ZeroDivisionError, RecursionError, MemoryError):
        return None
    return None if value is None else bool(value)


def _as_python(text: str, known: Known, depth: int = 0) -> str:
    def translated(word: re.Match[str]) -> str:
        if word[0] in _AS_PYTHON:
            return _AS_PYTHON[word[0]]
        if number := _NUMBER.fullmatch(word[0]):
            return number[1]
        body = known(word[1] or word[2] or word[0])
        if body is None or depth > _MAX_NESTED_MACROS:
            return "None"
        if word[1] or word[2] or not isinstance(body, str):
            return "0" if body is False else "1"
        return f"({_as_python(body, known, depth + 1)})"

    return _WORD.sub(translated, text)


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=int(value)):
            return value
        case ast.BoolOp(op=op, values=parts):
            values = [None if (v := _value(part)) is None else bool(v) for part in parts]
            decisive = isinstance(op, ast.Or)
            return decisive if decisive in values else None if None in values else not decisive
        case ast.UnaryOp(op=unary, operand=operand):
            return _applied(unary, operand)
        case (
            ast.BinOp(left=left, op=binary, right=right)
            | ast.Compare(left=left, ops=[binary], comparators=[right])
        ):
            return _applied(binary, left, right)
    return None


def _applied(op: ast.AST, *operands: ast.expr) -> Any:
    values = list(map(_value, operands))
    return None if None in values or type(op) not in _OPERATORS else _OPERATORS[type(op)](*values)
