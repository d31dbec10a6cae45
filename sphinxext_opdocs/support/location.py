"""A place in one of the user's files."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Location:
    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"
