"""The conditions of the ``#if`` blocks that enclose a line of C++, which are its guards."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.tokens import PARENTHESES, logical_line
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.limits import check_depth

_CONDITIONAL = re.compile(
    r"#\s*(?P<name>if|ifdef|ifndef|elif|elifdef|elifndef|else|endif)\b(?P<rest>.*)", re.DOTALL
)
_DEFINED = re.compile(r"\bdefined(?: ?\( ?(\w+) ?\)| (\w+))")
#: A ``#define`` as an include guard has it. Any other body is a default for a setting.
_GUARD_DEFINITION = re.compile(
    r"#\s*define\s+(?:(\w+)|(\w+_(?:H|HH|HPP|CUH|INCLUDED)_*)\s+1)", re.IGNORECASE
)
#: ``NAME``, ``NAME()`` or ``defined(NAME)``, perhaps negated. It needs no brackets after ``!``.
_SIMPLE_CONDITION = re.compile(r"!?(\w+(\(\))?|defined\(\w+\))")
_ALWAYS_TRUE = ("", "1", "!0")
#: The number of the branch that stands for all code outside any ``#if``.
TOP = 0


class Branch(NamedTuple):
    """The lines from one ``#if``, ``#elif`` or ``#else`` to the next directive of its block.

    It refers to other branches by number, so a long chain of ``#elif`` takes no more room than
    its text.
    """

    #: Empty for an ``#else`` and for an include guard.
    condition: str
    line: int
    #: The branch that the whole block is in.
    outer: int
    #: The branch before it in its block, or None for an ``#if``.
    previous: int | None = None


class Branches:
    """Follows the directives of a file from its top, and numbers its branches."""

    def __init__(self) -> None:
        self.all = [Branch("", 0, TOP)]
        #: The branch that the line behind the latest directive is in.
        self.current = TOP
        self.depth = 0
        #: The condition of the file's first ``#if``, if that is an include guard.
        self.include_guard = ""

    def follow(self, directive: str, line: int) -> str:
        """Take in a ``logical_line``. Return its name if it is a conditional, such as ``ifdef``."""
        conditional = _CONDITIONAL.match(directive)
        if not conditional:
            self._note_include_guard(directive)
            return ""
        name = conditional["name"]
        condition = _condition_of(name, conditional["rest"])
        if name.startswith("if"):
            self.depth += 1
            self._enter(Branch(condition, line, self.current))
        elif self.depth and name == "endif":
            self.depth -= 1
            self.current = self.all[self.current].outer
        elif self.depth:
            if self.current == 1 and self.include_guard:  # an include guard has no second branch
                self.all[1] = self.all[1]._replace(condition=self.include_guard)
                self.include_guard = ""
            self._enter(Branch(condition, line, self.all[self.current].outer, self.current))
        return name

    def _enter(self, branch: Branch) -> None:
        self.current = len(self.all)
        self.all.append(branch)

    def _note_include_guard(self, directive: str) -> None:
        """An include guard is the first ``#if`` of a file, and defines the name that it tests."""
        if self.current == 1 and (defined := _GUARD_DEFINITION.fullmatch(directive)):
            first = self.all[1]
            if first.condition == f"!defined({defined[1] or defined[2]})":
                self.include_guard = first.condition
                self.all[1] = first._replace(condition="")


class Guards:
    """The conditions at each line as they are written, for a reader that knows no macros."""

    def __init__(self) -> None:
        self._branches = Branches()

    def follow(self, directive: str, location: Location) -> None:
        self._branches.follow(logical_line(directive), location.line)
        check_depth(self._branches.depth, location)

    def conditions(self) -> tuple[str, ...]:
        """The conditions that must all hold for the line that was followed last to be compiled."""
        branches = self._branches.all
        innermost_first = []
        number = self._branches.current
        while number != TOP:
            branch = branches[number]
            innermost_first.append(branch.condition)
            while branch.previous is not None:
                branch = branches[branch.previous]
                innermost_first.append(negated(branch.condition))
            number = branch.outer
        return tuple(text for text in reversed(innermost_first) if text not in _ALWAYS_TRUE)


def _condition_of(name: str, rest: str) -> str:
    """The text behind a directive, as an ``#if`` would have it: ``defined(A)`` for ``ifdef A``."""
    text = " ".join(rest.split())
    if name in ("else", "endif"):
        return ""
    if name.endswith("ndef"):
        return f"!defined({text})"
    if name.endswith("def"):
        return f"defined({text})"
    return _DEFINED.sub(lambda test: f"defined({test[1] or test[2]})", text)


def as_guard(condition: str) -> str:
    """The spelling of *condition* that two negations give back, such as ``!A`` for ``!(A)``."""
    while (simpler := negated(negated(condition))) != condition:
        condition = simpler
    return condition


@lru_cache(maxsize=16384)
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
    return " && ".join(f"({part})" if "||" in part or "?" in part else part for part in conditions)


def disjunction(first: str, second: str) -> str:
    """The condition that one of the two holds. An empty condition always holds."""
    if not first or not second or first == negated(second):
        return ""
    if second == first or second in first.split(" || "):
        return first
    return f"{first} || {second}"
