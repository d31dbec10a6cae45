"""Splitting a text into its description, ``:param:`` fields and ``:returns:`` fields.

``split_fields`` takes a text apart, and ``assemble`` makes a ``Prose`` record of the parts.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from sphinxext_opdocs.model import ArgumentText, Location, Problem, Prose
from sphinxext_opdocs.prose import rst, summaries

_INDENTED_LINES = r"(?:\n+[ \t].*)*"
#: A field such as ``:param int radius: How far to look.``, whose subject is ``int radius``.
_FIELD = re.compile(
    r"^:(?P<kind>param|parameter|arg|argument|key|keyword|kwarg|type|kwtype|returns?|rtype)"
    r"(?: (?P<subject>.*?))?:(?=\s|$)"
    rf"(?P<body>.*{_INDENTED_LINES})",
    re.MULTILINE,
)
#: A subject that has a type before the name, such as ``int radius``. ``x, y`` is two names.
_TYPE_AND_NAME = re.compile(r"(?P<type>.*[^,\s])\s+(?P<name>[*\w]+)")
#: torch's docstrings start the text for a further signature with ``.. function::``.
_NEXT_SIGNATURE = re.compile(r"^(?=\.\. (?:py:)?(?:function|method)::)", re.MULTILINE)
#: Markup that is not worth showing when there is nothing else.
_MARKUP_WITHOUT_CONTENT = re.compile(
    r"^\.\.(?:$"  # An empty comment,
    r"| (?![\w:-]+::)"  # a comment or a link target,
    r"| (?:rubric|todo|index)::)"  # or one of these directives.
    rf".*{_INDENTED_LINES}",
    re.MULTILINE,
)
#: What napoleon makes of a named result in NumPy style: ``**rows** -- The rows.``
_NUMPY_RESULT = re.compile(r"(?P<name>\*\*[^*]+\*\*)(?P<rest> --.*)", re.DOTALL)
#: The line break before a further result in Google style: ``back (Tensor): The second.``
_NEXT_GOOGLE_RESULT = re.compile(r"\n(?=\w+ \(.+?\):)")
#: A paragraph starts with a word, code, a role or emphasis. A list or a directive does not.
_START_OF_PARAGRAPH = re.compile(r"[\w`]|:[\w:]+:`|\*+\w")


class _Field(NamedTuple):
    """A field, written as ``:kind subject: body``."""

    kind: str
    subject: str
    body: str


def assemble(
    text: str, arguments: tuple[ArgumentText, ...], returns: str, location: Location | None
) -> Prose | None:
    """Make a record of these parts and their summary. Return None if they have nothing to show."""
    text = text.strip("\n").rstrip()
    has_description = bool(_MARKUP_WITHOUT_CONTENT.sub("", text).strip())
    if not (has_description or returns or any(argument.text for argument in arguments)):
        return None
    summary = rst.standalone(summaries.first_sentence(text))
    return Prose(text, summary, arguments, returns, location)


def merge_prose(parts: Mapping[str, Prose]) -> Prose:
    """Merge the prose of several overloads or signatures into that of one operator.

    A key of *parts* is an overload's label, or a number such as ``#2`` for a docstring's second
    signature. Each argument text is marked with its key, so that it is shown for the right
    overload. A description that several parts share appears once.
    """
    proses = list(parts.values())
    first = proses[0]
    if all(prose == first for prose in proses):
        return first

    arguments: list[ArgumentText] = []
    faults: list[Problem] = []
    for label, prose in parts.items():
        arguments += _marked(prose.arguments, label)
        faults += prose.faults
    all_summaries = [prose.summary for prose in proses if prose.summary]
    return replace(
        first,
        text=_distinct_paragraphs(prose.text for prose in proses),
        summary=all_summaries[0] if all_summaries else "",
        arguments=tuple(arguments),
        returns=_distinct_paragraphs(prose.returns for prose in proses),
        faults=tuple(faults),
    )


def split_fields(text: str) -> tuple[str, tuple[ArgumentText, ...], str]:
    """Return *text* without its fields, the texts of its arguments, and the text about its result.

    If several signatures in *text* describe arguments, their texts are marked ``#1``, ``#2`` and
    so on.
    """
    argument_groups = []
    result_texts = []
    for signature_text in _NEXT_SIGNATURE.split(text):
        fields = _fields_in(signature_text)
        if group := _argument_texts(fields):
            argument_groups.append(group)
        result_texts.append(_result_text(fields))

    arguments: list[ArgumentText] = []
    for number, group in enumerate(argument_groups, 1):
        arguments += _marked(group, f"#{number}") if len(argument_groups) > 1 else group
    description = re.sub(r"\n{3,}", "\n\n", without_fields(text))
    return description, tuple(arguments), _distinct_paragraphs(result_texts)


def without_fields(text: str) -> str:
    """Replace each field with empty lines, so that the other lines keep their numbers."""
    return _FIELD.sub(lambda field: "\n" * field[0].count("\n"), text)


def _marked(arguments: Iterable[ArgumentText], part: str) -> list[ArgumentText]:
    return [replace(argument, part=part) for argument in arguments]


def _distinct_paragraphs(texts: Iterable[str]) -> str:
    """Join *texts* as paragraphs, leaving out repeated and empty ones."""
    return "\n\n".join(dict.fromkeys(text for text in texts if text))


def _fields_in(text: str) -> list[_Field]:
    fields = []
    for match in _FIELD.finditer(text):
        first_line, _, more_lines = match["body"].partition("\n")
        body = f"{first_line.strip()}\n{textwrap.dedent(more_lines)}".strip()
        fields.append(_Field(match["kind"], match["subject"] or "", body))
    return fields


def _argument_texts(fields: Iterable[_Field]) -> list[ArgumentText]:
    """Return the text and type of each argument. ``:param x, y:`` gives both the same text."""
    texts: dict[str, str] = {}
    types: dict[str, str] = {}
    for field in fields:
        names = field.subject.replace("\\", "")  # napoleon writes *args as \*args.
        if field.kind.endswith("type"):
            types[names] = field.body
        elif not field.kind.startswith("return"):
            if typed := _TYPE_AND_NAME.fullmatch(names):
                names = typed["name"]
                types[names] = typed["type"]
            for name in re.split(r",\s*", names):
                texts[name] = field.body
    return [ArgumentText(name, text, types.get(name, "")) for name, text in texts.items()]


def _result_text(fields: Iterable[_Field]) -> str:
    """Return what the ``:returns:`` and ``:rtype:`` fields say, as one piece of rst."""
    types = []
    paragraphs = []
    for field in fields:
        if field.kind == "rtype":
            types.append(field.body)
        elif field.kind.startswith("return"):
            paragraphs.append(": ".join(part for part in (field.subject, field.body) if part))
    result_type = rst.one_line(", ".join(types))
    text = "\n\n".join(paragraphs)
    if result_type and text:
        return _with_result_type(text, result_type)
    return result_type or text


def _with_result_type(text: str, result_type: str) -> str:
    """Put the type that napoleon took out of a result's text back in."""
    if named := _NUMPY_RESULT.match(text):
        return f"{named['name']} ({result_type}){named['rest']}"
    if not _START_OF_PARAGRAPH.match(text):
        return f"{result_type}:\n\n{text}"
    # When Google style lists several results, napoleon takes "front (Tensor)" of the first one for
    # the type, and leaves the others in the text. They are put together again, as a list.
    results = _NEXT_GOOGLE_RESULT.split(f"{result_type}: {text}")
    if len(results) == 1:
        return results[0]
    unindented = (re.sub(r"\n +", "\n", result) for result in results)
    return "\n".join(rst.hanging_indent("- ", result) for result in unindented)
