"""Places that look like a registration and gave no operator, and the warnings about them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sphinxext_opdocs.model import Location, Problem

ADD_ITS_FILE = "Add the file that defines it to 'path'"
#: The namespace of what a static function binds, if no file that could call the function does so.
UNOPENED_MODULE = "a module that no file opens"
_PLACES_IN_MESSAGE = 3


class Cause(NamedTuple):
    """Why some registrations were not read. All that share one make one warning."""

    #: The user's word that is at fault, such as the name of a macro.
    subject: str
    #: What is wrong, and the remedy.
    message: str
    #: The namespace that it is about, which is empty if unknown.
    namespace: str = ""
    #: Where the subject is declared, which is where the warning points. By default that is the
    #: first registration.
    declared_at: Location | None = None


class Unread(NamedTuple):
    cause: Cause
    location: Location


def grouped(unread: Iterable[Unread]) -> Iterator[tuple[str, Problem]]:
    """One problem for each cause, behind the namespace that it is about."""
    places_by_cause: dict[Cause, list[Location]] = {}
    for cause, location in unread:
        places_by_cause.setdefault(cause, []).append(location)
    for cause, places in places_by_cause.items():
        location = cause.declared_at or places[0]
        message = cause.message
        if places != [location]:
            message += f" ({_in_words(places)})"
        yield cause.namespace, Problem(location, message, "unread-registration", cause.subject)


def _in_words(places: list[Location]) -> str:
    """For example ``5 registrations: a.cpp:3, a.cpp:4, b.cpp:9 and more``."""
    names = list(dict.fromkeys(f"{os.path.basename(at.file)}:{at.line}" for at in places))
    count = "1 registration" if len(places) == 1 else f"{len(places):,} registrations"
    more = " and more" if len(names) > _PLACES_IN_MESSAGE else ""
    return f"{count}: {', '.join(names[:_PLACES_IN_MESSAGE])}{more}"
