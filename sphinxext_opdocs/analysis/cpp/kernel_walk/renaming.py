"""Putting values into the terms of a summary, and a summary's values and runs into a caller's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Closure,
    Element,
    ElementType,
    FunctionName,
    NamedType,
    Pack,
    Pointer,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Found
from sphinxext_opdocs.analysis.cpp.kernel_walk.library_types import MAP
from sphinxext_opdocs.analysis.kernels import requirements
from sphinxext_opdocs.analysis.kernels.check_texts import ArgumentName, Text
from sphinxext_opdocs.analysis.kernels.paths import Check, Mark, Note, Paths, Risk
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, ANSWER_YES, NO_RUNS, Mask, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    RUN_TIME,
    Choice,
    Doubt,
    Dtype,
    DtypeOf,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
    is_integer,
)
from sphinxext_opdocs.model import Location

_HIDDEN = Doubt("unknown-name", "", Location(""))


class NotShareable(Exception):
    """A value means something only in its own walk."""


class Renaming:
    """Names the operator's arguments by their order of use, and hides what is not about dtypes.

    A flag, a mode or the result of an unknown call is replaced by a numbered placeholder.
    """

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self.names: dict[str, str] = {}
        #: The values that were replaced.
        self.hidden: list[Value] = []

    def name(self, old: str) -> str:
        return self.names.setdefault(old, str(len(self.names)))

    def _all(self, names: frozenset[str]) -> frozenset[str]:
        return frozenset(map(self.name, sorted(names))) if names else names

    def _each(self, values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(map(self.of, values))

    def of(self, value: Value) -> Value:
        if type(value) is Unknown:
            return self._unknown(value)
        if not _needs_renaming(value):
            return value
        match value:
            case DtypeOf():
                return DtypeOf(self.name(value.argument))
            case Tensor():
                dtype, device = self.of(value.dtype), self.of(value.device)
                sources, shape = self._all(value.sources), value.shape and self.name(value.shape)
                return replace(value, dtype=dtype, device=device, sources=sources, shape=shape)
            case Element():
                return replace(
                    value,
                    subjects=self._all(value.subjects),
                    identity=None,
                    dtype=self.of(value.dtype),
                )
            case ElementType() | Pointer():
                return type(value)(dtype=self.of(value.dtype))
            case NamedType():
                arguments = self._each(value.arguments)
                return NamedType(value.name, arguments, self._declared(value.declarations))
            case Record():
                fields = tuple((name, self.of(field)) for name, field in value.fields)
                return Record(self.of(value.type), fields, self.of(value.rest))
            case FunctionName():
                candidates = self._declared(value.candidates)
                return FunctionName(
                    candidates, value.qualifier, self._each(value.template_arguments)
                )
            case Options():
                return Options(self.of(value.dtype), self.of(value.device))
            case Items(values=(Tensor() | Items(),), identity=str()):
                raise NotShareable  # each position of the caller's list may get a dtype
            case Items():
                return Items(
                    self._each(value.values), value.is_exact, MAP if value.identity == MAP else None
                )
            case Pack():
                return Pack(self._each(value.values))
            case Choice() if _is_about_numbers(value) and not self._paths.subjects(value):
                return self._placeholder(value, None)
            case Choice() | Closure() | Address():
                raise NotShareable
        return value

    def _unknown(self, value: Unknown) -> Value:
        if value.subjects:
            return replace(value, subjects=self._all(value.subjects), identity=None)
        if value.doubt is not None and value.doubt is not RUN_TIME:
            return self._placeholder(value, _HIDDEN)
        if isinstance(value.identity, str):
            return self._placeholder(value, None)
        return replace(value, identity=None) if value.identity else value

    def _placeholder(self, value: Value, doubt: Doubt | None) -> Value:
        self.hidden.append(value)
        return Unknown(doubt, identity=f"#{len(self.hidden) - 1}", is_integer=is_integer(value))

    def _declared(self, declarations: tuple[Found, ...]) -> tuple[Found, ...]:
        """What is declared inside a template or a function carries the values from around it."""
        renamed = []
        for found in declarations:
            old = found.context
            bindings = tuple((name, self.of(value)) for name, value in old.bindings)
            context = old._replace(owner=self.of(old.owner), bindings=bindings)
            renamed.append(found._replace(context=context))
        return tuple(renamed)


def _needs_renaming(value: Value) -> bool:
    """The answer is kept in an object, a type or a function, since few of them do."""
    if type(value) is Unknown:
        is_hidden = value.doubt is not None and value.doubt is not RUN_TIME
        return is_hidden or bool(value.subjects) or value.identity is not None
    if not isinstance(value, (Record, NamedType, FunctionName)):
        dtype = value.dtype if isinstance(value, (ElementType, Pointer)) else value
        return not isinstance(dtype, (int, float, str, Dtype, Symbol)) and value is not None
    known = value.__dict__
    if "_needs_renaming" not in known:
        if isinstance(value, FunctionName):
            parts = [*value.template_arguments, *_values_around(value.candidates)]
        elif isinstance(value, NamedType):
            parts = [*value.arguments, *_values_around(value.declarations)]
        else:
            parts = list(value.parts())
        known["_needs_renaming"] = any(map(_needs_renaming, parts))
    return bool(known["_needs_renaming"])


def _values_around(declarations: tuple[Found, ...]) -> Iterator[Value]:
    for found in declarations:
        yield found.context.owner
        yield from (value for _, value in found.context.bindings)


def _is_about_numbers(choice: Choice) -> bool:
    return all(is_constant(one) or type(one) is Unknown for one in alternatives_of(choice))


class _Restoring(Renaming):
    """Undoes a renaming, in the result of a summary."""

    def __init__(self, paths: Paths, renaming: Renaming) -> None:
        super().__init__(paths)
        self.names = {new: old for old, new in renaming.names.items()}
        self.hidden = renaming.hidden

    def of(self, value: Value) -> Value:
        # The runs of a choice inside an object belong to the summary's walk.
        return self._paths.unknown("run-time") if isinstance(value, Choice) else super().of(value)

    def _unknown(self, value: Unknown) -> Value:
        if isinstance(value.identity, str):
            return self.hidden[int(value.identity.removeprefix("#"))]
        doubt = self.doubt(value.doubt) if value.doubt else None
        return replace(value, doubt=doubt, subjects=self._all(value.subjects), identity=None)

    def doubt(self, doubt: Doubt) -> Doubt:
        doubts = (one.doubt for one in self.hidden if isinstance(one, Unknown) and one.doubt)
        return next(doubts, doubt) if doubt == _HIDDEN else doubt


class Translation:
    """From the runs and values of a summary to those of a caller."""

    def __init__(
        self, source: Paths, target: Paths, renaming: Renaming, possible: dict[int, Mask]
    ) -> None:
        """*possible* has the dtypes that the caller's arguments can have. Others are left out."""
        self._possible = possible
        self._source = source
        self._target = target
        self._back = _Restoring(target, renaming)
        self._variables = {
            variable: target.dtype_variables[self._back.name(name)]
            for name, variable in source.dtype_variables.items()
        }
        self._questions: dict[int, Runs] = {}
        self._known = {NO_RUNS: NO_RUNS, ALL_RUNS: ALL_RUNS}

    def value(self, value: Value) -> Value:
        if not isinstance(value, Choice):
            return self._back.of(value)
        pairs = [(self.runs(runs), self._back.of(one)) for runs, one in value.alternatives]
        return self._target.merged(pairs)

    def mark(self, mark: Note) -> Note | None:
        """None for a check of something that is no argument in the caller's walk."""
        name = self._back.name
        if isinstance(mark, Check):
            condition, message = self._text(mark.condition), self._text(mark.message)
            if condition and requirements.is_about_arguments(self._target, condition):
                return Check(condition, message or (), mark.place)
            return None
        if isinstance(mark, Risk):
            return mark._replace(subjects=frozenset(map(name, mark.subjects)))
        argument, other = (one and name(one) for one in (mark.argument, mark.other))
        return Mark(mark.kind, argument, mark.place, other)

    def _text(self, text: Text) -> Text | None:
        parts: list[str | ArgumentName] = []
        for part in text:
            if isinstance(part, str):
                parts.append(part)
            elif part.name in self._back.names:
                parts.append(ArgumentName(self._back.name(part.name)))
            else:
                hidden = self._back.of(Unknown(identity=part.name))
                meaning = requirements.text_of(self._target, hidden)
                if meaning is None:
                    return None
                parts += meaning
        return tuple(parts)

    def runs(self, runs: Runs) -> Runs:
        if runs not in self._known:
            sets = self._target.sets
            variable, edges = self._source.sets.top_of(runs)
            union = NO_RUNS
            possible = self._possible.get(self._variables.get(variable, -1), -1)
            for child, values in edges:
                if child and values & possible:
                    is_certain = values & possible == possible
                    taken = ALL_RUNS if is_certain else self._where(variable, values)
                    union = sets.either(union, sets.both(taken, self.runs(child)))
            self._known[runs] = union
        return self._known[runs]

    def _where(self, variable: int, values: int) -> Runs:
        sets = self._target.sets
        if variable in self._variables:
            return sets.where(self._variables[variable], values)
        if variable not in self._questions:
            doubt, subjects = self._source.doubts[variable]
            identity = (
                ("#if", doubt.text) if doubt.cause == "build-condition" and doubt.text else None
            )
            unknown = Unknown(doubt, frozenset(map(self._back.name, subjects)), identity)
            self._questions[variable] = self._target.ask(unknown)
        holds = self._questions[variable]
        return holds if values == ANSWER_YES else sets.complement(holds)
