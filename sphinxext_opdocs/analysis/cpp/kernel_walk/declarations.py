"""The project's declarations that a name may mean, expanded and parsed once each."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.conditional_texts import assuming, builds_of, joined
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.kernel_walk.device_tables import DeviceTables
from sphinxext_opdocs.analysis.cpp.outline import CppName, Span
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.declaration_parser import declarations_in
from sphinxext_opdocs.analysis.cpp.syntax.groups import Group, Guards, UnpairedBrackets, grouped
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.analysis.kernels.values import Doubt, Value
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import LimitError

_LIMIT_CODES = ("too-complex", "too-many-conditions")

Bindings = tuple[tuple[str, Value], ...]


class Context(NamedTuple):
    """Where a piece of code stands, which decides what the names in it mean."""

    file: str
    #: The namespaces around it.
    scopes: tuple[str, ...] = ()
    #: For a member, the type of its class.
    owner: Value = None
    #: The template arguments of that class, or the variables around a local one.
    bindings: Bindings = ()


class Found(NamedTuple):
    node: tree.Declaration
    context: Context
    #: Set if the text could not be expanded or parsed. The node is then only a stand-in.
    fault: Doubt | None = None


class Declarations:
    def __init__(self, functions: Functions) -> None:
        self._project = functions.project
        self._index = functions.index
        self.table_entries = DeviceTables(functions).entries
        self.is_gpu_kernel = self._index.is_gpu_kernel
        self.is_declared = self._index.is_declared
        cached = self._project.memo.cached
        #: ``parsed(span)`` gives what a statement declares, and a doubt if it cannot be read.
        self.parsed = cached(self._parse)
        #: ``named(name, qualifier, file, unit)`` gives what ``qualifier::name`` may mean in
        #: *file*, while *unit* is being compiled.
        self.named = cached(self._find_named)
        #: ``anywhere(name)`` gives all that a declaration of that name could be linked to.
        self.anywhere = cached(self._find_anywhere)

    def anything_named(self, name: str, file: str) -> tuple[Found, ...]:
        """All that a word could mean in *file*, and all that could be linked to it."""
        if not self._index.is_declared(name):
            return ()
        visible = self.named(name, (), file, file)
        functions = [found.node for found in visible if isinstance(found.node, tree.Function)]
        if any(function.template or not function.body for function in functions):
            return (*visible, *self.anywhere(name, ()))
        return visible

    def is_visible(self, name: str, file: str, unit: str) -> bool:
        """Whether *file*, *unit* or a header of theirs declares the name outside any class."""
        places = [*self._index.visible(name, file), *self._index.visible(name, unit)]
        return any(place.name for place in places)

    def scopes_at(self, place: Location) -> tuple[str, ...]:
        """The namespaces around a line."""
        return self._project.outline(place.file).scopes_at(place.line)

    def _find_named(
        self, name: str, qualifier: tuple[str, ...], file: str, unit: str
    ) -> tuple[Found, ...]:
        if not self._index.is_declared(name):
            return ()
        visible = [*self._index.visible(name, file), *self._index.visible(name, unit)]
        found = self._found_in(name, qualifier, visible)
        if not found:
            # The header that declares it may be one that was not found.
            found = self._found_in(name, qualifier, self._index.public(name))
        return found

    def _find_anywhere(self, name: str, scope: tuple[str, ...]) -> tuple[Found, ...]:
        return self._found_in(name, scope, self._index.public(name))

    def _found_in(
        self, name: str, qualifier: tuple[str, ...], places: Iterable[CppName]
    ) -> tuple[Found, ...]:
        found: dict[tree.Declaration, Found] = {}
        for place in dict.fromkeys(places):
            if not _may_be_in(place.scopes, qualifier):
                continue
            nodes, fault = self.parsed(place.span)
            matching = [node for node in nodes if _declares(node, name)]
            if place.name and not matching and (fault or self._is_compiled(place.span)):
                where = Location(place.span.file, place.span.line)
                stand_in = tree.Function(name, [tree.Parameter(None, "", is_pack=True)], where)
                fault = fault or Doubt("unreadable", name, where)
                found[stand_in] = Found(stand_in, Context(where.file, place.scopes), fault)
            for node in matching:
                found.setdefault(node, Found(node, Context(place.span.file, place.scopes)))
        return tuple(found.values())

    def _is_compiled(self, span: Span) -> bool:
        return any(self._project.unexpanded_tokens(span))

    def _parse(self, span: Span) -> tuple[list[tree.Declaration], Doubt | None]:
        try:
            nodes = []
            for guards, build in _builds(self._project.tokens(span)):
                for node in declarations_in(build):
                    node.guards = guards
                    nodes.append(node)
            return nodes, None
        except OpdocsError as error:
            place = error.location or Location(span.file, span.line)
            is_too_much = isinstance(error, LimitError) or error.code in _LIMIT_CODES
            return [], Doubt("limit" if is_too_much else "unreadable", "", place)


def _builds(tokens: list[Token]) -> list[tuple[Guards, Group]]:
    """One text, unless an ``#if`` cuts through a pair of brackets or the declaration's head."""
    around = tokens[-1].guards if tokens else ()
    try:
        whole = grouped(tokens)
        if whole.guards is None:
            return [(around, whole)]
    except UnpairedBrackets:
        pass
    return [
        (joined(around, one.conditions), grouped(assuming(one.conditions, one.tokens)))
        for one in builds_of(tokens)
    ]


def _declares(node: tree.Declaration, name: str) -> bool:
    if isinstance(node, tree.Enum) and not node.is_scoped:
        return node.name == name or any(constant == name for constant, _ in node.constants)
    return node.name == name


def _may_be_in(scopes: tuple[str, ...], qualifier: tuple[str, ...]) -> bool:
    """A macro may stand for any namespace. Further out, an alias or a `using` may hide one."""
    if not qualifier:
        return True
    return qualifier[-1] in scopes[-1:] or any(map(str.isupper, (*scopes[-1:], qualifier[-1])))


def nearest(candidates: Iterable[Found], qualifier: tuple[str, ...], user: Context) -> list[Found]:
    """The candidates in the innermost namespace around *user*, which hide those further out."""

    def closeness(found: Found) -> tuple[bool, int]:
        scopes = found.context.scopes
        split = max(len(scopes) - len(qualifier), 0)
        outer = scopes[:split]
        is_around_user = user.scopes[: len(outer)] == outer
        return scopes[split:] == qualifier, len(outer) if is_around_user else -1

    ranked = [(closeness(found), found) for found in candidates]
    best = max((rank for rank, _ in ranked), default=None)
    return [found for rank, found in ranked if rank == best]
