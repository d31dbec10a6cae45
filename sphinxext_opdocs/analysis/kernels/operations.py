"""Truth, comparisons and arithmetic, for values that may be unknown or differ between runs."""

from __future__ import annotations

import operator
from bisect import bisect_left
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT, EVERY_DTYPE
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    NOTHING,
    RUN_TIME,
    Choice,
    Dtype,
    DtypeOf,
    Items,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_constant,
    is_dtype,
    is_integer,
)

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
#: The comparison that says the same with its sides swapped.
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "min": min,
    "max": max,
}
#: These are only worked out for integers that are not negative, on which all languages agree.
_INTEGER_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "/": operator.floordiv,
    "%": operator.mod,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
#: Sizes are taken to be large enough for ``size - 1`` and ``size / 2`` to be positive too.
_KEEPS_POSITIVE = ("+", "-", "*", "/", "min", "max")
_LARGEST_INTEGER = 1 << 64
_LARGEST_SHIFT = 64

#: A constant, and whether it counts as below itself. So ``(3, False)`` asks whether a value is
#: less than 3, and ``(3, True)`` whether it is at most 3.
_Bound = tuple[Any, bool]


class Operations:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._sets = paths.sets
        #: For each unknown value, the bounds that it was compared with, in order, each with the
        #: runs in which it lies below.
        self._bounds: dict[Hashable, list[tuple[_Bound, Runs]]] = {}

    def truth(self, value: Value) -> Runs:
        """The runs in which *value* counts as true."""
        if isinstance(value, Choice):
            return self._paths.select(value, self.truth)
        if isinstance(value, (int, float)):
            return ALL_RUNS if value else NO_RUNS
        if isinstance(value, Unknown):
            return self.compare("!=", value, 0)
        return self.is_given(value)

    def is_given(self, value: Value) -> Runs:
        """The runs in which an optional has a value, or a tensor is defined."""
        if isinstance(value, Choice):
            return self._paths.select(value, self.is_given)
        if isinstance(value, Tensor):
            return self.is_given(value.dtype)
        if is_dtype(value):
            return self._paths.where(value, EVERY_DTYPE)
        if isinstance(value, Unknown) and value.identity not in self._paths.never_absent:
            identity = None if value.identity is None else ("is given", value.identity)
            return self._paths.ask(replace(value, identity=identity))
        return NO_RUNS if value is None or value == NOTHING else ALL_RUNS

    # Comparisons

    def compare(self, comparison: str, left: Value, right: Value) -> Runs:
        """The runs in which the comparison holds."""
        if isinstance(right, Choice) and not isinstance(left, Choice):
            return self.compare(_MIRRORED[comparison], right, left)
        if isinstance(left, Choice):
            if isinstance(right, Unknown) and right.doubt:
                # An element's size is a plain number in each run, but it still shows the dtype.
                right = replace(right, subjects=self._paths.subjects(left, right))
            return self._paths.select(left, lambda one: self.compare(comparison, one, right))
        if comparison == "!=":
            return self._sets.complement(self.compare("==", left, right))
        if _are_comparable_constants(left, right):
            return ALL_RUNS if COMPARISONS[comparison](left, right) else NO_RUNS
        if isinstance(left, Unknown) and is_constant(right):
            return self._compare_with_constant(comparison, left, right)
        if is_constant(left) and isinstance(right, Unknown):
            return self._compare_with_constant(_MIRRORED[comparison], right, left)
        if comparison == "==" and (equal := self._known_equality(left, right)) is not None:
            return equal
        return self._paths.ask(self._outcome_of_comparison(comparison, left, right))

    def same_dtype(self, one: Value, other: Value) -> Runs:
        """The runs in which two dtypes are equal. Unlike ``compare``, this names neither."""
        paths = self._paths
        if isinstance(one, Choice):
            return paths.select(one, lambda alternative: self.same_dtype(alternative, other))
        if isinstance(other, Choice):
            return paths.select(other, lambda alternative: self.same_dtype(one, alternative))
        if isinstance(one, Unknown) and one.identity is not None and one == other:
            return ALL_RUNS
        if not is_dtype(one) or not is_dtype(other):
            return paths.ask(self._outcome_of_comparison("==", one, other))
        if one == other:
            return ALL_RUNS
        if isinstance(one, DtypeOf) and isinstance(other, DtypeOf):
            variables = paths.dtype_variables
            return self._sets.where_equal(variables[one.argument], variables[other.argument])
        constant, rest = (one, other) if isinstance(one, Dtype) else (other, one)
        assert isinstance(constant, Dtype)
        return paths.where(rest, frozenset([constant.name]))

    def _known_equality(self, left: Value, right: Value) -> Runs | None:
        if NOTHING in (left, right):
            return self._sets.complement(self.is_given(right if left == NOTHING else left))
        if is_dtype(left) and is_dtype(right):
            equal = self.same_dtype(left, right)
            self._mark_comparison(left, right, equal)
            self._mark_comparison(right, left, equal)
            return equal
        if isinstance(left, Symbol) and isinstance(right, Symbol) and left.family == right.family:
            if left.family == "device":
                self._paths.mentioned_devices |= {left.name, right.name}
            return ALL_RUNS if left == right else NO_RUNS
        if isinstance(left, Unknown) and left.identity is not None and left == right:
            return ALL_RUNS
        return None

    def _mark_comparison(self, dtype: Value, compared: Value, equal: Runs) -> None:
        if isinstance(dtype, DtypeOf) and dtype != compared:
            if isinstance(compared, DtypeOf):
                if dtype.argument < compared.argument:
                    self._paths.mark("tie", dtype.argument, equal, other=compared.argument)
            elif compared != Dtype(ABSENT):
                self._paths.mark("check", dtype.argument, equal)

    def _outcome_of_comparison(self, comparison: str, left: Value, right: Value) -> Unknown:
        """Who decides a comparison that cannot be worked out."""
        paths = self._paths
        sides = [_as_unknown(side) for side in (left, right)]
        subjects = paths.subjects(left, right)
        doubts = [side.doubt for side in sides if side and side.doubt]
        if is_dtype(left) or is_dtype(right):
            doubt = doubts[0] if doubts else paths.doubt("unknown-value")
            return Unknown(paths.doubt("unknown-value") if doubt is RUN_TIME else doubt, subjects)
        chosen = [side for side in sides if side and side.doubt is None]
        if not chosen:
            certain_first = sorted(doubts, key=lambda doubt: doubt.cause == "run-time")
            return Unknown(certain_first[0] if doubts else paths.doubt("run-time"), subjects)
        hides_test = any(
            side and side.subjects and side.doubt not in (None, RUN_TIME) for side in sides
        )
        if len(chosen) == 1 and comparison != "==" and not hides_test:
            # A small enough input stays within any limit, such as that of shared memory.
            return CHOSEN_BY_CALLER
        identities = [side.identity for side in chosen if side.identity is not None]
        identity = (comparison, *identities) if len(identities) == 2 else None
        if paths.is_checking:
            identity = None
        return Unknown(doubts[0] if doubts and subjects else None, subjects, identity)

    def _compare_with_constant(self, comparison: str, value: Unknown, constant: Value) -> Runs:
        sets = self._sets
        if value.is_positive and _is_same_for_every_size(comparison, constant):
            return ALL_RUNS if COMPARISONS[comparison](1, constant) else NO_RUNS
        # Kernels check sizes and strides all the time, and remembering that would tell nothing.
        is_check_of_shape = self._paths.is_checking and isinstance(value.identity, tuple)
        is_check_of_shape &= value.doubt is None
        if value.identity is None or is_check_of_shape:
            return self._paths.ask(self._outcome_of_comparison(comparison, value, constant))
        if comparison == "==":
            at_most = self._below(value, (constant, True))
            return sets.without(at_most, self._below(value, (constant, False)))
        below = self._below(value, (constant, comparison in ("<=", ">")))
        return below if comparison.startswith("<") else sets.complement(below)

    def _below(self, value: Unknown, bound: _Bound) -> Runs:
        """The runs in which *value* lies below *bound*, in agreement with its earlier comparisons.

        So after a check of ``mode == 0``, no run has ``mode == 1`` or ``mode > 2``.
        """
        known = self._bounds.setdefault((value.identity, isinstance(bound[0], str)), [])
        index = bisect_left(known, bound, key=lambda pair: pair[0])
        if index < len(known) and known[index][0] == bound:
            return known[index][1]
        below_lower = known[index - 1][1] if index else NO_RUNS
        below_higher = known[index][1] if index < len(known) else ALL_RUNS
        in_between = self._sets.both(below_higher, self._paths.ask(_whether_below(value, bound)))
        runs = self._sets.either(below_lower, in_between)
        known.insert(index, (bound, runs))
        return runs

    # Arithmetic

    def calculate(self, operation: str, left: Value, right: Value) -> Value:
        """Apply an operator such as ``+`` to two numbers or strings."""
        if isinstance(left, Choice) or isinstance(right, Choice):
            if isinstance(left, Unknown) or isinstance(right, Unknown):
                return self._calculate_with_choice(operation, left, right)
            return self._paths.each_of([left, right], lambda two: self.calculate(operation, *two))
        if _are_comparable_constants(left, right):
            result = _calculated(operation, left, right)
            if result is not None:
                return result
        return self._unknown_result(operation, [left, right])

    def _calculate_with_choice(self, operation: str, left: Value, right: Value) -> Value:
        choice, other = (left, right) if isinstance(left, Choice) else (right, left)
        assert isinstance(choice, Choice)
        alternatives = [alternative for _, alternative in self._paths.living(choice)]
        if operation in "&|" and all(isinstance(value, bool) for value in alternatives):
            combine = self._sets.both if operation == "&" else self._sets.either
            return self._paths.boolean(combine(self.truth(left), self.truth(right)))
        return self._unknown_result(operation, [other, *alternatives], choice)

    def _unknown_result(self, operation: str, operands: list[Value], *more: Value) -> Unknown:
        paths = self._paths
        subjects = paths.subjects(*operands, *more)
        unknowns = [unknown for unknown in map(_as_unknown, operands) if unknown]
        doubts = [unknown.doubt for unknown in unknowns if unknown.doubt]
        is_hidden_test = any(unknown.doubt and unknown.subjects for unknown in unknowns)
        if is_hidden_test or any(map(is_dtype, operands)):
            return Unknown(doubts[0] if doubts else paths.doubt("computed-from-dtype"), subjects)
        are_integers = all(map(is_integer, operands))
        if len(doubts) == len(unknowns):
            return Unknown(doubts[0] if doubts else RUN_TIME, subjects, is_integer=are_integers)
        if operation == "%":
            return Unknown(
                is_integer=are_integers
            )  # an alignment, which some size meets in every dtype
        is_difference = operation == "-" and not isinstance(operands[-1], int)
        is_positive = operation in _KEEPS_POSITIVE and all(map(_is_positive, operands))
        is_positive &= not is_difference
        return Unknown(None, subjects, is_positive=is_positive, is_integer=are_integers)


def _whether_below(value: Unknown, bound: _Bound) -> Unknown:
    """Comparing a number such as a GPU's generation gives a condition, as an ``#if`` does."""
    if value.doubt and value.identity == ("#if", value.doubt.text):
        text = f"{value.doubt.text} {'<=' if bound[1] else '<'} {bound[0]}"
        return Unknown(value.doubt._replace(text=text), identity=("#if", text))
    return replace(value, identity=(value.identity, bound))


def _is_same_for_every_size(comparison: str, constant: Value) -> bool:
    """True of ``size > 0`` and ``size >= 1``, but not of ``size > 1``."""
    if not isinstance(constant, (int, float)):
        return False
    return constant < 1 or (constant == 1 and comparison in ("<", ">="))


def _are_comparable_constants(left: Value, right: Value) -> bool:
    if isinstance(left, str):
        return isinstance(right, str)
    return isinstance(left, (int, float)) and isinstance(right, (int, float))


def _as_unknown(value: Value) -> Unknown | None:
    """The unknown that *value* is, or that it is a list of, like a tensor's sizes."""
    if isinstance(value, Items):
        return next(filter(None, map(_as_unknown, value.values)), None)
    return value if isinstance(value, Unknown) else None


def _is_positive(value: Value) -> bool:
    if isinstance(value, Unknown):
        return value.is_positive
    return isinstance(value, int) and value > 0


def _calculated(operation: str, left: Any, right: Any) -> Value:
    """The result for two constants, or None if it is not certain."""
    are_integers = isinstance(left, int) and isinstance(right, int)
    if operation in _INTEGER_ARITHMETIC:
        if not are_integers or left < 0 or right < 0:
            return None
        is_defined = right <= _LARGEST_SHIFT if operation in ("<<", ">>") else right > 0
        result = _INTEGER_ARITHMETIC[operation](left, right) if is_defined else None
    elif are_integers or (operation in ("+", "-", "*") and not isinstance(left, str)):
        result = _ARITHMETIC[operation](left, right)
    else:
        return None
    return result if result is not None and abs(result) < _LARGEST_INTEGER else None
