"""Evaluating the preprocessor conditions in a block's ``defined_if`` and in ``#if`` around it.

They are made of ``||``, ``&&``, ``!``, parentheses, ``defined``, names and numbers.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable
from functools import lru_cache

from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_depth

#: ``defined(X)`` and ``defined X`` are one token each.
_TOKEN = re.compile(r"defined\s*\(\s*\w+\s*\)|defined\s+\w+|\w+|&&|\|\||\S")

#: Says whether the macro of a name is defined and true.
IsSet = Callable[[str], bool]
Condition = Callable[[IsSet], bool]


@lru_cache(maxsize=1024)
def parse_condition(text: str) -> Condition:
    """Parse *text* into a function, which is then evaluated for each device and dtype."""
    return _Parser(text).parse()


class _Parser:
    """A recursive descent parser, with one method for each level of precedence."""

    def __init__(self, text: str) -> None:
        self._tokens = deque(_TOKEN.findall(text))
        self._fault = OpdocsError(
            f"cannot evaluate the condition {text!r}", code="bad-condition", subject=text
        )

    def parse(self) -> Condition:
        condition = self._any_of(0)
        if self._tokens:
            raise self._fault
        return condition

    def _any_of(self, depth: int) -> Condition:
        parts = [self._all_of(depth)]
        while self._take("||"):
            parts.append(self._all_of(depth))
        return lambda is_set: any(part(is_set) for part in parts)

    def _all_of(self, depth: int) -> Condition:
        parts = [self._single(depth)]
        while self._take("&&"):
            parts.append(self._single(depth))
        return lambda is_set: all(part(is_set) for part in parts)

    def _single(self, depth: int) -> Condition:
        check_depth(depth, None)
        if self._take("!"):
            negated = self._single(depth + 1)
            return lambda is_set: not negated(is_set)
        if self._take("("):
            enclosed = self._any_of(depth + 1)
            if not self._take(")"):
                raise self._fault
            return enclosed
        return self._name_or_number()

    def _name_or_number(self) -> Condition:
        words = re.findall(r"\w+", self._tokens.popleft()) if self._tokens else []
        if not words:
            raise self._fault
        name = words[-1]  # `defined(X)` is taken to mean the same as `X`
        if name.isdigit():
            is_nonzero = bool(name.strip("0"))
            return lambda _: is_nonzero
        return lambda is_set: is_set(name)

    def _take(self, token: str) -> bool:
        """Consume the next token if it is *token*, and return whether it was."""
        is_next = bool(self._tokens) and self._tokens[0] == token
        if is_next:
            self._tokens.popleft()
        return is_next
