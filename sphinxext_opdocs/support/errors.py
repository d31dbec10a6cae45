"""The one exception that users see, as a message and never as a traceback."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

from sphinxext_opdocs.support.location import Location


class OpdocsError(Exception):
    """Bad input. The message gives the cause and the remedy."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message, location)
        self.message = message
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message


def choose_from(wrong: object, choices: Iterable[str]) -> str:
    """The remedy for a word that is not one of *choices*."""
    words = sorted(choices)
    close = get_close_matches(str(wrong), words, n=1)
    guess = f"Did you mean {close[0]!r}? " if close else ""
    return f"{guess}Use one of: {', '.join(words)}."
