"""Putting the arguments of one use into a macro's body, with ``#``, ``##`` and ``__VA_OPT__``."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from sphinxext_opdocs.analysis.cpp.conditional_texts import exclude_each_other
from sphinxext_opdocs.analysis.cpp.tokens import (
    PARENTHESES,
    Token,
    fragment_tokens,
    new_token,
    spelled,
    text_of,
)

#: Stands for an empty text, which ``##`` may be applied to and which may have a space before it.
_NOTHING = ""


class _Part(NamedTuple):
    """A token of a macro's body, with the operators that apply to it."""

    text: str
    follows_space: bool
    #: A parameter's argument has its macros expanded, unless ``#`` or ``##`` applies to it.
    role: Literal["text", "expanded", "as written", "option"]
    is_quoted: bool
    #: Whether ``##`` joins it to the part before it.
    is_pasted: bool
    #: What is inside ``__VA_OPT__(...)``.
    inner: tuple[_Part, ...] = ()


class MacroBody(NamedTuple):
    parameters: list[str]
    #: Whether the last parameter takes all further arguments.
    is_variadic: bool
    parts: tuple[_Part, ...]
    #: The parameters whose argument's spelling matters, because of an operator.
    spelled_parameters: frozenset[str]


@lru_cache(maxsize=8192)
def parsed_body(parameters: str | None, text: str) -> MacroBody:
    names = [name.strip() for name in parameters.split(",")] if parameters else []
    is_variadic = bool(names) and names[-1].endswith("...")
    if is_variadic:
        names[-1] = names[-1].removesuffix("...").strip() or "__VA_ARGS__"
    parts = _parts_of(fragment_tokens(text), names, may_have_option=is_variadic)
    spelled_parameters = {part.text for part in parts if part.role == "as written"}
    if any(part.role == "option" for part in parts):
        spelled_parameters.update(names)
    return MacroBody(names, is_variadic, parts, frozenset(spelled_parameters))


def _parts_of(tokens: list[Token], names: list[str], *, may_have_option: bool) -> tuple[_Part, ...]:
    texts = [*(token.text for token in tokens), "", ""]
    parts = []
    index = 0
    while index < len(tokens):
        is_pasted = texts[index] == "##" and index + 1 < len(tokens)
        index += is_pasted
        follows_space = tokens[index].follows_space
        is_quoted = texts[index] == "#" and texts[index + 1] in (*names, "__VA_OPT__")
        index += is_quoted
        part = _Part(texts[index], follows_space, "text", is_quoted, is_pasted)
        if may_have_option and texts[index : index + 2] == ["__VA_OPT__", "("]:
            closing = _closing_parenthesis(texts, index + 1)
            inner = _parts_of(tokens[index + 2 : closing], names, may_have_option=False)
            part = part._replace(role="option", inner=inner)
            index = closing
        elif part.text in names:
            has_operator = is_quoted or is_pasted or texts[index + 1] == "##"
            part = part._replace(role="as written" if has_operator else "expanded")
        parts.append(part)
        index += 1
    return tuple(parts)


def _closing_parenthesis(texts: list[str], opening: int) -> int:
    depth = 0
    for index in range(opening, len(texts)):
        depth += PARENTHESES.get(texts[index], 0)
        if depth == 0:
            return index
    return len(texts)


class Substitution:
    """The text of one use of a macro. The body's own tokens get the place and guards of the use."""

    def __init__(
        self,
        body: MacroBody,
        use: Token,
        given: list[list[Token]],
        expand: Callable[[list[Token]], list[Token]],
        count: Callable[[int], None],
    ) -> None:
        """*given* are the arguments, each with the parenthesis or comma before it.

        *expand* expands the macros in an argument. *count* is told how many tokens each use of an
        argument adds, and may raise an error.
        """
        self._body = body
        self._use = use
        self._expand = expand
        self._count = count
        self._arguments = arguments_by_parameter(body, given)
        self._has_variadic_comma = len(given) >= len(body.parameters) > 1
        self._expanded: dict[str, list[Token]] = {}

    def tokens(self) -> list[Token]:
        """The tokens. A space that no token of its own builds follows stays as an empty token."""
        result = self._substituted(self._body.parts) or [self._own_token(_NOTHING)]
        result[:1] = self._starting_with(result[0], self._use.follows_space)
        return _with_spaces_passed_on(result)

    def _starting_with(self, first: Token, follows_space: bool) -> list[Token]:
        """Give a space to a text. All builds need it, even those without its first token."""
        if first.guards == self._use.guards:
            return [_spaced(first, follows_space)]
        return [_spaced(self._own_token(_NOTHING), follows_space), first]

    def _substituted(self, parts: Sequence[_Part]) -> list[Token]:
        _, file, line, _, comment, guards = self._use
        result: list[Token] = []
        for part in parts:
            if part.role == "text" and not part.is_pasted:
                result.append(
                    new_token((part.text, file, line, part.follows_space, comment, guards))
                )
                continue
            tokens = self._tokens_of(part)
            self._count(len(tokens))
            if not part.is_pasted or not result:
                result += self._starting_with(tokens[0], part.follows_space)
            elif result[-1].text == "," and self._is_variadic(part):
                # GNU's `, ## __VA_ARGS__` drops the comma if the use has no such arguments.
                if tokens[0].text == _NOTHING and not self._has_variadic_comma:
                    result.pop()
                result.append(tokens[0])
            else:
                result += _pasted(result.pop(), tokens[0])
            result += tokens[1:]
        return result

    def _is_variadic(self, part: _Part) -> bool:
        is_last = self._body.is_variadic and part.text == self._body.parameters[-1]
        return is_last and not part.is_quoted

    def _tokens_of(self, part: _Part) -> list[Token]:
        """At least one token, which may be nothing."""
        if part.role == "text":
            return [self._own_token(part.text)]
        if part.role == "as written":
            tokens = without_empty(self._arguments[part.text])
        elif part.role == "expanded":
            tokens = self._expanded_argument(part.text)
        elif any(token.text for token in self._expanded_argument(self._body.parameters[-1])):
            tokens = self._substituted(part.inner)
        else:
            tokens = []
        if part.is_quoted:
            text = spelled(without_empty(tokens))
            return [self._own_token('"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"')]
        return tokens or [self._own_token(_NOTHING)]

    def _expanded_argument(self, name: str) -> list[Token]:
        if name not in self._expanded:
            tokens = self._expand(_trimmed(self._arguments[name]))
            if tokens and tokens[0].follows_space:  # behind a macro that gave nothing
                tokens.insert(0, self._own_token(_NOTHING))
            self._expanded[name] = tokens
        return self._expanded[name]

    def _own_token(self, text: str) -> Token:
        use = self._use
        return Token(text, use.file, use.line, False, use.comment, use.guards)


def arguments_by_parameter(body: MacroBody, given: list[list[Token]]) -> dict[str, list[Token]]:
    """Match the arguments, which start with their comma, to the names. A missing one is empty."""
    arguments = {
        name: given[position][1:] if position < len(given) else []
        for position, name in enumerate(body.parameters)
    }
    if body.is_variadic:
        for comma_and_argument in given[len(body.parameters) :]:
            arguments[body.parameters[-1]] += comma_and_argument
    return arguments


def _spaced(token: Token, follows_space: bool) -> Token:
    if token.follows_space == follows_space:
        return token
    return token._replace(follows_space=follows_space)


def _with_spaces_passed_on(tokens: list[Token]) -> list[Token]:
    """Drop each empty token, unless it has a space that the next token cannot take over."""
    if all(map(text_of, tokens)):
        return tokens
    kept: list[Token] = []
    for token in tokens:
        if token.text == _NOTHING and not token.follows_space:
            continue
        if kept and kept[-1].text == _NOTHING and kept[-1].guards == token.guards:
            kept[-1] = _spaced(token, True)
        else:
            kept.append(token)
    return kept


def without_empty(tokens: list[Token]) -> list[Token]:
    """Drop the empty tokens, and give their spaces to the tokens behind them."""
    if all(map(text_of, tokens)):
        return tokens
    kept = []
    has_space = False
    for token in tokens:
        if token.text == _NOTHING:
            has_space = has_space or token.follows_space
        else:
            kept.append(_spaced(token, True) if has_space else token)
            has_space = False
    return kept


def _trimmed(argument: list[Token]) -> list[Token]:
    """An argument without the spaces around it, in each build."""
    tokens = list(argument)
    while tokens and tokens[-1].text == _NOTHING:
        tokens.pop()
    earlier: set[tuple[str, ...]] = set()
    for index, token in enumerate(tokens):
        if token.guards in earlier:
            continue
        if not all(exclude_each_other(guards, token.guards) for guards in earlier):
            break
        tokens[index] = _spaced(token, False)
        if token.text != _NOTHING:
            earlier.add(token.guards)
    return tokens


def _pasted(left: Token, right: Token) -> list[Token]:
    """The result of ``left ## right``. It stays two tokens if the tokenizer gives two."""
    if right.text == _NOTHING:
        return [left]
    if left.text == _NOTHING:
        return [_spaced(right, left.follows_space)]
    text = left.text + right.text
    if text.isidentifier() or len(fragment_tokens(text)) == 1:
        return [Token(text, *left[1:])]
    return [left, _spaced(right, False)]
