"""A function's body as statements, whose expressions stay nested lists of words.

A *word* is the text of any token but a bracket. ``f(a, b) + 1`` is the items
``["f", Group(["a", ",", "b"]), "+", "1"]``.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_depth

_OPENERS = frozenset("([{")
_CLOSERS = frozenset(")]}")
_EXITS = ("return", "throw", "break", "continue")
_STARTS_A_STATEMENT = frozenset(
    ["if", "for", "while", "do", "switch", "try", "case", "default", "return", "break"]
)
#: One of these behind a ``<`` shows it to be a comparison.
_NEVER_IN_TEMPLATE_ARGUMENTS = ("&&", "||", "?", ";")
#: The words that may follow template arguments. Any other shows the ``>`` to be a comparison.
_AFTER_TEMPLATE_ARGUMENTS = ("::", ",", ">", "&&", "||", "?", "<")


@dataclass(eq=False)
class Group:
    """A pair of brackets, with what it holds."""

    opener: Token
    items: Items

    @cached_property
    def words(self) -> frozenset[str]:
        """Every word in it, also those in the groups inside."""
        inner = [item.words for item in self.items if isinstance(item, Group)]
        return frozenset(words_in(self.items)).union(*inner)

    @cached_property
    def shape(self) -> int:
        """See ``shape_of``."""
        return shape_of([self.opener.text, *self.items])

    @cached_property
    def statements(self) -> list[Statement]:
        """Its items, parsed as a block."""
        remaining = deque(self.items)
        statements = []
        while remaining:
            statements.append(_take_statement(remaining))
        return statements


Item = str | Group
Items = list[Item]


@dataclass
class Statement:
    #: ``if``, ``loop``, ``switch``, ``case``, ``block``, ``plain``, or a jump such as ``return``.
    kind: str
    #: The condition, the loop's head, the label, the returned value, or all of a plain statement.
    expression: Items = field(default_factory=list)
    body: list[Statement] = field(default_factory=list)
    #: The ``else`` branch.
    otherwise: list[Statement] = field(default_factory=list)


def nested(tokens: Iterable[Token]) -> Items:
    """Turn tokens into words and groups.

    A group that a macro has repeated becomes one object, so that it is parsed only once.
    """
    items: Items = []
    # For each open bracket, its token and the items before it.
    enclosing: list[tuple[Token, Items]] = []
    known_groups: dict[object, Group] = {}
    for token in tokens:
        if token.text in _OPENERS:
            enclosing.append((token, items))
            items = []
            check_depth(len(enclosing), None)
        elif token.text not in _CLOSERS:
            items.append(token.text)
        elif enclosing:
            opener, outer_items = enclosing.pop()
            key = (opener, *items)
            if key not in known_groups:
                known_groups[key] = Group(opener, items)
            items = outer_items
            items.append(known_groups[key])
    if enclosing:
        raise OpdocsError("the brackets do not match")
    return items


def group_at(items: Items, index: int, opener: str) -> Group | None:
    """The item at *index*, if there is one and it is a group in the bracket *opener*."""
    item = items[index] if 0 <= index < len(items) else None
    return item if isinstance(item, Group) and item.opener.text == opener else None


def word_at(items: Items, index: int) -> str:
    """The word at *index*. It is empty for a group, and outside the list."""
    item = items[index] if 0 <= index < len(items) else None
    return item if isinstance(item, str) else ""


def words_in(items: Items) -> list[str]:
    """The words outside any group."""
    return [item for item in items if isinstance(item, str)]


def last_word(items: Items) -> str:
    """The last word outside any group, such as the name in a declaration. It may be empty."""
    words = words_in(items)
    return words[-1] if words else ""


def after_template_arguments(items: Items, index: int) -> int:
    """The index behind the ``<...>`` that starts at *index*, or *index* if none starts there."""
    if word_at(items, index) != "<":
        return index
    depth = 0
    for position in range(index, len(items)):
        item = items[position]
        if item == "<":
            depth += 1
        elif item == ">":
            depth -= 1
            if depth == 0:
                following = word_at(items, position + 1)
                is_comparison = bool(following) and following not in _AFTER_TEMPLATE_ARGUMENTS
                return index if is_comparison else position + 1
        elif item in _NEVER_IN_TEMPLATE_ARGUMENTS:
            break
    return index


def split(items: Items, separator: str) -> list[Items]:
    """Split at each *separator* outside template arguments. No items give no parts."""
    if separator not in items:
        return [items] if items else []
    parts: list[Items] = [[]]
    template_end = 0
    for index, item in enumerate(items):
        if item == "<" and index >= template_end:
            template_end = after_template_arguments(items, index)
        if item == separator and index >= template_end:
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def shape_of(items: Items) -> int:
    """A hash of code that ignores literal template arguments, since they do not affect dtypes.

    So ``run<T, 32>(x)`` and ``run<T, 64>(x)`` have one shape, and only one of them is walked.
    """
    parts = [item if isinstance(item, str) else item.shape for item in items]
    if "<" in parts:
        for index in range(1, len(parts) - 1):
            is_whole_argument = parts[index + 1] in (",", ">") and parts[index - 1] in (",", "<")
            if is_whole_argument and _is_literal(items[index]):
                parts[index] = ""
    return hash(tuple(parts))


def _is_literal(item: Item) -> bool:
    return isinstance(item, str) and (item.isdigit() or item in ("true", "false"))


def _take_statement(items: deque[Item]) -> Statement:
    """Parse one statement, and remove it from the front of *items*."""
    first = items.popleft() if items else ";"
    if isinstance(first, Group) and first.opener.text == "{":
        return Statement("block", body=first.statements)
    match first:
        case ";":
            return Statement("plain")
        case "if":
            condition = _take_head(items)
            body = [_take_statement(items)]
            otherwise = [_take_statement(items)] if _take_word(items, "else") else []
            return Statement("if", condition, body, otherwise)
        case "for" | "while":
            return Statement("loop", _take_head(items), [_take_statement(items)])
        case "do":
            body = [_take_statement(items)]
            return Statement("loop", _take_head(items), body)
        case "switch":
            return Statement("switch", _take_head(items), _take_statement(items).body)
        case "case" | "default":
            return Statement("case", _take_until(items, ":"))
        case "try":
            # A failure in it may be caught, so it counts as an `if` whose condition is unknown.
            return Statement("if", [], [_take_statement(items)])
        case "goto":
            raise OpdocsError("a goto cannot be followed")
        case str(keyword) if keyword in _EXITS:
            return Statement(keyword, _take_until(items, ";"))
    return Statement("plain", [first, *_take_until(items, ";")])


def _take_head(items: deque[Item]) -> Items:
    """Take the parentheses behind a keyword, skipping words such as ``constexpr``.

    They stay a group, because only a group knows its line.
    """
    while items and not isinstance(items[0], Group):
        items.popleft()
    return [items.popleft()] if items else []


def _take_word(items: deque[Item], word: str) -> bool:
    """Remove *word* if it comes next, and tell whether it did."""
    if items and items[0] == word:
        items.popleft()
        return True
    return False


def _take_until(items: deque[Item], end: str) -> Items:
    """Take the items before the word *end*, and drop that word.

    A macro that could not be expanded may lack its semicolon, so a keyword stops this too.
    """
    taken: Items = []
    while items and not _take_word(items, end):
        if isinstance(items[0], str) and items[0] in _STARTS_A_STATEMENT:
            break
        taken.append(items.popleft())
    return taken
