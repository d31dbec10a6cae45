"""Taking out of a call whatever is private, or refers to something outside the call.

A call passes through here before it is written down, and again when it is read from a file.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

from . import private_scalars, private_tensors
from .call_data import CallData, is_dict, is_tensor, items_of

#: These stand in a call in place of a value.
WITHHELD_TEXT = {"withheld": "text"}
WITHHELD_REFERENCE = {"withheld": "reference"}


def cleaned(call: CallData, written: Container[str] = ()) -> CallData:
    """*call* with only what may be stored. *written* names the arguments that are outputs."""
    return {name: _cleaned([name], value, name in written) for name, value in call.items()}


def withheld_as(name: str, value: object) -> dict[str, str] | None:
    """What stands in place of one value of the argument *name*. None if it is not private."""
    if private_scalars.is_reference(name, value):
        return WITHHELD_REFERENCE
    if isinstance(value, str) and not private_scalars.is_mode(name, value):
        return WITHHELD_TEXT
    return None


def is_withheld(value: object) -> bool:
    return value in (WITHHELD_TEXT, WITHHELD_REFERENCE)


def references_in(call: CallData) -> list[str]:
    """The arguments of a cleaned call that held a path, a URL, a pointer or their like."""
    return [name for name, value in call.items() if WITHHELD_REFERENCE in items_of(value)]


def _cleaned(names: Sequence[str], value: Any, is_written: bool) -> Any:
    """*names* are the argument's name, and then the keys under which a ``Dict`` has the value."""
    if isinstance(value, list):
        return [_cleaned(names, item, is_written) for item in value]
    if is_tensor(value):
        return private_tensors.cleaned(value, is_written=is_written)
    if is_dict(value):
        return {
            "dict": [_cleaned_pair(names, key, item, is_written) for key, item in value["dict"]]
        }
    by_name = [withheld_as(name, value) for name in names]
    for withheld in WITHHELD_REFERENCE, WITHHELD_TEXT:
        if withheld in by_name:
            return withheld
    return value


def _cleaned_pair(names: Sequence[str], key: Any, value: Any, is_written: bool) -> list[Any]:
    """A key names its value as an argument does, so the text under ``"password"`` is withheld."""
    names_of_value = [*names, key] if isinstance(key, str) else names
    return [_cleaned(names, key, is_written), _cleaned(names_of_value, value, is_written)]
