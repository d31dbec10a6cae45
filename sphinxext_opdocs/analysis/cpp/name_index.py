"""Where a project declares a name, and which of those places a file can see."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.include_graph import FileSet
from sphinxext_opdocs.analysis.cpp.outline import CppName, MacroUse

_WORD_OR_SIGN = re.compile(r"\w+\b(?!\s*::)|[{})]|##")
#: Words that are in most declarations, and that none declares.
_BUILT_IN = re.compile(
    r"void|bool|char|short|int|long|float|double|unsigned|auto|nullptr|size_t|u?int\d+_t"
)
#: A macro with one of these in its text may define a function, a class or a name for a type.
_DEFINES_SOMETHING = frozenset(["{", "using", "typedef", "constexpr"])
#: Shorter words, such as ``T``, are part of too many names to tell anything.
_MIN_PASTED_LENGTH = 2


class _PastingUse(NamedTuple):
    statement: CppName
    #: The words in the texts of its macros.
    own_words: set[str]


class NameIndex:
    """Each public attribute is a lookup of the memo, so a result depends only on its own names.

    A statement that starts with a macro is listed under each name that it may define. Its own name
    is empty, and only expanding it shows what it does define.
    """

    def __init__(self, project: CppFiles) -> None:
        self._project = project
        self._by_name: dict[str, dict[str, list[CppName]]] = defaultdict(dict)
        self._functions: dict[str, list[CppName]] = defaultdict(list)
        self._functions_by_file: dict[tuple[str, str], list[CppName]] = defaultdict(list)
        self._macro_words: dict[str, set[str]] = defaultdict(set)
        #: The uses of macros that join words into names, by each word that they are given.
        self._pasting_uses: dict[str, list[_PastingUse]] = defaultdict(list)
        self._gpu_kernels: set[str] = set()
        self._words_behind = cache(self._find_words_behind)
        self._files_with = cache(self._find_files_with)
        self._index_files()

        lookup = project.memo.lookup
        #: ``is_declared(name)``
        self.is_declared = lookup("is declared", lambda name: bool(self._places(name)))
        self.is_gpu_kernel = lookup("is GPU kernel", lambda name: name in self._gpu_kernels)
        #: ``functions(name)`` gives each definition and declaration of a function, in any file.
        self.functions = lookup("functions", lambda name: self._functions.get(name, []))
        #: ``functions_in(name, file)`` gives those of one file, with the members of its classes.
        self.functions_in = lookup(
            "functions in", lambda name, file: self._functions_by_file.get((name, file), [])
        )
        #: ``shared_functions(name)`` gives those that are not private to one compiled file.
        self.shared_functions = lookup(
            "shared functions", lambda name: list(filter(_is_shared, self._functions.get(name, [])))
        )
        #: ``visible(name, file)`` gives what stands in the file or in its headers.
        self.visible = lookup("visible", self._find_visible)
        #: ``reaches(file, other)`` tells whether *other* is the file or one of its headers.
        self.reaches = lookup("reaches", self._find_reaches)
        #: ``public(name)`` gives what any file could link to.
        self.public = lookup("public", self._find_public)

    def _index_files(self) -> None:
        outlines = [self._project.outline(file) for file in self._project.files_and_headers]
        outlines = [outline for outline in outlines if not outline.is_template]
        for outline in outlines:
            for macro in outline.directives.macros:
                self._macro_words[macro.name].update(_words_outside_functions(macro.body or ""))
        for outline in outlines:
            self._gpu_kernels.update(outline.gpu_kernels)
            for function in outline.functions:
                self._functions[function.name].append(function)
                self._functions_by_file[function.name, function.span.file].append(function)
            for declared in (*outline.functions, *outline.other_names):
                if not declared.is_member:
                    self._add(declared.name, declared)
            for use in outline.macro_uses:
                self._add_macro_use(use)

    def _add(self, name: str, declared: CppName) -> None:
        self._by_name[name].setdefault(declared.span.file, []).append(declared)

    def _add_macro_use(self, use: MacroUse) -> None:
        macros = use.words & self._macro_words.keys()
        behind: set[str] = set().union(*map(self._words_behind, macros))
        is_head_of_function = use.statement.has_body and bool(behind)
        if behind.isdisjoint(_DEFINES_SOMETHING) and not is_head_of_function:
            return
        for word in behind | use.words:
            if not _BUILT_IN.fullmatch(word):
                self._add(word, use.statement)
        if "##" in behind:
            for word in use.words:
                self._pasting_uses[word].append(_PastingUse(use.statement, behind))

    def _find_words_behind(self, macro: str) -> set[str]:
        """The words in a macro's text, and in that of the macros which it uses."""
        found: set[str] = set()
        waiting = [macro]
        while waiting:
            new = self._macro_words.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found

    def _places(self, name: str) -> dict[str, list[CppName]]:
        """By file. If the name is written nowhere, a macro may have made it from two words."""
        return self._by_name.get(name) or self._pasted(name)

    def _pasted(self, name: str) -> dict[str, list[CppName]]:
        by_file: dict[str, list[CppName]] = {}
        for length in range(_MIN_PASTED_LENGTH, len(name)):
            for word in (name[:length], name[-length:]):
                for use in self._pasting_uses.get(word, ()):
                    by_file.setdefault(use.statement.span.file, []).append(use.statement)
        # The given word may also stand between two of the macro's own, as in `all_##name##_slow`.
        cuts = [index for index, character in enumerate(name) if character == "_"]
        for start, end in combinations(cuts, 2):
            for use in self._pasting_uses.get(name[start + 1 : end], ()):
                if use.own_words.issuperset([name[: start + 1], name[end:]]):
                    by_file.setdefault(use.statement.span.file, []).append(use.statement)
        return by_file

    def _find_visible(self, name: str, file: str) -> list[CppName]:
        graph = self._project.include_graph
        # A name that a thousand files declare must not cost each of them a thousand steps.
        files = sorted(graph.files_in(self._files_with(name) & graph.reached.get(file, 0)))
        places = self._places(name)
        visible = [declared for other in files for declared in places[other]]
        # Another file may spell out a name that this one makes with a macro.
        return visible or self._pasted(name).get(file, [])

    def _find_reaches(self, file: str, other: str) -> bool:
        graph = self._project.include_graph
        return bool(graph.file_set([other]) & graph.reached.get(file, 0))

    def _find_files_with(self, name: str) -> FileSet:
        return self._project.include_graph.file_set(self._places(name))

    def _find_public(self, name: str) -> list[CppName]:
        found = _shared_among(self._places(name))
        functions = [one for one in self._functions.get(name, ()) if not one.is_member]
        undefined = {one.scopes for one in functions} - {
            one.scopes for one in functions if one.has_body
        }
        if undefined:  # a macro may define what a header declares
            found += _shared_among(self._pasted(name))
        return found


def _shared_among(places: dict[str, list[CppName]]) -> list[CppName]:
    return [one for file in sorted(places) for one in places[file] if _is_shared(one)]


def _words_outside_functions(text: str) -> Iterator[str]:
    """The words and signs of a macro's text, without those that a function's body only uses."""
    depth = 0
    for previous, word in pairwise(["", *_WORD_OR_SIGN.findall(text)]):
        if not depth:
            yield word
        if word == "{" and (depth or previous == ")"):
            depth += 1
        elif word == "}" and depth:
            depth -= 1


def _is_shared(declared: CppName) -> bool:
    return not declared.is_private or is_header(declared.span.file)


def is_header(file: str) -> bool:
    return not file.endswith((".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".mm", ".sycl"))
