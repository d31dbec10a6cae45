"""Marking an operator as deprecated, and finding that its description says so."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.model.records import Deprecation, Operator, Prose

#: Sphinx's directive, or the paragraph that Doxygen's ``@deprecated`` becomes. One that is
#: indented belongs to something inside the text, such as an argument.
_IN_TEXT = re.compile(
    r"^\.\. +(?:version-)?deprecated:: *(?P<version>\S*)|^\*\*Deprecated\\?:\*\*", re.MULTILINE
)


def deprecation_in(prose: Prose | None) -> Deprecation | None:
    """It has no message, since the text itself shows that."""
    found = _IN_TEXT.search(prose.text) if prose and "eprecated" in prose.text else None
    return Deprecation(found["version"] or "") if found else None


def deprecated(operator: Operator, deprecation: Deprecation) -> Operator:
    overloads = tuple(replace(overload, deprecated=True) for overload in operator.overloads)
    return replace(operator, overloads=overloads, deprecation=deprecation)


def with_written_deprecation(operator: Operator) -> Operator:
    """*operator*, marked as deprecated if its description says that it is."""
    found = deprecation_in(operator.description)
    if found is None:
        return operator
    known = operator.deprecation or found
    return deprecated(operator, replace(known, since=known.since or found.since))
