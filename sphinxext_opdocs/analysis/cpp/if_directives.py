"""Whether an ``#if`` holds, when some of its macros are known and the build sets the others.

The condition is translated into Python, parsed with ``ast``, and evaluated here. An unknown macro
becomes None, and so does every result that depends on it.
"""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable

#: Gives a macro's body, or False if it is known not to be defined, or None if nothing is known.
Known = Callable[[str], str | bool | None]

#: All that needs translating: ``defined(A)``, ``defined A``, a name or number, a logical operator.
_WORD = re.compile(r"defined\s*(?:\(\s*(\w+)\s*\)|\s(\w+))|\w+|&&|\|\||!(?!=)")
#: The group is the number without a suffix such as ``UL``.
_NUMBER = re.compile(r"(0[xX][0-9a-fA-F]+|\d+)[uUlL]*")
# Python's `~` binds as tightly as C's `!` does.
_AS_PYTHON = {"&&": " and ", "||": " or ", "!": "~", "true": "1", "false": "0"}
_OPERATORS: dict[type, Callable[..., int]] = {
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
    """Whether *condition* is true, or None if the known macros do not decide it."""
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
        tested_by_defined = word[1] or word[2]
        body = known(tested_by_defined or word[0])
        if body is None or depth > _MAX_NESTED_MACROS:
            return "None"
        if body is False:
            return "0"
        if tested_by_defined or body is True:
            return "1"
        return f"({_as_python(body, known, depth + 1)})"

    return _WORD.sub(translated, text)


def _value(node: ast.expr) -> int | None:
    match node:
        case ast.Constant(value=int(value)):
            return value
        case ast.BoolOp():
            return _logical_value(node)
        case ast.UnaryOp(op=unary, operand=operand):
            return _applied(unary, operand)
        case (
            ast.BinOp(left=left, op=binary, right=right)
            | ast.Compare(left=left, ops=[binary], comparators=[right])
        ):
            return _applied(binary, left, right)
    return None


def _logical_value(node: ast.BoolOp) -> bool | None:
    """One true operand decides an ``or``, and one false one an ``and``, whatever is unknown."""
    values = [_value(operand) for operand in node.values]
    known = [value for value in values if value is not None]
    if isinstance(node.op, ast.Or) and any(known):
        return True
    if isinstance(node.op, ast.And) and not all(known):
        return False
    if None in values:
        return None
    return isinstance(node.op, ast.And)


def _applied(operation: ast.AST, *operands: ast.expr) -> int | None:
    values = [_value(operand) for operand in operands]
    if None in values or type(operation) not in _OPERATORS:
        return None
    return _OPERATORS[type(operation)](*values)
