"""Doxygen's comments that stand behind what they describe, and start with ``<``.

::

    Tensor blur(Tensor image,  ///< A picture.
                int radius);   ///< How far to look.

    m.def("crop(Tensor image) -> Tensor");  ///< Cuts the edges off.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from sphinxext_opdocs.analysis.cpp.tokens import (
    BRACKETS,
    COMMENT,
    LITERAL,
    TRAILING_MARK,
    comment_text,
)

_PIECE = re.compile(rf"{COMMENT}|{LITERAL}|(?P<word>[^\W\d]\w*)|\d[\w.]*|\S", re.DOTALL)
#: These may stand between a closing parenthesis and the comment that is about it.
_AFTER_PARENTHESIS = (";", ",", "const", "noexcept", "override")


@dataclass
class Commented:
    """A call or a declaration, with the lines of its trailing comments."""

    #: The word before its opening parenthesis.
    name: str
    #: Where that parenthesis is in the file.
    position: int
    line: int
    description: list[str] = field(default_factory=list)
    by_parameter: dict[str, list[str]] = field(default_factory=dict)
    _parameter: str = ""
    _is_in_default: bool = False
    _depth: int = 0

    @property
    def as_leading_comment(self) -> str:
        """The same texts, as they would be written above it."""
        parameters = (
            f"@param {name} {' '.join(lines)}" for name, lines in self.by_parameter.items()
        )
        return "\n".join([*self.description, *parameters])

    def pass_over(self, piece: re.Match[str]) -> None:
        """Keep track of the last parameter's name, given each piece between the parentheses."""
        self._depth += BRACKETS.get(piece[0], 0)
        if self._depth:  # inside an array's size, or a default such as {rows, columns}
            return
        if piece[0] in ("=", ","):
            self._is_in_default = piece[0] == "="
        elif piece["word"] and not self._is_in_default:
            self._parameter = piece[0]

    def add(self, text: str, *, is_inside: bool) -> None:
        """In a list with a comment for each parameter, the last one comes after the parenthesis."""
        if is_inside or self.by_parameter:
            self.by_parameter.setdefault(self._parameter, []).append(text)
        else:
            self.description.append(text)


def commented_in(text: str) -> list[Commented]:
    """All that has a trailing comment in the C++ file *text*."""
    if not TRAILING_MARK.search(text):
        return []
    found: list[Commented] = []
    still_open: list[Commented] = []
    just_closed: Commented | None = None
    previous, line, position = "", 1, 0
    for piece in _PIECE.finditer(text):
        line += text.count("\n", position, piece.start())
        position = piece.start()
        if piece["comment"]:
            owner = just_closed or next(reversed(still_open), None)
            if owner and TRAILING_MARK.match(piece[0]):
                owner.add(comment_text(piece[0])[1:].strip(), is_inside=not just_closed)
            continue
        if piece[0] == "(":
            still_open.append(Commented(previous, position, line))
            found.append(still_open[-1])
            just_closed = None
        elif piece[0] == ")" and still_open:
            closed = still_open.pop()
            just_closed = None if still_open else closed
        elif still_open:
            still_open[-1].pass_over(piece)
        elif piece[0] not in _AFTER_PARENTHESIS:
            just_closed = None
        previous = piece[0]
    return [one for one in found if one.description or one.by_parameter]
