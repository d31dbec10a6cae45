"""Leaving out the values of a tensor that may hold freed memory or text.

``torch.empty`` hands out memory that the process has used before, for anything from a password to
a pointer. A test passes such a tensor as an output, as a workspace, or only for its shape.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from typing import Any

#: An index or a count is smaller than this. A pointer, or four bytes of text, are larger.
_LARGEST_INTEGER = 1 << 28
#: Text that is read as floats mostly gives numbers far outside these bounds.
_SMALLEST_FLOAT, _LARGEST_FLOAT = 1e-12, 1e9
#: The dtypes in which text can look like ordinary numbers, each with its code for ``struct``.
_STRUCT_CODES = {"uint8": "B", "int8": "b", "int16": "h", "uint16": "H", "float16": "e"}
_PRINTABLE_RUN = re.compile(
    rb"[ -~]{12,}"  # a long run of printable bytes
    rb"|(?<![^\0])[ -~]{6,}(?![^\0])"  # or a shorter one between zero bytes, like a C string
)
_PRINTABLE_CODES = range(ord(" "), ord("~") + 1)
_SHORTEST_TEXT = 6
_FEWEST_DISTINCT_CHARACTERS = 5
_LEAST_SHARE_OF_WORD_CHARACTERS = 0.7


def cleaned(tensor: dict[str, Any], *, is_written: bool) -> dict[str, Any]:
    """*tensor* without its values, if it is an output or if they look like freed memory or text."""
    outline = {key: value for key, value in tensor.items() if key not in ("values", "range")}
    if is_written:
        return {**outline, "written": True}
    # Infinities are spelled as strings.
    numbers = [n for n in tensor.get("values") or tensor.get("range", ()) if not isinstance(n, str)]
    if not all(map(_is_ordinary, numbers)) or _spells_text(numbers, tensor["dtype"]):
        return outline
    return tensor


def _is_ordinary(number: float) -> bool:
    if isinstance(number, int):
        return abs(number) < _LARGEST_INTEGER
    return number == 0 or _SMALLEST_FLOAT < abs(number) < _LARGEST_FLOAT


def _spells_text(numbers: Sequence[Any], dtype: str) -> bool:
    """Whether there is text in the bytes of a narrow dtype, or a character in each wide element."""
    if dtype in _STRUCT_CODES:
        try:
            data = struct.pack(f"<{len(numbers)}{_STRUCT_CODES[dtype]}", *numbers)
        except (struct.error, OverflowError):
            return False  # An edited file may have numbers that its dtype cannot hold.
        return any(map(_is_text, _PRINTABLE_RUN.findall(data)))
    are_characters = all(isinstance(n, int) and n in _PRINTABLE_CODES for n in numbers)
    return are_characters and len(numbers) >= _SHORTEST_TEXT and _is_text(bytes(numbers))


def _is_text(printable: bytes) -> bool:
    """Whether printable bytes read like text. Rising offsets or a few repeated values do not."""
    is_rising = sorted(printable) == list(printable)
    is_varied = len(set(printable)) >= _FEWEST_DISTINCT_CHARACTERS
    word_characters = len(re.findall(rb"[\w ]", printable))
    is_mostly_words = word_characters >= _LEAST_SHARE_OF_WORD_CHARACTERS * len(printable)
    return not is_rising and is_varied and is_mostly_words
