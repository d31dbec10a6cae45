"""What becomes doubtful when the walk meets code that it cannot look into or cannot read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Argument,
    Call,
    Closure,
    ElementType,
    FunctionName,
    NamedType,
    Place,
    Pointer,
    Record,
    is_pointer,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.plain_functions import MAY_STOP
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import MAX_STEPS, Walk
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.groups import all_words, text_of
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    Choice,
    Container,
    Doubt,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
    is_dtype,
)

_LEAVES_A_FUNCTION = re.compile(r"^return$|^goto$|RETURN")
#: A kernel that has met a hundred unknown calls on its tensors will get no yes, so it is given up.
_STEPS_OF_UNKNOWN_CALL = MAX_STEPS // 100
_MAX_QUOTED_CHARACTERS = 60


def call_unknown(walk: Walk, call: Call, doubt: Doubt, *, may_write: bool = True) -> Value:
    """A function that may test, keep or replace whatever it is given.

    One that gets only pointers and sizes is taken to do the kernel's work, as a launcher does. It
    can no longer tell what the tensors' dtypes were.
    """
    paths = walk.paths
    given = [walk.pointed_to(argument).value for argument in call.arguments]
    if walk.is_typed_routine(given):
        return call_harmless(walk, call)
    result = Unknown(doubt, paths.subjects(*given, *call.templates))
    # A function that gets only constants, such as a message, may be there in order to throw.
    has_only_constants = all(map(_is_known_number_or_text, given)) if given else call.is_statement
    if has_only_constants or concerns_dtypes(walk, call) or MAY_STOP.search(call.name):
        paths.may_fail(doubt, result.subjects)
    if result.subjects:
        walk.steps += _STEPS_OF_UNKNOWN_CALL
    for whole in given:
        for value in _held_by(whole):
            if isinstance(value, (Closure, FunctionName)):
                _call_back(walk, value, doubt, given)
    for argument in call.arguments:
        is_address = isinstance(argument.value, Address)
        if is_address or may_write:
            forget(walk, walk.pointed_to(argument).place, result)
    if _LEAVES_A_FUNCTION.search(call.name):
        walk.leave_function(paths.ask(result), result)
    return result


def concerns_dtypes(walk: Walk, call: Call) -> bool:
    """Whether a function could tell a dtype from the arguments of *call*."""
    given = [walk.pointed_to(argument).value for argument in call.arguments]
    return any(_shows_dtype(walk, value) for whole in given for value in (whole, *_held_by(whole)))


def is_plain_data(walk: Walk, value: Value) -> bool:
    """Whether *value* is made of pointers and numbers, and so has no code or tensor behind it."""
    for one in alternatives_of(value):
        if isinstance(one, Address):
            is_plain = is_plain_data(walk, walk.read(one.place))
        elif isinstance(one, Items):
            is_plain = all(is_plain_data(walk, item) for item in one.values)
        else:
            is_plain = is_pointer(one) or is_constant(one) or isinstance(one, (Unknown, Symbol))
        if not is_plain:
            return False
    return not _shows_dtype(walk, value)


def holds_tensors(value: Value) -> bool:
    return any(isinstance(one, Tensor) for one in _held_by(value))


def is_number(value: Value) -> bool:
    """Whether *value* has only pointers and numbers, and is no flag that a dtype has set."""
    held = (one for one in _held_by(value) if not isinstance(one, (Items, Record, NamedType)))
    return all(isinstance(one, (int, float, Unknown, Pointer, Address)) for one in held)


def call_harmless(walk: Walk, call: Call) -> Unknown:
    """A function of a library that knows nothing of tensors, such as one of CUDA's."""
    result = walk.any_number_of([*call.values, *call.templates])
    for value in call.values:
        if isinstance(value, Address):
            held = walk.read(value.place)
            forget(walk, value.place, walk.paths.unknown("run-time", call.name, held))
    return result


def unreadable(walk: Walk, node: tree.Unreadable) -> Value:
    """Code that could not be parsed may do anything with each variable that it mentions."""
    paths = walk.paths
    paths.place = node.place
    words = all_words(node.items)
    doubt = paths.doubt("unreadable", text_of(node.items)[:_MAX_QUOTED_CHARACTERS])
    arguments = [Argument(walk.read(place), place) for place in places_named(walk, words)]
    subjects = paths.subjects(*(argument.value for argument in arguments))
    paths.may_fail(doubt, subjects)
    result = call_unknown(walk, Call("", (), arguments), doubt)
    if any(map(_LEAVES_A_FUNCTION.search, words)):
        walk.leave_function(paths.ask(Unknown(doubt, subjects)), result)
    if walk.frame.exits and not words.isdisjoint(["break", "continue"]):
        exits, leaves = walk.frame.exits[-1], paths.ask(Unknown(doubt, subjects))
        exits.broken = walk.sets.either(exits.broken, walk.sets.both(paths.alive, leaves))
        paths.alive = walk.sets.without(paths.alive, leaves)
    return result


def places_named(walk: Walk, words: Iterable[str]) -> list[Place]:
    variables = walk.frame.variables
    return [variables[word] for word in sorted(variables.keys() & words)]


def forget(walk: Walk, place: Place | None, cause: Unknown) -> None:
    """Unknown code may have changed what is stored at *place*."""
    if place is None or place.is_const:
        return
    old = walk.read(place)
    # A null pointer or an empty optional is what a function is given in order to fill it in.
    is_empty = old == NOTHING
    if isinstance(old, (Symbol, Closure, FunctionName, Address)) and not is_empty:
        return
    subjects = cause.subjects | walk.paths.subjects(old)
    unknown = Unknown(cause.doubt or walk.paths.doubt("run-time"), subjects)
    if isinstance(old, Tensor):
        walk.write(place, replace(old, dtype=unknown, sources=frozenset(), is_argument=False))
    elif isinstance(old, Record):
        walk.write(place, Record(old.type, (), unknown))
    elif is_empty or isinstance(old, (Container, Choice)) or is_constant(old) or is_dtype(old):
        walk.write(place, unknown)


def _call_back(walk: Walk, function: Value, doubt: Doubt, given: list[Value]) -> None:
    """Unknown code may or may not call a function that it was given, with anything it has."""
    unknown = Unknown(doubt, walk.paths.subjects(*given))
    count = len(function.function.parameters) if isinstance(function, Closure) else 0
    call = Call("", (), [Argument(unknown)] * count)
    if isinstance(function, Closure):
        walk.paths.one_of([lambda: walk.call(function, call), lambda: None], unknown)
    else:
        walk.paths.may_fail(doubt, unknown.subjects)


def _held_by(value: Value) -> Iterator[Value]:
    """*value* and all that is inside it."""
    for alternative in alternatives_of(value):
        yield alternative
        if isinstance(alternative, Container) and not isinstance(alternative, NamedType):
            for part in alternative.parts():
                yield from _held_by(part)


def _is_known_number_or_text(value: Value) -> bool:
    return all(map(is_constant, alternatives_of(value)))


def _shows_dtype(walk: Walk, value: Value) -> bool:
    """A number that was computed from a dtype, such as a size in bytes, does not count."""
    if isinstance(value, (Tensor, Options, ElementType)) or is_dtype(value):
        return True
    if isinstance(value, Unknown):
        return bool(value.subjects and value.doubt and value.doubt.cause != "run-time")
    if not isinstance(value, Choice):
        return False
    is_flag = any(isinstance(one, (bool, str, Symbol)) for one in alternatives_of(value))
    return is_flag and bool(walk.paths.subjects(value))
