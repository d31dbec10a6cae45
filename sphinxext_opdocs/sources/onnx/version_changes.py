"""What differs between two versions of an ONNX operator, in words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from sphinxext_opdocs.model import Argument, Overload
from sphinxext_opdocs.model.differences import overload_changes

#: ONNX lists an attribute's values only in its text: in quotes, as code, or in capitals.
_VALUE = re.compile(r"""(?<!\w)["'`]+([A-Za-z][\w-]+)["'`]|\b([A-Z][A-Z_]{2,})\b""")


def between(old: Overload, new: Overload) -> tuple[str, ...]:
    changes = overload_changes(replace(old, availability=()), replace(new, availability=()))
    before = {value.name: value for value in (*old.arguments, *old.returns)}
    names = {*before, *(value.name for value in (*new.arguments, *new.returns))}
    for value in (*new.arguments, *new.returns):
        changes += _of_value(before.get(value.name, value), value, names)
    for result in new.returns:
        if before.get(result.name, result).omissible != result.omissible:
            changes.append(f"{result.name}: now {'optional' if result.omissible else 'required'}")
    was, now = (_words(version.prose.text if version.prose else "") for version in (old, new))
    if was != now:
        changes.append("description changed")
    return tuple(changes)


def _of_value(old: Argument, new: Argument, names: set[str]) -> Iterator[str]:
    if _words(old.description) == _words(new.description):
        return
    is_choice = new.attribute and new.type.startswith("string")
    for verb, one, other in ("gains", new, old), ("loses", old, new):
        text = one.description.replace("\\", "")
        # Where values are in quotes, code is something else.
        quoted = {a or b for a, b in _VALUE.findall(text.replace("`", "") if '"' in text else text)}
        values = sorted(
            quoted - names - set(re.findall(r"[\w-]+", other.description.replace("\\", "")))
        )
        if is_choice and values:
            yield f"{new.name} {verb} {', '.join(values)}"
    yield f"{new.name}: text changed"


def _words(text: str) -> list[str]:
    return text.split()
