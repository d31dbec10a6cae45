"""The ``#if`` blocks that enclose a line of C++."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import accumulate

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.limits import check_depth

_DIRECTIVE = re.compile(
    r"\s*#\s*(?P<name>if|ifdef|ifndef|elif|elifdef|elifndef|else|endif|define)\b(?P<rest>.*)",
    re.DOTALL,
)
_COMMENT = re.compile(r"/\*.*?(\*/|$)|//.*", re.DOTALL)
_ALWAYS_TRUE = ("", "1", "!0")


@dataclass
class _Block:
    #: The condition of the branch that is open; empty in an ``#else``.
    current: str
    #: Those of the branches before it, which were all false.
    earlier: list[str] = field(default_factory=list)


class Guards:
    def __init__(self) -> None:
        self._open: list[_Block] = []

    def follow(self, line: str, location: Location) -> str:
        """Take in one logical line. Returns the directive's name, if it is one that matters."""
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
        """All of these hold at the line that was followed last."""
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
    without_comments = _COMMENT.sub(" ", rest.replace("\\\n", " "))
    text = " ".join(without_comments.split())
    if name.endswith("ndef"):
        return f"!defined({text})"
    return f"defined({text})" if name.endswith("def") else text


def negated(text: str) -> str:
    if not text:
        return "0"
    if (inner := re.fullmatch(r"!\((.*)\)", text)) and _is_balanced(inner[1]):
        return inner[1]
    if not re.fullmatch(r"!?(\w+|defined\(\w+\))", text):
        return f"!({text})"
    return text[1:] if text.startswith("!") else f"!{text}"


def _is_balanced(text: str) -> bool:
    return min(accumulate((mark == "(") - (mark == ")") for mark in text), default=0) >= 0


def conjunction(conditions: tuple[str, ...]) -> str:
    if len(conditions) == 1:
        return conditions[0]
    return " && ".join(f"({part})" if "||" in part else part for part in conditions)


def either(first: str, second: str) -> str:
    """An empty condition always holds."""
    if not first or not second or first == negated(second):
        return ""
    return first if second in (first, *first.split(" || ")) else f"{first} || {second}"
