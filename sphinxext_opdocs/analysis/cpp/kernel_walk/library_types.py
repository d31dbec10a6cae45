"""The types, traits and constants of the language, the standard library and torch."""

from __future__ import annotations

from collections.abc import Callable

from sphinxext_opdocs.analysis.cpp.kernel_walk import dtype_spellings
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import ElementType, NamedType
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import NOTHING, Choice, Dtype, Symbol, Unknown, Value

#: A name that starts with one of these, and has no other namespaces in it, is torch's or C++'s own.
LIBRARY_NAMESPACES = frozenset(
    ["at", "c10", "torch", "std", "caffe2", "stable", "headeronly", "impl", "autograd", "util"]
)
TENSOR_TYPES = frozenset(["Tensor", "TensorBase", "TensorArg", "Variable", "MaybeOwned"])
LIST_TYPES = frozenset(
    "vector array set unordered_set initializer_list ArrayRef SmallVector List TensorList "
    "ITensorListRef variable_list tensor_list IntArrayRef SymIntArrayRef tuple pair".split()
)
MAP_TYPES = frozenset(["map", "unordered_map", "flat_hash_map"])
#: The identity of a list of pairs that is a map.
MAP = Symbol("library", "map")
#: No other type is the same as one of these.
_DISTINCT_TYPES = (
    TENSOR_TYPES | LIST_TYPES | MAP_TYPES | {"void", "char", "long long", "optional", "*"}
)
_OTHER_TYPES = frozenset(
    "TensorOptions ScalarType Dtype TypeMeta Device DeviceType Scalar SymInt string string_view "
    "function AutogradContext DispatchKeySet dim3".split()
)
#: The sizes of types that no tensor has.
_SIZES = {"char": 1, "long long": 8, "unsigned long long": 8, "*": 8, "__half": 2, "half": 2}

#: Their argument is their result, as ``const`` and references are not tracked.
_IDENTITIES = frozenset(
    "decay remove_cv remove_const remove_reference remove_cvref add_const type_identity".split()
)
_BUILT_IN_FLOATS = frozenset(["float32", "float64"])
_BUILT_IN_INTEGERS = properties.INTEGRAL | properties.BOOL
#: The traits that ask something of one type, each with the dtypes that it is true of.
_PREDICATES = {
    "is_integral": _BUILT_IN_INTEGERS,
    "is_floating_point": _BUILT_IN_FLOATS,
    "is_arithmetic": _BUILT_IN_INTEGERS | _BUILT_IN_FLOATS,
    "is_signed": (_BUILT_IN_INTEGERS | _BUILT_IN_FLOATS) & properties.SIGNED,
    "is_unsigned": _BUILT_IN_INTEGERS - properties.SIGNED,
    "is_complex": properties.COMPLEX,
    "is_reduced_floating_point": frozenset(["float16", "bfloat16"]),
}
_COMPUTED_IN_FLOAT = {
    **dict.fromkeys(["float16", "bfloat16", *properties.FLOAT8], "float32"),
    "complex32": "complex64",
}


def constant(name: str, qualifier: tuple[str, ...]) -> Value:
    """The value of a constant such as ``at::kHalf``, or None if the name is none."""
    if dtype := dtype_spellings.dtype_of_constant(name, qualifier):
        return Dtype(dtype)
    if device := dtype_spellings.device_of_constant(name, qualifier):
        return Symbol("device", device)
    return NOTHING if name in ("nullopt", "nullptr", "NULL") else None


def knows(name: str) -> bool:
    stem = name.removesuffix("_v").removesuffix("_t")
    return name in _TYPE_NAMES or stem in _TRAIT_NAMES


def named(walk: Walk, name: str, arguments: tuple[Value, ...]) -> Value:
    """The type ``name<arguments>`` or the value of such a trait, or None if it is not known."""
    if name in dtype_spellings.CPP_TYPES:
        return ElementType(Dtype(dtype_spellings.CPP_TYPES[name]))
    if name in ("true_type", "false_type"):
        return _with_value(name == "true_type")
    if name in _DISTINCT_TYPES or name in _OTHER_TYPES or name in _SIZES:
        return NamedType(name, arguments)
    if not arguments:
        return None
    stem = name.removesuffix("_v").removesuffix("_t")
    if (value := _trait_value(walk, stem, arguments)) is not None:
        return value if name.endswith("_v") else _with_value(value)
    if (type_ := _trait_type(walk, stem, arguments)) is not None:
        is_alias = name.endswith("_t") or name in ("complex", "opmath_type", "acc_type")
        return type_ if is_alias else NamedType("type_identity", (type_,))
    return None


def member_of(type_: Value, name: str) -> Value:
    """``value`` or ``type`` of a trait, or None."""
    if not isinstance(type_, NamedType) or type_.declarations or not type_.arguments:
        return None
    is_known = (type_.name, name) in (("integral_constant", "value"), ("type_identity", "type"))
    return type_.arguments[-1] if is_known else None


def _with_value(value: Value) -> NamedType:
    return NamedType("integral_constant", (value,))


def _trait_value(walk: Walk, name: str, arguments: tuple[Value, ...]) -> Value:
    first, last = arguments[0], arguments[-1]
    if name in ("is_same", "same_as"):
        return walk.paths.boolean(same_type(walk, first, last))
    if name in _PREDICATES:
        if isinstance(first, NamedType) and first.declarations:
            return False
        return walk.paths.boolean(walk.paths.where(dtype_of(walk, first), _PREDICATES[name]))
    if name in ("integral_constant", "bool_constant"):
        return last
    return dtype_of(walk, first) if name == "CppTypeToScalarType" else None


def _trait_type(walk: Walk, name: str, arguments: tuple[Value, ...]) -> Value:
    first = arguments[0]
    if name in _IDENTITIES:
        return first
    if name == "conditional" and len(arguments) == 3:
        holds = walk.operations.truth(first)
        return walk.paths.either_way(holds, lambda: arguments[1], lambda: arguments[2])
    if name == "enable_if":
        return arguments[1] if len(arguments) > 1 else NamedType("void")
    if name == "remove_pointer":
        is_pointer = isinstance(first, NamedType) and first.name == "*"
        return first.arguments[0] if isinstance(first, NamedType) and is_pointer else first
    if name in ("ScalarTypeToCPPType", "ScalarTypeToCPPTypeT"):
        return ElementType(first)
    if name == "acc_type" and len(arguments) == 2 and isinstance(arguments[1], int):
        is_cuda = bool(arguments[1])
        return _mapped(walk, first, lambda dtype: accumulated_in(dtype, is_cuda=is_cuda))
    mapping = _TYPE_MAPPINGS.get(name)
    return _mapped(walk, first, mapping) if mapping else None


def computed_in(dtype: str) -> str:
    """The dtype in which torch does arithmetic on this one."""
    return _COMPUTED_IN_FLOAT.get(dtype, dtype)


_TYPE_MAPPINGS: dict[str, Callable[[str], str | None]] = {
    "complex": dtype_spellings.COMPLEX_OF.get,
    "opmath_type": computed_in,
    "scalar_value_type": lambda dtype: properties.REAL_PART.get(dtype, dtype),
}


_TYPE_NAMES = {*dtype_spellings.CPP_TYPES, *_DISTINCT_TYPES, *_OTHER_TYPES, *_SIZES}
_TRAIT_NAMES = {
    *_PREDICATES,
    *_IDENTITIES,
    *_TYPE_MAPPINGS,
    *("true_type", "false_type", "is_same", "same_as", "integral_constant", "bool_constant"),
    *("conditional", "enable_if", "remove_pointer", "acc_type", "CppTypeToScalarType"),
    *("ScalarTypeToCPPType", "ScalarTypeToCPPTypeT"),
}


def accumulated_in(dtype: str, *, is_cuda: bool) -> str | None:
    if dtype in properties.INTEGRAL:
        return "int64" if dtype in ("uint8", *properties.SIGNED) else None
    wider = {} if is_cuda else {"float32": "float64", "complex64": "complex128"}
    return wider.get(dtype) or computed_in(dtype)


def _mapped(walk: Walk, type_: Value, mapping: Callable[[str], str | None]) -> ElementType:
    return ElementType(mapped_dtype(walk, dtype_of(walk, type_), mapping))


def mapped_dtype(walk: Walk, dtype: Value, mapping: Callable[[str], str | None]) -> Value:
    return walk.paths.by_dtype(dtype, lambda name: Dtype(new) if (new := mapping(name)) else None)


def dtype_of(walk: Walk, type_: Value) -> Value:
    """The dtype that goes with a C++ type."""
    if isinstance(type_, Choice):
        return walk.paths.each(type_, lambda alternative: dtype_of(walk, alternative))
    if isinstance(type_, ElementType):
        return type_.dtype
    if isinstance(type_, Unknown) and type_.doubt and type_.doubt.cause != "run-time":
        return Unknown(type_.doubt, type_.subjects)
    name = type_.name if isinstance(type_, NamedType) else ""
    return walk.paths.unknown("unknown-name" if name else "unknown-value", name, type_)


def size_of(walk: Walk, type_: Value) -> Value:
    if isinstance(type_, Choice):
        return walk.paths.each(type_, lambda alternative: size_of(walk, alternative))
    if isinstance(type_, ElementType):
        return walk.paths.by_dtype(type_.dtype, properties.size_of)
    if isinstance(type_, NamedType) and type_.name in _SIZES:
        return _SIZES[type_.name]
    if isinstance(type_, Unknown) and type_.doubt:
        return Unknown(type_.doubt, type_.subjects)
    return walk.paths.unknown("run-time", "sizeof", type_)


def same_type(walk: Walk, one: Value, other: Value) -> Runs:
    """The runs in which two types, or two other template arguments, are the same."""
    paths = walk.paths
    if isinstance(one, Choice):
        return paths.select(one, lambda alternative: same_type(walk, alternative, other))
    if isinstance(other, Choice):
        return paths.select(other, lambda alternative: same_type(walk, one, alternative))
    if isinstance(one, ElementType) and isinstance(other, ElementType):
        return walk.operations.same_dtype(one.dtype, other.dtype)
    if not isinstance(one, (ElementType, NamedType)) or not isinstance(
        other, (ElementType, NamedType)
    ):
        if isinstance(one, Unknown) or isinstance(other, Unknown):
            doubts = [side.doubt for side in (one, other) if isinstance(side, Unknown)]
            doubt = next(filter(None, doubts), paths.doubt("unknown-value"))
            return paths.ask(Unknown(doubt, paths.subjects(one, other)))
        return walk.operations.compare("==", one, other)
    if isinstance(one, NamedType) and isinstance(other, NamedType) and one.name == other.name:
        same = ALL_RUNS if len(one.arguments) == len(other.arguments) else NO_RUNS
        for pair in zip(one.arguments, other.arguments, strict=False):
            same = walk.sets.both(same, same_type(walk, *pair))
        return same
    vague = [side.name for side in (one, other) if isinstance(side, NamedType) and _is_vague(side)]
    if not vague:
        return NO_RUNS
    return paths.ask(
        Unknown(paths.doubt("unknown-name", vague[0]), frozenset(paths.dtype_variables))
    )


def _is_vague(type_: NamedType) -> bool:
    """Whether it could be another name for some other type."""
    is_known = type_.name in _DISTINCT_TYPES or type_.name in _OTHER_TYPES or type_.name in _SIZES
    return not type_.declarations and not is_known and type_.name != "integral_constant"
