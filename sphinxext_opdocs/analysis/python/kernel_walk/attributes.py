"""Reading and setting attributes and items, whatever their owner is."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    Choice,
    Items,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_dtype,
)
from sphinxext_opdocs.analysis.python.kernel_walk import (
    classes,
    containers,
    dtype_values,
    tensors,
    top_level,
    triton_blocks,
    triton_table,
    unknown_code,
)
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    HARMLESS,
    Block,
    Class,
    Function,
    Imported,
    Instance,
    Member,
    Method,
    Mutable,
    NamedItems,
    OperatorLibrary,
    Pointer,
    TritonKernel,
    TypeInfo,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk

#: The fields of what ``torch.max`` and ``torch.sort`` return.
_FIELDS_OF_RESULTS = ("values", "indices")


def attribute(walk: Walk, owner: Value, name: str) -> Value:
    paths = walk.paths
    if isinstance(owner, Choice):
        return paths.each(owner, lambda one: attribute(walk, one, name))
    if isinstance(owner, Tensor):
        return tensors.attribute_of_tensor(walk, owner, name)
    if isinstance(owner, Imported):
        dtype = dtype_values.dtype_named(f"{owner.dotted}.{name}")
        return dtype or top_level.attribute_of_module(walk, owner, name)
    if isinstance(owner, (Block, Pointer)):
        return triton_blocks.attribute(walk, owner, name)
    if is_dtype(owner):
        if name in triton_table.PREDICATES:
            return Method(owner, name)
        return dtype_values.attribute_of_dtype(walk, owner, name)
    if isinstance(owner, Class):
        return classes.attribute_of_class(walk, owner, name)
    if isinstance(owner, Instance):
        return classes.attribute_of_instance(walk, owner, name)
    if isinstance(owner, Unknown):
        return _of_unknown(walk, owner, name)
    return _of_plain_value(walk, owner, name)


def _of_plain_value(walk: Walk, owner: Value, name: str) -> Value:
    if owner == NOTHING:
        walk.fail(Imported("builtins.AttributeError"))
    if isinstance(owner, Symbol) and owner.family == "device":
        return dtype_values.attribute_of_device(owner, name)
    if isinstance(owner, OperatorLibrary):
        return owner.namespace if name == "ns" else HARMLESS
    if isinstance(owner, TypeInfo):
        return dtype_values.attribute_of_type_info(walk, owner.dtype, name)
    if isinstance(owner, Member) and name in ("name", "value"):
        return owner.value if name == "value" else owner.label.rpartition(".")[2]
    if isinstance(owner, Function) and name == "__name__":
        return owner.given_name or owner.name
    names = owner.names if isinstance(owner, NamedItems) else _FIELDS_OF_RESULTS
    if isinstance(owner, Items) and name in names and len(owner.values) == len(names):
        return walk.paths.simplified(owner.values[names.index(name)])
    if isinstance(owner, (Items, Mutable, str)):
        return Method(owner, name)
    if isinstance(owner, (int, float)):
        return owner if name == "value" else Method(owner, name)  # that of a `tl.constexpr`
    return walk.paths.unknown("unknown-value", name, owner)


def _of_unknown(walk: Walk, owner: Unknown, name: str) -> Value:
    """An attribute of the caller's object may be anything, also a tensor."""
    if walk.frame.is_triton and name in ("to", "cast") and not owner.subjects:
        return Method(triton_blocks.as_block(owner), name)
    identity = None if owner.identity is None else (owner.identity, name, ())
    doubt = owner.doubt or walk.paths.doubt("unknown-value", name)
    return Unknown(doubt, owner.subjects, identity)


def set_attribute(walk: Walk, name: str, value: Value, owner: Value) -> None:
    if isinstance(owner, Instance):
        classes.set_attribute(walk, owner, name, value)
    elif isinstance(owner, Tensor):
        if name in ("data", "requires_grad", "grad"):
            cause = walk.doubtful("torch-call", name, owner, value)
            if name == "data":
                unknown_code.forget_dtype(walk, owner, cause)
    elif isinstance(owner, Function) and name == "__name__":
        owner.given_name = value
    elif walk.paths.subjects(value):
        # Whoever reads it back would not know that it depends on a dtype.
        unknown_code.forget(walk, walk.doubtful("unknown-value", name, owner, value), value)


def item(walk: Walk, key: Value, owner: Value) -> Value:
    if isinstance(owner, Choice):
        return walk.paths.each(owner, partial(item, walk, key))
    if isinstance(owner, Tensor):
        return tensors.item(walk, owner, key)
    if isinstance(owner, (Block, Pointer)):
        return owner
    if isinstance(owner, TritonKernel):
        return replace(owner, has_grid=True)
    if isinstance(owner, Imported) and owner.dotted.startswith("typing."):
        return owner
    return containers.item(walk, owner, key)


def set_item(walk: Walk, key: Value, value: Value, owner: Value) -> None:
    if isinstance(owner, Tensor):
        tensors.set_item(walk, owner, key, value)
    else:
        containers.set_item(walk, owner, key, value)
