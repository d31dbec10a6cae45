"""C++ as tokens, each with its place, the comment above it and the conditions around it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from sphinxext_opdocs.model import Location

#: A backslash at the end of a line joins it to the next. Compilers allow spaces behind it.
_CONTINUATION = r"\\[ \t]*\n"
_CLOSED_COMMENT = r"/\*[^*]*\*+(?:[^/*][^*]*\*+)*/"
_ANY_COMMENT = rf"//(?:[^\n\\]+|{_CONTINUATION}|\\)*|/\*.*?(?:\*/|\Z)"
_STRING = rf'"(?:[^"\\\n]+|{_CONTINUATION}|\\.)*"?'
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][0-9a-fA-F]{0,8})'"

# Inside a directive, a comment or a literal, no character has its usual meaning. These three
# patterns need the flags DOTALL and MULTILINE, and also match what is left unclosed.
DIRECTIVE = (
    rf"(?P<directive>^(?<!\\\n)[ \t]*(?:{_CLOSED_COMMENT}[ \t]*)*\#"
    r"(?:[ \t]*include[ \t]*<[^>\n]*>)?"
    rf"""(?:[^\n\\/"']+|{_CONTINUATION}|{_ANY_COMMENT}|{_STRING}|{_CHARACTER}|[^\n])*)"""
)
COMMENT = rf"(?P<comment>{_ANY_COMMENT})"
LITERAL = rf'R"(?P<fence>[^\s()\\]{{0,16}})\(.*?(?:\)(?P=fence)"|\Z)|{_STRING}|{_CHARACTER}'

_NUMBER = r"\d[\w'.]*"
#: ``>=`` and ``>>`` are missing on purpose, because their ``>`` may close template arguments.
_LONG_OPERATOR = r"::|->|\#\#|\.\.\.|[=!<]=|&&|\|\|"
#: The group ``plain`` has nearly all tokens, and only those that need no further work.
_TOKEN = re.compile(
    rf"{DIRECTIVE}|[^\S\n]*(?:"
    rf"""(?P<plain>(?!R")[^\W\d]\w*(?![\w\\])|{_LONG_OPERATOR}|[^\s\w/"'\\])"""
    rf"|(?P<newline>\n)|{COMMENT}|(?P<continuation>{_CONTINUATION})"
    rf"|(?P<other>{LITERAL}|(?:{_NUMBER}|\w+)(?:(?:{_CONTINUATION})+\w+)*|\S)|\Z)",
    re.DOTALL | re.MULTILINE,
)
_CONTINUATIONS = re.compile(_CONTINUATION)
_COMMENT_OR_LITERAL = re.compile(rf"{COMMENT}|include\s*<[^>\n]*>|{LITERAL}", re.DOTALL)
#: The ``//``, ``/*`` or ``*`` that starts a line of a comment, or the ``*/`` that ends one.
_COMMENT_MARKS = re.compile(r"^\s*(//[/!]*|/\*[*!]*|\*(?!/)(?= |$)) ?|\s*\*+/$", re.MULTILINE)
#: ``///``, ``/**``, ``//!`` or ``/*!``, but no longer row of slashes or stars.
_DOXYGEN_MARK = re.compile(r"///(?!/)|/\*\*(?!\*)|/[/*]!")
#: With a ``<`` behind that mark, the comment is about what comes before it.
TRAILING_MARK = re.compile(r"/(?://|\*\*|[/*]!)<")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED_CHARACTERS = {"n": "\n", "t": "\t"}

# How a token changes the depth of nesting, as in ``depth += PARENTHESES.get(text, 0)``.
PARENTHESES = {"(": 1, ")": -1}
ANGLE_BRACKETS = {"<": 1, ">": -1}
BRACKETS = {"(": 1, "{": 1, "[": 1, ")": -1, "}": -1, "]": -1}
MEMBER_ACCESS = (".", "->")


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


class TokenReader:
    """The base of classes that look at a statement's tokens by their index."""

    _tokens: list[Token]

    def _text(self, index: int) -> str:
        """The text of the token at *index*, which is empty outside the statement."""
        return self._tokens[index].text if 0 <= index < len(self._tokens) else ""


#: Makes a token from all its fields, in half the time that ``Token(...)`` takes.
new_token: Callable[[tuple[str, str, int, bool, str, tuple[str, ...]]], Token] = partial(
    tuple.__new__, Token
)


#: A token's text, for ``map``, which is several times faster than a loop.
text_of: Callable[[Token], str] = itemgetter(0)


def tokenize(
    text: str, file: str = "", line: int = 1, start: int = 0, end: int | None = None
) -> Iterator[Token]:
    """The tokens of ``text[start:end]``, without guards. *line* is the line of *start*."""
    # A statement starts right behind the one before it, so its first line has code already.
    last_code_line = line if start else 0
    comments: list[str] = []
    line_below_comments = 0
    previous_token_end = start
    for match in _TOKEN.finditer(text, start, len(text) if end is None else end):
        kind = match.lastgroup
        if kind is None:
            break
        if kind == "newline":
            line += 1
            continue
        written = match[kind]
        token_start, token_end = match.span(kind)
        follows_space = token_start > previous_token_end
        first_line = line
        if kind != "plain":
            line += written.count("\n")
            if kind == "continuation":
                if not follows_space:
                    previous_token_end = token_end
                continue
            if kind == "comment":
                # A comment behind code belongs to that code.
                if first_line != last_code_line and not TRAILING_MARK.match(written):
                    if first_line > line_below_comments:
                        comments = []  # a blank line parts it from the comments before it
                    comments.append(written)
                    line_below_comments = line + 1
                continue
            if kind == "directive":
                written = logical_line(written)
            elif line > first_line and not written.startswith('R"'):
                written = _CONTINUATIONS.sub("", written)
        token = new_token((written, file, first_line, follows_space, "", ()))
        if comments:
            if first_line <= line_below_comments:
                token = token._replace(comment="\n".join(map(comment_text, comments)))
            comments = []
        yield token
        last_code_line = first_line
        previous_token_end = token_end


def fragment_tokens(text: str) -> list[Token]:
    """The tokens of a part of a line, such as a macro's body, in which ``#`` is no directive."""
    return list(tokenize(f" {text}", start=1))


def logical_line(directive: str) -> str:
    """A directive on one line, with a space in place of each comment."""
    joined = _CONTINUATIONS.sub("", directive)
    if "/" in joined:
        joined = _COMMENT_OR_LITERAL.sub(lambda part: " " if part["comment"] else part[0], joined)
    return joined.strip()


def comment_text(comment: str) -> str:
    """One comment without its marks."""
    return _COMMENT_MARKS.sub("", comment)


def is_doxygen(comment: str) -> bool:
    return bool(_DOXYGEN_MARK.match(comment))


def spelled(tokens: list[Token]) -> str:
    """The tokens as one line of code, with a space wherever the source had any."""
    texts = [f" {token.text}" if token.follows_space else token.text for token in tokens]
    return "".join(texts).strip()
