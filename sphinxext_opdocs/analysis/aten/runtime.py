"""The parts of ATen and c10 below the operators: a tensor's insides, numbers and global settings.

c10 is not among the files, and most of this only keeps books about shapes and memory.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.aten import promotion
from sphinxext_opdocs.analysis.aten.aten_walk import DONE, AtenWalk
from sphinxext_opdocs.analysis.aten.blind_code import VECTOR_NAMESPACE
from sphinxext_opdocs.analysis.cpp.kernel_walk import (
    calls,
    library_types,
    tensor_methods,
    unknown_code,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Call,
    Closure,
    Element,
    Modelled,
    NamedType,
    Place,
    Record,
)
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels.torch_table import DEFAULT_DTYPE
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    CPU,
    NOTHING,
    SIZE,
    UNDEFINED_TENSOR,
    Doubt,
    Dtype,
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

STRIDED = Symbol("layout", "Strided")
TENSOR_IMPL = NamedType("TensorImpl")
GPU_PROPERTIES = NamedType("cudaDeviceProp")

_NEVER = Modelled("false", lambda walk, call: False)
_ON_CPU = partial(library_types.accumulated_in, is_cuda=False)
_ON_GPU = partial(library_types.accumulated_in, is_cuda=True)
_CONSTANT_OF_MATHS = re.compile(r"M_(\d_)?(E|LOG\w+|LN\d+|PI\w*|SQRT\w+)")
_LAYOUT = re.compile(r"Strided|Sparse(Cs[rc]|Bs[rc])?|Mkldnn|Jagged")
#: A row is about plain dense tensors, of which none of this is true.
_NEVER_TRUE = frozenset(
    "is_sparse is_sparse_csr is_mkldnn is_nested is_quantized has_names is_conj is_neg "
    "_is_zerotensor is_vulkan is_metal is_lazy is_maia requires_grad".split()
)
_NEVER_TRUE_FUNCTION = re.compile(
    r"isTensorSubclassLike|areAny\w*TensorSubclassLike|is_sparse_compressed|isBitsType"
)
#: These loop over an iterator's elements with the function that they are given.
_ELEMENT_LOOP = re.compile(
    r"cpu_(serial_)?kernel(_vec|_multiple_outputs|_opaque)?|binary_kernel_reduce\w*"
    r"|(opmath_)?(symmetric_)?(jitted_)?gpu_(reduce_)?kernel(_with_scalars|_with_index|_nocast"
    r"|_multiple_outputs)?|jiterator_stringify"
)
#: These look at shapes, names, memory or one element, and may refuse those, but never a dtype.
_ABOUT_SHAPES = re.compile(
    r"resize_output\w*|resize_impl\w*|resize_bytes\w*|maybe_resize_storage\w*|setStrided\w*"
    r"|check(Set|InBoundsFor)Storage|get_overlap_status|has_internal_overlap|globalContext"
    r"|get\w+Hooks|computeStorageNbytes\w*|computeStride|dimnames?_to_positions?|lazyInit\w+"
    r"|get_generator_or_default|check_generator|getDefault\w+Generator|get_num_threads"
    r"|internal_set_names_inplace|check_names_valid_for|_is(nan|inf)|get_thread_num|in_parallel_region|dim_list_to_bitset|maybe_wrap_dims?\w*|make_dim_\w+"
    r"|infer_dense_strides|infer\w+Geometry\w*|collapse_dims|(calculate_)?contiguous_strides"
)
_ALGORITHM = re.compile(
    r"iota|copy(_n)?|fill(_n)?|(stable_)?sort|reverse|rotate|accumulate|find(_if)?|equal|distance"
    r"|m(in|ax)_element|adjacent_find|(stable_)?partition|is_sorted|count_if"
)
_CHANGES_ITEMS = re.compile(r"iota|copy|fill|stable_|sort|reverse|rotate|partition")
_ASKS_KIND_OF_NUMBER = {
    "isFloatingPoint": properties.FLOATING,
    "isComplex": properties.COMPLEX,
    "isBoolean": properties.BOOL,
    "isIntegral": properties.INTEGRAL,
}


def named(name: str, qualifier: tuple[str, ...]) -> Value:
    """The constant, the function or the class, or None if the name is none of this module's."""
    spelling = name if qualifier[-1:] == ("Layout",) else name.removeprefix("k")
    if _LAYOUT.fullmatch(spelling) and (spelling != name or qualifier[-1:] == ("Layout",)):
        return Symbol("layout", spelling)
    if _CONSTANT_OF_MATHS.fullmatch(name):
        return Element(dtype=Dtype("float64"))
    if _ELEMENT_LOOP.fullmatch(name):
        return Modelled(name, lambda walk, call: DONE, ignores_arguments=True)
    if VECTOR_NAMESPACE in qualifier or "Vectorized" in (name, *qualifier):
        return Modelled(name, lambda walk, call: CHOSEN_BY_CALLER, ignores_arguments=True)
    if name in _FUNCTIONS:
        return Modelled(name, _FUNCTIONS[name])
    if _NEVER_TRUE_FUNCTION.fullmatch(name):
        return _NEVER
    if "symint" in qualifier and name in ("size", "sizes", "stride", "strides", "numel"):
        return Modelled(name, _as_method)
    if "namedinference" in qualifier:
        return Modelled(name, _propagate_names)
    return Modelled(name, _about_shapes) if _ABOUT_SHAPES.fullmatch(name) else None


def of_standard_library(walk: AtenWalk, name: tree.Name) -> Value:
    """None for a name that is the same in any C++ code."""
    limits = next((part for part in name.parts if part.text == "numeric_limits"), None)
    if limits and limits.arguments:
        number = Element(dtype=library_types.dtype_of(walk, walk.value(limits.arguments[0])))
        return Modelled(name.last, lambda walk, call: number)
    return Modelled(name.last, _algorithm) if _ALGORITHM.fullmatch(name.last) else None


def _algorithm(walk: AtenWalk, call: Call) -> Value:
    """It only compares or moves items, so no dtype is refused unless a lambda does that."""
    if call.name == "find" and any(map(is_dtype, alternatives_of(call.values[-1]))):
        return calls.call_library(walk, ("std",), call)  # it looks for a dtype in a list
    lambdas = [value for value in call.values if isinstance(value, Closure)]
    lists = [walk.read(value.place) for value in call.values if isinstance(value, Address)]
    is_blind = all(walk.is_blind(one.function, one.context.file, [one, *lists]) for one in lambdas)
    if not is_blind or (
        call.name.startswith("copy") and any(map(unknown_code.holds_tensors, lists[:1]))
    ):
        return calls.call_library(walk, ("std",), call)
    for value in call.values if _CHANGES_ITEMS.match(call.name) else ():
        if isinstance(value, Address) and not unknown_code.holds_tensors(walk.read(value.place)):
            walk.write(value.place, Unknown(is_integer=True))
    return CHOSEN_BY_CALLER


def add_object(walk: AtenWalk, place: Place | None) -> Value:
    """``list.emplace_back(a, b)`` makes one of the small records in which kernels keep shapes."""
    if place:
        walk.write(place, Items((CHOSEN_BY_CALLER,), is_exact=False))
    return DONE


def _about_shapes(walk: AtenWalk, call: Call) -> Value:
    for argument in call.arguments:
        if not walk.paths.subjects(argument.value) and not isinstance(argument.value, Tensor):
            unknown_code.forget(walk, argument.place, walk.paths.unknown("run-time"))
    return CHOSEN_BY_CALLER


def _as_method(walk: AtenWalk, call: Call) -> Value:
    method = call._replace(arguments=call.arguments[1:])
    return tensor_methods.of_tensor(walk, walk.one_tensor(call.values[0]), method, None)


def _wrapped(walk: AtenWalk, call: Call) -> Value:
    return walk.wrapped(call.values[0])


def _irange(walk: AtenWalk, call: Call) -> Value:
    """Like a size, a count is taken not to be zero."""
    if not all(isinstance(bound, int) for bound in call.values):
        return Items((Unknown(is_integer=True),), is_exact=False)
    return calls.call_library(walk, ("c10",), call)


def _propagate_names(walk: AtenWalk, call: Call) -> Value:
    returns_tensor = call.name.startswith("propagate_names") and call.arguments
    return call.values[0] if returns_tensor else CHOSEN_BY_CALLER


def _new_tensor(walk: AtenWalk, call: Call) -> Value:
    """``make_tensor<TensorImpl>(..., dtype)``, where every tensor is made in the end."""
    for value in call.values:
        if isinstance(value, Record) and value.type == TENSOR_IMPL:
            return walk.part(value, "tensor")
        if all(is_dtype(one) or isinstance(one, Options) for one in alternatives_of(value)):
            dtype = walk.torch.or_else(walk.one_options(value).dtype, Dtype(DEFAULT_DTYPE))
            return Tensor(dtype, walk.own_device)
    return walk.one_tensor(walk.paths.unknown("unknown-value", call.name, *call.values))


def _result_type(walk: AtenWalk, call: Call) -> Value:
    """Of tensors and numbers, of a list, or of a ``ResultTypeState``, which is a list here."""

    def of_all(values: list[Value]) -> Value:
        flat = [one for value in values for one in _items_or_itself(value)]
        return promotion.result_type(walk.paths, [walk.wrapped(value) for value in flat])

    is_list = any(isinstance(one, Items) for one in alternatives_of(call.values[0]))
    return walk.paths.each_of(call.values, of_all) if is_list else of_all(call.values)


def _items_or_itself(value: Value) -> tuple[Value, ...]:
    return value.values if isinstance(value, Items) else (value,)


def _with_operand(walk: AtenWalk, call: Call) -> Value:
    operand, state = call.values
    wrapped = walk.wrapped(operand)
    return walk.paths.each(state, lambda one: Items((*getattr(one, "values", ()), wrapped)))


def _gpu_properties(walk: AtenWalk, call: Call) -> Value:
    """The generation of the GPU is a condition of a row, like a build's macro."""
    fields = []
    for part in ("major", "minor"):
        doubt = Doubt("build-condition", f"{part} compute capability", walk.paths.place)
        fields.append((part, Unknown(doubt, identity=("#if", doubt.text), is_integer=True)))
    return Record(GPU_PROPERTIES, tuple(fields), SIZE)


def _or_default(default: Value) -> Callable[[AtenWalk, Call], Value]:
    def run(walk: AtenWalk, call: Call) -> Value:
        given = call.values[0]
        return walk.paths.either_way(
            walk.operations.is_given(given), lambda: given, lambda: default or walk.own_device
        )

    return run


def _first_or_nothing(walk: AtenWalk, call: Call) -> Value:
    return call.values[0] if call.arguments else NOTHING


def _list_of_sizes(walk: AtenWalk, call: Call) -> Value:
    is_copy = len(call.values) == 1 and isinstance(call.values[0], Items)
    return call.values[0] if is_copy else Items((Unknown(is_integer=True),), is_exact=False)


def _promote_types(walk: AtenWalk, call: Call) -> Value:
    return promotion.promoted(walk.paths, *call.values)


def _accumulated_in(walk: AtenWalk, call: Call) -> Value:
    """The second argument is a device, or whether that is a GPU."""
    dtype, device = call.values
    return promotion.mapped(walk.paths, dtype, _ON_CPU if device in (False, CPU) else _ON_GPU)


def _can_cast(walk: AtenWalk, call: Call) -> Value:
    return walk.paths.boolean(promotion.can_cast(walk.paths, *call.values))


_FUNCTIONS: dict[str, Callable[[AtenWalk, Call], Value]] = {
    **dict.fromkeys(["make_tensor", "make_tensor_base", "empty_generic"], _new_tensor),
    **dict.fromkeys(["empty_strided_generic", "empty_generic_symint"], _new_tensor),
    **dict.fromkeys(["promoteTypes", "promote_types"], _promote_types),
    **dict.fromkeys(["canCast", "can_cast"], _can_cast),
    **dict.fromkeys(["getCurrentDeviceProperties", "getDeviceProperties"], _gpu_properties),
    **dict.fromkeys(
        ["OptionalTensorRef", "OptionalScalarRef", "ExclusivelyOwned"], _first_or_nothing
    ),
    **dict.fromkeys(["wrapped_scalar_tensor", "scalar_to_tensor"], _wrapped),
    # Tuning only chooses between the same kernels, and is off unless it is asked for.
    "getTuningContext": lambda walk, call: Record(None, (("IsTunableOpEnabled", _NEVER),), SIZE),
    "toComplexType": lambda walk, call: promotion.mapped(
        walk.paths, call.values[0], promotion.as_complex
    ),
    **dict.fromkeys(["DimVector", "SymDimVector"], _list_of_sizes),
    "irange": _irange,
    "multiply_integers": lambda walk, call: SIZE,
    "toAccumulateType": _accumulated_in,
    "OptionalIntArrayRef": _first_or_nothing,
    "result_type": _result_type,
    "ResultTypeState": lambda walk, call: Items(()),
    "update_result_type_state": _with_operand,
    "dtype_or_default": _or_default(Dtype(DEFAULT_DTYPE)),
    "layout_or_default": _or_default(STRIDED),
    "device_or_default": _or_default(None),
    "pinned_memory_or_default": _or_default(0.0),
    "get_default_complex_dtype": lambda walk, call: Dtype("complex64"),
}


def method_of_tensor(walk: AtenWalk, tensor: Tensor, call: Call) -> Value:
    """None for a method that is the same in any C++ code."""
    name = call.name
    if name in _NEVER_TRUE:
        return False
    if name == "layout":
        return STRIDED
    if name in ("unsafeGetTensorImpl", "getIntrusivePtr"):
        return Record(TENSOR_IMPL, (("tensor", tensor),), CHOSEN_BY_CALLER)
    if name in ("storage", "names", "opt_names", "key_set", "toString", "_set_neg", "_set_zero"):
        return CHOSEN_BY_CALLER
    if name == "_set_conj":  # only a complex tensor can have that flag
        is_cleared = walk.sets.complement(walk.truth(call.values[0]))
        walk.paths.keep(
            walk.sets.either(is_cleared, walk.paths.where(tensor.dtype, properties.COMPLEX))
        )
        return DONE
    if name in ("_fw_grad", "grad"):
        return UNDEFINED_TENSOR
    if name in ("get", "getTensorRef", "toTensor", "expect_contiguous"):
        return replace(tensor, is_optional=False)
    if name in ("dim", "ndimension") and walk.assumes_dimensions and not walk.paths.is_checking:
        # Many kernels copy a tensor without dimensions, whatever its dtype.
        return replace(SIZE, identity=(tensor.shape, "dim", ()) if tensor.shape else None)
    return None


def method_of_insides(walk: AtenWalk, insides: Record, call: Call) -> Value:
    tensor = walk.one_tensor(walk.part(insides, "tensor"))
    if call.name == "is_wrapped_number":
        return tensor.is_number
    if call.name == "get":
        return insides
    return tensor.dtype if call.name == "dtype" else CHOSEN_BY_CALLER


def method_of_options(walk: AtenWalk, options: Options, call: Call) -> Value:
    if call.name == "has_dtype":
        return walk.paths.boolean(walk.operations.is_given(options.dtype))
    if call.name == "dtype_opt":
        return options.dtype or NOTHING
    if call.name == "dtype" and not call.arguments and not call.templates:
        return walk.torch.or_else(options.dtype, Dtype(DEFAULT_DTYPE))
    if call.name == "type_equal":
        other = walk.one_options(call.values[0])
        return walk.paths.boolean(walk.operations.compare("==", options.dtype, other.dtype))
    if call.name == "merge_in":
        other = walk.one_options(call.values[0])
        dtype = walk.torch.or_else(other.dtype, options.dtype or NOTHING)
        return Options(dtype, other.device or options.device)
    if call.name == "merge_memory_format":
        return options
    if call.name.startswith("has_"):
        return CHOSEN_BY_CALLER
    if call.name in ("layout", "layout_opt") and not call.arguments:
        return STRIDED
    if call.name in ("is_sparse", "is_sparse_csr", "is_sparse_compressed"):
        return False
    return None


def method_of_number(walk: AtenWalk, number: Value, call: Call) -> Value:
    """The methods of ``Scalar``, or None for any other."""
    paths = walk.paths
    if call.name in ("get", "materialize") and not call.arguments:  # of a reference to it
        return number
    if call.name == "equal" and len(call.values) == 1:
        return paths.boolean(walk.operations.compare("==", number, call.values[0]))
    is_plain = isinstance(number, Unknown) and not (number.doubt and number.subjects)
    if call.name not in _ASKS_KIND_OF_NUMBER or not (is_plain or is_constant(number)):
        return None
    kinds = _ASKS_KIND_OF_NUMBER[call.name]
    if call.name == "isIntegral" and call.values != [False]:
        kinds |= properties.BOOL
    return paths.boolean(paths.where(promotion.kind_of_number(paths, number), kinds))
