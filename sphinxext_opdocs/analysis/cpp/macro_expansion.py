"""Expanding macros as a preprocessor does, except that every open ``#if`` branch is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, NoReturn

from sphinxext_opdocs.analysis.cpp.conditional_texts import assuming, exclude_each_other
from sphinxext_opdocs.analysis.cpp.guards import negated
from sphinxext_opdocs.analysis.cpp.include_graph import Place
from sphinxext_opdocs.analysis.cpp.macro_alternatives import Alternative, merged_if_equal
from sphinxext_opdocs.analysis.cpp.macro_substitution import (
    MacroBody,
    Substitution,
    arguments_by_parameter,
    parsed_body,
    without_empty,
)
from sphinxext_opdocs.analysis.cpp.tokens import Token, text_of
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_DEPTH, MAX_EXPANDED_TOKENS, MAX_EXPANSIONS

#: Gives what a macro may be, for its name and for the place and the guards of a use.
FindMacro = Callable[[str, Place, tuple[str, ...]], list[Alternative]]


class _Boundary(NamedTuple):
    """On the stack of tokens to come, this marks where the text of a macro ends."""

    #: The macros whose text is being read behind it.
    active: tuple[str, ...]


#: The tokens to come, with the next one on top.
_Stack = list[Token | _Boundary]


class _Final(Token):
    """A macro's name that was met inside that macro's own text. It never expands."""

    __slots__ = ()


class _Call(NamedTuple):
    """The parentheses behind a macro's name, and what is between them."""

    #: Each starts with the parenthesis or comma before it, since ``__VA_ARGS__`` needs the commas.
    arguments: list[list[Token]]
    closing: Token
    #: How many entries it has on the stack of tokens to come.
    length: int
    #: The guards of the tokens among them that are never compiled together with the name.
    other_guards: tuple[str, ...]


class Expander:
    """Expands the macros in one statement or condition.

    If an open ``#if`` affects a use, the use is repeated for each side, with that side's condition
    as a further guard. Each copy then expands as in a compiler.
    """

    def __init__(self, names: Mapping[str, object], find_macro: FindMacro) -> None:
        """*names* has all that may be a macro."""
        self._names = names
        self._find_macro = find_macro
        self._is_condition = False
        #: The place that was reached, which decides the definitions that are visible.
        self._place: Place = ()
        #: The route to each macro's name and closing parenthesis in the source, by its ``id``.
        self._routes: dict[int, Place] = {}
        #: The macros whose text is being read. They do not expand again.
        self._active: tuple[str, ...] = ()
        #: How many arguments are being expanded inside each other.
        self._argument_depth = 0
        #: The use of a macro in the source that led here, and what it has cost so far.
        self._outermost_use = Token("")
        self._expansion_count = 0
        self._token_count = 0

    def expanded(self, stretches: list[tuple[Place, list[Token]]]) -> list[Token]:
        """Expand a statement. Each stretch of its tokens comes with the route to its file."""
        tokens: list[Token] = []
        for route, stretch in stretches:
            tokens += stretch
            for token in stretch:
                if token.text == ")" or token.text in self._names:
                    self._routes[id(token)] = route
        return without_empty(self._expanded(tokens))

    def expanded_condition(self, tokens: list[Token], place: Place) -> list[Token]:
        """Expand the condition of an ``#if``, in which the name behind ``defined`` stays."""
        self._is_condition = True
        self._place = place
        return without_empty(self._expanded(tokens))

    def _expanded(self, tokens: list[Token]) -> list[Token]:
        names = self._names
        if names.keys().isdisjoint(map(text_of, tokens)):
            return tokens
        coming: _Stack = [*reversed(tokens)]
        done: list[Token] = []
        while coming:
            token = coming.pop()
            if isinstance(token, _Boundary):
                self._active = token.active
            elif token.text not in names or type(token) is _Final:
                done.append(token)
            elif token.text in self._active:
                done.append(_Final(*token))
            elif self._is_tested_by_defined(done) or not self._expand(token, coming):
                done.append(token)
        return done

    def _is_tested_by_defined(self, done: list[Token]) -> bool:
        if not self._is_condition:
            return False
        before = [token.text for token in done[-2:]]
        return before[-1:] == ["defined"] or before == ["defined", "("]

    def _expand(self, use: Token, coming: _Stack) -> bool:
        """Put the macro's text on *coming* in place of its arguments. False if it cannot expand."""
        if not self._active and not self._argument_depth and self._move_to(use):
            self._outermost_use = use
            self._expansion_count = self._token_count = 0
        alternatives = merged_if_equal(self._find_macro(use.text, self._place, use.guards))
        if not any(alternative.expands for alternative in alternatives):
            return False
        if len(alternatives) > 1:
            conditions = [alternative.guards for alternative in alternatives]
            call = _call_behind(use, coming)
            if call and (guard := _guard_that_ends_inside(use, call)):
                conditions = [(guard,), (negated(guard),)]
            self._repeat(use, call, coming, conditions)
            return True

        definition = alternatives[0].definition
        assert definition is not None
        body = parsed_body(definition.parameters, definition.body or "")
        given: list[list[Token]] = []
        if definition.parameters is not None:
            call = _call_behind(use, coming)
            if call is None:
                return False
            guard = _guard_that_ends_inside(use, call) or _guard_that_splits(use, call, body)
            if guard := guard or self._guard_that_decides_option(use, call, body):
                self._repeat(use, call, coming, [(guard,), (negated(guard),)])
                return True
            given = self._take_arguments(call, coming)

        substitution = Substitution(body, use, given, self._expanded_argument, self._count_tokens)
        replacement = substitution.tokens()
        self._count_expansion(len(body.parts))
        coming.append(_Boundary(self._active))
        self._active += (use.text,)
        coming += reversed(replacement)
        return True

    def _guard_that_decides_option(self, use: Token, call: _Call, body: MacroBody) -> str | None:
        """For ``__VA_OPT__``, a condition on which the variadic arguments may expand to nothing."""
        if not any(part.role == "option" for part in body.parts):
            return None
        variadic = arguments_by_parameter(body, call.arguments)[body.parameters[-1]]
        tokens = without_empty(self._expanded_argument(variadic))
        if any(token.guards == use.guards for token in tokens):
            return None
        return next(iter(_guards_beyond(use.guards, tokens)), None)

    def _move_to(self, token: Token) -> bool:
        """Go on to the place of *token*, if it is one of the source's own."""
        if id(token) not in self._routes:
            return False
        route = self._routes[id(token)]
        self._place = max(self._place, (*route, token.line))
        return True

    def _take_arguments(self, call: _Call, coming: _Stack) -> list[list[Token]]:
        # A compiler has read all the directives among the arguments before it expands them.
        self._move_to(call.closing)
        for _ in range(call.length):
            if isinstance(entry := coming.pop(), _Boundary):
                self._active = entry.active
        return call.arguments

    def _repeat(
        self, use: Token, call: _Call | None, coming: _Stack, sides: list[tuple[str, ...]]
    ) -> None:
        """Put the use and its call back on *coming*, once for the conditions of each side."""
        entries: _Stack = [_Boundary(self._active), use]
        entries += [coming.pop() for _ in range(call.length if call else 0)]
        self._count_expansion(len(entries) * len(sides))
        for conditions in reversed(sides):
            for entry in reversed(entries):
                if isinstance(entry, _Boundary):
                    coming.append(entry)
                else:
                    coming += assuming(conditions, [entry])

    def _expanded_argument(self, tokens: list[Token]) -> list[Token]:
        self._argument_depth += 1
        self._count_tokens(0)
        expanded = self._expanded(tokens)
        self._argument_depth -= 1
        return expanded

    def _count_expansion(self, token_count: int) -> None:
        self._expansion_count += 1
        if self._expansion_count > MAX_EXPANSIONS:
            self._give_up(f"{MAX_EXPANSIONS:,} expansions")
        self._count_tokens(token_count)

    def _count_tokens(self, count: int) -> None:
        self._token_count += count
        if self._token_count > MAX_EXPANDED_TOKENS:
            self._give_up(f"{MAX_EXPANDED_TOKENS:,} tokens")
        if max(self._argument_depth, len(self._active)) > MAX_DEPTH:
            self._give_up(f"{MAX_DEPTH} levels")

    def _give_up(self, limit: str) -> NoReturn:
        name = self._outermost_use.text
        raise OpdocsError(
            f"the macro {name} expands above the limit of {limit}. "
            "Give it a shorter text in 'defines', or leave the file out",
            self._outermost_use.location,
            code="too-complex",
            subject=name,
        )


def _call_behind(use: Token, coming: _Stack) -> _Call | None:
    """The complete call that is next on *coming*, if there is one."""
    guards = use.guards
    argument: list[Token] = []
    arguments = [argument]
    other_guards: tuple[str, ...] = ()
    depth = 0
    for length, token in enumerate(reversed(coming), start=1):
        if isinstance(token, _Boundary):
            continue
        text = token.text
        if token.guards != guards and exclude_each_other(guards, token.guards):
            other_guards = token.guards
        elif text == "(":
            depth += 1
            argument.append(token)
        elif depth == 0:
            if text and set(guards).issuperset(token.guards):
                return None
            if text:  # the builds without this token may have a call, so its guard splits the use
                argument.append(token)
        elif text == ")":
            depth -= 1
            if depth == 0:
                return _Call(arguments, token, length, other_guards)
            argument.append(token)
        elif text == "," and depth == 1:
            argument = [token]
            arguments.append(argument)
        else:
            argument.append(token)
    return None


def _guard_that_ends_inside(use: Token, call: _Call) -> str | None:
    """A guard of the macro's name, if the call reaches beyond that guard's branch."""
    if call.closing.guards is not use.guards or call.other_guards:
        for guard in use.guards:
            if guard not in call.closing.guards or negated(guard) in call.other_guards:
                return guard
    return None


def _guard_that_splits(use: Token, call: _Call, body: MacroBody) -> str | None:
    """An open condition that decides what the arguments are, or how one of them is spelled.

    A condition inside any other argument just stays on its tokens.
    """
    separated = call.arguments[: len(body.parameters)] if body.is_variadic else call.arguments
    separators = [argument[0] for argument in separated]
    deciding = [*separators, call.closing]
    if body.spelled_parameters:
        for name, argument in arguments_by_parameter(body, call.arguments).items():
            if name in body.spelled_parameters:
                deciding += argument
    return next(iter(_guards_beyond(use.guards, deciding)), None)


def _guards_beyond(known: tuple[str, ...], tokens: list[Token]) -> Iterable[str]:
    for token in tokens:
        if token.guards != known:
            yield from (guard for guard in token.guards if guard not in known)
