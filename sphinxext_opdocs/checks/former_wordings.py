"""How release 0.1.0 worded each problem, which its baselines hold as part of a checksum.

This table is frozen. It migrates those baselines, so that the messages themselves are free to
change.
"""

from __future__ import annotations

from sphinxext_opdocs.model import Problem
from sphinxext_opdocs.support.problem_codes import ProblemCode

_ADD_ITS_FILE = "Add the file that defines it to 'path'"
_UNRESOLVED = "is only known when the file runs. Build it from literals and constants"

_WORDINGS: dict[ProblemCode, tuple[str, ...]] = {
    "bad-argument": (
        "the argument {subject!r} needs a type and a name",
        "the argument {subject!r} has no type",
        "'return: {subject}' names an argument that the block lacks",
    ),
    "bad-condition": (
        "cannot evaluate the condition {subject!r}",
        "its condition uses {subject}, taken to be false",
    ),
    "bad-export": ("__all__ names {subject!r}, which gives {cause}",),
    "bad-kernel": (
        "a kernel is left out: the schema is built from {subject}, not from string literals",
        "a kernel is left out: {subject!r} is no operator's name",
    ),
    "bad-library-macro": ("the library macro needs a namespace and a variable",),
    "bad-python": ("this Python cannot parse the file ({cause}). Correct it, or use a newer one",),
    "bad-schema": (
        "expected 'name(arguments) -> results'",
        "unmatched {subject}",
        "missing {subject}",
        "argument {subject!r} needs a type and a name",
        "argument {subject!r} has no default after '='",
        "expected '->' before {subject!r}",
        "expected a type, found {subject!r}",
    ),
    "bad-value": (
        "{cause}",
        "{subject!r} must be text",
        "{subject!r} must be a list",
        "{subject!r} must be a list of words",
        "each item of {subject!r} must be a mapping",
        "each of 'backend_type_pairs' must be [backend, type]",
        "{subject!r} is no type",
        "'autogen' has {subject!r}, which is no NAME.OVERLOAD",
        "a block must be a mapping",
        "an entry must be a mapping",
    ),
    "bad-yaml": (
        "invalid YAML: {cause}",
        "invalid YAML: no anchor &{subject}",
        "'<<' must be given a mapping, or a list of mappings",
    ),
    "computed-schema": ("the schema is built from {subject}, not from string literals",),
    "duplicate": (
        "two 'func' keys in one entry; a '- ' is missing",
        "the key {subject!r} is given twice, and only the last one counts",
        "{subject!r} appears twice",
        "two overloads of {subject!r} have one name",
    ),
    "incomplete-entry": (
        "the block has no 'name'",
        "an entry needs a 'schema_string', or a 'name' and 'arguments'",
        "an entry needs 'func: SCHEMA' or 'op: NAME.OVERLOAD'",
        "an operator needs a name and an overload",
    ),
    "missing-include": ("{subject} is not found. Add it to 'path'",),
    "no-namespace": (
        "{subject!r} is defined outside a library macro, so its namespace is unknown",
    ),
    "template-file": (
        "this is a template and not yet C++, so what it registers may be missing. "
        "In 'path', name the files that it generates in its place",
    ),
    "too-complex": (
        "this is nested too deeply to follow. Flatten it",
        "following this file takes more than 200,000 steps. Leave it out of 'path'",
    ),
    "too-many-conditions": ("more than 4 conditions split it. Set some in 'defines'",),
    "unclosed-call": ("the call has no closing parenthesis",),
    "uninferred-schema": (
        "the schema of {subject} cannot be inferred. Pass the schema as a string",
        "the type of {subject} cannot be worked out. Pass the schema as a string",
    ),
    "unknown-column": (
        "the column {subject!r} holds answers but is no dtype. "
        "Name it as torch does (such as float16), or remove it.",
    ),
    "unknown-function": ("the function {subject} may define operators. " + _ADD_ITS_FILE,),
    "unknown-macro": (
        "the macro {subject} may define an operator, and only a compiler can tell",
        "the macro {subject} may define an operator. " + _ADD_ITS_FILE,
        "the macro {subject} may register a kernel. " + _ADD_ITS_FILE,
    ),
    "unmatched-bracket": ("the block has no closing ']]'", "this ']]' has no opening '[['"),
    "unreadable-function": ("the function {subject} cannot be read",),
    "unresolved-value": (
        "the function to infer a schema from " + _UNRESOLVED,
        "this operator's name or schema " + _UNRESOLVED,
    ),
}


def former_messages(problem: Problem) -> list[str]:
    """Each message that the release could have given. One without a code is still worded so."""
    if problem.code not in _WORDINGS:
        return [problem.message]
    wordings = _WORDINGS[problem.code]
    return [wording.format(subject=problem.subject, cause=problem.cause) for wording in wordings]
