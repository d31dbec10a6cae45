"""The two kinds of running text: a ``Phrase`` is our own words, a ``Passage`` an author's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Code:
    """Text inside a phrase that is shown as code."""

    text: str


Span = str | Code
#: Text without markup, such as ``("Python module: ", Code("nn"), ".")``.
Phrase = tuple[Span, ...]


@dataclass(frozen=True)
class Passage:
    """Text that an author wrote, as rst. It is false when it is empty."""

    rst: str = ""
    #: Whether it is one paragraph cut from a longer text. What it refers to may then be missing.
    is_excerpt: bool = False
    #: The Markdown that ``rst`` was converted from, if any. MyST shows the original better.
    markdown: str = ""
    #: The file that has the Markdown. Empty for the body of a directive.
    file: str = ""
    #: Like ``is_excerpt``, for any number of paragraphs, lists and formulas.
    is_extract: bool = False

    def __bool__(self) -> bool:
        return bool(self.rst)

    def led_by(self, label: str) -> Passage:
        """Return the passage with the rst *label* before it.

        The label joins the first paragraph. If the passage may start with a list or a directive,
        the label is a paragraph of its own.
        """
        starts_with_paragraph = self.is_excerpt or self.rst[:1].isalpha()
        separator = " " if starts_with_paragraph else "\n\n"
        return Passage(label + separator + self.rst, self.is_excerpt, is_extract=self.is_extract)


def joined(phrases: Iterable[Phrase], separator: str) -> Phrase:
    """Join *phrases* into one, as ``str.join`` does with strings."""
    spans: list[Span] = []
    for phrase in phrases:
        if spans:
            spans.append(separator)
        spans.extend(phrase)
    return tuple(spans)


def listed(phrases: Iterable[Phrase]) -> Phrase:
    """Join *phrases* as a sentence does: "x, y and z"."""
    *leading, last = phrases
    return (*joined(leading, ", "), " and ", *last) if leading else last


def code_list(texts: Iterable[str]) -> Phrase:
    """Return *texts* as code, with commas between them."""
    return joined(((Code(text),) for text in texts), ", ")


def as_text(phrase: Phrase) -> str:
    """Return the words of *phrase*, with nothing to mark its code."""
    return "".join(span.text if isinstance(span, Code) else span for span in phrase)


def some_of(names: Sequence[str], most: int) -> str:
    """Return a list such as "a, b and 3 more", with at most so many names."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
