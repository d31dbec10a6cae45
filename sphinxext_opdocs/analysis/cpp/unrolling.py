"""Loops over a list of strings, written out, since backends register their fallbacks that way.

``for (auto& name : {"a", "b"}) m.impl(name, f);`` becomes ``m.impl("a", f); m.impl("b", f);``.
Any other loop stays, and the scanner reports what it cannot read in it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from sphinxext_opdocs.analysis.cpp.call_arguments import (
    arguments_of,
    closing_of,
    is_literal_string,
    until_semicolon,
)
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.support.errors import OpdocsError

#: Behind a ``std::string``, these give the same text.
_SAME_TEXT = ([".", "c_str", "(", ")"], [".", "data", "(", ")"])
_MAX_TOKENS = 1_000_000


def unrolled(tokens: list[Token]) -> list[Token]:
    """One top-level statement with its loops written out."""
    loops = [index for index, token in enumerate(tokens) if token.text == "for"]
    for index in reversed(loops):
        with suppress(OpdocsError, IndexError):  # a loop with semicolons, or one that is cut off
            tokens = _with_loop_unrolled(tokens, index)
    return tokens


def _with_loop_unrolled(tokens: list[Token], start: int) -> list[Token]:
    closing = closing_of(tokens, start + 1)
    head = tokens[start + 2 : closing]
    words = [token.text for token in head]
    if ":" not in words[1:]:
        return tokens
    colon = words.index(":")
    strings = _strings_of(head[colon + 1 :], tokens)
    if tokens[closing + 1].text == "{":
        end = closing_of(tokens, closing + 1) + 1
    else:
        end = closing + len(until_semicolon(tokens, closing + 1)) + 2
    body = tokens[closing + 1 : end]
    may_skip = any(token.text in ("if", "break", "continue", "return") for token in body)
    if not strings or may_skip or len(strings) * len(body) > _MAX_TOKENS:
        return tokens
    copies = [token for string in strings for token in _copy_for(body, words[colon - 1], string)]
    return [*tokens[:start], *copies, *tokens[end:]]


def _strings_of(iterated: list[Token], statement: list[Token]) -> list[list[Token]]:
    """The items of a list of literals, or of a variable that has one and no other use."""
    if len(iterated) == 1:
        uses = [index for index, token in enumerate(statement) if token.text == iterated[0].text]
        declaration = until_semicolon(statement, uses[0] + 1) if len(uses) == 2 else []
        while declaration and declaration[0].text in ("[", "]", "="):
            del declaration[0]
        iterated = declaration
    if not iterated or iterated[0].text != "{" or closing_of(iterated, 0) != len(iterated) - 1:
        return []
    items = [item for item in arguments_of(iterated, 0) if item]
    return items if all(map(is_literal_string, items)) else []


def _copy_for(body: list[Token], variable: str, string: list[Token]) -> Iterator[Token]:
    """The body with *string* for *variable*. An ``#if`` around the string is around all of it."""
    skipped = 0
    for index, token in enumerate(body):
        if skipped:
            skipped -= 1
        elif token.text == variable:
            following = [one.text for one in body[index + 1 : index + 5]]
            skipped = len(following) if following in _SAME_TEXT else 0
            yield from string
        else:
            yield token._replace(guards=tuple(dict.fromkeys(token.guards + string[0].guards)))
