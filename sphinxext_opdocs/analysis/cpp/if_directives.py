"""Whether an ``#if`` holds, when some of its macros are known and the build sets the others.

The arithmetic is that of C: 64 bits, unsigned if an operand is. A name that the build may set has
the value None, and so has every result that depends on it.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.tokens import PARENTHESES, Token
from sphinxext_opdocs.support.limits import MAX_DEPTH

#: Tells whether a macro is defined, or gives None if that is up to the build.
IsDefined = Callable[[str], bool | None]

_BITS = 64
_INTEGER = re.compile(r"(?P<digits>0x[0-9a-f]+|0b[01]+|\d+)(?P<suffix>[ulz]*)")
_CHARACTER = re.compile(r"'([ -\[\]-~])'")
_SYNONYMS = {"and": "&&", "or": "||", "not": "!", "not_eq": "!=", "true": "1", "false": "0"}
_SYNONYMS |= {"bitand": "&", "bitor": "|", "xor": "^", "compl": "~"}
#: The operators that the tokenizer leaves in two parts.
_SPLIT_OPERATORS = ("<<", ">>", ">=")
_LOOSEST_FIRST = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {text: rank for rank, row in enumerate(_LOOSEST_FIRST) for text in row.split()}
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _quotient(left: int, right: int) -> int:
    """C rounds towards zero, and Python down."""
    magnitude = abs(left) // abs(right)
    return magnitude if (left < 0) == (right < 0) else -magnitude


_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
}


class _Number(NamedTuple):
    value: int | None
    is_unsigned: bool = False


_UNKNOWN = _Number(None)


class _NoExpressionError(Exception):
    """The condition is nothing that can be evaluated here."""


def holds(tokens: list[Token], is_defined: IsDefined) -> bool | None:
    """Whether a condition is true, or None if that is not certain. Its macros are expanded."""
    try:
        value = _Evaluator(tokens, is_defined).whole().value
    except _NoExpressionError:
        return None
    return None if value is None else bool(value)


class _Evaluator:
    def __init__(self, tokens: list[Token], is_defined: IsDefined) -> None:
        texts: list[str] = []
        for token in tokens:
            if texts and not token.follows_space and texts[-1] + token.text in _SPLIT_OPERATORS:
                texts[-1] += token.text
            else:
                texts.append(_SYNONYMS.get(token.text, token.text))
        #: A stack, with the next text on top. The empty text marks the end.
        self._coming = ["", *reversed(texts)]
        self._is_defined = is_defined

    def whole(self) -> _Number:
        number = self._conditional(depth=0)
        if self._coming != [""]:
            raise _NoExpressionError
        return number

    def _conditional(self, depth: int) -> _Number:
        condition = self._binary(0, depth)
        if not self._skip("?"):
            return condition
        if_true = self._conditional(depth + 1)
        self._expect(":")
        if_false = self._conditional(depth + 1)
        if condition.value is None:
            return if_true if if_true == if_false else _UNKNOWN
        chosen = if_true if condition.value else if_false
        return _wrapped(chosen.value, if_true.is_unsigned or if_false.is_unsigned)

    def _binary(self, lowest_rank: int, depth: int) -> _Number:
        left = self._operand(depth)
        while (rank := _PRECEDENCE.get(self._coming[-1], -1)) >= lowest_rank:
            text = self._take()
            left = _combined(text, left, self._binary(rank + 1, depth + 1))
        return left

    def _operand(self, depth: int) -> _Number:
        if depth > MAX_DEPTH:
            raise _NoExpressionError
        text = self._take()
        if text == "(":
            number = self._conditional(depth + 1)
            self._expect(")")
            return number
        if text in ("!", "~", "-", "+"):
            return _prefixed(text, self._operand(depth + 1))
        if text == "defined":
            has_parentheses = self._skip("(")
            is_defined = self._is_defined(self._take())
            if has_parentheses:
                self._expect(")")
            return _UNKNOWN if is_defined is None else _Number(int(is_defined))
        if not text.isidentifier():
            return _literal(text)
        if self._skip("("):  # a macro of the compiler or of another library, or __has_include
            open_parentheses = 1
            while open_parentheses:
                open_parentheses += PARENTHESES.get(self._take(), 0)
            return _UNKNOWN
        return _Number(0) if self._is_defined(text) is False else _UNKNOWN

    def _take(self) -> str:
        if not self._coming[-1]:
            raise _NoExpressionError
        return self._coming.pop()

    def _skip(self, text: str) -> bool:
        if self._coming[-1] != text:
            return False
        self._coming.pop()
        return True

    def _expect(self, text: str) -> None:
        if not self._skip(text):
            raise _NoExpressionError


def _literal(text: str) -> _Number:
    if character := _CHARACTER.fullmatch(text):
        return _Number(ord(character[1]))
    integer = _INTEGER.fullmatch(text.lower().replace("'", ""))
    if not integer or text.startswith("'"):
        raise _NoExpressionError
    digits = integer["digits"]
    is_octal = digits.isdigit() and digits.startswith("0")
    try:
        value = int(digits, 8 if is_octal else 0)
    except ValueError:
        raise _NoExpressionError from None
    return _wrapped(value, "u" in integer["suffix"] or value >= 2 ** (_BITS - 1))


def _wrapped(value: int | None, is_unsigned: bool) -> _Number:
    """*value* in the range of its type."""
    if value is None:
        return _Number(None, is_unsigned)
    lowest = 0 if is_unsigned else -(1 << (_BITS - 1))
    return _Number((value - lowest) % (1 << _BITS) + lowest, is_unsigned)


def _prefixed(text: str, operand: _Number) -> _Number:
    if text == "!":
        return _UNKNOWN if operand.value is None else _Number(int(not operand.value))
    if operand.value is None or text == "+":
        return operand
    return _wrapped(~operand.value if text == "~" else -operand.value, operand.is_unsigned)


def _combined(text: str, left: _Number, right: _Number) -> _Number:
    if text in ("&&", "||"):
        # One true operand decides an "or", and one false operand an "and", whatever the other is.
        deciding = text == "||"
        known = [bool(number.value) for number in (left, right) if number.value is not None]
        if deciding in known:
            return _Number(int(deciding))
        return _Number(int(not deciding)) if len(known) == 2 else _UNKNOWN
    if text in ("<<", ">>"):
        if left.value is None or right.value is None or not 0 <= right.value < _BITS:
            return _Number(None, left.is_unsigned)
        shifted = left.value << right.value if text == "<<" else left.value >> right.value
        return _wrapped(shifted, left.is_unsigned)

    is_unsigned = left.is_unsigned or right.is_unsigned
    first, second = (_wrapped(number.value, is_unsigned).value for number in (left, right))
    if first is None or second is None or (text in ("/", "%") and second == 0):
        return _Number(None, is_unsigned and text not in _COMPARISONS)
    if text in _COMPARISONS:
        return _Number(int(_COMPARISONS[text](first, second)))
    return _wrapped(_ARITHMETIC[text](first, second), is_unsigned)
