"""The one exception that users see, as a message and never as a traceback."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

from sphinxext_opdocs.support.location import Location
from sphinxext_opdocs.support.problem_codes import ProblemCode


class OpdocsError(Exception):
    """Bad input. The message gives the cause and the remedy.

    An error that costs only one declaration becomes a ``Problem``, which explains the keywords.
    """

    def __init__(
        self,
        message: str,
        location: Location | None = None,
        *,
        code: ProblemCode = "other",
        subject: str = "",
        cause: str = "",
    ) -> None:
        super().__init__(message, location)
        self.message = message
        self.location = location
        self.code = code
        self.subject = subject
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message


def choose_from(wrong: object, choices: Iterable[str]) -> str:
    """The remedy for the word *wrong*, which is not one of *choices*: a guess, and the list."""
    words = sorted(choices)
    close = get_close_matches(str(wrong), words, n=1)
    guess = f"Did you mean {close[0]!r}? " if close else ""
    return f"{guess}Use one of: {', '.join(words)}."
