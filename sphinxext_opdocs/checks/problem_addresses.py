"""The names by which a baseline knows a declaration that could not be read.

Such a declaration has no name of its own. So its address is made of its file's name, the code of
its problem and a checksum of the user's text, as in ``mylib::ops.cpp@bad-schema.1f2e3d4c``.
Neither its line number nor our wording takes part, so both may change.

One warning may stand for many places, which come and go. Its address has nothing of any place, and
names their cause instead, as in ``mylib::register_op@unread-registration.5b6a7988``.
"""

from __future__ import annotations

import linecache
import re
import zlib
from pathlib import PurePath

from sphinxext_opdocs.checks.former_wordings import former_messages
from sphinxext_opdocs.model import Location, Problem

#: The code of the problems that stand for all places with one cause.
_GROUPED = "unread-registration"


def address_of(source: str, problem: Problem) -> str:
    if problem.code == _GROUPED:
        cause = re.sub(r"\W", "_", problem.subject)
        return f"{source}::{cause}@{problem.code}.{_checksum(problem.code + problem.subject)}"
    checksum = _checksum(_declaration_text(problem.location) + problem.subject)
    return f"{source}::{_file_name(problem)}@{problem.code}.{checksum}"


def former_addresses_of(source: str, problem: Problem) -> tuple[str, ...]:
    """What a baseline of release 0.1.0 may call the problem. That release hashed the message."""
    line_text = "" if problem.code == "unknown-column" else _line_text(problem.location)
    checksums = (_checksum(line_text + message) for message in former_messages(problem))
    return tuple(f"{source}::{_file_name(problem)}@{checksum}" for checksum in checksums)


def _declaration_text(location: Location) -> str:
    """A line such as ``m.def(`` is the same in many declarations, so the next one counts too."""
    text = _line_text(location)
    if text.endswith(("(", "[", "{")):
        text += _line_text(Location(location.file, location.line + 1))
    return text


def _line_text(location: Location) -> str:
    return linecache.getline(location.file, location.line).strip()


def _file_name(problem: Problem) -> str:
    """Without white space, which would end the address in a baseline."""
    return "".join(PurePath(problem.location.file).name.split())


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode('utf-8', 'replace')):08x}"
