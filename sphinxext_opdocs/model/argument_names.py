"""What an argument's name suggests. Measuring and reading a kernel's source both go by this."""

from __future__ import annotations

import re

_INDEX = re.compile(r"ind(ex|ices|ptr)|idx|(^|_)ids?$|offsets?|lengths|permute|pivots|positions")


def is_named_like_an_index(name: str) -> bool:
    """Whether a tensor of this name probably selects from the data, and is not the data itself."""
    return bool(_INDEX.search(name))
