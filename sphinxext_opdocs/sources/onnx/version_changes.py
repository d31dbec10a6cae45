"""What differs between two versions of an ONNX operator, in words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from sphinxext_opdocs.model import Argument, Overload
from sphinxext_opdocs.model.differences import overload_differences

#: ONNX lists an attribute's values only in its description: in quotes, as code, or in capitals.
_CHOICE = re.compile(
    r"""(?<!\w)["'`]+(?P<quoted>[A-Za-z][\w-]+)["'`]"""  # "nearest", 'nearest' or ``nearest``
    r"|\b(?P<capitals>[A-Z][A-Z_]{2,})\b"  # SAME_UPPER
)
_MARKUP = re.compile(
    r"^\s*\.\.( (code|list-table):: ?\w*| rubric::|$)|:header-rows: 1|::$"  # Directives.
    r"|^[ *-]*[*-] "  # The markers of lists and tables.
    r"| <\w+://[^>]*>`__?|:\w+:(?=`)"  # A link's address, or the name of a role.
    r"|[`*\\\"']",  # Code, emphasis, escapes and quotes.
    re.MULTILINE,
)


def between(old: Overload, new: Overload) -> tuple[str, ...]:
    """Return a phrase for each change from the version *old* to the version *new*."""
    differences = overload_differences(replace(old, availability=()), replace(new, availability=()))
    changes = [difference.text for difference in differences]
    old_values = {value.name: value for value in (*old.arguments, *old.returns)}
    new_values = (*new.arguments, *new.returns)
    all_names = {*old_values, *(value.name for value in new_values)}
    for value in new_values:
        if value.name in old_values:
            changes += _description_changes(old_values[value.name], value, all_names)
    for result in new.returns:
        if result.name in old_values and old_values[result.name].omissible != result.omissible:
            changes.append(f"{result.name}: now {'optional' if result.omissible else 'required'}")
    if _without_markup(_prose_text(old)) != _without_markup(_prose_text(new)):
        changes.append("description changed")
    return tuple(changes)


def _description_changes(old: Argument, new: Argument, all_names: set[str]) -> Iterator[str]:
    """Yield how the description of an argument or result has changed, apart from its markup.

    For a string attribute, that includes the values that it gains and loses. *all_names* are the
    operator's arguments and results, which a description may quote although they are no values.
    """
    if _without_markup(old.description) == _without_markup(new.description):
        return
    if new.attribute and new.parsed_type.base == "string":
        if gained := _choices_only_in(new, old) - all_names:
            yield f"{new.name} gains {', '.join(sorted(gained))}"
        if lost := _choices_only_in(old, new) - all_names:
            yield f"{new.name} loses {', '.join(sorted(lost))}"
    yield f"{new.name}: text changed"


def _choices_only_in(one: Argument, other: Argument) -> set[str]:
    """Return the values that the description of *one* lists, and that of *other* never mentions."""
    text = one.description.replace("\\", "")
    if '"' in text:
        # A description that has its values in quotes uses code for other things.
        text = text.replace("`", "")
    choices = {match["quoted"] or match["capitals"] for match in _CHOICE.finditer(text)}
    other_words = re.findall(r"[\w-]+", other.description.replace("\\", ""))
    return choices - set(other_words)


def _prose_text(version: Overload) -> str:
    return version.prose.text if version.prose else ""


def _without_markup(text: str) -> str:
    """Return the signs of an rst text that a reader would read out."""
    return "".join(_MARKUP.sub("", text).split())
