"""The codes by which a baseline knows the kinds of problem, however their messages are worded.

Users' files hold these codes, so one is never renamed or given another meaning.
"""

from __future__ import annotations

from typing import Literal

ProblemCode = Literal[
    # Any kind of source.
    "bad-schema",
    "no-namespace",
    "other",
    "too-complex",
    "unread-registration",
    # C++.
    "bad-kernel",
    "bad-library-macro",
    "computed-schema",
    "missing-include",
    "template-file",
    "too-many-conditions",
    "unclosed-call",
    "unknown-function",
    "unknown-macro",
    "unreadable-function",
    # Python.
    "bad-export",
    "bad-python",
    "uninferred-schema",
    "unresolved-value",
    # YAML, cwrap, snapshots and tables.
    "bad-argument",
    "bad-condition",
    "bad-value",
    "bad-yaml",
    "duplicate",
    "incomplete-entry",
    "unknown-column",
    "unknown-status",
    "unmatched-bracket",
    "unread-table",
]
