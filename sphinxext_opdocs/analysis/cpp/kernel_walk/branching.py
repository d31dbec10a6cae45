"""Splitting a path where a condition holds and where it does not."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from sphinxext_opdocs.analysis.cpp.kernel_walk.expressions import Expressions
from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import Items, group_at, split, words_in
from sphinxext_opdocs.analysis.cpp.kernel_walk.torch_calls import SIZE, Device
from sphinxext_opdocs.analysis.kernels.flow import ABSENT, EVERY_DTYPE, Flow, SymbolicDtype
from sphinxext_opdocs.model import dtypes

_FLOATING = frozenset([*dtypes.FLOATS, *dtypes.FLOAT8, "float8_e8m0fnu"])
_TRUE_OF = {
    **dict.fromkeys(["has_value", "defined"], EVERY_DTYPE),
    **dict.fromkeys(["is_floating_point", "isFloatingType"], _FLOATING),
    **dict.fromkeys(["is_complex", "isComplexType"], frozenset([*dtypes.COMPLEX, "complex32"])),
}
#: What a comparison gives for a size that is not zero.
_OF_A_SIZE = {"==0": False, "<=0": False, "<1": False, "!=0": True, ">0": True, ">=1": True}


@dataclass(frozen=True, eq=False)
class Test:
    """A boolean variable, which is worked out where it is used."""

    condition: Items
    variables: dict[str, Any]


class Conditions(Expressions):
    device: str
    serves_every_device: bool

    def branch(self, condition: Items, path: Flow) -> tuple[Flow, Flow]:
        if "?" not in condition:
            for operator in "||", "&&":
                if operator in condition:
                    return self._chain(split(condition, operator), path, is_or=operator == "||")
            if len(condition) == 1 and (inner := group_at(condition, 0, "(")):
                self.place = inner.opener.location
                return self.branch(inner.items, path)
            if condition[:1] == ["!"] and not {"==", "!="} & set(words_in(condition)):
                holds, fails = self.branch(condition[1:], path)
                return fails, holds
        start, already = path.fork(), len(self.inspected)
        if understood := self._understood(condition, start):
            del self.inspected[already:]
            return understood
        start.doubt(self.inspected[already:])
        return start, start.fork()

    def _chain(self, parts: list[Items], path: Flow, *, is_or: bool) -> tuple[Flow, Flow]:
        settled, open_path = [], path
        for part in parts:
            holds, fails = self.branch(part, open_path)
            settled.append(holds if is_or else fails)
            open_path = fails if is_or else holds
        settled[0].become(list(settled))
        return (settled[0], open_path) if is_or else (open_path, settled[0])

    def _understood(self, condition: Items, path: Flow) -> tuple[Flow, Flow] | None:
        words = words_in(condition)
        if words in (["false"], ["0"], ["true"]) and len(condition) == 1:
            return _decided(path, words == ["true"])
        if size_test := re.search(r"(==|!=|<=?|>=?)[01]$", "".join(words[-3:])):
            left = condition[: -2 - size_test[0].startswith(">=")]
            is_size = self.value(left, path) == SIZE and size_test[0] in _OF_A_SIZE
            return _decided(path, _OF_A_SIZE[size_test[0]]) if is_size else None
        for operator in "==", "!=":
            if "?" not in words and len(sides := split(condition, operator)) == 2:
                paths = self._compared(self.value(sides[0], path), self.value(sides[1], path), path)
                return paths and (paths if operator == "==" else (paths[1], paths[0]))
        if {"is_same", "is_same_v"} & set(words) and "<" in words and ">" in words:
            start, end = condition.index("<"), len(condition) - condition[::-1].index(">")
            types = self.types(condition[start + 1 : end - 1], path)
            return self._compared(types[0], types[-1], path) if len(types) == 2 else None
        return self._predicate(condition, path)

    def _predicate(self, condition: Items, path: Flow) -> tuple[Flow, Flow] | None:
        given = group_at(condition, len(condition) - 1, "(")
        name = "".join(words_in(condition[-2:-1])) if given else ""
        if not given or name not in (*_TRUE_OF, "empty", "is_cuda", "is_cpu", "is_meta"):
            value = self.value(condition, path)
            if isinstance(value, Test):
                return self._in_its_scope(value, path)
            if isinstance(value, SymbolicDtype) and value.is_tensor and value.argument:
                return _parted(path, value, EVERY_DTYPE)  # an optional
            return _decided(path, True) if value == SIZE else None
        subject = self.value(given.items or condition[:-3], path)
        if not isinstance(subject, (SymbolicDtype, Device)) or not subject.argument:
            return None
        if name in _TRUE_OF:
            return (
                _parted(path, subject, _TRUE_OF[name])
                if isinstance(subject, SymbolicDtype)
                else None
            )
        # With a key of its own, a kernel has seen to the device, and other tensors may differ.
        if name in ("is_cuda", "is_cpu") and not self.serves_every_device:
            return None
        return _decided(path, name == f"is_{self.device}")

    def _in_its_scope(self, test: Test, path: Flow) -> tuple[Flow, Flow]:
        variables, path.variables = path.variables, test.variables
        holds, fails = self.branch(test.condition, path)
        holds.variables, fails.variables = variables, dict(variables)
        return holds, fails

    def _compared(self, one: Any, other: Any, path: Flow) -> tuple[Flow, Flow] | None:
        if not isinstance(one, SymbolicDtype) or not isinstance(other, SymbolicDtype):
            return None
        equal, unequal = path, path.fork()
        equal.equate(one, other, self.place)
        for subject, given in (one, other), (other, one):
            if len(unequal.choices(given)) == 1:
                unequal.narrow(subject, unequal.choices(subject) - unequal.choices(given))
                break
        return equal, unequal


def _decided(path: Flow, verdict: bool) -> tuple[Flow, Flow]:
    dead = Flow(path.facts, is_dead=True).fork()
    return (path, dead) if verdict else (dead, path)


def _parted(path: Flow, subject: SymbolicDtype, inside: frozenset[str]) -> tuple[Flow, Flow]:
    outside = path.fork()
    path.narrow(subject, inside)
    outside.narrow(subject, (EVERY_DTYPE | {ABSENT}) - inside)
    return path, outside
