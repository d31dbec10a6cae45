"""Input sizes above which a source is refused at once, or one statement of it is not read."""

from __future__ import annotations

from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.location import Location

MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_DECLARATIONS = 200_000
MAX_DEPTH = 100
#: The JSON of an exported program.
MAX_GRAPH_BYTES = 256 * 1024 * 1024

# Past one of these, a statement of C++ becomes a problem, and the rest of the source is read.
#: For one use of a macro. The tokens also limit what the includes of one statement add.
MAX_EXPANSIONS = 20_000
MAX_EXPANDED_TOKENS = 1_000_000
#: The open conditions around one line. Each earlier branch of an ``#elif`` chain is one.
MAX_GUARDS = 4_000
#: The texts that open conditions may choose between, for one macro or one stretch of code.
MAX_ALTERNATIVES = 256
#: How often one ``#include`` is followed, for one compiled file.
MAX_INCLUSIONS = 256
#: The calls of helper functions that are followed from one library block.
MAX_HELPER_CALLS = 10_000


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
