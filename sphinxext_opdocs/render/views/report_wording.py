"""The titles, sentences and legends of the reports on changes, coverage and support.

The built-in templates get this module under the name ``wording``.
"""

from __future__ import annotations

from sphinxext_opdocs.checks.comparing import Change, Changes
from sphinxext_opdocs.plan.coverage import Coverage
from sphinxext_opdocs.render.views.phrases import Code, Phrase, code_list

_MAX_BREAKING = 20

#: The title of each list of a ``Changes`` record, by the name of the list.
CHANGE_TITLES = {"added": "Added", "removed": "Removed", "renamed": "Renamed", "changed": "Changed"}

#: The title of each list of a ``Coverage`` record, by the name of the list.
COVERAGE_TITLES = {
    "documented": "Documented",
    "generated_only": "Generated only",
    "absent": "Absent",
}

#: A legend has the meaning of each term.
COVERAGE_LEGEND = {
    COVERAGE_TITLES["documented"]: "a person has described it",
    COVERAGE_TITLES["generated_only"]: "it has tables and no description",
    COVERAGE_TITLES["absent"]: "it is on no page",
}
SUPPORT_LEGEND = {
    "Native": "the device has a kernel",
    "Decomposed": "it runs as other operators",
    "Fallback": "it runs on another device",
}


def no_changes(old: str = "", new: str = "") -> Phrase:
    """Say that two sources do not differ. The sentence names them if *old* and *new* are given."""
    sources: Phrase = (" from ", Code(old), " to ", Code(new)) if old else ()
    return ("No operator changed", *sources, ".")


def breaking_summary(changes: Changes) -> Phrase:
    """Say for which operators a caller of the old version could break."""
    names = changes.breaking
    if not names:
        return ("No change breaks a caller.",)
    more = f" and {len(names) - _MAX_BREAKING} more" if len(names) > _MAX_BREAKING else ""
    return ("Breaking for callers of ", *code_list(names[:_MAX_BREAKING]), f"{more}.")


def marked_details(change: Change) -> list[str]:
    return [f"{text} (breaking)" if text in change.breaking else text for text in change.details]


def coverage_counts(source: Coverage) -> str:
    """Return words such as "3 of 5 documented, 1 generated only, 1 absent"."""
    return (
        f"{len(source.documented)} of {source.total} documented, "
        f"{len(source.generated_only)} generated only, {len(source.absent)} absent"
    )
