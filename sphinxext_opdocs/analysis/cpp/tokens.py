"""C++ as tokens, each with its place, the comment above it and the conditions around it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sphinxext_opdocs.model import Location

#: Inside these, no character has its usual meaning.
DIRECTIVE = r"(?P<directive>^[ \t]*\#(?:\\\n|/\*.*?\*/|[^\n])*)"
COMMENT = r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
LITERAL = (
    r'R"(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)'
    r'|"(?:[^"\\\n]|\\.)*"?'
    r"|'(?:[^'\\\n]|\\[^\n][0-9a-fA-F]{0,8})'"
)
_TOKEN = re.compile(
    rf"{DIRECTIVE}|{COMMENT}|{LITERAL}|\d[\w'.]*|\w+|::|->|\#\#|\.\.\.|[=!<]=|&&|\|\||\\\n|\S",
    re.DOTALL | re.MULTILINE,
)
_COMMENT_MARKS = re.compile(r"^\s*(//[/!]*|/\*[*!]*|\*(?!/)(?= |$)) ?|\s*\*+/$", re.MULTILINE)
_DOXYGEN_MARK = re.compile(r"///(?!/)|/\*\*(?!\*)|/[/*]!")
_ESCAPES = {"n": "\n", "t": "\t", "\n": ""}


class Token(NamedTuple):
    #: As written: a string has its quotes, and a directive is one token.
    text: str
    file: str = ""
    line: int = 1
    follows_space: bool = False
    comment: str = ""
    guards: tuple[str, ...] = ()
    has_doxygen: bool = False

    @property
    def location(self) -> Location:
        return Location(self.file, self.line)

    @property
    def is_string(self) -> bool:
        return self.text.startswith(('"', 'R"'))

    @property
    def value(self) -> str:
        """The text that a string stands for."""
        if self.text[0] == "R":
            return self.text[self.text.index("(") + 1 : self.text.rfind(")")]
        inside = self.text[1:].removesuffix('"')
        return re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), inside, flags=re.DOTALL)


def tokenize(
    text: str, file: str = "", line: int = 1, start: int = 0, end: int | None = None
) -> Iterator[Token]:
    """*line* is that of the position *start*."""
    position = previous_end = start
    code_line, comment_line = line if start else 0, -1
    comment: list[str] = []
    for match in _TOKEN.finditer(text, start, len(text) if end is None else end):
        line += text.count("\n", position, match.start())
        position = match.start()
        if match["comment"]:
            if line != code_line:  # a comment behind code belongs to that code
                comment = comment if line <= comment_line + 1 else []
                comment.append(match[0])
                comment_line = line + match[0].count("\n")
        elif match[0] != "\\\n":
            token = Token(match[0], file, line, position > previous_end)
            yield _commented(token, comment) if comment and line <= comment_line + 1 else token
            comment, code_line, previous_end = [], line, match.end()


def _commented(token: Token, comment: list[str]) -> Token:
    return token._replace(
        comment="\n".join(_COMMENT_MARKS.sub("", part) for part in comment),
        has_doxygen=any(map(_DOXYGEN_MARK.match, comment)),
    )


def spelled(tokens: list[Token]) -> str:
    return "".join(" " * token.follows_space + token.text for token in tokens).strip()
