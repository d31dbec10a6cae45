"""Splitting a flow into the runs in which a condition holds and those in which it does not."""

from __future__ import annotations

import re

from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    SIZE,
    Device,
    StoredCondition,
    Value,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.expressions import Expressions
from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import (
    Items,
    group_at,
    split,
    word_at,
    words_in,
)
from sphinxext_opdocs.analysis.kernels.dtype_facts import ABSENT, EVERY_DTYPE, SymbolicDtype
from sphinxext_opdocs.analysis.kernels.flow import Flow
from sphinxext_opdocs.model import dtypes

#: The flow in which a condition holds, and the one in which it does not.
Branches = tuple[Flow, Flow]

_FLOATING = frozenset([*dtypes.FLOATS, *dtypes.FLOAT8, "float8_e8m0fnu"])
#: Predicates of a tensor or dtype, each with the dtypes that it is true of.
_DTYPE_PREDICATES = {
    **dict.fromkeys(["has_value", "defined"], EVERY_DTYPE),
    **dict.fromkeys(["is_floating_point", "isFloatingType"], _FLOATING),
    **dict.fromkeys(["is_complex", "isComplexType"], frozenset([*dtypes.COMPLEX, "complex32"])),
}
_PREDICATES = (*_DTYPE_PREDICATES, "empty", "is_cuda", "is_cpu", "is_meta")
_LITERALS = {"true": True, "false": False, "0": False}
_COMPARISON_WITH_0_OR_1 = re.compile(r"(==|!=|<=?|>=?)[01]$")
#: What such a comparison gives for a size that is not zero.
_SIZE_COMPARISONS = {"==0": False, "<=0": False, "<1": False, "!=0": True, ">0": True, ">=1": True}


class Conditions(Expressions):
    """The part of the walker that evaluates conditions.

    A private method that may return None does so for a condition that it does not understand. It
    may change its *flow*, and return it as one of the branches.
    """

    def __init__(self, device: str, serves_every_device: bool) -> None:
        super().__init__()
        self._device = device
        self._serves_every_device = serves_every_device

    def branch(self, condition: Items, flow: Flow) -> Branches:
        if "?" not in condition:
            if "||" in condition:
                return self._any_of(split(condition, "||"), flow)
            if "&&" in condition:
                return self._all_of(split(condition, "&&"), flow)
            if len(condition) == 1 and (parentheses := group_at(condition, 0, "(")):
                self.place = parentheses.opener.location
                return self.branch(parentheses.items, flow)
            # In `!a == b`, the negation is only of `a`.
            if word_at(condition, 0) == "!" and "==" not in condition and "!=" not in condition:
                holds, fails = self.branch(condition[1:], flow)
                return fails, holds

        start = flow.fork()
        inspected_before = len(self.inspected)
        if branches := self._simple_condition(condition, start):
            del self.inspected[inspected_before:]
            return branches
        # Either branch may be taken, and the choice may depend on the dtypes that it looked at.
        start.doubt(self.inspected[inspected_before:])
        return start, start.fork()

    def _any_of(self, operands: list[Items], flow: Flow) -> Branches:
        """Branch on ``a || b``. An operand is only reached where those before it fail."""
        successes = []
        for operand in operands:
            holds, flow = self.branch(operand, flow)
            successes.append(holds)
        return _joined(successes), flow

    def _all_of(self, operands: list[Items], flow: Flow) -> Branches:
        """Branch on ``a && b``. An operand is only reached where those before it hold."""
        failures = []
        for operand in operands:
            flow, fails = self.branch(operand, flow)
            failures.append(fails)
        return flow, _joined(failures)

    def _simple_condition(self, condition: Items, flow: Flow) -> Branches | None:
        """Branch on a literal, a comparison or a predicate."""
        words = words_in(condition)
        if len(condition) == 1 and word_at(condition, 0) in _LITERALS:
            return _decided(flow, _LITERALS[words[0]])
        if comparison := _COMPARISON_WITH_0_OR_1.search("".join(words[-3:])):
            return self._size_comparison(condition, comparison[0], flow)
        if "?" not in words:
            for operator in ("==", "!="):
                sides = split(condition, operator)
                if len(sides) == 2:
                    return self._equality(sides, operator, flow)
        if ("is_same" in words or "is_same_v" in words) and "<" in words and ">" in words:
            return self._is_same(condition, flow)
        return self._predicate(condition, flow)

    def _size_comparison(self, condition: Items, ending: str, flow: Flow) -> Branches | None:
        """Branch on ``x.numel() > 0`` and its like. *ending* is the operator with the number."""
        ending_length = 3 if ending.startswith(">=") else 2  # `>=` is two words
        left = self.value(condition[:-ending_length], flow)
        if left == SIZE and ending in _SIZE_COMPARISONS:
            return _decided(flow, _SIZE_COMPARISONS[ending])
        return None

    def _equality(self, sides: list[Items], operator: str, flow: Flow) -> Branches | None:
        left, right = self.value(sides[0], flow), self.value(sides[1], flow)
        branches = self._same_dtype(left, right, flow)
        if branches is None or operator == "==":
            return branches
        equal, unequal = branches
        return unequal, equal

    def _is_same(self, condition: Items, flow: Flow) -> Branches | None:
        """Branch on ``std::is_same_v<A, B>``."""
        opening = condition.index("<")
        closing = max(index for index, item in enumerate(condition) if item == ">")
        types = self.types(condition[opening + 1 : closing], flow)
        return self._same_dtype(types[0], types[1], flow) if len(types) == 2 else None

    def _same_dtype(self, one: Value, other: Value, flow: Flow) -> Branches | None:
        if not isinstance(one, SymbolicDtype) or not isinstance(other, SymbolicDtype):
            return None
        equal, unequal = flow, flow.fork()
        equal.equate(one, other, self.place)
        # Being unequal only rules a dtype out if the other side is exactly that one.
        for subject, compared in ((one, other), (other, one)):
            excluded = unequal.choices(compared)
            if len(excluded) == 1:
                unequal.narrow(subject, unequal.choices(subject) - excluded)
                break
        return equal, unequal

    def _predicate(self, condition: Items, flow: Flow) -> Branches | None:
        """Branch on ``x.predicate()`` or ``predicate(x)``, or else on a bare value."""
        given = group_at(condition, len(condition) - 1, "(")
        name = word_at(condition, len(condition) - 2)
        if not given or name not in _PREDICATES:
            return self._truth_of(self.value(condition, flow), flow)
        owner = condition[:-3]  # without the dot, the name and the parentheses
        subject = self.value(given.items or owner, flow)
        if not isinstance(subject, (SymbolicDtype, Device)) or not subject.argument:
            return None
        if name in _DTYPE_PREDICATES:
            if isinstance(subject, Device):
                return None
            return _split_by_dtype(flow, subject, _DTYPE_PREDICATES[name])
        # A kernel for one device may take some of its tensors on another, so nothing is known.
        if name in ("is_cuda", "is_cpu") and not self._serves_every_device:
            return None
        # This also makes `empty` and `is_meta` false.
        return _decided(flow, name == f"is_{self._device}")

    def _truth_of(self, value: Value, flow: Flow) -> Branches | None:
        if isinstance(value, StoredCondition):
            return self._stored_condition(value, flow)
        if isinstance(value, SymbolicDtype) and value.is_tensor and value.argument:
            return _split_by_dtype(flow, value, EVERY_DTYPE)  # an optional is true when given
        if value == SIZE:
            return _decided(flow, True)
        return None

    def _stored_condition(self, stored: StoredCondition, flow: Flow) -> Branches:
        """Branch with the variables as they were when the condition was stored."""
        current_variables = flow.variables
        flow.variables = stored.variables
        holds, fails = self.branch(stored.condition, flow)
        holds.variables = current_variables
        fails.variables = dict(current_variables)
        return holds, fails


def _joined(flows: list[Flow]) -> Flow:
    """Join all of *flows* into the first, and return that."""
    flows[0].join(flows)
    return flows[0]


def _decided(flow: Flow, verdict: bool) -> Branches:
    """The branches of a condition that has the same *verdict* in every run."""
    dead = Flow(dict(flow.facts), is_dead=True)
    return (flow, dead) if verdict else (dead, flow)


def _split_by_dtype(flow: Flow, subject: SymbolicDtype, true_of: frozenset[str]) -> Branches:
    holds, fails = flow, flow.fork()
    holds.narrow(subject, true_of)
    fails.narrow(subject, (EVERY_DTYPE | {ABSENT}) - true_of)
    return holds, fails
