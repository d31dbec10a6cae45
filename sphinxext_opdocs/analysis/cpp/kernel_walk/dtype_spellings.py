"""How C++ spells dtypes, and which ones torch's dispatch macros have a case for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import Group, Items, split, words_in
from sphinxext_opdocs.analysis.kernels.dtype_facts import OTHER
from sphinxext_opdocs.model import dtypes

_CPP_TYPES = {
    **{f"{name}_t": name for name in (*dtypes.INTEGERS, *dtypes.WIDE_UNSIGNED)},
    "float": "float32",
    "double": "float64",
    "bool": "bool",
    "Half": "float16",
    "int": "int32",
    "long": "int64",
    "short": "int16",
    "BFloat16": "bfloat16",
    **{name.capitalize(): name for name in dtypes.FLOAT8},
}
_FLOATING = ("float32", "float64")
_QUANTIZED = ("qint8", "quint8", "qint32")
#: The dtypes of ``AT_DISPATCH_FLOATING_TYPES`` and its like, by the end of the macro's name.
_FAMILIES = {
    "FLOATING_TYPES": _FLOATING,
    "FLOATING_TYPES_AND_HALF": (*_FLOATING, "float16"),
    "REDUCED_FLOATING_TYPES": ("float16", "bfloat16"),
    "COMPLEX_TYPES": dtypes.COMPLEX,
    "FLOATING_AND_COMPLEX_TYPES": (*_FLOATING, *dtypes.COMPLEX),
    "INTEGRAL_TYPES": dtypes.INTEGERS,
    "INTEGRAL_TYPES_V2": (*dtypes.INTEGERS, *dtypes.WIDE_UNSIGNED),
    "BAREBONES_UNSIGNED_TYPES": dtypes.WIDE_UNSIGNED,
    "ALL_TYPES": (*dtypes.INTEGERS, *_FLOATING),
    "ALL_TYPES_AND_HALF": (*dtypes.INTEGERS, *_FLOATING, "float16"),
    "ALL_TYPES_AND_COMPLEX": (*dtypes.INTEGERS, *_FLOATING, *dtypes.COMPLEX),
    "FLOAT8_TYPES": (*dtypes.FLOAT8, "float8_e8m0fnu"),
    "INDEX_TYPES": ("int32", "int64"),
    "QINT_TYPES": _QUANTIZED,
}
#: With ``_AND`` or ``_AND2``, the macro's first one or two arguments are further dtypes.
_FAMILY_MACRO = re.compile(
    rf"AT_DISPATCH_(?P<case>CASE_)?(?P<family>{'|'.join(_FAMILIES)})(?P<extras>_AND(?P<count>\d?))?"
)
#: A dtype's constant that no ordinary tensor has: quantized, raw bits, or less than a byte.
_UNUSUAL_CONSTANT = re.compile(r"k?(QU?Int|Bits|U?Int[1-7]$|Float4)")
_QUALIFIERS = ("const", "at", "c10", "torch", "std", "::")
_COMPLEX_TYPES = {"float": "complex64", "double": "complex128"}
#: Every dispatch macro takes the dtype to switch on, a name for error messages, and the code.
_DISPATCH_ARGUMENT_COUNT = 3


class Case(NamedTuple):
    """The code that a dispatch macro runs for some dtypes."""

    #: None when they cannot be made out.
    dtypes: frozenset[str] | None
    #: What the body calls the C++ type, such as ``scalar_t``.
    alias: str
    body: Items


class Dispatch(NamedTuple):
    """A use of one of torch's dispatch macros."""

    #: The expression that is switched on.
    subject: Items
    cases: list[Case]


def dtype_of_type(words: list[str]) -> str | None:
    """The dtype of a C++ type such as ``float``, ``at::Half`` or ``c10::complex<double>``."""
    unqualified = [word for word in words if word not in _QUALIFIERS]
    if unqualified[:2] == ["complex", "<"]:
        return _COMPLEX_TYPES.get(unqualified[2])
    if len(unqualified) == 1:
        return _CPP_TYPES.get(unqualified[0])
    return None


def dtype_of_constant(words: list[str]) -> str | None:
    """The dtype of a constant such as ``at::kHalf`` or ``ScalarType::Half``."""
    if not words:
        return None
    *qualifiers, name = words
    is_k_constant = len(name) > 1 and name[0] == "k" and name[1].isupper()
    if not is_k_constant and "ScalarType" not in qualifiers:
        return None
    dtype = dtypes.from_spelling(name.removeprefix("k"))
    if dtype is None and _UNUSUAL_CONSTANT.match(name):
        return OTHER
    return dtype


def parse_dispatch(macro: str, arguments: list[Items]) -> Dispatch | None:
    """Take a dispatch macro apart. The result is None if *macro* is not one of torch's."""
    family = _FAMILY_MACRO.fullmatch(macro)
    extra_count = _extra_count(family) if family else 0
    if len(arguments) < extra_count + _DISPATCH_ARGUMENT_COUNT:
        return None
    if family and not family["case"]:
        return Dispatch(arguments[extra_count], [_family_case(family, arguments)])
    subject, _name, code, *listed = arguments
    if macro in ("AT_DISPATCH_V2", "THO_DISPATCH_V2"):
        return Dispatch(subject, [Case(_dtypes_of(entry), "scalar_t", code) for entry in listed])
    if macro in ("AT_DISPATCH_SWITCH", "THO_DISPATCH_SWITCH"):
        return Dispatch(subject, list(_switch_cases(code)))
    return None


def _switch_cases(code: Items) -> Iterator[Case]:
    """The cases inside ``AT_DISPATCH_SWITCH``, where macro names and their arguments alternate."""
    items = [item for item in code if item != ";"]
    for name, group in zip_longest(items[::2], items[1::2]):
        macro = name if isinstance(name, str) else ""
        arguments = split(group.items, ",") if isinstance(group, Group) else []
        family = _FAMILY_MACRO.fullmatch(macro)
        if len(arguments) > 1 and macro in ("AT_DISPATCH_CASE", "THO_DISPATCH_CASE"):
            yield Case(_dtypes_of(arguments[0]), "scalar_t", arguments[-1])
        elif len(arguments) > 2 and macro.endswith("_PRIVATE_CASE_TYPE_USING_HINT"):
            alias = "".join(words_in(arguments[1]))
            yield Case(_dtypes_of(arguments[0]), alias, arguments[-1])
        elif arguments and family:
            yield _family_case(family, arguments)
        else:
            yield Case(None, "", [])


def _extra_count(family: re.Match[str]) -> int:
    """How many dtypes the macro takes besides those of its family."""
    if not family["extras"]:
        return 0
    return int(family["count"] or 1)


def _family_case(family: re.Match[str], arguments: list[Items]) -> Case:
    alias = "index_t" if family["family"] == "INDEX_TYPES" else "scalar_t"
    body = arguments[-1]
    taken = set(_FAMILIES[family["family"]])
    for argument in arguments[: _extra_count(family)]:
        extra = dtype_of_constant(words_in(argument))
        if extra is None:
            return Case(None, alias, body)
        taken.add(extra)
    return Case(frozenset(taken), alias, body)


def _dtypes_of(items: Items) -> frozenset[str] | None:
    """The dtypes of a family such as ``AT_FLOATING_TYPES``, or of one constant."""
    words = words_in(items)
    if family := _FAMILIES.get("".join(words).removeprefix("AT_")):
        return frozenset(family)
    if dtype := dtype_of_constant(words):
        return frozenset([dtype])
    return None
