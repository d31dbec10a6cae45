"""The dtype vocabulary: torch's names, for every kind of source."""

from __future__ import annotations

import re
from collections.abc import Iterable

INTEGERS = ("uint8", "int8", "int16", "int32", "int64")
FLOATS = ("float16", "bfloat16", "float32", "float64")
COMPLEX = ("complex64", "complex128")
WIDE_UNSIGNED = ("uint16", "uint32", "uint64")
FLOAT8 = ("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz")

#: These get a column each; the others share one.
COMMON = ("bool", *INTEGERS, *FLOATS, *COMPLEX)
RARE = (*WIDE_UNSIGNED, *FLOAT8, "complex32")
MEASURED = (*COMMON, *RARE)
#: Sources may name these, and no call is made with them.
_UNMEASURED = (
    *("int2", "int4", "uint2", "uint4", "float4_e2m1fn", "float8_e8m0fnu", "string"),
    *("float6e2m3", "float6e3m2"),
    *("qint8", "quint8", "qint32"),
)

_RANK = {name: rank for rank, name in enumerate(MEASURED)}
_GROUPS = {
    "integers": INTEGERS,
    "floats": FLOATS,
    "complex": COMPLEX,
    "uint16/32/64": WIDE_UNSIGNED,
    "float8": FLOAT8,
}


def ordered(names: Iterable[str]) -> tuple[str, ...]:
    """*names* without repeats, in the order of the columns. Unknown ones come last."""
    return tuple(sorted(set(names), key=lambda name: (_RANK.get(name, len(_RANK)), name)))


def in_brief(names: Iterable[str]) -> str:
    """The names in a few words, with a complete family as one word, such as "floats"."""
    words = list(ordered(names))
    for word, members in {"all common": COMMON, **_GROUPS}.items():
        if set(members) <= set(words):
            words[words.index(members[0])] = word
            words = [other for other in words if other not in members]
    return ", ".join(words)


def common_in_brief(names: Iterable[str]) -> str:
    """Like ``in_brief``, but rare dtypes are named only if there are no others."""
    given = set(names)
    return in_brief(given.intersection(COMMON) or given)


#: How C++, ONNX and people's tables spell each dtype.
_SPELLINGS = {
    **{name: name for name in (*MEASURED, *_UNMEASURED)},
    **{f"{short}{bits}": f"float{bits}" for short in ("f", "fp") for bits in (16, 32, 64)},
    **{f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "bf16": "bfloat16",
    "byte": "uint8",
    "char": "int8",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "chalf": "complex32",
    "cfloat": "complex64",
    "cdouble": "complex128",
    "boolean": "bool",
    "complexhalf": "complex32",
    "complexfloat": "complex64",
    "complexdouble": "complex128",
    "c32": "complex32",
    "c64": "complex64",
    "c128": "complex128",
}
_BY_LETTERS = {spelling.replace("_", ""): name for spelling, name in _SPELLINGS.items()}


def from_spelling(text: str) -> str | None:
    """torch's name for ``half``, ``FP16``, ``torch.float16``, ``float8e5m2`` and the like."""
    letters = re.sub(r"^torch\.|[\s_-]", "", text.strip().lower())
    return _BY_LETTERS.get(letters.replace("fp8", "float8"))
