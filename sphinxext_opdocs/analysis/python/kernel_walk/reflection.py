"""``isinstance``, ``hasattr`` and ``getattr``."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial, reduce

from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    RUN_TIME,
    Items,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_constant,
    is_dtype,
)
from sphinxext_opdocs.analysis.python.kernel_walk import (
    classes,
    comparisons,
)
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Class,
    Imported,
    Instance,
    Mutable,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk

#: Such as ``torch.cuda.FloatTensor``, a test for which is a test of the dtype.
_TENSOR_OF_ONE_DTYPE = re.compile(r"torch\.(cuda\.)?[A-Z]\w+Tensor")
#: A list that the caller passes is ``Items`` like a tuple, so these cannot be told apart.
_SEQUENCES = ("builtins.list", "builtins.tuple", "torch.Size")


def is_instance(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    if len(values) != 2:
        return None
    paths = walk.paths
    value, types = values
    return paths.boolean(
        paths.select(types, lambda type_: paths.select(value, partial(_where_of_type, walk, type_)))
    )


def _where_of_type(walk: Walk, type_: Value, value: Value) -> Runs:
    if isinstance(type_, Items):
        if isinstance(value, Items) and {*map(Imported, _SEQUENCES[:2])} <= {*type_.values}:
            return ALL_RUNS
        answers = [_where_of_type(walk, one, value) for one in type_.values]
        return reduce(walk.sets.either, answers, NO_RUNS)
    answer = _has_type(value, type_)
    if answer is None:
        return walk.paths.ask(_question_about(walk, value, type_))
    is_made_by_unknown_code = isinstance(value, Tensor) and isinstance(value.dtype, Unknown)
    if not answer or is_made_by_unknown_code or value == NOTHING:
        return ALL_RUNS if answer else NO_RUNS
    return walk.sets.complement(comparisons.is_none(walk, value))


def _question_about(walk: Walk, value: Value, type_: Value) -> Unknown:
    paths = walk.paths
    if isinstance(value, Unknown):
        identity = None if value.identity is None else ((value.identity, type_),)
        return Unknown(value.doubt or RUN_TIME, value.subjects, identity)
    is_about_dtype = isinstance(type_, Imported) and _TENSOR_OF_ONE_DTYPE.fullmatch(type_.dotted)
    if isinstance(value, Tensor) and not is_about_dtype:
        return paths.unknown("unknown-value", "isinstance")
    return paths.unknown("unknown-value", "isinstance", value)


def _has_type(value: Value, type_: Value) -> bool | None:
    """None if it is not known. The caller's tensors are taken to be of no subclass."""
    wanted = type_.dotted if isinstance(type_, Imported) else ""
    is_of_tensors = "Tensor" in wanted or wanted.endswith("Parameter")
    if isinstance(value, Unknown):
        if value.doubt is None and (is_of_tensors or wanted == "torch.dtype"):
            return False
        return True if value.is_integer and wanted == "builtins.int" else None
    if not isinstance(type_, (Class, Imported)):
        return None
    if isinstance(value, Instance) and value.type:
        return type_ in classes.lineage(value.type)
    if isinstance(value, Tensor):
        is_open = _TENSOR_OF_ONE_DTYPE.fullmatch(wanted) or wanted.endswith("Parameter")
        return None if is_open else wanted == "torch.Tensor"
    own = _type_of(value)
    # Another library's class may be an abstract one, such as `numbers.Number`.
    is_concrete = not wanted or is_of_tensors or wanted.startswith(("builtins.", "torch."))
    if not own or not is_concrete or (isinstance(value, Items) and wanted in _SEQUENCES):
        return None
    return wanted in (own, "builtins.object") or (own, wanted) == ("builtins.bool", "builtins.int")


def _type_of(value: Value) -> str:
    """The dotted name of the value's class, or nothing if that is not known."""
    if is_constant(value) or value == NOTHING:
        return f"builtins.{'NoneType' if value == NOTHING else type(value).__name__}"
    if isinstance(value, (Mutable, Items)):
        return f"builtins.{value.kind if isinstance(value, Mutable) else 'tuple'}"
    if isinstance(value, Symbol) and value.family == "device":
        return "torch.device"
    return "torch.dtype" if is_dtype(value) else ""


def attribute_by_name(walk: Walk, function: str, values: Sequence[Value]) -> Value:
    """``getattr`` with or without a default, or ``hasattr``."""
    paths = walk.paths

    def of_both(pair: list[Value]) -> Value:
        owner, name = pair
        if not isinstance(name, str):
            return walk.doubtful("unknown-value", function, *values)
        read = partial(walk.attribute, owner, name)
        if function == "hasattr":
            return paths.boolean(_where_it_has(walk, owner, name))
        if len(values) == 2:
            return read()
        return paths.either_way(_where_it_has(walk, owner, name), read, lambda: values[2])

    return paths.each_of(values[:2], of_both) if len(values) > 1 else None


def _where_it_has(walk: Walk, owner: Value, name: str) -> Runs:
    paths = walk.paths
    if isinstance(owner, Imported):
        is_known = not isinstance(walk.attribute(owner, name), (Imported, Unknown))
        return ALL_RUNS if is_known else paths.ask(Unknown(RUN_TIME, identity=((owner, name),)))
    if not isinstance(owner, Tensor):
        return paths.ask(paths.unknown("unknown-value", name, owner))
    if name in ("dtype", "shape", "device"):
        return walk.sets.complement(comparisons.is_none(walk, owner))
    return paths.ask(paths.unknown("unknown-value", name))
