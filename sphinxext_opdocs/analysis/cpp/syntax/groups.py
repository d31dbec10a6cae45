"""Tokens as nested lists, with a group for each pair of brackets.

A *word* is the text of any token but a bracket. ``f(a, b) + 1`` is the items
``["f", Group(["a", ",", "b"]), "+", "1"]``.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_depth

R = TypeVar("R")
Guards = tuple[str, ...]

CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CLOSING = frozenset(CLOSERS.values())
_OPERATORS_AS_WORDS = {
    "not": "!",
    "and": "&&",
    "or": "||",
    "not_eq": "!=",
    "compl": "~",
    "bitand": "&",
    "bitor": "|",
    "xor": "^",
    "and_eq": "&=",
    "or_eq": "|=",
    "xor_eq": "^=",
}
#: The operators that come as two tokens. ``>>`` stays two, as it may close two templates.
_COMPOUND = frozenset(["++", "--", "<<", "<<<", "<<=", ">=", *(f"{sign}=" for sign in "+-*/%&|^")])
_SECOND_HALVES = frozenset(["+", "-", "<", "<=", "="])
ASSIGNMENTS = frozenset(["=", "<<=", ">>=", *(f"{sign}=" for sign in "+-*/%&|^")])
#: These say nothing about values. Each is followed by parentheses.
_ATTRIBUTES = frozenset(["__attribute__", "__declspec", "alignas", "__launch_bounds__", "_Pragma"])
_NOISE = frozenset(["__restrict__", "__restrict", "volatile", "register"])
#: What is left of an attribute which says that a function never returns.
NO_RETURN = "_Noreturn"
#: These stand for literals that differ between builds.
BUILD_NUMBER = "#number"
BUILD_FLAG = "#flag"


class UnpairedBrackets(OpdocsError):
    """A bracket has no partner, or one under other ``#if`` conditions."""


@dataclass(eq=False)
class Group:
    """A pair of brackets, with what it holds."""

    opener: Token
    items: Items
    #: If an ``#if`` lies inside, the conditions of each item beyond those of the brackets.
    guards: list[Guards] | None = None
    _results: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def bracket(self) -> str:
        return self.opener.text

    @cached_property
    def place(self) -> Location:
        return self.opener.location

    @cached_property
    def words(self) -> frozenset[str]:
        """Every word in it, also those in the groups inside."""
        return all_words(self.items)

    def parsed(self, parse: Callable[[Group], R]) -> R:
        """``parse(self)``, which is worked out only once."""
        if parse not in self._results:
            self._results[parse] = parse(self)
        result: R = self._results[parse]
        return result


Item = str | Group
Items = list[Item]


def grouped(tokens: list[Token]) -> Group:
    """All of *tokens* as if they stood in braces.

    A group that a macro has repeated becomes one object, so that it is parsed only once.
    """
    first = tokens[0] if tokens else Token("")
    current = Group(first._replace(text="{"), [])
    enclosing: list[Group] = []
    known: dict[object, Group] = {}
    for token in tokens:
        text = token.text
        if text in CLOSERS:
            enclosing.append(current)
            current = Group(token, [])
            check_depth(len(enclosing), token.location)
        elif text in _CLOSING:
            opener = current.opener
            if not enclosing or CLOSERS[opener.text] != text or opener.guards != token.guards:
                raise UnpairedBrackets("the brackets do not match", token.location)
            if current.guards:
                _merge_constants(current)
            group = known.setdefault((opener, *current.items, *(current.guards or ())), current)
            current = enclosing.pop()
            _add_group(current, group)
        elif text in _SECOND_HALVES and _completes_operator(current.items, token):
            current.items[-1] = f"{current.items[-1]}{text}"
        elif text not in _NOISE:
            _add(current, _OPERATORS_AS_WORDS.get(text, text), token.guards)
    if enclosing:
        raise UnpairedBrackets("the brackets do not match", current.place)
    return current


def _merge_constants(group: Group) -> None:
    """Make one word of ``32`` in one build and ``64`` in another, so the code stays one text."""
    assert group.guards is not None
    items: Items = []
    guards: list[Guards] = []
    for item, own in zip(group.items, group.guards, strict=True):
        if own and guards and guards[-1] != own and _is_constant(item) and _is_constant(items[-1]):
            is_flag = {item, items[-1]} <= {"0", "1", "true", "false", BUILD_FLAG}
            items[-1] = BUILD_FLAG if is_flag else BUILD_NUMBER
            guards[-1] = tuple(guard for guard in guards[-1] if guard in own)
        else:
            items.append(item)
            guards.append(own)
    group.items, group.guards = items, guards if any(guards) else None


def _is_constant(item: Item) -> bool:
    words = ("true", "false", BUILD_FLAG, BUILD_NUMBER)
    return isinstance(item, str) and (item.isdigit() or item in words)


def _completes_operator(items: Items, token: Token) -> bool:
    if not items or not isinstance(items[-1], str):
        return False
    joined = items[-1] + token.text
    return joined in _COMPOUND and (not token.follows_space or joined == "<<<")


def _add(group: Group, item: Item, guards: Guards) -> None:
    own_guards = group.opener.guards
    if guards != own_guards and group.guards is None:
        group.guards = [()] * len(group.items)
    if group.guards is not None:
        group.guards.append(tuple(guard for guard in guards if guard not in own_guards))
    group.items.append(item)


def _add_group(outer: Group, group: Group) -> None:
    """Add *group* to *outer*, unless it is an attribute."""
    is_attribute = group.bracket == "[" and len(group.items) == 1 and is_group(group.items[0], "[")
    if outer.items and outer.items[-1] in _ATTRIBUTES:
        is_attribute = True
        outer.items.pop()
        if outer.guards:
            outer.guards.pop()
    if not is_attribute:
        _add(outer, group, group.opener.guards)
    elif not group.words.isdisjoint(["noreturn", "__noreturn__"]):
        _add(outer, NO_RETURN, group.opener.guards)


def is_group(item: Item, bracket: str) -> bool:
    return isinstance(item, Group) and item.bracket == bracket


def all_words(items: Iterable[Item]) -> frozenset[str]:
    words: set[str] = set()
    for item in items:
        if isinstance(item, str):
            words.add(item)
        else:
            words |= item.words
    return frozenset(words)


def assigned_names(items: Items) -> set[str]:
    """The names that stand before an assignment, or next to ``++`` or ``--``, at any depth."""
    names: set[str] = set()
    for index, item in enumerate(items):
        if isinstance(item, Group):
            names |= item.parsed(_assigned_in_group)
        elif item in ASSIGNMENTS or item in ("++", "--"):
            end = index if item in ASSIGNMENTS else index + 2
            names.update(word for word in items[max(index - 1, 0) : end] if isinstance(word, str))
    return names


def passed_names(items: Items) -> set[str]:
    """The names that are a whole argument, have their address taken, or own a member or an item."""
    names: set[str] = set()
    for before, item, after in zip([",", *items], items, [*items[1:], ","], strict=False):
        if isinstance(item, Group):
            names |= passed_names(item.items)
        elif before == after == "," or before == "&" or after == "." or is_group(after, "["):
            names.add(item)
    return names


def _assigned_in_group(group: Group) -> set[str]:
    return assigned_names(group.items)


def text_of(items: Items) -> str:
    """The code in short, for a message. Brackets are shown without what they hold."""
    parts = [
        item if isinstance(item, str) else f"{item.bracket}{CLOSERS[item.bracket]}"
        for item in items
    ]
    return " ".join(parts)
