"""The two kinds of running text: our own sentences, and an author's words."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Code:
    text: str


Span = str | Code
Phrase = tuple[Span, ...]


@dataclass(frozen=True)
class Passage:
    rst: str = ""
    #: It was cut from its context, so what it refers to may be missing.
    is_excerpt: bool = False
    #: The Markdown that ``rst`` was converted from, which MyST shows better.
    markdown: str = ""
    #: The file that has it. Empty for a directive's body.
    file: str = ""

    def __bool__(self) -> bool:
        return bool(self.rst)

    def led_by(self, label: str) -> Passage:
        runs_on = self.is_excerpt or self.rst[:1].isalpha()
        return Passage(label + (" " if runs_on else "\n\n") + self.rst, self.is_excerpt)


def joined(phrases: Iterable[Phrase], separator: str) -> Phrase:
    spans: list[Span] = []
    for phrase in phrases:
        spans += (separator, *phrase) if spans else phrase
    return tuple(spans)


def code_list(texts: Iterable[str]) -> Phrase:
    return joined(((Code(text),) for text in texts), ", ")
