"""The kinds of part that an entry is made of.

A part says what is shown, and not how. There are two writers, ``rst/part_writer.py`` and
``plain/entries.py``. Each has a case for every member of ``Part``, and mypy fails if one lacks it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sphinxext_opdocs.model import Example, Link
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow
from sphinxext_opdocs.render.views.forms import Signature
from sphinxext_opdocs.render.views.phrases import Passage, Phrase
from sphinxext_opdocs.render.views.requirement_list import RequirementLine
from sphinxext_opdocs.render.views.tables import Table


@dataclass(frozen=True)
class Heading:
    """The title of the parts that follow. It opens no section of the page."""

    title: Phrase


@dataclass(frozen=True)
class Note:
    """A paragraph of our own, in small print where the format has that."""

    sentences: Sequence[Phrase]


@dataclass(frozen=True)
class LabelledLine:
    """A line such as "Returns: Tensor"."""

    label: str
    text: Phrase


@dataclass(frozen=True)
class Description:
    """The operator's own prose."""

    passages: Sequence[Passage]
    #: What is shown if the passages come out empty.
    placeholder: Note


@dataclass(frozen=True)
class SeparateProse:
    """The prose of the in-place twin or of an earlier version.

    It was written apart from the description, so its footnotes and link names are its own.
    """

    passage: Passage
    #: rst that names the operator which it describes, if that has to be said.
    label: str = ""

    @property
    def labelled(self) -> Passage:
        return self.passage.led_by(self.label) if self.label else self.passage


@dataclass(frozen=True)
class Badges:
    """Short facts about the operator, such as "autograd" and "mutates"."""

    words: Sequence[str]


@dataclass(frozen=True)
class PythonNames:
    """The Python functions that call the operator."""

    label: str
    names: Sequence[str]


@dataclass(frozen=True)
class Links:
    """Links to the operator's declaration and implementation."""

    #: One without a target is only text.
    links: Sequence[Link]


@dataclass(frozen=True)
class Signatures:
    """The schemas of the overloads that share the tables below them."""

    signatures: Sequence[Signature]


@dataclass(frozen=True)
class Requirements:
    """A list of the checks that a call has to pass."""

    lines: Sequence[RequirementLine]


@dataclass(frozen=True)
class Graph:
    """A picture of an operator's body. Only a Sphinx project with Graphviz can draw it."""

    graphviz_source: str


@dataclass(frozen=True)
class DtypeTable:
    """The dtypes that each device supports."""

    rows: Sequence[DtypeRow]


@dataclass(frozen=True)
class DtypeAvailability:
    """The dtype table of an entry, with what its answers rest on."""

    heading: Heading
    table: DtypeTable
    #: The error behind each answer that is not a yes.
    reasons: Sequence[Phrase]
    #: Where the answers came from.
    evidence: Sequence[Note]


@dataclass(frozen=True)
class UnknownDtypes:
    """Stands in place of ``DtypeAvailability`` when there is no row to show."""

    heading: Heading
    note: Note
    #: The heading and the note as one line, which Markdown and text use.
    in_brief: str


@dataclass(frozen=True)
class PythonCode:
    """A block of Python."""

    code: str


@dataclass(frozen=True)
class Examples:
    """The source's own examples, such as ONNX's test cases."""

    heading: Heading
    examples: Sequence[Example]
    #: What Markdown and text put before each example's title, in place of the heading.
    label: str


@dataclass(frozen=True)
class Folded:
    """Parts that HTML shows only on request. Other formats show them below the title."""

    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Remainder:
    """What an abridged entry leaves out of a docstring, as plain text. Only HTML holds it."""

    title: str
    text: str


@dataclass(frozen=True)
class WrapperSignature:
    """How a wrapper is called, such as ``mylib.blur(image, mode='box')``."""

    text: str


Part = (
    Badges
    | Description
    | DtypeAvailability
    | DtypeTable
    | Examples
    | Folded
    | Graph
    | Heading
    | LabelledLine
    | Links
    | Note
    | Passage
    | PythonCode
    | PythonNames
    | Remainder
    | Requirements
    | SeparateProse
    | Signatures
    | Table
    | UnknownDtypes
    | WrapperSignature
)
