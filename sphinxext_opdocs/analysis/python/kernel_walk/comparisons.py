"""Truth, equality, order and ``in``, as Python has them."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels.dtype_properties import OTHER
from sphinxext_opdocs.analysis.kernels.operations import COMPARISONS
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    NOTHING,
    RUN_TIME,
    Choice,
    Dtype,
    Items,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_constant,
    is_dtype,
)
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Block,
    Class,
    Function,
    Imported,
    Instance,
    Member,
    Mutable,
    Pointer,
    Table,
)
from sphinxext_opdocs.analysis.python.kernel_walk.unknown_code import is_doubtful
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.python.modules import is_standard

_NUMBERS = {"inf": math.inf, "nan": math.nan, "pi": math.pi, "e": math.e}
_CONSTANTS: dict[str, Value] = {
    **{f"{module}.{name}": n for name, n in _NUMBERS.items() for module in ("math", "torch")},
    "typing.TYPE_CHECKING": False,
    "builtins.__debug__": True,
}


def plain(walk: Walk, value: Value) -> Value:
    """*value* as the language-neutral code knows it: a list's items, or a library's constant."""
    if isinstance(value, Choice):
        if any(isinstance(one, (Mutable, Imported, Member)) for _, one in value.alternatives):
            return walk.paths.each(value, partial(plain, walk))
    elif isinstance(value, Mutable):
        return walk.read(value.cell)
    elif isinstance(value, Member) and value.is_its_value:
        return value.value
    elif isinstance(value, Imported):
        if value.dotted in _CONSTANTS:
            return _CONSTANTS[value.dotted]
        is_of_machine = is_standard(value.dotted) or value.dotted.startswith("triton.")
        doubt = RUN_TIME if is_of_machine else walk.paths.doubt("unknown-name", value.dotted)
        return Unknown(doubt, identity=(value.dotted,))
    return value


def truth(walk: Walk, value: Value) -> Runs:
    """The runs in which *value* counts as true."""
    paths = walk.paths
    value = plain(walk, value)
    if isinstance(value, Choice):
        return paths.select(value, partial(truth, walk))
    if isinstance(value, str):
        return int(bool(value))
    if isinstance(value, Table):
        return int(bool(value.keys))
    if isinstance(value, Items):
        if value.is_exact or any(isinstance(one, Tensor) for one in value.values):
            return int(bool(value.values))
        identity = value.identity and ("has items", value.identity)
        return paths.ask(Unknown(None if identity else RUN_TIME, identity=identity))
    if isinstance(value, Tensor):
        is_given = walk.operations.is_given(value)
        # The caller chooses the elements.
        paths.either_way(is_given, lambda: walk.torch.call("is_nonzero", [value]), lambda: None)
        return walk.sets.both(is_given, paths.ask(CHOSEN_BY_CALLER))
    if isinstance(value, Block):
        return paths.ask(Unknown(RUN_TIME))
    if isinstance(value, Instance) and value.type:
        return paths.ask(paths.unknown("unknown-value", value.type.node.name, value))
    if isinstance(value, Unknown) and isinstance(value.identity, str):
        return walk.sets.without(walk.operations.truth(value), is_none(walk, value))
    return walk.operations.truth(value)


def is_none(walk: Walk, value: Value) -> Runs:
    if isinstance(value, Imported):
        # A module or a function is never None, but a setting such as `torch.version.hip` may be.
        is_setting = value.dotted.startswith("torch.version.") or value.last.isupper()
        return walk.sets.complement(truth(walk, value)) if is_setting else NO_RUNS
    if isinstance(value, Choice):
        return walk.paths.select(value, partial(is_none, walk))
    if isinstance(value, Pointer):
        return is_none(walk, value.dtype)
    if isinstance(value, Unknown):
        is_computed = value.doubt is None and not isinstance(value.identity, str)
        if is_computed or value.identity in walk.never_none:
            return NO_RUNS
        if value.doubt and value.is_integer:
            return NO_RUNS
    return walk.sets.complement(walk.operations.is_given(value))


def equal(walk: Walk, left: Value, right: Value) -> Runs:
    """The runs in which ``left == right``. Neither is a tensor."""
    paths = walk.paths
    if isinstance(left, Choice):
        return paths.select(left, lambda one: equal(walk, one, right))
    if isinstance(right, Choice):
        return paths.select(right, lambda one: equal(walk, left, one))
    if NOTHING in (left, right):
        return is_none(walk, right if left == NOTHING else left)
    if isinstance(left, Imported) and isinstance(right, Imported) and left == right:
        return ALL_RUNS
    if any(isinstance(side, Mutable) and side.kind != "list" for side in (left, right)):
        return _undecided(walk, left, right)
    if {type(left), type(right)} == {Mutable, Items} and _is_exact(left, right):
        return _undecided(walk, left, right)  # no list equals a tuple, but `Items` may be either
    before = left, right
    left, right = plain(walk, left), plain(walk, right)
    if isinstance(left, Choice) or isinstance(right, Choice):
        return equal(walk, left, right)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        unknown, other = (left, right) if isinstance(left, Unknown) else (right, left)
        assert isinstance(unknown, Unknown)
        return _equals_unknown(walk, unknown, other)
    if isinstance(left, Items) and isinstance(right, Items):
        return _equal_items(walk, left, right)
    if isinstance(left, Member) and isinstance(right, Member):
        # Two names for one value are the same member.
        is_same_enum = left.label.partition(".")[0] == right.label.partition(".")[0]
        have_values = not isinstance(left.value, Unknown) and not isinstance(right.value, Unknown)
        if is_same_enum and have_values:
            return equal(walk, left.value, right.value)
    if left == right == Dtype(OTHER):
        return _undecided(walk, left, right)
    if is_dtype(left) and is_dtype(right):
        return walk.operations.compare("==", left, right)
    comparable = (int, float, str, Symbol, Member, Function, Class)
    if all(isinstance(side, (*comparable, Items)) or is_dtype(side) for side in (left, right)):
        return int(left == right)
    return _undecided(walk, *before)


def _is_exact(*values: Value) -> bool:
    return all(value.is_exact for value in values if isinstance(value, Items))


def _undecided(walk: Walk, *values: Value) -> Runs:
    return walk.paths.ask(walk.paths.unknown("unknown-value", "==", *values))


def _equals_unknown(walk: Walk, unknown: Unknown, other: Value) -> Runs:
    if isinstance(other, bool):
        is_true = truth(walk, unknown)
        is_false = walk.sets.complement(walk.sets.either(is_true, is_none(walk, unknown)))
        return is_true if other else is_false
    if isinstance(other, (Member, Symbol)):
        # As text, it takes part in keeping all comparisons of one value consistent.
        other = other.label if isinstance(other, Member) else other.name
    if isinstance(other, str):
        unknown = replace(unknown, is_positive=False)
    equals = walk.operations.compare("==", unknown, other)
    may_be_none = isinstance(unknown.identity, str) and is_constant(other)
    return walk.sets.without(equals, is_none(walk, unknown)) if may_be_none else equals


def _equal_items(walk: Walk, left: Items, right: Items) -> Runs:
    if not left.is_exact or not right.is_exact:
        if left.identity is not None and left == right:
            return ALL_RUNS
        if walk.paths.subjects(left, right) or any(map(is_doubtful, left.values + right.values)):
            return _undecided(walk, left, right)
        is_identified = left.identity and right.identity and not walk.paths.is_checking
        identity = ("==", frozenset([left.identity, right.identity])) if is_identified else None
        return walk.paths.ask(Unknown(identity=identity))
    if len(left.values) != len(right.values):
        return NO_RUNS
    # Only a tuple that is equal as a whole names the dtypes in it.
    paths = walk.paths
    start, marks = paths.alive, paths.marks
    paths.marks, runs = {}, ALL_RUNS
    for one, other in zip(left.values, right.values, strict=True):
        runs = runs and walk.sets.both(runs, equal(walk, one, other))
    new_marks, paths.marks, paths.alive = paths.marks, marks, start
    for mark, marked in new_marks.items():
        paths.add_mark(mark, walk.sets.both(marked, runs))
    return runs


def identical(walk: Walk, left: Value, right: Value) -> Runs:
    """The runs in which ``left is right``."""
    if NOTHING in (left, right):
        return equal(walk, left, right)
    if isinstance(left, Choice) or isinstance(right, Choice):
        choice, other = (left, right) if isinstance(left, Choice) else (right, left)
        return walk.paths.select(choice, lambda one: identical(walk, one, other))
    if any(isinstance(side, (Tensor, Mutable, Instance, Items)) for side in (left, right)):
        if type(left) is type(right) or is_doubtful(left) or is_doubtful(right):
            return _undecided(walk, left, right)
        return NO_RUNS
    if is_constant(left) and is_constant(right) and type(left) is not type(right):
        return NO_RUNS
    return equal(walk, left, right)


def ordered(walk: Walk, comparison: str, left: Value, right: Value) -> Runs:
    """The runs in which a comparison such as ``<`` holds."""
    if any(isinstance(side, Mutable) and side.kind == "set" for side in (left, right)):
        return _undecided(walk, left, right)
    left, right = plain(walk, left), plain(walk, right)
    if isinstance(left, Items) and isinstance(right, Items):
        numbers = all(isinstance(one, (int, float)) for one in left.values + right.values)
        if numbers and left.is_exact and right.is_exact:
            return int(COMPARISONS[comparison](left.values, right.values))
    return walk.operations.compare(comparison, left, right)


def contains(walk: Walk, container: Value, item: Value) -> Runs:
    """The runs in which ``item in container``."""
    paths = walk.paths
    container = plain(walk, container)
    if isinstance(container, Choice):
        return paths.select(container, lambda one: contains(walk, one, item))
    if isinstance(container, str) and isinstance(item, Choice):
        return paths.select(item, lambda one: contains(walk, container, one))
    if isinstance(container, str) and isinstance(item, str):
        return int(item in container)
    if isinstance(container, Table):
        container = Items(container.keys)
    if isinstance(container, Items) and container.is_exact:
        runs = NO_RUNS
        for candidate in container.values:
            runs = walk.sets.either(runs, equal(walk, item, candidate))
        return runs
    inside = container.values if isinstance(container, Items) else (container,)
    unknowns = [one for one in (*inside, plain(walk, item)) if isinstance(one, Unknown)]
    if paths.subjects(container, item) or any(map(is_doubtful, unknowns)) or not unknowns:
        doubts = [one.doubt for one in unknowns if is_doubtful(one)]
        doubt = doubts[0] if doubts else paths.doubt("unknown-value", "in")
        return paths.ask(Unknown(doubt, paths.subjects(container, item)))
    return paths.ask(Unknown(RUN_TIME if all(one.doubt for one in unknowns) else None))
