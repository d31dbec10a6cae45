"""The string variables of a file whose value is certain, since a schema may be made of them."""

from __future__ import annotations

import re
from collections import Counter

from sphinxext_opdocs.analysis.cpp.tokens import tokenize

#: ``name = "text";`` or ``name[] = "text" "more";``
_STRING_CONSTANT = re.compile(r'\b(\w+)\s*(?:\[\]\s*)?=((?:\s*"(?:[^"\\\n]|\\.)*")+)\s*;')
#: Anything that gives a variable a value or adds to it.
_ASSIGNMENT = re.compile(r"\b(\w+)\s*(?:(?:\[\]\s*|\+)?=(?!=)|\.\s*(?:append|insert|replace)\b)")


def string_constants_in(text: str) -> dict[str, str]:
    """The value of each string variable in a file. One that gets another value too is left out."""
    values_by_name: dict[str, list[str]] = {}
    for name, literals in _STRING_CONSTANT.findall(text):
        value = "".join(token.value for token in tokenize(literals))
        values_by_name.setdefault(name, []).append(value)
    assignment_counts = Counter(_ASSIGNMENT.findall(text) if values_by_name else ())
    return {
        name: values[0]
        for name, values in values_by_name.items()
        if len(set(values)) == 1 and len(values) == assignment_counts[name]
    }
