"""Which definitions of a macro a line can see, and which conditions around it stay open."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial

from sphinxext_opdocs.analysis.cpp.if_directives import holds
from sphinxext_opdocs.analysis.cpp.outline import MacroDefinition, Outline, outline_of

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
    def __init__(
        self,
        outlines: Mapping[str, Outline],
        included_by: Callable[[str], frozenset[str]],
        defines: Mapping[str, str | None],
    ) -> None:
        self._included_by = included_by
        given = "".join(
            f"#undef {name}\n" if body is None else f"#define {name} {body}\n"
            for name, body in defines.items()
        )
        self._of_the_build = {d.name: d for d in outline_of(_TORCH_MACROS + given, "").macros}
        #: By name, then by file.
        self.definitions: dict[str, dict[str, list[MacroDefinition]]] = {
            name: {} for name in self._of_the_build
        }
        for file, outline in outlines.items():
            for found in outline.macros:
                guards = _still_open(found.guards, self._set_by_the_build)
                if guards is not None and not _UNDERSTOOD.fullmatch(found.name):
                    in_files = self.definitions.setdefault(found.name, {})
                    in_files.setdefault(file, []).append(found._replace(guards=guards))
        self._from_other_files = cache(self._find_in_other_files)

    def visible(self, name: str, file: str, line: int) -> list[MacroDefinition]:
        """Several, when an ``#if`` chooses between them."""
        found = self._certain(name, file, line)
        is_own = name in self._of_the_build or file in self.definitions[name]
        # The build may force a header in, or give it another name. Only a macro is in capitals.
        if not found and name.isupper() and not is_own:
            everywhere = _distinct(map(_in_force, self.definitions[name].values()))
            is_settled = len({d.guards for d in everywhere}) == len(everywhere)
            return everywhere if is_settled else []
        return found

    def open_conditions(
        self, guards: tuple[str, ...], file: str, line: int
    ) -> tuple[str, ...] | None:
        """None if the line is never compiled."""
        return _still_open(guards, partial(self._known, file, line))

    def mentioning(self, pattern: re.Pattern[str]) -> set[str]:
        """The macros whose expansion may match."""
        users: dict[str, set[str]] = {}
        waiting = []
        for name, in_files in self.definitions.items():
            own = [d for found in in_files.values() for d in found]
            text = " ".join(d.body or "" for d in (*own, self._of_the_build.get(name)) if d)
            waiting += [name] * bool(pattern.search(text))
            for word in re.findall(r"\w+", text):
                users.setdefault(word, set()).add(name)
        found = set()
        while waiting:
            found.add(name := waiting.pop())
            waiting += users.pop(name, set())
        return found

    def _certain(self, name: str, file: str, line: int) -> list[MacroDefinition]:
        if name in self._of_the_build:
            return _in_force([self._of_the_build[name]])
        if own := self._above(name, file, line):
            return _distinct([_in_force(own)])
        return self._from_other_files(name, file)

    def _above(self, name: str, file: str, line: int) -> list[MacroDefinition]:
        return [d for d in self.definitions[name].get(file, ()) if d.line < line]

    def _find_in_other_files(self, name: str, file: str) -> list[MacroDefinition]:
        included = self._included_by(file)
        in_files = self.definitions[name].items()
        return _distinct(_in_force(found) for other, found in in_files if other in included)

    def _set_by_the_build(self, name: str) -> str | bool | None:
        given = self._of_the_build.get(name)
        return None if given is None else False if given.body is None else given.body

    def _known(self, file: str, line: int, name: str) -> str | bool | None:
        if name in self._of_the_build or name not in self.definitions:
            return self._set_by_the_build(name)
        found = self._certain(name, file, line)
        return found[0].body if len(found) == 1 and not found[0].guards else None


def _still_open(
    guards: tuple[str, ...], known: Callable[[str], str | bool | None]
) -> tuple[str, ...] | None:
    verdicts = {guard: holds(guard, known) for guard in guards}
    return None if False in verdicts.values() else tuple(g for g in guards if not verdicts[g])


def _in_force(in_order: Iterable[MacroDefinition]) -> list[MacroDefinition]:
    by_guards: dict[tuple[str, ...], MacroDefinition] = {}
    for found in in_order:
        if found.body is None or not found.guards:
            by_guards.clear()
        if found.body is not None:
            by_guards[found.guards] = found
    return list(by_guards.values())


def _distinct(groups: Iterable[list[MacroDefinition]]) -> list[MacroDefinition]:
    """Definitions with one text are one, under the conditions that they share."""
    by_text: dict[object, MacroDefinition] = {}
    for found in (found for group in groups for found in group):
        text = found.parameters, tuple((found.body or "").split())
        shared = tuple(g for g in by_text.get(text, found).guards if g in found.guards)
        by_text[text] = found._replace(guards=shared)
    return list(by_text.values())
