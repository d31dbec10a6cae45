"""The C preprocessor's conditions: which ones enclose a line, and whether one holds."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from sphinxext_opdocs.errors import OpdocsError
from sphinxext_opdocs.limits import check_depth
from sphinxext_opdocs.model import Location

_DIRECTIVE = re.compile(
    r"\s*#\s*(if|ifdef|ifndef|elif|elifdef|elifndef|else|endif|define)\b(.*)", re.DOTALL
)
_COMMENT = re.compile(r"/\*.*?(\*/|$)|//.*", re.DOTALL)
_TOKEN = re.compile(r"defined\s*\(\s*\w+\s*\)|defined\s+\w+|\w+|&&|\|\||\S")

#: Tells whether a name is set.
Lookup = Callable[[str], bool]
Condition = Callable[[Lookup], bool]


@dataclass
class _Level:
    current: str
    earlier: list[str] = field(default_factory=list)


class Guards:
    """The ``#if`` blocks that are open."""

    def __init__(self) -> None:
        self._levels: list[_Level] = []

    def follow(self, line: str, location: Location) -> str:
        """Take in one logical line. Returns the directive's name, if it is one that matters."""
        directive = _DIRECTIVE.match(line)
        if not directive:
            return ""
        name, text = (
            directive[1],
            " ".join(_COMMENT.sub(" ", directive[2].replace("\\\n", " ")).split()),
        )
        if name.endswith("def"):
            text = f"!defined({text})" if name.endswith("ndef") else f"defined({text})"
        level = self._levels[-1] if self._levels else None
        if name.startswith("if"):
            self._levels.append(_Level(text))
            check_depth(len(self._levels), location)
        elif level and name.startswith("el"):
            level.earlier.append(level.current)
            level.current = "" if name == "else" else text
            check_depth(len(level.earlier), location)
        elif level and name == "endif":
            self._levels.pop()
        elif level and level.current == f"!defined({text})":
            level.current = ""  # an include guard
        return name

    def conditions(self) -> tuple[str, ...]:
        parts = (
            part
            for level in self._levels
            for part in (*map(_negated, level.earlier), level.current)
        )
        return tuple(part for part in parts if part not in ("", "1", "!0"))


def _negated(text: str) -> str:
    if re.fullmatch(r"!?(\w+|defined\(\w+\))", text):
        return text[1:] if text[0] == "!" else f"!{text}"
    return f"!({text})" if text else "0"


def conjunction(conditions: tuple[str, ...]) -> str:
    return " && ".join(f"({c})" if "||" in c and len(conditions) > 1 else c for c in conditions)


@lru_cache(maxsize=1024)
def parse_condition(text: str) -> Condition:
    """``||``, ``&&``, ``!``, parentheses, ``defined(X)``, names and numbers."""
    tokens = _TOKEN.findall(text)[::-1]
    fault = OpdocsError(f"cannot evaluate the condition {text!r}")

    def take(token: str) -> bool:
        return bool(tokens) and tokens[-1] == token and bool(tokens.pop())

    def either(depth: int) -> Condition:
        terms = [[single(depth)]]
        while tokens and tokens[-1] in ("&&", "||"):
            if tokens.pop() == "||":
                terms.append([])
            terms[-1].append(single(depth))
        return lambda lookup: any(all(part(lookup) for part in term) for term in terms)

    def single(depth: int) -> Condition:
        check_depth(depth, None)
        if take("!"):
            inner = single(depth + 1)
            return lambda lookup: not inner(lookup)
        if take("("):
            enclosed = either(depth + 1)
            if not take(")"):
                raise fault
            return enclosed
        words = re.findall(r"\w+", tokens.pop()) if tokens else []
        if not words:
            raise fault
        name = words[-1]
        return lambda lookup: bool(name.strip("0")) if name.isdigit() else lookup(name)

    condition = either(0)
    if tokens:
        raise fault
    return condition
