"""The dtype vocabulary: torch's names, for every kind of source."""

from __future__ import annotations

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

_RANK = {name: rank for rank, name in enumerate(MEASURED)}
_GROUPS = {
    "integers": INTEGERS,
    "floats": FLOATS,
    "complex": COMPLEX,
    "uint16/32/64": WIDE_UNSIGNED,
    "float8": FLOAT8,
}


def ordered(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names), key=lambda name: (_RANK.get(name, len(_RANK)), name)))


def in_brief(names: Iterable[str]) -> str:
    """The names in a few words, with each complete family as one word."""
    words = list(ordered(names))
    for word, members in {"all common": COMMON, **_GROUPS}.items():
        if set(members) <= set(words):
            words[words.index(members[0])] = word
            words = [other for other in words if other not in members]
    return ", ".join(words)
