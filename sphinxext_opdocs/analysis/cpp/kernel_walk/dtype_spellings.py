"""How C++ spells dtypes, and which ones torch's dispatch macros have a case for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import Group, Items, split, words_in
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
_FLOATING, _QUANTIZED = ("float32", "float64"), ("qint8", "quint8", "qint32")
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
_FAMILY_MACRO = re.compile(rf"AT_DISPATCH_(CASE_)?({'|'.join(_FAMILIES)})(_AND(\d?))?")
_TAKES_NO_DENSE_TENSOR = re.compile(r"k?(QU?Int|Bits|U?Int[1-7]$|Float4)")
#: Stands for the dtypes that no table has a column for.
OTHER = "other"


class Case(NamedTuple):
    #: None when they cannot be made out.
    dtypes: frozenset[str] | None
    #: What the body calls the C++ type.
    alias: str
    body: Items


def cpp_type(words: list[str]) -> str | None:
    named = [word for word in words if word not in ("const", "at", "c10", "torch", "std", "::")]
    if named[:2] == ["complex", "<"]:
        return {"float": "complex64", "double": "complex128"}.get(named[2])
    return _CPP_TYPES.get(named[0]) if len(named) == 1 else None


def constant(words: list[str]) -> str | None:
    """Of ``at::kHalf``, ``ScalarType::Half`` and the like."""
    name = words[-1] if words else ""
    if "ScalarType" not in words[:-1] and not (name[:1] == "k" and name[1:2].isupper()):
        return None
    if _TAKES_NO_DENSE_TENSOR.match(name):
        return dtypes.from_spelling(name.removeprefix("k")) or OTHER
    return dtypes.from_spelling(name.removeprefix("k"))


def dispatch(macro: str, arguments: list[Items]) -> tuple[Items, list[Case]] | None:
    """What a macro of torch switches on, and its cases."""
    family = _FAMILY_MACRO.fullmatch(macro)
    extras = _extra_count(family) if family else 0
    if len(arguments) < extras + 3:
        return None
    if family and not family[1]:
        return arguments[extras], [_family_case(family, arguments)]
    if macro in ("AT_DISPATCH_V2", "THO_DISPATCH_V2"):
        listed = [_listed(argument) for argument in arguments[3:]]
        return arguments[0], [Case(found, "scalar_t", arguments[2]) for found in listed]
    if macro in ("AT_DISPATCH_SWITCH", "THO_DISPATCH_SWITCH"):
        return arguments[0], list(_cases(arguments[2]))
    return None


def _cases(items: Items) -> Iterator[Case]:
    items = [item for item in items if item != ";"]
    for macro, group in zip(items[::2], [*items[1::2], ""], strict=False):
        arguments = split(group.items, ",") if isinstance(group, Group) else []
        if len(arguments) > 1 and macro in ("AT_DISPATCH_CASE", "THO_DISPATCH_CASE"):
            yield Case(_listed(arguments[0]), "scalar_t", arguments[-1])
        elif len(arguments) > 2 and str(macro).endswith("_PRIVATE_CASE_TYPE_USING_HINT"):
            yield Case(_listed(arguments[0]), "".join(words_in(arguments[1])), arguments[-1])
        elif arguments and isinstance(macro, str) and (family := _FAMILY_MACRO.fullmatch(macro)):
            yield _family_case(family, arguments)
        else:
            yield Case(None, "", [])


def _extra_count(family: re.Match[str]) -> int:
    return int(family[4] or 1) if family[3] else 0


def _family_case(family: re.Match[str], arguments: list[Items]) -> Case:
    extras = [constant(words_in(argument)) for argument in arguments[: _extra_count(family)]]
    found = None if None in extras else frozenset([*_FAMILIES[family[2]], *filter(None, extras)])
    return Case(found, "index_t" if family[2] == "INDEX_TYPES" else "scalar_t", arguments[-1])


def _listed(items: Items) -> frozenset[str] | None:
    words = words_in(items)
    family = _FAMILIES.get("".join(words).removeprefix("AT_"))
    single = constant(words)
    return frozenset(family) if family else frozenset([single]) if single else None
