"""Telling that the errors of several dtypes are one error, apart from the dtype that each names."""

from __future__ import annotations

import re
from functools import lru_cache

from sphinxext_opdocs.model import dtypes

#: A word that may spell a dtype, such as ``Half``, ``torch.int8`` or ``torch.HalfTensor``.
_WORD = re.compile(r"\b(?:torch\.)?[A-Za-z]\w+")
#: Stands for the dtype's name in an error that several dtypes share.
_ANY_DTYPE = "<dtype>"


@lru_cache(maxsize=4096)
def without_name(dtype: str, reason: str) -> str:
    """Return *reason* with "<dtype>" for each spelling of *dtype*."""

    def replaced(word: re.Match[str]) -> str:
        return _ANY_DTYPE if _dtype_spelled(word[0]) == dtype else word[0]

    return _WORD.sub(replaced, reason)


@lru_cache(maxsize=4096)
def _dtype_spelled(word: str) -> str | None:
    return dtypes.from_spelling(word.removesuffix("Tensor"))
