"""The titles, sentences and legends of the reports on changes, coverage and support.

The built-in templates get this module under the name ``wording``.
"""

from __future__ import annotations

from sphinxext_opdocs.plan.coverage import Coverage
from sphinxext_opdocs.render.views.phrases import Code, Phrase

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


def coverage_counts(source: Coverage) -> str:
    """Return words such as "3 of 5 documented, 1 generated only, 1 absent"."""
    return (
        f"{len(source.documented)} of {source.total} documented, "
        f"{len(source.generated_only)} generated only, {len(source.absent)} absent"
    )
