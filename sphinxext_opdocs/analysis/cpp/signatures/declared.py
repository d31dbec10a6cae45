"""The parameters and the result of the function that a registration refers to."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, pairwise
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.call_arguments import closing_of, split_at_commas
from sphinxext_opdocs.analysis.cpp.conditional_texts import builds_of, exclude_each_other
from sphinxext_opdocs.analysis.cpp.functions import (
    CppParameter,
    Functions,
    ParsedFunction,
    qualified_name,
)
from sphinxext_opdocs.analysis.cpp.outline import CppName
from sphinxext_opdocs.analysis.cpp.signatures.cpp_types import TUPLES, CppType, TypeReader
from sphinxext_opdocs.analysis.cpp.signatures.references import Reference
from sphinxext_opdocs.analysis.cpp.tokens import BRACKETS, Token
from sphinxext_opdocs.model import Argument, Overload, dotted
from sphinxext_opdocs.model.schema import signature_of
from sphinxext_opdocs.support.errors import OpdocsError

#: torch passes a first parameter of one of these types itself, so callers never see it.
_SUPPLIED_BY_TORCH = ("AutogradContext", "DispatchKeySet")


class Signature(NamedTuple):
    types: tuple[CppType, ...]
    #: A name is empty where no declaration has one.
    names: tuple[str, ...]
    result: CppType
    #: The open ``#if`` conditions under which the function has this signature.
    guards: tuple[str, ...] = ()
    #: Whether it is called on an object, which is then none of its parameters.
    has_this: bool = False
    #: Where the function is declared and defined.
    places: tuple[CppName, ...] = ()

    @property
    def spellings(self) -> tuple[str, ...]:
        return tuple(type_.spelling for type_ in self.types)

    def overload(self, name: str, bare: Overload, arguments: tuple[Argument, ...]) -> Overload:
        """*bare*, the overload of the operator *name*, with *arguments* and these results."""
        result = self.result
        if result == CppType("void") or not result.name:
            results: tuple[CppType, ...] = ()
        else:
            results = result.arguments if result.name in TUPLES and result.arguments else (result,)
        returns = tuple(Argument("", type_.spelling) for type_ in results)
        overload = replace(bare, arguments=arguments, returns=returns, signature_unknown=False)
        text = signature_of(name, overload)
        if overload.name:
            text = dotted(name, overload.name) + text.removeprefix(name)
        if result.name and not returns:
            text += " -> ()"
        return replace(overload, signature=text)


class SignatureFinder:
    """Finds the signatures of what one call, such as a ``def``, registers."""

    def __init__(self, functions: Functions, call: Token) -> None:
        self._functions = functions
        self._call = call

    def signatures(
        self, reference: Reference, fits: Callable[[Signature], bool] = lambda _: True
    ) -> list[Signature]:
        """One signature, or one for each branch of an ``#if``, or none if it is not certain.

        *fits* rules out the namesakes that the rest of the call shows not to be meant.
        """
        with suppress(OpdocsError):  # a function that cannot be read has no signature
            if reference.is_lambda:
                return _distinct(list(filter(fits, self._of_lambda(reference.tokens))))
            if reference.tokens:
                return self._of_name(reference, fits)
        return []

    def types_of(self, written: list[list[Token]]) -> tuple[CppType, ...]:
        """The types in a list that the call itself has, as in ``overload_cast<int, bool>``."""
        reader = TypeReader(self._functions, [self._call.file])
        return tuple(reader.read(CppParameter.parse(part).type, {}) for part in written)

    def _of_lambda(self, tokens: list[Token]) -> Iterator[Signature]:
        body = ParsedFunction.parse(tokens).body
        for build in builds_of(tokens[: len(tokens) - len(body)] + body[:1]):
            function = ParsedFunction.parse(build.tokens)
            signature = self._signature(function, self._call.file, (), build.conditions)
            if signature:
                yield signature._replace(
                    result=signature.result if function.result else self._deduced(body)
                )

    def _deduced(self, body: list[Token]) -> CppType:
        """The result of a lambda that has no ``return``, or only returns what a function does."""
        texts = [token.text for token in body]
        if all(second == ";" for first, second in pairwise(texts) if first == "return"):
            return CppType("void")
        start = texts.index("return") + 1
        is_outermost = sum(BRACKETS.get(text, 0) for text in texts[:start]) == 1
        if not is_outermost or "(" not in texts[start:]:
            return CppType("")
        opening = texts.index("(", start)
        is_name = all(text == "::" or text.isidentifier() for text in texts[start:opening])
        if not is_name or opening == start or texts[closing_of(body, opening) + 1] != ";":
            return CppType("")
        called = self._of_name(Reference(body[start:opening]), lambda _: True)
        return called[0].result if len(called) == 1 else CppType("")

    def _of_name(self, reference: Reference, fits: Callable[[Signature], bool]) -> list[Signature]:
        names = qualified_name(reference.tokens)
        if len(names) > 1 and not self._places(names):
            names = self._inherited(self._functions.namespace(names, self._call.file))
        if names[-1] == "apply" and len(names) > 1 and not self._places(names):
            names[-1] = "forward"  # that of a torch::autograd::Function
        given = self.types_of(reference.template_arguments)
        visible: list[Signature] = []
        others: list[Signature] = []
        for place in self._places(names):
            found = visible if self._is_visible(place) else others
            found += filter(fits, self._of_place(place, names[-1], given))
        if reference.cast is not None:
            wanted = self.types_of(reference.cast)
            visible, others = _with_types(visible, wanted), _with_types(others, wanted)
        # The compiler goes by what the file can see. The rest only counts if a header is missing.
        return [_completed(one, visible, others) for one in _distinct(visible or others)]

    def _inherited(self, names: list[str]) -> list[str]:
        """``Base::f`` for ``Derived::f``, if only a base class declares it. Otherwise *names*.

        ``Derived`` may also be an alias.
        """
        owners = [names[-2]]
        for owner in owners:  # grows by the bases of each
            if self._places([owner, names[-1]]):
                return names if owner == names[-2] else [owner, names[-1]]
            [behind_alias] = self.types_of([[Token(owner)]])
            owners += {behind_alias.name}.difference(owners)
            for place in self._functions.index.visible(owner, self._call.file):
                head = self._functions.head(place)
                texts = [token.text for token in head]
                bases = split_at_commas(head[texts.index(":") + 1 :]) if ":" in texts else []
                owners += sorted({qualified_name(base)[-1] for base in bases}.difference(owners))
        return names

    def _places(self, names: list[str]) -> list[CppName]:
        """Where the function may be declared, also by a macro."""
        if names[0] in ("at", "c10", "torch", "std") and not self._is_own_namespace(names):
            return []
        file = self._call.file
        places = self._functions.named(names, file)
        if len(names) == 1:
            places = [place for place in places if not place.is_member]
            around = self._functions.project.outline(file).scopes_at(self._call.line)
            in_scope = [place for place in places if place.scopes == around[: len(place.scopes)]]
            if any(map(self._is_visible, in_scope)):
                places = in_scope
        else:
            qualifier = tuple(names[:-1])
            places = [one for one in places if one.scopes[-len(qualifier) :] == qualifier] or places
        index = self._functions.index
        by_macros = [place for place in index.visible(names[-1], file) if not place.name]
        return places + by_macros

    def _is_own_namespace(self, names: list[str]) -> bool:
        places = self._functions.named(names, self._call.file)
        return any(names[0] in place.scopes for place in places)

    def _is_visible(self, place: CppName) -> bool:
        return self._functions.index.reaches(self._call.file, place.span.file)

    def _of_place(
        self, place: CppName, name: str, given: tuple[CppType, ...]
    ) -> Iterator[Signature]:
        if place.name:
            tokens = [*self._functions.head(place), Token(";")]
        else:
            tokens = self._functions.project.tokens(place.span)
        for head in _heads_in(tokens, name):
            for build in builds_of(head):
                guards = (*head[0].guards, *build.conditions)
                if exclude_each_other(guards, self._call.guards):
                    continue
                try:
                    function = ParsedFunction.parse(build.tokens, name)
                except OpdocsError:  # an explicit specialisation, whose template says the same
                    continue
                if signature := self._signature(function, place.span.file, given, guards):
                    is_static = any(token.text == "static" for token in function.result)
                    has_this = place.is_member and not is_static
                    yield signature._replace(has_this=has_this, places=(place,))

    def _signature(
        self,
        function: ParsedFunction,
        file: str,
        given: tuple[CppType, ...],
        guards: tuple[str, ...],
    ) -> Signature | None:
        """None if the parameters depend on a template argument that is not *given*."""
        reader = TypeReader(self._functions, [file, self._call.file])
        bindings = dict(zip(function.template_parameters, given, strict=False))
        unbound = set(function.template_parameters) - set(bindings) | {""}
        parameters = function.parameters
        types = [reader.read(parameter.type, bindings) for parameter in parameters]
        has_pack = any(token.text == "..." for one in parameters for token in one.type)
        if has_pack or any(type_.name in unbound for type_ in types):
            return None
        if any(type_.names & unbound - {""} for type_ in types):
            return None
        if types and types[0].name in _SUPPLIED_BY_TORCH:
            types, parameters = types[1:], parameters[1:]
        result = reader.read(function.result, bindings)
        return Signature(
            tuple(types),
            tuple(parameter.name for parameter in parameters),
            CppType("") if result.names & unbound else result,
            tuple(guard for guard in guards if guard not in self._call.guards),
        )


def _heads_in(tokens: list[Token], name: str) -> Iterator[list[Token]]:
    """Each function called *name* among *tokens*, without its body. Macros may add others."""
    start = depth = 0
    for index, token in enumerate(tokens):
        if depth == 0 and token.text in ("{", ";"):
            head = tokens[start:index]
            if (name, "(") in pairwise(one.text for one in head):
                yield head
        depth += BRACKETS.get(token.text, 0)
        if depth == 0 and token.text in ("}", ";"):
            start = index + 1


def _with_types(signatures: list[Signature], wanted: tuple[CppType, ...]) -> list[Signature]:
    """Those that a cast picks. It may spell a type otherwise, as ``long`` for ``int64_t``."""
    spellings = tuple(type_.spelling for type_ in wanted)
    exact = [one for one in signatures if one.types == wanted]
    return exact or [one for one in signatures if one.spellings == spellings]


def _distinct(signatures: list[Signature]) -> list[Signature]:
    """The different signatures, if no build has two of them."""
    by_spelling: dict[tuple[str, ...], Signature] = {}
    results: dict[tuple[str, ...], set[str]] = {}
    for signature in signatures:
        by_spelling.setdefault(signature.spellings, signature)
        results.setdefault(signature.spellings, set()).add(signature.result.spelling)
    found = [
        one if len(results[spellings]) == 1 else one._replace(result=CppType(""))
        for spellings, one in by_spelling.items()
    ]
    if len(found) == 1:
        return [found[0]._replace(guards=())]
    are_alternatives = all(
        exclude_each_other(one.guards, other.guards) for one, other in combinations(found, 2)
    )
    return found if are_alternatives else []


def _completed(
    signature: Signature, visible: list[Signature], others: list[Signature]
) -> Signature:
    """Add the function's other places, and the names that they have and *signature* lacks."""
    same = [one for one in visible if one.spellings == signature.spellings]
    if not any(place.has_body for one in same for place in one.places):
        elsewhere = [one for one in others if one.spellings == signature.spellings]
        defined = [one for one in elsewhere if one.places[0].has_body]
        # Of several definitions, it is not known which one is linked.
        same += defined if len({one.places for one in defined}) == 1 else []
    names = list(signature.names)
    for other in same:
        for position, name in enumerate(other.names):
            if not names[position] and name not in names:
                names[position] = name
    places = dict.fromkeys(place for one in (signature, *same) for place in one.places)
    has_this = any(one.has_this for one in (signature, *same))
    return signature._replace(names=tuple(names), places=tuple(places), has_this=has_this)
