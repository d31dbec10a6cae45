"""Tidying the docstrings of a library that has never been through Sphinx.

Their authors wrote for an editor's tooltip. So a list of arguments is often not indented, and code
stands between Markdown fences. As rst, the first runs together and the second is an error.
"""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Collection
from dataclasses import replace

from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose.docstrings import NapoleonSettings, from_docstring
from sphinxext_opdocs.prose.loose_rst import mended

#: ``name: text`` or ``name (type): text``.
_ARGUMENT = re.compile(r"(?P<name>\*{0,2}\w+) ?(\(.*?\))? ?:( |$)")
_ARGUMENTS_TITLE = re.compile(r"(Args|Arguments|Parameters|Params|Inputs?):")
_RESULT_TITLE = re.compile(r"Returns?:")
_FENCED = re.compile(r"^(?P<indent> *)```[\w+-]*\n(?P<code>(?s:.*?))\n *```[,.]? *$", re.MULTILINE)
#: The place above a directive that follows a line of text directly.
_ABOVE_DIRECTIVE = re.compile(r"^(?!\.\. )(\S.*\n)(?=\.\. [\w-]+::)", re.MULTILINE)


def from_loose_docstring(
    docstring: str,
    name: str,
    location: Location | None,
    napoleon: NapoleonSettings,
    parameters: Collection[str],
) -> Prose | None:
    """Like ``from_docstring``, for a function with these *parameters*."""
    prose = from_docstring(tidied(docstring, parameters), name, location, napoleon)
    if prose is None:
        return None
    arguments = tuple(replace(one, text=mended(one.text)) for one in prose.arguments)
    return replace(
        prose, text=mended(prose.text), arguments=arguments, returns=mended(prose.returns)
    )


def tidied(docstring: str, parameters: Collection[str]) -> str:
    """Return *docstring* as rst with Google sections. One that is so already stays as it is."""
    clean = inspect.cleandoc(docstring)
    text = _FENCED.sub(_literal_block, clean)
    text = _ABOVE_DIRECTIVE.sub(r"\1\n", text)
    text = "\n\n".join(_as_section(paragraph, parameters) for paragraph in text.split("\n\n"))
    # The first line of a docstring does not count for its indentation.
    return docstring if text == clean else f"\n{text}"


def _literal_block(fenced: re.Match[str]) -> str:
    indent = fenced["indent"]
    code = textwrap.indent(textwrap.dedent(fenced["code"]), f"{indent}    ")
    return f"\n{indent}::\n\n{code}\n"


def _as_section(paragraph: str, parameters: Collection[str]) -> str:
    """Indent a list of arguments, or the text under ``Returns:``."""
    first, *rest = lines = paragraph.split("\n")
    if rest and _RESULT_TITLE.fullmatch(first) and not rest[0].startswith(" "):
        return "\n".join(["Returns:", *_indented(rest)])
    has_title = bool(_ARGUMENTS_TITLE.fullmatch(first))
    items = rest if has_title else lines
    starts = [_ARGUMENT.match(line) for line in items if not line.startswith(" ")]
    is_list = bool(items) and not items[0].startswith(" ") and all(starts)
    # Each item must name a parameter, since "Note: ..." and "Paper: ..." have the same form.
    if is_list and all(start and start["name"].lstrip("*") in parameters for start in starts):
        return "\n".join(["Args:", *_indented(items)])
    return paragraph


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
