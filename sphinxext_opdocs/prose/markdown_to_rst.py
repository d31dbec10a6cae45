"""Converting Markdown to rst: paragraphs, lists, tables, code, formulas and MyST directives.

``markdown_tree`` parses the text, and explains what *casual* text is. ``markdown_inline`` converts
the markup inside a paragraph.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose import markdown_inline, markdown_tree, rst
from sphinxext_opdocs.prose.fields import assemble, split_fields
from sphinxext_opdocs.prose.safe_links import is_safe, without_unsafe_links

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

#: The name in the first line of a MyST fence, such as ``{note}``.
_DIRECTIVE_NAME = re.compile(r"\{(?P<name>[\w:-]+)\}")
#: The lines such as ``:width: 50%`` at the start of a directive's content. There may be none.
_DIRECTIVE_OPTIONS = re.compile(r"(?::[\w-]+:(?: .*)?(?:\n|$))*")
#: MyST's ``{{ substitution }}`` and ``[^footnote]``, which our parser takes for plain text.
_SUBSTITUTION_OR_FOOTNOTE = re.compile(r"\{\{.+\}\}|\[\^\w+\]")
_MYST_NODE_TYPES = ("front_matter", "colon_fence", "myst_target", "myst_line_comment")
#: The directives whose content is not Markdown.
_VERBATIM_DIRECTIVES = ("math", "code", "code-block", "doctest", "graphviz", "raw", "toctree")
_ADMONITIONS = (
    "attention",
    "caution",
    "danger",
    "hint",
    "important",
    "note",
    "seealso",
    "tip",
    "warning",
)
#: It shows nothing, and keeps rst from taking the next block for a part of the one before.
_EMPTY_COMMENT = ".."


def from_markdown(
    text: str, location: Location | None, base_url: str = "", *, is_casual: bool = False
) -> Prose | None:
    """Read Markdown, which may have ``:param:`` fields. Return None if it has nothing to show."""

    def converted(part: str) -> str:
        return to_rst(part, base_url, is_casual=is_casual)

    description, arguments, returns = split_fields(text)
    arguments = tuple(replace(argument, text=converted(argument.text)) for argument in arguments)
    return assemble(converted(description), arguments, converted(returns), location)


def to_rst(text: str, base_url: str = "", *, is_casual: bool = False) -> str:
    """Convert Markdown to rst.

    Relative links are resolved against *base_url*. Set *is_casual* for a text that may not have
    been written as Markdown, such as a C++ comment.
    """
    tree = markdown_tree.parse(text, is_casual=is_casual)
    return _BlockConverter(base_url, is_casual=is_casual).blocks(tree.children)


def first_myst_line(text: str) -> int | None:
    """Return the number of the line where *text* first uses syntax that only MyST has, or None."""
    line = 1
    for node in markdown_tree.parse(text).walk(include_self=False):
        # Only blocks know their lines, so an inline node gets the first line of its block.
        if node.map:
            line = node.map[0] + 1
        if _is_myst(node):
            return line
    return None


def _is_myst(node: SyntaxTreeNode) -> bool:
    if node.type == "myst_role":
        # We make these two roles ourselves, out of the HTML tags <sub> and <sup>.
        return node.meta["name"] not in ("sub", "sup")
    if node.type == "fence":
        return bool(_DIRECTIVE_NAME.match(node.info))
    if node.type == "text":
        return bool(_SUBSTITUTION_OR_FOOTNOTE.search(node.content))
    return node.type in _MYST_NODE_TYPES


class _BlockConverter:
    """Writes the nodes of a Markdown tree as rst. Each method returns the rst."""

    def __init__(self, base_url: str, *, is_casual: bool) -> None:
        self.base_url = base_url
        self.is_casual = is_casual

    def blocks(self, nodes: Sequence[SyntaxTreeNode]) -> str:
        written = []
        for node in nodes:
            previous = node.previous_sibling
            if node.type.endswith("_list") and previous and previous.type == node.type:
                written.append(_EMPTY_COMMENT)  # Otherwise the two lists would be one.
            written.append(self._block(node))
        return "\n\n".join(block for block in written if block)

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "paragraph" | "th" | "td":
                return self._paragraph(node)
            case "heading":
                title = self._paragraph(node)
                return f".. rubric:: {title}" if title else ""
            case "fence" | "code_block":
                return self._fence(node.info.strip(), node.content.strip("\n"))
            case "colon_fence":
                info = node.info.strip()
                if not _DIRECTIVE_NAME.match(info):
                    info = "{container}"
                return self._fence(info, node.content)
            case "myst_target":
                return f".. _{node.content}:"
            case "image":
                alternative = rst.one_line(markdown_inline.plain_text(node))
                return f".. image:: {node.attrs['src']}\n   :alt: {alternative}"
            case "math_block" | "math_inline_double":
                return self._formula(node.content)
            case "bullet_list" | "ordered_list":
                return self._list(node)
            case "blockquote":
                return f"{_EMPTY_COMMENT}\n\n" + rst.hanging_indent(
                    "   ", self.blocks(node.children)
                )
            case "table":
                return self._table(node)
        return ""  # Rules, comments and front matter are left out.

    def _list(self, node: SyntaxTreeNode) -> str:
        first_number = int(node.attrs.get("start", 1))
        items = []
        for number, item in enumerate(node.children, first_number):
            marker = "- " if node.type == "bullet_list" else f"{number}. "
            items.append(rst.hanging_indent(marker, self.blocks(item.children)))
        return "\n\n".join(items)

    def _table(self, node: SyntaxTreeNode) -> str:
        rows = []
        for head_or_body in node.children:
            for row in head_or_body.children:
                rows.append([self._block(cell) for cell in row.children])
        header, *body = rows
        if not body:  # docutils refuses a table that has only a header.
            body = [[""] * len(header)]
        return rst.list_table(header, body)

    def _fence(self, info: str, content: str) -> str:
        """Convert a fenced block. *info* follows its opening mark: ``python`` or ``{note}``."""
        directive = _DIRECTIVE_NAME.match(info)
        if directive is None:
            return _code_block(info, content)
        name = directive["name"]
        argument = info[directive.end() :]
        if self.is_casual:
            return self._directive_in_casual_text(name, argument, content)
        if name == "eval-rst":
            return content
        return self._directive(name, argument, content)

    def _formula(self, latex: str) -> str:
        return self._directive("math", "", without_unsafe_links(latex.strip()))

    def _directive_in_casual_text(self, name: str, argument: str, content: str) -> str:
        """Convert a formula or an admonition, and show any other directive as code.

        The text may be someone else's, so it must not run ``raw``, ``include`` or ``eval-rst``.
        """
        if name == "math":
            return self._formula(f"{argument}\n{content}")
        if name in _ADMONITIONS:
            body = to_rst(f"{argument.strip()}\n{content}", self.base_url, is_casual=True)
            return rst.hanging_indent(".. ", f"{name}::\n\n{body}") if body else ""
        return _code_block("", f"{{{name}}}{argument}\n{content}")

    def _directive(self, name: str, argument: str, content: str) -> str:
        body = _DIRECTIVE_OPTIONS.sub("", content, count=1)
        options = content.removesuffix(body).strip()
        body = body.strip("\n") if name in _VERBATIM_DIRECTIVES else to_rst(body, self.base_url)
        head = f"{name}::{argument}"
        if options:
            head += f"\n{options}"
        return rst.hanging_indent(".. ", f"{head}\n\n{body}".rstrip())

    def _paragraph(self, node: SyntaxTreeNode) -> str:
        """Convert a paragraph, and split it where it has a picture or a displayed formula."""
        inline_nodes = node.children[0].children
        parts: list[str] = []
        for are_blocks, run in groupby(inline_nodes, self._is_block_in_rst):
            if are_blocks:
                parts.extend(self._block(child) for child in run)
            else:
                parts.append(markdown_inline.to_line(run, self.base_url))
        return "\n\n".join(part for part in parts if part)

    def _is_block_in_rst(self, node: SyntaxTreeNode) -> bool:
        """Whether something that is inline in Markdown needs a directive in rst."""
        if node.type != "image":
            return node.type == "math_inline_double"
        # A text with a base URL belongs to another site. Its pictures become links, so that our
        # page loads nothing from there.
        address = str(node.attrs["src"])
        return bool(address) and is_safe(address, is_image=True) and not self.base_url


def _code_block(language: str, code: str) -> str:
    if not code.strip():
        return ""
    # Sphinx highlights a plain literal block as Python. Unlike with `code:: python`, it does not
    # warn if the code turns out not to be valid Python.
    opening = "::" if language.lower() in ("python", "py", "pycon") else ".. code:: text"
    return f"{opening}\n\n" + rst.hanging_indent("   ", code)
