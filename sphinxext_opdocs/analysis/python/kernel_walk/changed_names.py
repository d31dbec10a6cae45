"""Which of a module's names other code may change, judging by the text of all the files.

A table of dtypes is only what its own statements make it if nothing else adds to it. Functions
and other modules may do so at any time, so such a table is not known.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo

#: The methods that change a list, a set or a dict.
_CHANGING_METHODS = frozenset(
    "add append clear difference_update discard extend insert intersection_update pop popitem "
    "remove reverse setdefault sort symmetric_difference_update update".split()
)
#: An assignment to an attribute of anything but ``self``.
_SET_ATTRIBUTE = re.compile(r"\.(?<!\bself\.)(\w+)\s*[-+|*]?=[^=]")
#: The start of the list of names behind ``import``, in brackets or on continued lines.
_IMPORTED_NAMES = r"\s*\((?:[^#)]|#.*\n)*?|(?:.*\\\n)*.*?"


@dataclass
class _Changes:
    """The names that one file may change while it runs."""

    #: Those that it declares ``global`` or ``nonlocal``.
    rebound: set[str] = field(default_factory=set)
    #: The attributes that it sets, each behind the last name of its owner.
    set_attributes: set[tuple[str, ...]] = field(default_factory=set)
    #: The variables whose list, set or dict a top-level statement changes by that very name.
    filled_in_sight: set[str] = field(default_factory=set)
    #: Those whose list, set or dict it may change in any other way.
    filled: set[str] = field(default_factory=set)
    #: The attributes whose list, set or dict it may change.
    filled_attributes: set[str] = field(default_factory=set)
    #: What it imports by name, under the name that it uses.
    imported: dict[str, str] = field(default_factory=dict)

    def fills_imported(self, name: str) -> bool:
        changed = self.filled | self.filled_in_sight
        is_from_star = "*" in self.imported and name in changed
        return is_from_star or any(self.imported.get(one) == name for one in changed)


class ChangedNames:
    """A result depends on the files that may change a name, and on which files those are."""

    def __init__(self, modules: Modules, memo: Memo) -> None:
        self._modules = modules
        self._texts = {file: modules.text(file) for file in modules.files}
        self._files_setting = memo.lookup("python files setting", self._find_files_setting)
        self._files_filling = memo.lookup("python files filling", self._find_files_filling)
        self._changes = memo.cached(self._changes_in)
        self.is_rebound = memo.cached(self._is_rebound)
        self.is_filled = memo.cached(self._is_filled)

    def _is_rebound(self, file: str, owner: str, name: str) -> bool:
        """Whether other code may give a name of the module or class *owner* another value."""
        return name in self._changes(file).rebound or any(
            not self._changes(other).set_attributes.isdisjoint([(owner, name), ("cls", name)])
            for other in self._files_setting(name)
        )

    def _is_filled(self, file: str, name: str) -> bool:
        """Whether code other than its own statements may change the list, set or dict *name*."""
        others = map(self._changes, self._files_filling(name))
        return name in self._changes(file).filled or any(
            name in other.filled_attributes or other.fills_imported(name) for other in others
        )

    def _find_files_setting(self, name: str) -> list[str]:
        return self._files_by_set_attribute.get(name, [])

    @cached_property
    def _files_by_set_attribute(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for file, text in self._texts.items():
            for name in set(_SET_ATTRIBUTE.findall(text)):
                found.setdefault(name, []).append(file)
        return found

    def _find_files_filling(self, name: str) -> list[str]:
        """The files that may get hold of another module's *name*. Only they need to be parsed."""
        word = re.escape(name)
        attribute = re.compile(rf"\.\s*{word}\b")
        imported = re.compile(rf"import(\s*\*|({_IMPORTED_NAMES})\b{word}\b)")
        return [
            file
            for file, text in self._texts.items()
            if name in text and (attribute.search(text) or imported.search(text))
        ]

    def _changes_in(self, file: str) -> _Changes:
        try:
            return _changes_in(self._modules.tree(file))
        except OpdocsError:
            return _Changes()  # a file that Python cannot parse changes nothing


def _changes_in(tree: ast.Module) -> _Changes:
    changes = _Changes()
    at_top_level = set(syntax.scope_nodes(tree.body))
    aliases: list[tuple[str, ast.expr]] = []
    escaped = list(_given_away_on_import(tree))
    for node in ast.walk(tree):
        match node:
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                changes.rebound.update(names)
            case ast.alias(name=original, asname=renamed):
                changes.imported[renamed or original] = original.rpartition(".")[2]
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                changes.set_attributes.add(syntax.chain_of(node)[-2:])
            case ast.Assign(targets=[ast.Name(id=alias), *_], value=ast.Name() | ast.Attribute()):
                aliases.append((alias, node.value))
        if isinstance(filled := filled_by(node), ast.Name) and node in at_top_level:
            changes.filled_in_sight.add(filled.id)
        elif filled:
            escaped.append(filled)
    changed = changes.filled_in_sight | {one.id for one in escaped if isinstance(one, ast.Name)}
    for filled in [*escaped, *(original for alias, original in aliases if alias in changed)]:
        if isinstance(filled, ast.Name):
            changes.filled.add(filled.id)
        elif isinstance(filled, ast.Attribute):
            changes.filled_attributes.add(filled.attr)
    changes.set_attributes = {
        (changes.imported.get(owner, owner), name) for owner, name in changes.set_attributes
    }
    return changes


def _given_away_on_import(tree: ast.Module) -> Iterator[ast.expr]:
    """The arguments of the top-level calls that may change them."""
    for node in syntax.own_nodes(*tree.body):
        if isinstance(node, ast.Call) and not syntax.only_reads(node):
            yield from [*node.args, *(keyword.value for keyword in node.keywords)]


def filled_by(node: ast.AST) -> ast.expr | None:
    """The expression whose list, set or dict *node* may change, or something inside that."""
    match node:
        case ast.Subscript(value=filled, ctx=ast.Store() | ast.Del()):
            pass
        case ast.Attribute(value=filled, attr=method) if method in _CHANGING_METHODS:
            pass
        case _:
            return None
    while isinstance(filled, ast.Subscript):
        filled = filled.value
    return filled
