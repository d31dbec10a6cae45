"""Finding which files mention a name, and what a name in a file may refer to, without values."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.outline import outline_of
from sphinxext_opdocs.analysis.python.syntax import Chain
from sphinxext_opdocs.analysis.python.torch_names import star_export

#: Turns each byte that cannot be in a name into a space. This is much faster than a pattern.
_ONLY_NAMES = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
#: A longer chain can only come from imports that go round in a circle.
_MAX_CHAIN = 30


class Symbol(NamedTuple):
    """A top-level name in one of the files."""

    file: str
    name: str


class Meaning(NamedTuple):
    """A symbol with the attributes after it. Without one, ``rest`` is a name outside the files."""

    symbol: Symbol | None
    rest: Chain


def words_in(text: str) -> set[bytes]:
    return set(text.encode(errors="replace").translate(_ONLY_NAMES).split())


class Symbols:
    """Like an interpreter, it must not be shared between two results of a ``Memo``."""

    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self.outline = cache(partial(outline_of, modules))
        self.meanings = cache(self._meanings)
        self._words = {file: words_in(modules.text(file)) for file in modules.files}
        self._files_by_word: dict[bytes, list[str]] = {}
        for file, words in self._words.items():
            for word in words:
                self._files_by_word.setdefault(word, []).append(file)

    def words(self) -> Iterator[str]:
        """Yield each word that any file has."""
        return (word.decode(errors="replace") for word in self._files_by_word)

    def files_with(self, word: str) -> list[str]:
        return self._files_by_word.get(word.encode(), [])

    def mentions(self, file: str, word: str) -> bool:
        return word.encode() in self._words[file]

    def bindings(self, symbol: Symbol) -> list[ast.stmt]:
        return self.outline(symbol.file).bindings[symbol.name]

    def spellings(self, file: str, name: str) -> list[str]:
        """Return *name*, and the other names under which *file* imports something of that name."""
        return [name, *self.outline(file).renamed.get(name, ())]

    def may_import(self, file: str, symbol: Symbol) -> bool:
        """A quick test of whether a file that has the name of *symbol* may mean that very one."""
        text, name = self.modules.text(file), symbol.name
        if file == symbol.file:
            return True
        has_own = any(f"\n{start}" in text for start in (f"{name} =", f"def {name}("))
        return not has_own or f".{name}" in text

    def may_mean(self, file: str, chain: Chain, symbol: Symbol) -> bool:
        return any(meaning.symbol == symbol for meaning in self.meanings(file, chain))

    def _meanings(self, file: str, chain: Chain) -> list[Meaning]:
        """Return all that *chain* may refer to in *file*, through any number of imports."""
        found: list[Meaning] = []
        pending = [(file, chain)] if chain[0] else []
        seen = set(pending)
        while pending:
            file, chain = pending.pop()
            outline, name = self.outline(file), chain[0]
            if name in outline.bindings:
                found.append(Meaning(Symbol(file, name), chain[1:]))
            imported = [
                (*dotted.split("."), *chain[1:]) for dotted in outline.imports.get(name, ())
            ]
            places = []
            for module in outline.star_imports:
                if star_export(module, name):
                    imported.append((*module.split("."), *chain))
                elif source := self.modules.find(module):
                    places.append((source, chain))
            for parts in imported:
                inside = list(self._places_of(parts))
                places += inside
                if not any(
                    self.mentions(source, rest[0]) or self.outline(source).star_imports
                    for source, rest in inside
                ):
                    found.append(Meaning(None, parts))
            for place in places:
                may_have_it = self.mentions(
                    place[0], place[1][0]
                ) or "import *" in self.modules.text(place[0])
                if place not in seen and may_have_it and len(place[1]) < _MAX_CHAIN:
                    seen.add(place)
                    pending.append(place)
        return found

    def _places_of(self, parts: Chain) -> Iterator[tuple[str, Chain]]:
        """Yield the innermost module in a dotted name that is among the files, with the rest."""
        for length in range(len(parts) - 1, 0, -1):
            if file := self.modules.find(".".join(parts[:length])):
                yield file, parts[length:]
                return
