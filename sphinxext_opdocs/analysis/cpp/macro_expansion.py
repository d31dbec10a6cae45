"""Expanding macros as a preprocessor does, except that every open ``#if`` branch is kept."""

from __future__ import annotations

import json
from functools import lru_cache

from sphinxext_opdocs.analysis.cpp.macros import Macros
from sphinxext_opdocs.analysis.cpp.outline import MacroDefinition
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled, tokenize
from sphinxext_opdocs.support.limits import (
    MAX_DEPTH,
    MAX_EXPANDED_TOKENS,
    MAX_EXPANSIONS,
    LimitError,
)

#: On the stack of tokens to come, this marks where the innermost macro's text ends.
_END = Token("")
Arguments = dict[str, list[Token]]


class Expander:
    def __init__(self, macros: Macros, file: str) -> None:
        self._macros = macros
        #: The file that is compiled, which a token from an included one does not name.
        self._file = file
        self._line = 0
        #: The macros whose text is being read. They do not expand again.
        self._active: list[str] = []
        self._nesting = self._expansions = self._tokens = 0
        self._outermost = _END

    def expanded(self, tokens: list[Token]) -> list[Token]:
        names = self._macros.definitions
        coming, done = tokens[::-1], []
        while coming:
            token = coming.pop()
            if token is _END:
                self._active.pop()
            elif token.text not in names or not self._expand(token, coming):
                done.append(token)
        return done

    def _expand(self, use: Token, coming: list[Token]) -> bool:
        if not self._active and not self._nesting:
            self._outermost, self._expansions, self._tokens = use, 0, 0
            self._line = use.line if use.file == self._file else self._line
        found = self._macros.visible(use.text, self._file, self._line)
        if not found or use.text in self._active:
            return False
        takes_arguments = found[0].parameters is not None
        given = self._take_arguments(coming) if takes_arguments else []
        if given is None:
            return False
        text = []
        for definition in found:
            guards = definition.guards if len(found) > 1 else ()
            replaced = self._substituted(definition, use, _named(definition, given))
            text += [_guarded(token, guards) for token in replaced] if guards else replaced
        self._charge(len(text))
        self._active.append(use.text)
        coming += [_END, *reversed(text)]
        return True

    def _take_arguments(self, coming: list[Token]) -> list[list[Token]] | None:
        """Each but the first starts with its comma. None if no complete call follows."""
        arguments: list[list[Token]] = [[]]
        depth = ended = 0
        for taken, token in enumerate(reversed(coming), 1):
            if token is _END:
                ended += 1
                continue
            depth += (token.text == "(") - (token.text == ")")
            if not depth:
                if token.text != ")" or not arguments[0]:
                    return None
                del coming[-taken:], self._active[len(self._active) - ended :], arguments[0][0]
                return arguments
            if depth == 1 and token.text == ",":
                arguments.append([])
            arguments[-1].append(token)
        return None

    def _substituted(self, definition: MacroDefinition, use: Token, raw: Arguments) -> list[Token]:
        body = _body(definition.body or "", has_extras=bool(raw.get("__VA_ARGS__")))
        texts = ["", *(token.text for token in body), ""]
        expanded: Arguments = {}
        result: list[Token] = []
        part: list[Token] = []
        for token, before, after in zip(body, texts, texts[2:], strict=False):
            if token.text == "##" or (token.text == "#" and after in raw):
                continue
            can_paste = before == "##" and bool(part)
            if token.text not in raw:
                is_spaced = token.follows_space if before else use.follows_space
                part = [Token(token.text, use.file, use.line, is_spaced, use.comment, use.guards)]
            elif before == "#":
                part = [use._replace(text=json.dumps(spelled(raw[token.text]), ensure_ascii=False))]
            elif "##" in (before, after):
                part = raw[token.text]
            else:
                if token.text not in expanded:
                    expanded[token.text] = self._expanded_argument(raw[token.text])
                part = expanded[token.text]
            if can_paste:
                part = _pasted(result.pop(), part)
            result += part
            self._check(len(result))
        return result

    def _expanded_argument(self, tokens: list[Token]) -> list[Token]:
        self._nesting += 1
        self._check(0)
        expanded = self.expanded(tokens)
        self._nesting -= 1
        return expanded

    def _charge(self, tokens: int) -> None:
        self._expansions += 1
        self._tokens += tokens
        self._check(0)

    def _check(self, more_tokens: int) -> None:
        if max(self._nesting, len(self._active)) > MAX_DEPTH:
            limit = f"{MAX_DEPTH} levels"
        elif self._expansions > MAX_EXPANSIONS:
            limit = f"{MAX_EXPANSIONS:,} expansions"
        elif self._tokens + more_tokens > MAX_EXPANDED_TOKENS:
            limit = f"{MAX_EXPANDED_TOKENS:,} tokens"
        else:
            return
        raise LimitError(
            f"the macro {self._outermost.text} expands above the limit of {limit}. "
            "Give it a shorter text in 'defines', or leave the file out.",
            self._outermost.location,
        )


def _named(definition: MacroDefinition, given: list[list[Token]]) -> Arguments:
    names = [name.strip(" \t\n\\") for name in (definition.parameters or "").split(",")]
    bare = [tokens[1:] if position else tokens for position, tokens in enumerate(given)]
    named = dict(zip(names, bare + [[]] * len(names), strict=False))
    if names[-1].endswith("..."):
        extras = named[names[-1]] + [token for rest in given[len(names) :] for token in rest]
        named[names[-1].removesuffix("...").strip() or "__VA_ARGS__"] = extras
    return named


@lru_cache(maxsize=4096)
def _body(text: str, *, has_extras: bool) -> list[Token]:
    """With each ``__VA_OPT__(...)`` settled."""
    body = []
    depth = 0
    tokens = tokenize("_ " + text.replace("\\\n", ""))  # so that no # starts a line
    next(tokens)
    for token in tokens:
        if token.text == "__VA_OPT__" and next(tokens, None):
            depth = 1
        elif depth:
            depth += (token.text == "(") - (token.text == ")")
            body += [token] * bool(depth and has_extras)
        else:
            body.append(token)
    return body


def _pasted(left: Token, right: list[Token]) -> list[Token]:
    if left.text == ",":  # GNU: the comma goes when no arguments follow it
        return [left, *right] if right else []
    return [left._replace(text=left.text + right[0].text), *right[1:]] if right else [left]


def _guarded(token: Token, guards: tuple[str, ...]) -> Token:
    return token._replace(guards=tuple(dict.fromkeys(token.guards + guards)))
