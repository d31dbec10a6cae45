"""Which of the project's functions only compute, so that walking them would show nothing.

Most of a library's code is loops over pointers. Such a function is *plain* if neither it nor
anything that it mentions has a word with which a call can fail.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import NamedType
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context, Declarations
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.declaration_parser import declarations_in
from sphinxext_opdocs.analysis.cpp.syntax.groups import Group, Item, Items
from sphinxext_opdocs.support.memo import Memo

#: A name that shows a function or a macro to be there in order to stop the call.
MAY_STOP = re.compile(
    r"(?i)throw|raise_?e|error|fail|fatal|abort|panic|unsupported|not_?(impl|sup)"
)
#: Checks, and the signs of a tensor.
_MAY_CHECK = re.compile(r"(?i:check|assert|exit|terminate|tensor$|data_ptr|^item$)")
_MACRO = re.compile(r"[A-Z]+_[A-Z_]+")
_MAX_FUNCTIONS = 50


class PlainFunctions:
    def __init__(self, declarations: Declarations, memo: Memo) -> None:
        self._declarations = declarations
        self._is_plain = memo.cached(self._reaches_no_failure)

    def is_plain(self, code: tree.Node, context: Context) -> bool:
        """*code* is a function or a loop."""
        owner = context.owner
        classes = owner.declarations if isinstance(owner, NamedType) else ()
        bodies = tuple(one.node.body for one in classes if isinstance(one.node, tree.Class))
        return self._is_plain(code, context.file, bodies)

    def _reaches_no_failure(self, node: tree.Node, file: str, classes: tuple[Group, ...]) -> bool:
        members = [member for body in classes for member in body.parsed(declarations_in)]
        seen = {node}
        waiting = [(node, file)]
        while waiting:
            node, file = waiting.pop()
            for word in sorted(_words_of(node)):
                if MAY_STOP.search(word) or _MAY_CHECK.search(word):
                    return False
                mentioned: list[tuple[tree.Node, str]]
                mentioned = [(member, file) for member in members if member.name == word]
                mentioned = mentioned or list(self._named(word, file))
                if not mentioned and _MACRO.fullmatch(word):
                    return False  # it could not be expanded
                for other, other_file in mentioned:
                    if other not in seen:
                        seen.add(other)
                        waiting.append((other, other_file))
            if len(seen) > _MAX_FUNCTIONS:
                return False
        return True

    def _named(self, word: str, file: str) -> Iterator[tuple[tree.Node, str]]:
        for found in self._declarations.anything_named(word, file):
            unreadable = tree.Unreadable([], found.fault.place) if found.fault else None
            yield unreadable or found.node, found.context.file


def _words_of(node: tree.Node) -> set[str]:
    if isinstance(node, tree.Unreadable):
        return {"throw"}
    if isinstance(node, (tree.Loop, tree.RangeLoop)):
        return _active_words(node.items)
    if isinstance(node, tree.Alias) and isinstance(node.target, tree.Type):
        return {node.target.name}
    groups = [node.body] if isinstance(node, (tree.Function, tree.Class)) and node.body else []
    words: set[str] = set()
    if isinstance(node, tree.Function):
        groups += [given for _, given in node.initialisers]
        words.update(["throw"] if node.never_returns else [])
    return words.union(*(group.parsed(_active_in_group) for group in groups))


def _active_in_group(group: Group) -> set[str]:
    return _active_words(group.items)


def _active_words(items: Items) -> set[str]:
    """The keywords, and the names that are called or are types. The others are variables."""
    words: set[str] = set()
    for item, following in pairwise([*items, ")"]):
        if isinstance(item, Group):
            words |= item.parsed(_active_in_group)
        elif item.isidentifier() and (item == "throw" or _makes_active(following)):
            words.add(item)
    return words


def _makes_active(following: Item) -> bool:
    if isinstance(following, Group):
        return following.bracket != "["
    return following in ("<", "::") or following.isidentifier()
