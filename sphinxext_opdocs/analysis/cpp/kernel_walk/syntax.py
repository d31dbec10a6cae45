"""A function's body as statements, whose expressions stay nested lists of words."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_depth

_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_EXITS = ("return", "throw", "break", "continue")
_STARTS = frozenset(["if", "for", "while", "do", "switch", "try", "case", "default", *_EXITS[::2]])


@dataclass(eq=False)
class Group:
    """What a pair of brackets holds."""

    opener: Token
    items: Items

    @cached_property
    def words(self) -> frozenset[str]:
        """Also those in the groups inside."""
        inner = [item.words for item in self.items if isinstance(item, Group)]
        return frozenset(words_in(self.items)).union(*inner)

    @cached_property
    def shape(self) -> int:
        return shape_of([self.opener.text, *self.items])

    @cached_property
    def statements(self) -> list[Statement]:
        return list(_statements(deque(self.items)))


Item = str | Group
Items = list[Item]


@dataclass
class Statement:
    #: ``if``, ``loop``, ``switch``, ``case``, ``block``, ``plain``, or a keyword that leaves.
    kind: str
    expression: Items = field(default_factory=list)
    body: list[Statement] = field(default_factory=list)
    otherwise: list[Statement] = field(default_factory=list)


def nested(tokens: Iterable[Token]) -> Items:
    """What a macro has repeated is one object, so that it is parsed once."""
    items: Items = []
    outer: list[tuple[Token, Items]] = []
    groups: dict[object, Group] = {}
    for token in tokens:
        if token.text in _OPENERS:
            outer.append((token, items))
            items = []
            check_depth(len(outer), None)
        elif token.text not in _CLOSERS:
            items.append(token.text)
        elif outer:
            opener, around = outer.pop()
            if (key := (opener, *items)) not in groups:
                groups[key] = Group(opener, items)
            items = around
            items.append(groups[key])
    if outer:
        raise OpdocsError("the brackets do not match")
    return items


def group_at(items: Items, index: int, opener: str) -> Group | None:
    item = items[index] if 0 <= index < len(items) else None
    return item if isinstance(item, Group) and item.opener.text == opener else None


def after_template_arguments(items: Items, index: int) -> int:
    """*index* itself, unless template arguments start there."""
    depth = 0
    for position in range(index, len(items)) if items[index : index + 1] == ["<"] else ():
        item = items[position]
        depth += (item == "<") - (item == ">")
        if not depth or item in ("&&", "||", "?", ";"):
            following = items[position + 1 : position + 2]
            is_used = not following or isinstance(following[0], Group)
            is_used = is_used or following[0] in ("::", ",", ">", "&&", "||", "?", "<")
            return position + 1 if item == ">" and position > index and is_used else index
    return index


def split(items: Items, separator: str) -> list[Items]:
    """Not inside template arguments."""
    if separator not in items:
        return [items] if items else []
    parts: list[Items] = [[]]
    protected = 0
    for index, item in enumerate(items):
        if item == "<" and index >= protected:
            protected = after_template_arguments(items, index)
        if item == separator and index >= protected:
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def shape_of(items: Items) -> int:
    """Equal for code that differs at most in literal arguments, as a template's instances do."""
    parts = [item if isinstance(item, str) else item.shape for item in items]
    for n in range(1, len(parts) - 1) if "<" in parts else ():
        if parts[n + 1] in (",", ">") and parts[n - 1] in (",", "<") and _is_literal(items[n]):
            parts[n] = ""
    return hash(tuple(parts))


def _is_literal(item: Item) -> bool:
    return isinstance(item, str) and (item.isdigit() or item in ("true", "false"))


def words_in(items: Items) -> list[str]:
    return [item for item in items if isinstance(item, str)]


def _statements(items: deque[Item]) -> Iterator[Statement]:
    while items:
        yield _statement(items)


def _statement(items: deque[Item]) -> Statement:
    first = items.popleft() if items else ";"
    if isinstance(first, Group) and first.opener.text == "{":
        return Statement("block", body=first.statements)
    match first:
        case "if":
            condition, body = _head(items), [_statement(items)]
            otherwise = [_statement(items)] if _take(items, "else") else []
            return Statement("if", condition, body, otherwise)
        case "for" | "while":
            return Statement("loop", _head(items), [_statement(items)])
        case "do":
            body = [_statement(items)]
            return Statement("loop", _head(items), body)
        case "switch":
            return Statement("switch", _head(items), _statement(items).body)
        case "case" | "default":
            return Statement("case", _until(items, ":"))
        case "try":  # what fails in it may be forgiven
            return Statement("if", [], [_statement(items)])
        case "goto":
            raise OpdocsError("a goto cannot be followed")
        case str(keyword) if keyword in _EXITS:
            return Statement(keyword, _until(items, ";"))
    return Statement("plain", [] if first == ";" else [first, *_until(items, ";")])


def _head(items: deque[Item]) -> Items:
    """With its parentheses, which know their place."""
    while items and not isinstance(items[0], Group):
        items.popleft()
    return [items.popleft()] if items else []


def _take(items: deque[Item], word: str) -> bool:
    return bool(items) and items[0] == word and bool(items.popleft())


def _until(items: deque[Item], end: str) -> Items:
    """A macro that is not at hand may lack its semicolon, so a keyword ends it too."""
    taken: Items = []
    while items and not _take(items, end):
        if isinstance(items[0], str) and items[0] in _STARTS:
            break
        taken.append(items.popleft())
    return taken
