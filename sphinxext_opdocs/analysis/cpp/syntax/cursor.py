"""Stepping through a list of words and groups."""

from __future__ import annotations

from sphinxext_opdocs.analysis.cpp.syntax.groups import Group, Item, Items, is_group
from sphinxext_opdocs.model import Location

#: What a cursor sees behind the last item.
END = ""
#: The words that may follow template arguments in an expression. Any other shows that the angle
#: brackets were comparisons.
_AFTER_TEMPLATE_ARGUMENTS = frozenset(
    [END, "::", ",", ";", ">", ">=", "<", "<=", "==", "!=", "&&", "||", "?", ":", "<<<", "...", "."]
)
_RARE_IN_TEMPLATE_ARGUMENTS = ("&&", "||", "?")
_MAX_TEMPLATE_ITEMS = 400


class ParseError(Exception):
    """The items are not what the parser looked for. It never reaches users."""


class Cursor:
    def __init__(self, items: Items, place: Location) -> None:
        self.items = items
        self.index = 0
        #: Only groups know their line, so this is that of the last one taken.
        self.place = place

    def peek(self, ahead: int = 0) -> Item:
        index = self.index + ahead
        return self.items[index] if index < len(self.items) else END

    def peek_name(self, ahead: int = 0) -> str:
        """The item if it is an identifier or a keyword, else empty."""
        item = self.peek(ahead)
        return item if isinstance(item, str) and item.isidentifier() else ""

    def take(self) -> Item:
        item = self.peek()
        self.index += 1
        if isinstance(item, Group):
            self.place = item.place
        return item

    def accept(self, word: str) -> bool:
        """Take *word* if it comes next, and tell whether it did."""
        if self.peek() == word:
            self.index += 1
            return True
        return False

    def accept_group(self, bracket: str) -> Group | None:
        item = self.peek()
        if isinstance(item, Group) and item.bracket == bracket:
            self.take()
            return item
        return None

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise ParseError

    def expect_group(self, bracket: str) -> Group:
        group = self.accept_group(bracket)
        if group is None:
            raise ParseError
        return group

    def expect_name(self) -> str:
        name = self.peek_name()
        if not name:
            raise ParseError
        self.index += 1
        return name

    def take_until(self, *ends: str) -> Items:
        """Take the items before the first of *ends* that stands outside template arguments."""
        start = self.index
        while self.peek() != END and self.peek() not in ends:
            self.index = template_end(self.items, self.index) or self.index + 1
        return self.items[start : self.index]


def template_end(items: Items, index: int, *, in_type: bool = False) -> int | None:
    """The index behind the template arguments that start at *index*, if any do.

    In a type, a ``<`` can be nothing else. In an expression, what follows the ``>`` decides.
    """
    if index >= len(items) or items[index] != "<":
        return None
    depth = 0
    has_logic = False
    for position in range(index, min(index + _MAX_TEMPLATE_ITEMS, len(items))):
        item = items[position]
        if item == "<":
            depth += 1
        elif item == ">":
            depth -= 1
            if depth == 0:
                following = items[position + 1] if position + 1 < len(items) else END
                is_template = in_type or _may_follow_template(following, has_logic)
                return position + 1 if is_template else None
        elif item in (";", "<<<"):
            break
        elif item in _RARE_IN_TEMPLATE_ARGUMENTS:
            has_logic = True
    return None


def _may_follow_template(following: Item, has_logic: bool) -> bool:
    """``f<a && b>(c)`` is a call, but ``f < a && b > (c)`` is not."""
    if isinstance(following, Group):
        is_close = not has_logic or not following.opener.follows_space
        return is_close and not is_group(following, "[")
    return following in ("::", "<<<") if has_logic else following in _AFTER_TEMPLATE_ARGUMENTS


def split(items: Items, separator: str = ",", *, in_type: bool = False) -> list[Items]:
    """Split at each *separator* outside template arguments. No items give no parts."""
    if separator not in items:
        return [items] if items else []
    parts = []
    start = index = 0
    while index < len(items):
        if items[index] == separator:
            parts.append(items[start:index])
            start = index + 1
        index = template_end(items, index, in_type=in_type) or index + 1
    return [*parts, items[start:]]
