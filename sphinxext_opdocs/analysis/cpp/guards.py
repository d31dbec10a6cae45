"""The conditions of the ``#if`` blocks that enclose a line of C++, which are its guards."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from sphinxext_opdocs.analysis.cpp.tokens import PARENTHESES
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.limits import check_depth

_DIRECTIVE = re.compile(
    r"\s*#\s*(?P<name>if|ifdef|ifndef|elif|elifdef|elifndef|else|endif|define)\b(?P<rest>.*)",
    re.DOTALL,
)
_COMMENT = re.compile(r"/\*.*?(\*/|$)|//.*", re.DOTALL)
#: ``NAME`` or ``defined(NAME)``, perhaps negated. It needs no parentheses behind a ``!``.
_SIMPLE_CONDITION = re.compile(r"!?(\w+|defined\(\w+\))")
_ALWAYS_TRUE = ("", "1", "!0")


@dataclass
class _Block:
    """An ``#if`` whose ``#endif`` has not come yet."""

    #: The condition of the branch that is open; empty in an ``#else``.
    current: str
    #: Those of the branches before it, which were all false.
    earlier: list[str] = field(default_factory=list)


class Guards:
    """Follows the directives of a file from its top, and knows the conditions at each line."""

    def __init__(self) -> None:
        self._open: list[_Block] = []

    def follow(self, line: str, location: Location) -> str:
        """Take in one logical line. Return the name of a conditional or ``define``, else ``""``."""
        directive = _DIRECTIVE.match(line)
        if not directive:
            return ""
        name = directive["name"]
        text = _condition_of(name, directive["rest"])
        if name.startswith("if"):
            self._open.append(_Block(text))
            check_depth(len(self._open), location)
        elif self._open:
            self._continue_block(name, text, location)
        return name

    def conditions(self) -> tuple[str, ...]:
        """The conditions that must all hold for the line that was followed last to be compiled."""
        conditions: list[str] = []
        for block in self._open:
            conditions += [*map(negated, block.earlier), block.current]
        return tuple(condition for condition in conditions if condition not in _ALWAYS_TRUE)

    def _continue_block(self, name: str, text: str, location: Location) -> None:
        block = self._open[-1]
        if name == "endif":
            self._open.pop()
        elif name.startswith("el"):
            block.earlier.append(block.current)
            block.current = "" if name == "else" else text
            check_depth(len(block.earlier), location)
        elif block.current == f"!defined({text})":
            block.current = ""  # an include guard, which defines the name that it tests


def _condition_of(name: str, rest: str) -> str:
    """The text behind a directive, as an ``#if`` would have it: ``defined(A)`` for ``ifdef A``."""
    without_comments = _COMMENT.sub(" ", rest.replace("\\\n", " "))
    text = " ".join(without_comments.split())
    if name.endswith("ndef"):
        return f"!defined({text})"
    if name.endswith("def"):
        return f"defined({text})"
    return text


def negated(condition: str) -> str:
    """The opposite condition, without a double negation. An empty condition always holds."""
    if not condition:
        return "0"
    negation = re.fullmatch(r"!\((.*)\)", condition)
    if negation and not _closes_outer_parenthesis(negation[1]):
        return negation[1]
    if not _SIMPLE_CONDITION.fullmatch(condition):
        return f"!({condition})"
    if condition.startswith("!"):
        return condition.removeprefix("!")
    return f"!{condition}"


def _closes_outer_parenthesis(text: str) -> bool:
    """True of ``A) && (B``, which is what stands inside the outer ones of ``!(A) && (B)``."""
    depth = 0
    for character in text:
        depth += PARENTHESES.get(character, 0)
        if depth < 0:
            return True
    return False


def conjunction(conditions: tuple[str, ...]) -> str:
    """The condition that all of *conditions* hold."""
    if len(conditions) == 1:
        return conditions[0]
    return " && ".join(f"({part})" if "||" in part else part for part in conditions)


def disjunction(first: str, second: str) -> str:
    """The condition that one of the two holds. An empty condition always holds."""
    if not first or not second or first == negated(second):
        return ""
    if second == first or second in first.split(" || "):
        return first
    return f"{first} || {second}"
