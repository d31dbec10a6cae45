"""Which definitions of a macro a line can see, and which conditions around it stay open."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache, partial
from itertools import chain

from sphinxext_opdocs.analysis.cpp.directives import MacroDefinition
from sphinxext_opdocs.analysis.cpp.if_directives import Known, holds
from sphinxext_opdocs.analysis.cpp.outline import Outline, outline_of

#: Macros of torch's headers that only pass text on.
_TORCH_MACROS = """
#define TORCH_SELECTIVE_SCHEMA(text) text
#define TORCH_SELECTIVE_NAME(text) text
#define TORCH_FN(...) __VA_ARGS__
#define TORCH_BOX(...) __VA_ARGS__
#define AT_WRAP(...) __VA_ARGS__
#define AT_EXPAND(...) __VA_ARGS__
#define C10_LIKELY(condition) (condition)
#define C10_UNLIKELY(condition) (condition)
#define C10_STRINGIZE_IMPL(text) #text
#define C10_STRINGIZE(text) C10_STRINGIZE_IMPL(text)
#define C10_CONCATENATE_IMPL(left, right) left##right
#define C10_CONCATENATE(left, right) C10_CONCATENATE_IMPL(left, right)
"""
#: The readers know these by name, so a copy of torch's headers must not take them apart.
_UNDERSTOOD = re.compile(
    r"(STABLE_|MAKE_)?TORCH_LIBRARY(_FRAGMENT|_IMPL)?|PYBIND11_MODULE|(STD_)?TORCH_CHECK"
    r"|(AT|THO)_DISPATCH_(SWITCH|CASE|V2)"
)


class Macros:
    """The macros in a project's files, those that its build sets, and a few of torch's."""

    def __init__(
        self,
        outlines: Mapping[str, Outline],
        includes: Mapping[str, list[str]],
        defines: Mapping[str, str | None],
    ) -> None:
        """*includes* has the files that each file includes, and *defines* the build's macros."""
        self._includes = includes
        self._of_the_build = _macros_of_the_build(defines)
        #: By name, then by file. A macro that only the build sets has no files.
        self.definitions: dict[str, dict[str, list[MacroDefinition]]] = {
            name: {} for name in self._of_the_build
        }
        for file, outline in outlines.items():
            for definition in outline.directives.macros:
                guards = _still_open(definition.guards, self._value_from_the_build)
                if guards is not None and not _UNDERSTOOD.fullmatch(definition.name):
                    by_file = self.definitions.setdefault(definition.name, {})
                    by_file.setdefault(file, []).append(definition._replace(guards=guards))
        self._headers_of = cache(self._find_headers)
        self._from_headers = cache(self._find_in_headers)

    def description(self) -> str:
        """A text that changes whenever a macro may expand differently in an unchanged file.

        Lines are left out, so that an edit above a ``#define`` does not affect other files. A
        definition's line only matters to code in the same file.
        """
        definitions = []
        for by_file in self.definitions.values():
            for file, in_file in by_file.items():
                definitions.append((file, [found._replace(line=0) for found in in_file]))
        return repr((self._of_the_build, definitions, self._includes))

    def visible(self, name: str, file: str, line: int) -> list[MacroDefinition]:
        """The definitions that a use at this line may get. An open ``#if`` can make it several."""
        reachable = self._reachable(name, file, line)
        is_defined_here = name in self._of_the_build or file in self.definitions[name]
        if reachable or is_defined_here or not name.isupper():
            return reachable
        # The build may force a header in, or give it another name. So a name in capitals takes
        # its definition from any file, unless different texts have the same guards.
        anywhere = _distinct(_in_force(in_file) for in_file in self.definitions[name].values())
        is_unambiguous = len({definition.guards for definition in anywhere}) == len(anywhere)
        return anywhere if is_unambiguous else []

    def open_guards(self, guards: tuple[str, ...], file: str, line: int) -> tuple[str, ...] | None:
        """Those of a line's *guards* that no known macro decides, or None if one is false."""
        return _still_open(guards, partial(self._value_at, file, line))

    def mentioning(self, pattern: re.Pattern[str]) -> set[str]:
        """The macros whose body has a match, and those that use such a macro, however deeply."""
        users_by_word: dict[str, set[str]] = {}
        waiting = []
        for name in self.definitions:
            text = self._all_bodies(name)
            if pattern.search(text):
                waiting.append(name)
            for word in re.findall(r"\w+", text):
                users_by_word.setdefault(word, set()).add(name)
        found = set()
        while waiting:
            name = waiting.pop()
            found.add(name)
            waiting += users_by_word.pop(name, set())
        return found

    def _all_bodies(self, name: str) -> str:
        definitions: list[MacroDefinition] = []
        for in_file in self.definitions[name].values():
            definitions += in_file
        if name in self._of_the_build:
            definitions.append(self._of_the_build[name])
        return " ".join(definition.body or "" for definition in definitions)

    def _reachable(self, name: str, file: str, line: int) -> list[MacroDefinition]:
        """The build's definition, else those above the line, else those in the file's headers."""
        if name in self._of_the_build:
            return _in_force([self._of_the_build[name]])
        in_file = self.definitions[name].get(file, ())
        above = [definition for definition in in_file if definition.line < line]
        if above:
            return _distinct([_in_force(above)])
        return self._from_headers(name, file)

    def _find_in_headers(self, name: str, file: str) -> list[MacroDefinition]:
        headers = self._headers_of(file)
        by_file = self.definitions[name]
        return _distinct(_in_force(by_file[other]) for other in by_file if other in headers)

    def _find_headers(self, file: str) -> set[str]:
        """The files that *file* includes, directly or through others."""
        found, waiting = {file}, [file]
        while waiting:
            new = set(self._includes[waiting.pop()]) - found
            found |= new
            waiting += new
        return found - {file}

    def _value_from_the_build(self, name: str) -> str | bool | None:
        """A macro's value by the build's settings alone, in the form that ``Known`` describes."""
        if name not in self._of_the_build:
            return None
        body = self._of_the_build[name].body
        return False if body is None else body

    def _value_at(self, file: str, line: int, name: str) -> str | bool | None:
        """A macro's value at a line. One from a file counts only if no open ``#if`` affects it."""
        if name in self._of_the_build or name not in self.definitions:
            return self._value_from_the_build(name)
        definitions = self._reachable(name, file, line)
        if len(definitions) == 1 and not definitions[0].guards:
            return definitions[0].body
        return None


def _macros_of_the_build(defines: Mapping[str, str | None]) -> dict[str, MacroDefinition]:
    """torch's macros and the user's *defines*, parsed as if they stood in one header."""
    header = _TORCH_MACROS
    for name, body in defines.items():
        header += f"#undef {name}\n" if body is None else f"#define {name} {body}\n"
    return {definition.name: definition for definition in outline_of(header, "").directives.macros}


def _still_open(guards: tuple[str, ...], known: Known) -> tuple[str, ...] | None:
    """The guards that *known* does not decide, or None if one of them is false."""
    undecided = []
    for guard in guards:
        verdict = holds(guard, known)
        if verdict is None:
            undecided.append(guard)
        elif not verdict:
            return None
    return tuple(undecided)


def _in_force(in_order: Iterable[MacroDefinition]) -> list[MacroDefinition]:
    """Of one file's definitions of a macro, those that no later one has replaced.

    An ``#undef`` or an unconditional ``#define`` replaces all before it. A conditional one only
    replaces the one with the same guards.
    """
    by_guards: dict[tuple[str, ...], MacroDefinition] = {}
    for definition in in_order:
        if definition.body is None or not definition.guards:
            by_guards.clear()
        if definition.body is not None:
            by_guards[definition.guards] = definition
    return list(by_guards.values())


def _distinct(groups: Iterable[list[MacroDefinition]]) -> list[MacroDefinition]:
    """Merge the definitions that have the same text, keeping only the guards that they share."""
    by_text: dict[object, MacroDefinition] = {}
    for definition in chain.from_iterable(groups):
        text = (definition.parameters, tuple((definition.body or "").split()))
        earlier = by_text.get(text, definition)
        shared = tuple(guard for guard in earlier.guards if guard in definition.guards)
        by_text[text] = definition._replace(guards=shared)
    return list(by_text.values())
