"""The schema that torch infers for a definition that has only a name and a function."""

from __future__ import annotations

from sphinxext_opdocs.analysis.cpp.signatures.declared import Signature
from sphinxext_opdocs.model import Argument


def arguments_of_schema(signature: Signature) -> tuple[Argument, ...]:
    """torch calls the arguments ``_0``, ``_1`` and so on, and knows no C++ default.

    The names of the C++ parameters tell a reader more, but a caller cannot use them as keywords.
    """
    return tuple(
        Argument(name or f"_{position}", type_, positional_only=True)
        for position, (name, type_) in enumerate(
            zip(signature.names, signature.spellings, strict=True)
        )
    )
