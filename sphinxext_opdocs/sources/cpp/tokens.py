"""C++ as tokens, each with its line, the comment above it and the conditions around it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.sources.common.guards import Guards

_TOKEN = re.compile(
    r"(?P<directive>^[ \t]*\#(?:\\\n|/\*.*?\*/|[^\n])*)"
    r"|(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
    r'|R"(?P<fence>[^\s()\\]{0,16})\((?P<raw>.*?)(?:\)(?P=fence)"|\Z)'
    r'|"(?P<string>(?:[^"\\\n]|\\.)*)"?'
    r"|(?P<other>\d[\w'.]*|'(?:[^'\\\n]|\\.){1,8}'|\w+|::|->|\S)",
    re.DOTALL | re.MULTILINE,
)
_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)(\([^)]*\))?(.*)", re.DOTALL)
_COMMENT_MARKS = re.compile(r"^\s*(//[/!]*|/\*[*!]*|\*(?!/)(?= |$)) ?|\s*\*+/$", re.MULTILINE)


class Token(NamedTuple):
    text: str
    line: int
    is_string: bool = False
    #: How many braces are open before it.
    depth: int = 0
    comment: str = ""
    guards: tuple[str, ...] = ()

    @property
    def code(self) -> str:
        """Empty for a string, so that no string is taken for punctuation."""
        return "" if self.is_string else self.text


@dataclass
class Macros:
    #: Object-like macros; None for one that is defined in several ways.
    values: dict[str, str | None] = field(default_factory=dict)
    #: Macros whose body defines an operator.
    defining: set[str] = field(default_factory=set)


def tokenize(text: str, file: str, macros: Macros) -> Iterator[Token]:
    guards = Guards()
    conditions: tuple[str, ...] = ()
    depth = position = 0
    depths_at_if: list[int] = []
    line, code_line, comment_line = 1, 0, 0
    comment: list[str] = []
    for match in _TOKEN.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        if match["directive"]:
            name = guards.follow(match[0], Location(file, line))
            conditions = guards.conditions()
            # Each branch may open the same brace, which then counts once.
            if name.startswith("if"):
                depths_at_if.append(depth)
            elif name.startswith("el") and depths_at_if:
                depth = depths_at_if[-1]
            elif name == "endif" and depths_at_if:
                depths_at_if.pop()
            elif definition := _DEFINE.match(match[0]):
                _define(macros, *definition.groups())
        elif match["comment"]:
            if line != code_line:  # a comment behind code belongs to that code
                if line > comment_line + 1:
                    comment = []
                comment.append(_COMMENT_MARKS.sub("", match[0]))
                comment_line = line + match[0].count("\n")
        else:
            above = "\n".join(comment) if line <= comment_line + 1 else ""
            comment, code_line = [], line
            value = match["other"] or match["raw"] or _unescaped(match["string"] or "")
            yield Token(value, line, not match["other"], depth, above, conditions)
            depth += {"{": 1, "}": -1}.get(match["other"], 0)


def _define(macros: Macros, name: str, parameters: str | None, body: str) -> None:
    body = body.replace("\\\n", " ").strip()
    if re.search(r"\.\s*def\s*\(|TORCH_LIBRARY(?!_IMPL)\w*\s*\(.*\{", body):
        macros.defining.add(name)
    elif parameters is None:
        macros.values[name] = body if macros.values.get(name, body) == body else None


def _unescaped(text: str) -> str:
    return re.sub(
        r"\\(.)", lambda m: {"n": " ", "t": " ", "\n": ""}.get(m[1], m[1]), text, flags=re.DOTALL
    )
