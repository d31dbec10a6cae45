"""Deciding whether values are true, equal or identical. None stands for "not known"."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sphinxext_opdocs.analysis.python.torch_names import library_function
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Container,
    Definer,
    Either,
    ExternalName,
    Method,
    PythonFunction,
    PythonObject,
    StandIn,
    Subscripted,
    choices_of,
    is_plain,
)
from sphinxext_opdocs.model import dtypes

NONE_TYPE = ExternalName("types.NoneType")
EMPTY = ExternalName("inspect.Parameter.empty")
UNION = ExternalName("typing.Union")
#: The origin of ``a | b``.
UNION_TYPE = ExternalName("types.UnionType")
PARAMETER_KINDS = (
    "POSITIONAL_ONLY",
    "POSITIONAL_OR_KEYWORD",
    "VAR_POSITIONAL",
    "KEYWORD_ONLY",
    "VAR_KEYWORD",
)
#: Names of which no two are the same object. Any other name could be an alias, or a variable.
_DISTINCT = {
    *("bool", "bytes", "complex", "dict", "float", "int", "list", "object", "set", "str", "tuple"),
    *(f"torch.{name}" for name in ("Generator", "Size", "SymInt", "Tensor", "device", "dtype")),
    *(f"typing.{name}" for name in ("Any", "Dict", "List", "Optional", "Sequence", "Tuple")),
    *(f"inspect.Parameter.{kind}" for kind in PARAMETER_KINDS),
    *(name.dotted for name in (NONE_TYPE, EMPTY, UNION, UNION_TYPE)),
    "collections.abc.Sequence",
}
_ALIASES = {"inspect.Signature.empty": EMPTY.dotted, "inspect._empty": EMPTY.dotted}


def truth(value: Any) -> bool | None:
    """Return ``bool(value)``."""
    match value:
        case Either(choices=choices):
            return agreed(map(truth, choices))
        case Container(is_lazy=False) if value.content.is_exact:
            return bool(value.content.items)
        case PythonFunction() | Definer() | StandIn() | Subscripted():
            return True
        case PythonObject():
            return None if _may_override(value, "__bool__", "__len__") else True
        case ExternalName():
            return True if _constant(value) else None
    return bool(value) if is_plain(value) or isinstance(value, tuple) else None


def identical(left: Any, right: Any) -> bool | None:
    """Return ``left is right``."""
    if isinstance(left, Either) or isinstance(right, Either):
        return agreed(identical(a, b) for a in choices_of(left) for b in choices_of(right))
    if _is_opaque(left) or _is_opaque(right):
        return True if left == right and left is not UNKNOWN else None
    if isinstance(left, ExternalName) and isinstance(right, ExternalName):
        return _constant(left) == _constant(right)
    if left is right:
        return True
    has_identity = left is None or isinstance(left, (bool, Container, PythonFunction, PythonObject))
    if has_identity or not (isinstance(left, type(right)) or isinstance(right, type(left))):
        return False
    # Python may or may not share equal strings, numbers and tuples.
    return False if equal(left, right) is False else None


def equal(left: Any, right: Any, depth: int = 4) -> bool | None:
    """Return ``left == right``, looking at most *depth* levels into containers."""
    if is_plain(left) and is_plain(right):
        return bool(left == right)
    if not depth:
        return None
    match left, right:
        case (Either(), _) | (_, Either()):
            pairs = ((a, b) for a in choices_of(left) for b in choices_of(right))
            return agreed(equal(a, b, depth - 1) for a, b in pairs)
        case tuple(), tuple():
            if len(left) != len(right):
                return False
            return all_hold(equal(a, b, depth - 1) for a, b in zip(left, right, strict=True))
        case Container(), Container():
            are_lists = left.kind is list and right.kind is list
            if not are_lists or truth(left) is None or truth(right) is None:
                return None
            return equal(tuple(left.content.items), tuple(right.content.items), depth)
        case Subscripted(), Subscripted():
            return _same_type(left, right, depth)
    if any(isinstance(one, PythonObject) and _may_override(one, "__eq__") for one in (left, right)):
        return None
    if isinstance(left, type(right)) and not isinstance(
        left, (ExternalName, PythonFunction, PythonObject)
    ):
        return None
    return identical(left, right)


def agreed(answers: Iterable[bool | None]) -> bool | None:
    """Return the answer if all are the same."""
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


def all_hold(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    if False in distinct:
        return False
    return None if None in distinct else True


def any_holds(answers: Iterable[bool | None]) -> bool | None:
    return negated(all_hold(map(negated, answers)))


def negated(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def as_value(answer: bool | None) -> Any:
    return UNKNOWN if answer is None else answer


def is_union(value: Any) -> bool:
    return isinstance(value, Subscripted) and value.origin in (UNION, UNION_TYPE)


def _same_type(left: Subscripted, right: Subscripted, depth: int) -> bool | None:
    if is_union(left) != is_union(right):
        return False
    if not is_union(left):
        return equal((left.origin, *left.arguments), (right.origin, *right.arguments), depth)
    # The order of a union's members does not count.
    return all_hold(
        any_holds(equal(member, other, depth - 1) for other in second.arguments)
        for first, second in ((left, right), (right, left))
        for member in first.arguments
    )


def _constant(name: ExternalName) -> str:
    """Return the one spelling of a well-known object, and nothing for any other name."""
    dotted = _ALIASES.get(name.dotted, name.dotted)
    if dotted in _DISTINCT or library_function(dotted):
        return dotted
    if dotted.startswith("torch.") and dotted.count(".") == 1:
        return str(dtypes.from_spelling(dotted) or "")
    return ""


def _is_opaque(value: Any) -> bool:
    return isinstance(value, Method) or (isinstance(value, ExternalName) and not _constant(value))


def _may_override(instance: PythonObject, *methods: str) -> bool:
    if instance.is_class:
        return False
    return any(
        not isinstance(ancestor, PythonObject) or not ancestor.slots.keys().isdisjoint(methods)
        for ancestor in instance.ancestors
    )
