"""Expanding macros as a preprocessor does, except that every open ``#if`` branch is kept."""

from __future__ import annotations

import json
from functools import lru_cache

from sphinxext_opdocs.analysis.cpp.directives import MacroDefinition
from sphinxext_opdocs.analysis.cpp.macros import Macros
from sphinxext_opdocs.analysis.cpp.tokens import PARENTHESES, Token, spelled, tokenize
from sphinxext_opdocs.support.limits import (
    MAX_DEPTH,
    MAX_EXPANDED_TOKENS,
    MAX_EXPANSIONS,
    LimitError,
)

#: On the stack of tokens to come, this marks where the innermost macro's text ends.
_END_OF_MACRO = Token("")
#: The tokens that one use of a macro gives for each parameter, by the parameter's name.
_MacroArguments = dict[str, list[Token]]


class Expander:
    """Expands the macros in one statement.

    If an open ``#if`` chooses between definitions of a macro, the texts of all follow each other,
    and each token has the guards of its definition.
    """

    def __init__(self, macros: Macros, file: str) -> None:
        self._macros = macros
        #: The file that is compiled, and the line reached in it. They decide which definitions
        #: are visible, also for a token that comes from an included file.
        self._file = file
        self._line = 0
        #: The macros whose text is being read. They do not expand again.
        self._active: list[str] = []
        #: How many arguments are being expanded inside each other.
        self._argument_depth = 0
        #: The use of a macro in the source that led here, and what it has cost so far.
        self._outermost_use = _END_OF_MACRO
        self._expansion_count = 0
        self._token_count = 0

    def expanded(self, tokens: list[Token]) -> list[Token]:
        macro_names = self._macros.definitions
        coming = list(reversed(tokens))  # a stack, with the next token on top
        done = []
        while coming:
            token = coming.pop()
            if token is _END_OF_MACRO:
                self._active.pop()
            elif token.text not in macro_names or not self._expand(token, coming):
                done.append(token)
        return done

    def _expand(self, use: Token, coming: list[Token]) -> bool:
        """Put the macro's text on *coming* in place of its arguments. False if it cannot expand."""
        if not self._active and not self._argument_depth:
            self._outermost_use = use
            self._expansion_count = self._token_count = 0
            if use.file == self._file:
                self._line = use.line
        definitions = self._macros.visible(use.text, self._file, self._line)
        if not definitions or use.text in self._active:
            return False
        takes_arguments = definitions[0].parameters is not None
        given = self._take_arguments(coming) if takes_arguments else []
        if given is None:
            return False

        replacement: list[Token] = []
        for definition in definitions:
            tokens = self._substituted(definition, use, _by_parameter(definition, given))
            if len(definitions) > 1 and definition.guards:
                tokens = [_with_guards(token, definition.guards) for token in tokens]
            replacement += tokens
        self._expansion_count += 1
        self._token_count += len(replacement)
        self._check_limits()
        self._active.append(use.text)
        coming.append(_END_OF_MACRO)
        coming.extend(reversed(replacement))
        return True

    def _take_arguments(self, coming: list[Token]) -> list[list[Token]] | None:
        """Take a call's arguments off *coming*, or return None if no complete call is next.

        Each argument starts with the parenthesis or comma before it, since ``__VA_ARGS__`` needs
        the commas.
        """
        arguments: list[list[Token]] = [[]]
        depth = ended_macros = 0
        for taken, token in enumerate(reversed(coming), start=1):
            if token is _END_OF_MACRO:
                ended_macros += 1
                continue
            depth += PARENTHESES.get(token.text, 0)
            if depth == 0:
                if token.text != ")":
                    return None
                del coming[-taken:]
                del self._active[len(self._active) - ended_macros :]
                return arguments
            if depth == 1 and token.text == ",":
                arguments.append([])
            arguments[-1].append(token)
        return None

    def _substituted(
        self, definition: MacroDefinition, use: Token, arguments: _MacroArguments
    ) -> list[Token]:
        """The macro's body with its parameters replaced, and with ``#`` and ``##`` applied.

        The body's own tokens get the place, comment and guards of *use*.
        """
        has_variadic_arguments = bool(arguments.get("__VA_ARGS__"))
        body = _body_tokens(definition.body or "", has_variadic_arguments)
        padded_texts = ["", *(token.text for token in body), ""]
        expanded_arguments: _MacroArguments = {}
        result: list[Token] = []
        # What the latest token of the body became. An empty argument becomes nothing.
        latest: list[Token] = []
        for token, before, after in zip(body, padded_texts, padded_texts[2:], strict=False):
            text = token.text
            if text == "##" or (text == "#" and after in arguments):
                continue  # the token behind the operator applies it
            is_pasted = before == "##" and bool(latest)
            if text not in arguments:
                follows_space = token.follows_space if before else use.follows_space
                latest = [Token(text, use.file, use.line, follows_space, use.comment, use.guards)]
            elif before == "#":
                literal = json.dumps(spelled(arguments[text]), ensure_ascii=False)
                latest = [use._replace(text=literal)]
            elif "##" in (before, after):
                latest = arguments[text]
            else:
                if text not in expanded_arguments:
                    expanded_arguments[text] = self._expanded_argument(arguments[text])
                latest = expanded_arguments[text]
            if is_pasted:
                latest = _pasted(result.pop(), latest)
            result += latest
            self._check_limits(uncounted_tokens=len(result))
        return result

    def _expanded_argument(self, tokens: list[Token]) -> list[Token]:
        self._argument_depth += 1
        self._check_limits()
        expanded = self.expanded(tokens)
        self._argument_depth -= 1
        return expanded

    def _check_limits(self, uncounted_tokens: int = 0) -> None:
        if max(self._argument_depth, len(self._active)) > MAX_DEPTH:
            limit = f"{MAX_DEPTH} levels"
        elif self._expansion_count > MAX_EXPANSIONS:
            limit = f"{MAX_EXPANSIONS:,} expansions"
        elif self._token_count + uncounted_tokens > MAX_EXPANDED_TOKENS:
            limit = f"{MAX_EXPANDED_TOKENS:,} tokens"
        else:
            return
        raise LimitError(
            f"the macro {self._outermost_use.text} expands above the limit of {limit}. "
            "Give it a shorter text in 'defines', or leave the file out.",
            self._outermost_use.location,
        )


def _by_parameter(definition: MacroDefinition, given: list[list[Token]]) -> _MacroArguments:
    """Match what ``_take_arguments`` gave with the parameters. A missing argument is empty."""
    names = [name.strip(" \t\n\\") for name in (definition.parameters or "").split(",")]
    arguments: _MacroArguments = {}
    for position, name in enumerate(names):
        arguments[name] = given[position][1:] if position < len(given) else []
    last_name = names[-1]
    if last_name.endswith("..."):
        variadic = list(arguments[last_name])
        for comma_and_argument in given[len(names) :]:
            variadic += comma_and_argument
        arguments[last_name.removesuffix("...").strip() or "__VA_ARGS__"] = variadic
    return arguments


@lru_cache(maxsize=4096)
def _body_tokens(text: str, has_variadic_arguments: bool) -> list[Token]:
    """The tokens of a macro's body, with the text of each ``__VA_OPT__(...)`` kept or dropped."""
    # A dummy word goes first, since a # at the start of the line would be read as a directive.
    tokens = tokenize("_ " + text.replace("\\\n", ""))
    next(tokens)
    body = []
    depth_in_option = 0
    for token in tokens:
        if token.text == "__VA_OPT__" and next(tokens, None):  # skips the parenthesis
            depth_in_option = 1
        elif depth_in_option:
            depth_in_option += PARENTHESES.get(token.text, 0)
            if depth_in_option and has_variadic_arguments:
                body.append(token)
        else:
            body.append(token)
    return body


def _pasted(left: Token, right: list[Token]) -> list[Token]:
    """The result of ``left ## right``."""
    if left.text == ",":  # GNU's ``, ## __VA_ARGS__`` drops the comma if no arguments follow
        return [left, *right] if right else []
    if not right:
        return [left]
    return [left._replace(text=left.text + right[0].text), *right[1:]]


def _with_guards(token: Token, guards: tuple[str, ...]) -> Token:
    return token._replace(guards=tuple(dict.fromkeys(token.guards + guards)))
