"""C++ as tokens, each with its place, the comment above it and the conditions around it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sphinxext_opdocs.model import Location

# Inside a directive, a comment or a literal, no character has its usual meaning. These three
# patterns need the flags DOTALL and MULTILINE, and also match what is left unclosed.
DIRECTIVE = r"(?P<directive>^[ \t]*\#(?:\\\n|/\*.*?\*/|[^\n])*)"
COMMENT = r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
LITERAL = (
    r'R"(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)'  # a raw string
    r'|"(?:[^"\\\n]|\\.)*"?'  # a string
    r"|'(?:[^'\\\n]|\\[^\n][0-9a-fA-F]{0,8})'"  # a character
)
_NUMBER = r"\d[\w'.]*"
#: ``>=`` and ``>>`` are missing on purpose, because their ``>`` may close template arguments.
_LONG_OPERATOR = r"::|->|\#\#|\.\.\.|[=!<]=|&&|\|\|"
_LINE_CONTINUATION = "\\\n"
_TOKEN = re.compile(
    rf"{DIRECTIVE}|{COMMENT}|{LITERAL}|{_NUMBER}|\w+|{_LONG_OPERATOR}|\\\n|\S",
    re.DOTALL | re.MULTILINE,
)
#: The ``//``, ``/*`` or ``*`` that starts a line of a comment, or the ``*/`` that ends one.
_COMMENT_MARKS = re.compile(r"^\s*(//[/!]*|/\*[*!]*|\*(?!/)(?= |$)) ?|\s*\*+/$", re.MULTILINE)
#: ``///``, ``/**``, ``//!`` or ``/*!``, but no longer row of slashes or stars.
_DOXYGEN_MARK = re.compile(r"///(?!/)|/\*\*(?!\*)|/[/*]!")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED_CHARACTERS = {"n": "\n", "t": "\t", "\n": ""}

# How a token changes the depth of nesting, as in ``depth += PARENTHESES.get(text, 0)``.
PARENTHESES = {"(": 1, ")": -1}
ANGLE_BRACKETS = {"<": 1, ">": -1}
BRACKETS = {"(": 1, "{": 1, "[": 1, ")": -1, "}": -1, "]": -1}


class Token(NamedTuple):
    #: As written: a string has its quotes, and a whole directive is one token.
    text: str
    file: str = ""
    line: int = 1
    follows_space: bool = False
    #: The comment directly above it, without the comment marks.
    comment: str = ""
    #: The open ``#if`` conditions under which it is compiled.
    guards: tuple[str, ...] = ()
    #: Whether ``comment`` is marked for Doxygen.
    has_doxygen: bool = False

    @property
    def location(self) -> Location:
        return Location(self.file, self.line)

    @property
    def is_string(self) -> bool:
        return self.text.startswith(('"', 'R"'))

    @property
    def value(self) -> str:
        """The text that a string literal stands for."""
        if self.text.startswith("R"):
            return self.text[self.text.index("(") + 1 : self.text.rfind(")")]
        inside = self.text[1:].removesuffix('"')
        return _ESCAPE.sub(lambda escape: _ESCAPED_CHARACTERS.get(escape[1], escape[1]), inside)


def tokenize(
    text: str, file: str = "", line: int = 1, start: int = 0, end: int | None = None
) -> Iterator[Token]:
    """The tokens of ``text[start:end]``, without guards. *line* is the line of *start*."""
    position = previous_token_end = start
    # A statement starts right behind the one before it, so its first line has code already.
    last_code_line = line if start else 0
    comments: list[str] = []
    line_below_comments = 0
    for match in _TOKEN.finditer(text, start, len(text) if end is None else end):
        line += text.count("\n", position, match.start())
        position = match.start()
        if match["comment"]:
            if line == last_code_line:
                continue  # a comment behind code belongs to that code
            if line > line_below_comments:
                comments = []  # a blank line parts it from the comments before it
            comments.append(match[0])
            line_below_comments = line + match[0].count("\n") + 1
        elif match[0] != _LINE_CONTINUATION:
            token = Token(match[0], file, line, position > previous_token_end)
            if comments and line <= line_below_comments:
                token = _with_comments(token, comments)
            yield token
            comments = []
            last_code_line = line
            previous_token_end = match.end()


def _with_comments(token: Token, comments: list[str]) -> Token:
    return token._replace(
        comment="\n".join(_COMMENT_MARKS.sub("", comment) for comment in comments),
        has_doxygen=any(_DOXYGEN_MARK.match(comment) for comment in comments),
    )


def spelled(tokens: list[Token]) -> str:
    """The tokens as one line of code, with a space wherever the source had any."""
    texts = [f" {token.text}" if token.follows_space else token.text for token in tokens]
    return "".join(texts).strip()
