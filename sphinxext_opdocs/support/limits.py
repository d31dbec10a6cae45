"""Input sizes above which a source is refused at once."""

from __future__ import annotations

from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.location import Location

MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_DECLARATIONS = 200_000
MAX_DEPTH = 100
#: For one use of a macro.
MAX_EXPANSIONS = 20_000
MAX_EXPANDED_TOKENS = 1_000_000


class LimitError(OpdocsError):
    """Input above a limit. It refuses the whole source, and not only one declaration."""


def check_size(size: int, location: Location, what: str = "the file") -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(f"{what} is above the limit of 64 MiB. Split the source.", location)


def check_count(count: int, location: Location | None) -> None:
    if count > MAX_DECLARATIONS:
        raise LimitError(
            f"the source is above the limit of {MAX_DECLARATIONS:,} declarations. Split it.",
            location,
        )


def check_depth(depth: int, location: Location | None) -> None:
    if depth > MAX_DEPTH:
        raise LimitError(f"nesting is above the limit of {MAX_DEPTH} levels. Flatten it.", location)
