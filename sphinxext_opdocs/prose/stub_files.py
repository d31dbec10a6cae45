"""The text of a description file that nobody has written in yet. It must not count as prose."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.model import Operator
from sphinxext_opdocs.support.files import read_text


@dataclass(frozen=True)
class StubStyle:
    """How a project writes its descriptions. Each pattern has a ``{}`` to fill."""

    suffix: str
    comment: str
    arguments_title: str = ""
    argument: str = ":param {}:"


_MARKDOWN = StubStyle(".md", "<!-- {} -->")
_RST = StubStyle(".rst", ".. {}")
_GOOGLE = StubStyle(".rst", ".. {}", "Args:", "    {}:")


def style_of(files: Collection[Path], pages_are_markdown: bool) -> StubStyle:
    """The style of most of the description *files*, or without any, that of the pages."""
    styles = [_style_of_file(path) for path in files]
    return max(styles, key=styles.count, default=_MARKDOWN if pages_are_markdown else _RST)


def _style_of_file(path: Path) -> StubStyle:
    if path.suffix == ".md":
        return _MARKDOWN
    return _GOOGLE if re.search(r"(?m)^Arg(ument)?s:$", read_text(path)) else _RST


def text_for(operator: Operator, style: StubStyle) -> str:
    arguments = (one for overload in operator.current_overloads for one in overload.arguments)
    names = dict.fromkeys(argument.name.lstrip("*") for argument in arguments)
    lines = [style.comment.format(f"Replace this line by what {operator.name} does.")]
    if described := [name for name in names if name.isidentifier()]:
        lines += ["", *filter(None, [style.arguments_title])]
        lines += map(style.argument.format, described)
    return "\n".join(lines) + "\n"
