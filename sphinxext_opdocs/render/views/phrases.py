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

    def __bool__(self) -> bool:
        return bool(self.rst)


def joined(phrases: Iterable[Phrase], separator: str) -> Phrase:
    spans: list[Span] = []
    for phrase in phrases:
        spans += (separator, *phrase) if spans else phrase
    return tuple(spans)


def code_list(texts: Iterable[str]) -> Phrase:
    return joined(((Code(text),) for text in texts), ", ")
