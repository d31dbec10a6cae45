"""Taking values that are worth trying out of an error message."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

_Item = TypeVar("_Item")

_MAX_NUMBERS = 6
_MAX_SHAPES = 4
_MAX_WORDS = 12
#: Up to three digits that are no part of a name, a version, a fraction or ``file.cpp:12``.
_NUMBER = re.compile(r"(?<![\w.])(?<!\w:)\d{1,3}(?!\w|\.\d)")
#: Such numbers in any brackets, as in ``[2, 3]`` or ``(4,)``.
_SHAPE = re.compile(r"[\[({](\d{1,3}(?:, ?\d{1,3})*),?[\])}]")
_QUOTED_WORD = re.compile(r"['\"`]([A-Za-z]\w*)['\"`]")
#: A list of choices without quotes, as in ``sum, mean or max`` or ``left|right``.
_ENUMERATION = re.compile(r"\w+(?:(?:, |,? or |,? and | ?[|/] ?)\w+)+")
_WORD = re.compile(r"\b[a-zA-Z]\w*")
_ABOUT_SPARSE = re.compile(r"(?i)\bsparse\b|Could not run")


@dataclass(frozen=True)
class Clues:
    """What an error message, or the line that raised it, says about acceptable values.

    "expected [2, 3] or 'same'" gives the numbers 2 and 3, the shape (2, 3) and the word "same".
    """

    numbers: tuple[int, ...] = ()
    shapes: tuple[tuple[int, ...], ...] = ()
    words: tuple[str, ...] = ()
    wants_sparse: bool = False

    @classmethod
    @lru_cache(maxsize=256)
    def of(cls, text: str) -> Clues:
        numbers = [number for number in map(int, _NUMBER.findall(text)) if number != 0]
        shapes = [tuple(map(int, sides.split(","))) for sides in _SHAPE.findall(text)]
        words = _QUOTED_WORD.findall(text)
        for enumeration in _ENUMERATION.findall(text):
            words += [word for word in _WORD.findall(enumeration) if word not in ("or", "and")]
        return cls(
            numbers=_first_distinct(numbers, _MAX_NUMBERS),
            shapes=_first_distinct(shapes, _MAX_SHAPES),
            words=_first_distinct(words, _MAX_WORDS),
            wants_sparse=bool(_ABOUT_SPARSE.search(text)),
        )


def _first_distinct(items: Iterable[_Item], limit: int) -> tuple[_Item, ...]:
    return tuple(dict.fromkeys(items))[:limit]
