"""How Python spells dtypes, and what a dtype or a device can be asked."""

from __future__ import annotations

import re
from functools import partial

from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels.runs import Runs
from sphinxext_opdocs.analysis.kernels.values import RUN_TIME, Dtype, Symbol, Unknown, Value
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import Imported, TypeInfo
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk

_NAMED = properties.EVERY_DTYPE - {properties.OTHER}
#: These are also the names of the methods that convert a tensor.
SHORT_NAMES = {
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "bfloat16": "bfloat16",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "bool": "bool",
    "chalf": "complex32",
    "cfloat": "complex64",
    "cdouble": "complex128",
}
_UNUSUAL = re.compile(r"(u?int[1-7]|float\d_\w+|quint\dx\d|bits\d\w*)")
_TRITON_NAMES = {
    "int1": "bool",
    "float8e4nv": "float8_e4m3fn",
    "float8e4b8": "float8_e4m3fnuz",
    "float8e5": "float8_e5m2",
    "float8e5b16": "float8_e5m2fnuz",
}
PREDICATES = {
    "is_floating_point": properties.FLOATING,
    "is_complex": properties.COMPLEX,
    "is_signed": properties.SIGNED,
}
#: The largest number and the step after 1, of the dtypes for which ``finfo`` is worked out.
_FLOAT_LIMITS = {
    "float16": (65504.0, 2.0**-10),
    "bfloat16": (3.3895313892515355e38, 2.0**-7),
    "float32": (3.4028234663852886e38, 2.0**-23),
    "float64": (1.7976931348623157e308, 2.0**-52),
    "float8_e4m3fn": (448.0, 2.0**-3),
    "float8_e5m2": (57344.0, 2.0**-2),
}


def dtype_named(dotted: str) -> Dtype | None:
    """The dtype that a name such as ``torch.half`` or ``triton.language.int1`` stands for."""
    module, _, name = dotted.rpartition(".")
    if module == "torch":
        name = SHORT_NAMES.get(name, name)
        if name not in _NAMED:
            return Dtype(properties.OTHER) if _UNUSUAL.fullmatch(name) else None
        return Dtype(name)
    if module in ("triton.language", "triton.language.core"):
        name = _TRITON_NAMES.get(name, name)
        return Dtype(name) if name in _NAMED else None
    return None


def is_among(walk: Walk, dtype: Value, names: frozenset[str]) -> Runs:
    """Like ``Paths.where``, but in doubt about a dtype that has no name here."""
    paths = walk.paths
    if dtype == Dtype(properties.OTHER):
        return paths.ask(paths.unknown("computed-from-dtype"))
    return paths.where(dtype, names)


def attribute_of_dtype(walk: Walk, dtype: Value, name: str) -> Value:
    paths = walk.paths
    walk.fail(Imported("builtins.AttributeError"), _is_absent(walk, dtype))
    if name in PREDICATES:
        return paths.boolean(is_among(walk, dtype, PREDICATES[name]))
    if name == "itemsize":
        return paths.by_dtype(dtype, properties.size_of)
    return paths.unknown("computed-from-dtype", name, dtype)


def _is_absent(walk: Walk, dtype: Value) -> Runs:
    return walk.sets.complement(walk.operations.is_given(dtype))


def text_of(walk: Walk, dtype: Value) -> Value:
    """``str(dtype)``."""
    return walk.paths.by_dtype(dtype, lambda name: f"torch.{name}" if name in _NAMED else None)


def type_info(walk: Walk, kind: str, dtype: Value) -> Value:
    """``torch.finfo(dtype)`` or ``torch.iinfo(dtype)``, each of which refuses the other's."""
    paths = walk.paths
    if isinstance(dtype, Unknown):
        return walk.doubtful("unknown-value", kind, dtype)
    takes = properties.FLOATING | properties.COMPLEX if kind == "finfo" else properties.INTEGRAL
    uncertain = properties.QUANTIZED | {properties.OTHER}
    walk.fail(
        Imported("builtins.TypeError"), walk.sets.complement(paths.where(dtype, takes | uncertain))
    )
    is_certain = paths.where(dtype, takes)
    paths.may_fail(paths.doubt("torch-call", kind), paths.subjects(dtype), unless=is_certain)
    return TypeInfo(dtype)


def attribute_of_type_info(walk: Walk, dtype: Value, name: str) -> Value:
    return dtype if name == "dtype" else walk.paths.by_dtype(dtype, partial(_limit, name))


def _limit(attribute: str, dtype: str) -> Value:
    dtype = properties.REAL_PART.get(dtype, dtype)
    bits = 8 * (properties.size_of(dtype) or 0)
    if dtype in properties.INTEGRAL:
        lowest = -(1 << bits - 1) if dtype in properties.SIGNED else 0
        return {"bits": bits, "min": lowest, "max": lowest + (1 << bits) - 1}.get(attribute)
    if dtype in _FLOAT_LIMITS:
        largest, step = _FLOAT_LIMITS[dtype]
        return {"bits": bits, "min": -largest, "max": largest, "eps": step}.get(attribute)
    return bits if attribute == "bits" and dtype in properties.FLOATING else None


def device_named(walk: Walk, value: Value) -> Value:
    """The device for ``"cuda:0"``, for a device, or for a GPU's index."""
    if isinstance(value, str):
        return Symbol("device", value.partition(":")[0])
    is_index = isinstance(value, int) or getattr(value, "family", "") == "device index"
    if is_index:
        return Symbol("device", "cuda") if walk.device.name == "cpu" else walk.device
    return value if isinstance(value, Symbol) else Unknown(RUN_TIME)


def attribute_of_device(device: Symbol, name: str) -> Value:
    if name == "type" and not device.name.startswith("privateuse"):
        return device.name
    if name == "index":
        return Symbol("device index", device.name)
    return Unknown(RUN_TIME, identity=(device.name, name))
