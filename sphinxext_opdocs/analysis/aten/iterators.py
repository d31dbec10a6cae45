"""What building a ``TensorIterator`` does to dtypes, and what it then says about them.

An iterator and its ``TensorIteratorConfig`` are one kind of record here. The helpers that fill in
a configuration, such as ``build_unary_float_op``, are read from ATen's source like any other code.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.aten import promotion
from sphinxext_opdocs.analysis.aten.aten_walk import DONE, AtenWalk
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Call,
    FunctionName,
    NamedType,
    Place,
    Record,
)
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT
from sphinxext_opdocs.analysis.kernels.runs import NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    CPU,
    SIZE,
    Choice,
    Dtype,
    DtypeOf,
    Items,
    Options,
    Tensor,
    Value,
    alternatives_of,
)

ITERATOR = NamedType("TensorIteratorBase")
CONFIG = NamedType("TensorIteratorConfig")
CLASS_NAMES = ("TensorIterator", "TensorIteratorBase")

_UNSET = Dtype(ABSENT)
#: The settings that concern dtypes, each with its default.
_SETTINGS: dict[str, Value] = {
    "check_all_same_dtype": True,
    "promote_inputs_to_common_dtype": False,
    "promote_integer_inputs_to_float": False,
    "cast_common_dtype_to_outputs": False,
    "enforce_safe_casting_to_output": False,
    "declare_static_dtype": _UNSET,
}
#: Setting one of these also allows different dtypes.
_ALLOW_DIFFERENT_DTYPES = ("promote_inputs_to_common_dtype", "cast_common_dtype_to_outputs")
_ADDS_OPERAND = re.compile(r"add_(owned_|borrowed_)?(const_)?(?P<role>input|output)")
_SETS_OUTPUT = (
    "set_output",
    "set_output_raw_strided",
    "set_output_strided",
    "set_output_contiguous",
)
_GIVES_TENSOR = ("tensor", "tensor_base", "input", "input_base", "output", "output_base")
#: What else an iterator can be asked or told, which is about shapes, memory and loops.
_ABOUT_SHAPES = re.compile(
    r"ndim|shape|strides|view_offsets|data_ptr|num_\w+|is_\w+|has_\w+|get_\w+|should_accumulate"
    r"|(original_)?scalar_value|(serial_)?for_each|parallel_reduce|foreach_reduced_elt|narrow"
    r"|cast_outputs|_?unsafe_\w+|select_all_keeping_dim|coalesce_dimensions"
)


def new_config(walk: AtenWalk, call: Call) -> Value:
    fields = {"outputs": Items(()), "inputs": Items(()), **_SETTINGS}
    return Record(CONFIG, tuple(fields.items()), CHOSEN_BY_CALLER)


def new_iterator(walk: AtenWalk, call: Call) -> Value:
    return call.values[0] if call.arguments else with_outputs([])


def with_outputs(outputs: list[Value]) -> Record:
    """An iterator that is not built yet. A structured kernel's meta function is a method of one."""
    fields = {"outputs": Items(tuple(outputs)), "inputs": Items(()), "common_dtype_": _UNSET}
    return Record(ITERATOR, tuple(fields.items()), CHOSEN_BY_CALLER)


def method_of_config(walk: AtenWalk, config: Record, call: Call, place: Place | None) -> Value:
    if call.name == "build":
        return _built(walk, config)
    place = place or walk.new_variable(config)
    name, values = call.name.removesuffix("_and_device"), call.values
    if adding := _ADDS_OPERAND.fullmatch(name):
        field = _field(place, f"{adding['role']}s")
        added = walk.paths.each(
            walk.read(field), partial(_appended, walk, walk.one_tensor(values[0]))
        )
        walk.write(field, added)
    elif name in _SETTINGS:
        walk.write(_field(place, name), values[0])
        if name in _ALLOW_DIFFERENT_DTYPES:
            allow = partial(walk.write, _field(place, "check_all_same_dtype"), False)
            walk.paths.either_way(walk.truth(values[0]), allow, lambda: None)
    return Address(place)  # for the next call of a chain


def _appended(walk: AtenWalk, tensor: Tensor, tensors: Value) -> Value:
    items = _items(walk, tensors)
    # A loop that is walked once for all its rounds adds one tensor for all of them.
    is_repeated = walk.changes is not None and len(items) > 1 and items[-1].dtype == tensor.dtype
    return Items(tuple(items if is_repeated else [*items, tensor]))


def _items(walk: AtenWalk, tensors: Value) -> list[Tensor]:
    return list(map(walk.one_tensor, tensors.values)) if isinstance(tensors, Items) else []


def _field(place: Place, name: str) -> Place:
    return Place(place.cell, (*place.path, name))


def _built(walk: AtenWalk, config: Value) -> Value:
    """The iterator for a configuration. Its outputs keep the dtypes that the caller will see."""
    lists = [walk.paths.simplified(walk.part(config, name)) for name in ("outputs", "inputs")]
    return walk.paths.each_of(
        lists, lambda both: _built_from(walk, config, *(_items(walk, one) for one in both))
    )


def _built_from(
    walk: AtenWalk, config: Value, outputs: list[Tensor], inputs: list[Tensor]
) -> Value:
    paths, sets = walk.paths, walk.sets

    def by_setting(name: str, if_set: Callable[[], Value], otherwise: Value) -> Value:
        return paths.either_way(walk.truth(walk.part(config, name)), if_set, lambda: otherwise)

    def keep_if_set(name: str, holds: Callable[[], Runs]) -> None:
        by_setting(name, lambda: paths.keep(holds()), None)

    first = inputs[0].dtype if inputs else _UNSET
    common = by_setting(
        "promote_inputs_to_common_dtype", partial(promotion.result_type, paths, inputs), first
    )
    for tensor in (*inputs[1:], *outputs) if inputs else ():
        keep_if_set("check_all_same_dtype", partial(same_or_absent, walk, tensor.dtype, first))
    common = by_setting(
        "promote_integer_inputs_to_float",
        partial(promotion.mapped, paths, common, promotion.as_float),
        common,
    )
    for tensor in outputs if inputs else ():
        can_cast = partial(promotion.can_cast, paths, common, tensor.dtype)
        keep_if_set("enforce_safe_casting_to_output", can_cast)

    device = walk.device_of([*inputs, *outputs])
    default = walk.torch.or_else(walk.part(config, "declare_static_dtype"), common)
    for tensor in outputs:
        _drop_unusual_output(walk, tensor.dtype, [default, first])
    made = [_or_new(walk, tensor, Options(default, device)) for tensor in outputs]
    # On the CPU the loop gets converted copies. On a GPU it converts each element itself.
    converts = sets.both(
        walk.operations.compare("==", device, CPU),
        walk.truth(walk.part(config, "promote_inputs_to_common_dtype")),
    )
    casts = sets.both(converts, walk.truth(walk.part(config, "cast_common_dtype_to_outputs")))
    fields = {
        "outputs": Items(tuple(made)),
        "inputs": Items(tuple(inputs)),
        "common_dtype_": common,
        "has_converted_outputs": paths.boolean(casts),
        "has_converted_inputs": paths.boolean(converts),
    }
    return Record(ITERATOR, tuple(fields.items()), CHOSEN_BY_CALLER)


def _drop_unusual_output(walk: AtenWalk, dtype: Value, usual: list[Value]) -> None:
    """Follow only an ``out`` that has the result's dtype, or the first input's as when in place.

    Every other dtype that the result can be cast to would multiply the runs, and changes no row.
    """
    paths = walk.paths
    if isinstance(dtype, DtypeOf) and dtype.argument in paths.outputs:
        kept = NO_RUNS
        for wanted in usual:
            kept = walk.sets.either(kept, same_or_absent(walk, dtype, wanted))
        paths.has_dropped_outputs |= paths.reaches(walk.sets.complement(kept))
        paths.keep(kept)


def same_or_absent(walk: AtenWalk, dtype: Value, wanted: Value) -> Runs:
    paths = walk.paths
    dtype, wanted = paths.single(dtype), paths.single(wanted)
    is_same = walk.operations.same_dtype(dtype, wanted)
    return walk.sets.either(is_same, paths.where(dtype, frozenset([ABSENT])))


def _or_new(walk: AtenWalk, given: Tensor, options: Options) -> Tensor:
    """The output that the caller has given, or else a new one."""
    paths = walk.paths
    if not paths.reaches(walk.sets.complement(same_or_absent(walk, given.dtype, options.dtype))):
        return Tensor(options.dtype, options.device)
    return Tensor(paths.single(walk.torch.or_else(given.dtype, options.dtype)), options.device)


def method(walk: AtenWalk, iterator: Record, call: Call, place: Place | None) -> Value:
    name, values = call.name, call.values
    if name == "build" and place:
        config = walk.pointed_to(call.arguments[0]).value
        _keep_earlier_outputs(walk, place, iterator, _built(walk, config))
        return DONE
    if name in _SETS_OUTPUT and place:
        return _set_output(walk, place, values)
    if name == "common_dtype":
        return walk.part(iterator, "common_dtype_")
    if name == "maybe_get_output":
        return _operand(walk, iterator, "outputs", values[0] if values else 0)
    if name in ("ntensors", "ninputs", "noutputs"):
        lists = [
            walk.part(iterator, role) for role in ("inputs", "outputs") if name[1] in "t" + role[0]
        ]
        return walk.paths.each_of(lists, lambda each: sum(len(_items(walk, one)) for one in each))
    if name in (*_GIVES_TENSOR, "dtype", "input_dtype", "element_size", "device", "device_type"):
        return _about_operand(walk, iterator, name, values[0] if values else 0)
    if name == "remove_operand" and place:
        return _remove_input(walk, place, iterator, values[0])
    if name == "numel":
        return SIZE
    if name == "with_32bit_indexing":
        return Items((iterator,), is_exact=False)
    # These two only make a kernel call itself again, with a part of the work or fewer operands.
    if name in ("can_use_32bit_indexing", "is_cpu_scalar"):
        return name == "can_use_32bit_indexing"
    if _ABOUT_SHAPES.fullmatch(name):
        return CHOSEN_BY_CALLER
    written = written_method(walk, name)
    if written is None:
        return None
    return walk.call(written, call._replace(this=place or walk.new_variable(iterator))) or DONE


def is_method(walk: AtenWalk, name: str) -> bool:
    """Whether a name without an object is a method, where ``this`` is an iterator."""
    is_modelled = name in (*_SETS_OUTPUT, *_GIVES_TENSOR, "build", "maybe_get_output")
    is_modelled |= name in (
        "common_dtype",
        "dtype",
        "input_dtype",
        "device",
        "device_type",
        "numel",
    )
    return is_modelled or written_method(walk, name) is not None


def written_method(walk: AtenWalk, name: str) -> FunctionName | None:
    """A method as ATen's source defines it, outside its class."""
    definitions = tuple(
        found._replace(context=found.context._replace(owner=ITERATOR))
        for owner in CLASS_NAMES
        for found in walk.declarations.anywhere(name, (owner,))
        if isinstance(found.node, tree.Function) and found.node.body
    )
    return FunctionName(definitions) if definitions else None


def _keep_earlier_outputs(walk: AtenWalk, place: Place, before: Record, built: Value) -> None:
    """Store *built*. A meta function may have more outputs than the iterator that it builds."""

    def joined(both: list[Value]) -> Value:
        earlier, own = (_items(walk, one) for one in both)
        return Items((*own, *earlier[len(own) :]))

    outputs = [walk.part(before, "outputs"), walk.part(built, "outputs")]
    place = place._replace(is_const=False)
    walk.write(place, built)
    walk.write(_field(place, "outputs"), walk.paths.each_of(outputs, joined))


def _set_output(walk: AtenWalk, place: Place, values: list[Value]) -> Value:
    """The generated code makes the output, or checks the dtype of the one that was given."""
    index, *rest = values
    options = next((one for one in rest if isinstance(alternatives_of(one)[0], Options)), None)
    if not isinstance(index, int):
        index, options = 0, options or (rest[-1] if rest else None)
    wanted = walk.one_options(options if options is not None else rest[-1])
    dtype = walk.paths.single(wanted.dtype or Dtype("float32"))
    given = _operand(walk, walk.read(place), "outputs", index)
    walk.paths.keep(same_or_absent(walk, given.dtype, dtype))
    output = Tensor(dtype, wanted.device or walk.own_device)
    walk.write(Place(place.cell, (*place.path, "outputs", index)), output)
    return DONE


def _operand(walk: AtenWalk, iterator: Value, role: str, index: Value) -> Tensor:
    def at(tensors: Value) -> Value:
        items = _items(walk, tensors)
        is_known = isinstance(index, int) and 0 <= index < len(items)
        return items[index] if is_known and isinstance(index, int) else walk.part(tensors, None)

    return walk.one_tensor(walk.paths.each(walk.part(iterator, role), at))


def _about_operand(walk: AtenWalk, iterator: Record, name: str, index: Value) -> Value:
    paths = walk.paths
    if isinstance(index, Choice):
        return paths.each(index, partial(_about_operand, walk, iterator, name))
    role = "inputs" if name.startswith("input") else "outputs"
    outputs = _items(walk, alternatives_of(paths.simplified(walk.part(iterator, "outputs")))[0])
    if role == "outputs" and isinstance(index, int) and index >= len(outputs):
        role, index = "inputs", index - len(outputs)
    tensor = _operand(walk, iterator, role, index)
    if name.startswith("device"):
        return tensor.device
    is_converted = dict(iterator.fields).get(f"has_converted_{role}", False)
    if not name.startswith("output"):
        common = walk.part(iterator, "common_dtype_")
        dtype = paths.either_way(walk.truth(is_converted), lambda: common, lambda: tensor.dtype)
        tensor = replace(tensor, dtype=dtype, is_number=False)
    if name == "element_size":
        return paths.by_dtype(tensor.dtype, properties.size_of)
    return tensor.dtype if name.endswith("dtype") else tensor


def _remove_input(walk: AtenWalk, place: Place, iterator: Record, index: Value) -> Value:
    outputs, inputs = (_items(walk, walk.part(iterator, role)) for role in ("outputs", "inputs"))
    if isinstance(index, int) and 0 <= index - len(outputs) < len(inputs):
        del inputs[index - len(outputs)]
        walk.write(_field(place, "inputs"), Items(tuple(inputs)))
    return DONE
