"""Markdown as rst."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose import markdown_tree, rst
from sphinxext_opdocs.prose.fields import assemble, split_fields
from sphinxext_opdocs.prose.safe_links import is_safe, without_unsafe_links

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_MYST_NAME = re.compile(r"\{([\w:-]+)\}")
_OPTIONS = re.compile(r"(?::[\w-]+:(?: .*)?(?:\n|$))*")
_VERBATIM_DIRECTIVES = ("math", "code", "code-block", "doctest", "graphviz", "raw", "toctree")
_NOTES = (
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
_ROLE_NAME = re.compile(r"[A-Za-z0-9]+([-_+:][A-Za-z0-9]+)*")
#: A backtick would end a role early, and a last backslash would keep it from ending.
_BREAKS_A_ROLE = re.compile(r"(?P<escaped>\\.)|[`\\]")


def from_markdown(
    text: str, location: Location | None, base_url: str = "", *, is_casual: bool = False
) -> Prose | None:
    def converted(part: str) -> str:
        return to_rst(part, base_url, is_casual=is_casual)

    rest, arguments, returns = split_fields(text)
    arguments = tuple(replace(a, text=converted(a.text)) for a in arguments)
    return assemble(converted(rest), arguments, converted(returns), location)


def to_rst(text: str, base_url: str = "", *, is_casual: bool = False) -> str:
    """Relative links are resolved against *base_url*."""
    tree = markdown_tree.parse(text, is_casual=is_casual)
    return _Converter(base_url, is_casual=is_casual).blocks(tree.children)


def first_myst_line(text: str) -> int | None:
    """Where *text* first uses syntax that only MyST has."""
    line = 1
    for node in markdown_tree.parse(text).walk(include_self=False):
        line = node.map[0] + 1 if node.map else line
        is_role = node.type == "myst_role" and node.meta["name"] not in ("sub", "sup")
        if (
            is_role
            or node.type in ("front_matter", "colon_fence", "myst_target", "myst_line_comment")
            or (node.type == "fence" and _MYST_NAME.match(node.info))
            or (node.type == "text" and re.search(r"\{\{.+\}\}|\[\^\w+\]", node.content))
        ):
            return line
    return None


def _text_of(node: SyntaxTreeNode) -> str:
    if node.children:
        return "".join(_text_of(child) for child in node.children)
    return " " if node.type.endswith("break") else node.content


class _Converter:
    def __init__(self, base_url: str, *, is_casual: bool) -> None:
        self.base_url = base_url
        self.is_casual = is_casual

    def blocks(self, nodes: Sequence[SyntaxTreeNode]) -> str:
        written = []
        for node in nodes:
            before = node.previous_sibling
            if before and before.type == node.type and node.type.endswith("_list"):
                written.append("..")  # without this empty comment, the two lists would be one
            written.append(self._block(node))
        return "\n\n".join(filter(None, written))

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "paragraph" | "th" | "td":
                return self._paragraph(node)
            case "heading":
                title = self._paragraph(node)
                return f".. rubric:: {title}" if title else ""
            case "fence" | "code_block":
                return self._code(node.info.strip(), node.content.strip("\n"))
            case "colon_fence":
                info = node.info.strip()
                return self._code(info if _MYST_NAME.match(info) else "{container}", node.content)
            case "myst_target":
                return f".. _{node.content}:"
            case "image":
                return f".. image:: {node.attrs['src']}\n   :alt: {rst.one_line(_text_of(node))}"
            case "math_block" | "math_inline_double":
                return self._formula(node.content)
            case "bullet_list" | "ordered_list":
                start = int(node.attrs.get("start", 1))
                return "\n\n".join(
                    rst.hang(
                        "- " if node.type == "bullet_list" else f"{number}. ",
                        self.blocks(item.children),
                    )
                    for number, item in enumerate(node.children, start)
                )
            case "blockquote":
                # The empty comment keeps the quote out of whatever block precedes it.
                return "..\n\n" + rst.hang("   ", self.blocks(node.children))
            case "table":
                rows = [row.children for part in node.children for row in part.children]
                header, *body = ([self._block(cell) for cell in row] for row in rows)
                return rst.list_table(header, body or [[""] * len(header)])
        return ""

    def _code(self, info: str, content: str) -> str:
        directive = _MYST_NAME.match(info)
        if directive and self.is_casual:
            return self._casual_directive(directive[1], info[directive.end() :], content)
        if directive and directive[1] == "eval-rst":
            return content
        if directive:
            return self._directive(directive[1], info[directive.end() :], content)
        if not content.strip():
            return ""
        # Sphinx tries a plain literal block as Python, and does not warn when that fails.
        opening = "::" if info.lower() in ("python", "py", "pycon") else ".. code:: text"
        return f"{opening}\n\n" + rst.hang("   ", content)

    def _formula(self, latex: str) -> str:
        return self._directive("math", "", without_unsafe_links(latex.strip()))

    def _casual_directive(self, name: str, argument: str, content: str) -> str:
        """A comment gets no ``raw``, ``include`` or rst of its own. Those are shown as code."""
        if name == "math":
            return self._formula(f"{argument}\n{content}")
        if name in _NOTES:
            body = to_rst(f"{argument.strip()}\n{content}", self.base_url, is_casual=True)
            return rst.hang(".. ", f"{name}::\n\n{body}") if body else ""
        return self._code("", f"{{{name}}}{argument}\n{content}")

    def _directive(self, name: str, argument: str, content: str) -> str:
        body = _OPTIONS.sub("", content, count=1)
        options = content.removesuffix(body).strip()
        body = body.strip("\n") if name in _VERBATIM_DIRECTIVES else to_rst(body, self.base_url)
        head = "\n".join(filter(None, [f"{name}::{argument}", options]))
        return rst.hang(".. ", f"{head}\n\n{body}".rstrip())

    def _paragraph(self, node: SyntaxTreeNode) -> str:
        parts: list[str] = []
        runs = groupby(node.children[0].children, self._interrupts_text)
        for interrupts, children in runs:
            parts += map(self._block, children) if interrupts else [self._line(children)]
        return "\n\n".join(filter(None, parts))

    def _interrupts_text(self, node: SyntaxTreeNode) -> bool:
        # An image on another site stays a link, so that a page loads nothing from there.
        source = str(node.attrs["src"]) if node.type == "image" else ""
        is_image = bool(source) and is_safe(source, is_image=True) and not self.base_url
        return is_image or node.type == "math_inline_double"

    def _line(self, children: Iterable[SyntaxTreeNode]) -> str:
        written = ""
        text = ""
        for child in children:
            if child.type in ("text", "softbreak", "hardbreak", "s"):
                text += _text_of(child)
                continue
            written = _join(written, _escape(text, first=not written))
            written = _join(written, self._markup(child))
            text = ""
        return _join(written, _escape(text, first=not written)).strip()

    def _markup(self, node: SyntaxTreeNode) -> str:
        # rst cannot nest inline markup, so only the outermost kind survives.
        text = _text_of(node).strip()
        if node.type == "code_inline":
            return rst.literal(text)
        if node.type == "myst_role":
            return _role(node.meta["name"], text)
        if node.type == "math_inline":
            return _role("math", text)
        if node.type in ("link", "image"):
            url = urljoin(self.base_url, str(node.attrs.get("href") or node.attrs.get("src", "")))
            return rst.link(text, url) if url else rst.escape(text)
        stars = "**" if node.type == "strong" else "*"
        return f"{stars}{rst.escape_inline(text)}{stars}" if text else ""


def _role(name: str, text: str) -> str:
    """Backslashes stay as they are, because a formula needs them."""
    if not text or not _ROLE_NAME.fullmatch(name):
        return rst.literal(f"{{{name}}}{text}")
    line = without_unsafe_links(rst.one_line(text))
    content = _BREAKS_A_ROLE.sub(lambda match: match["escaped"] or f"\\{match[0]}", line)
    return f":{name}:`{content}`"


def _escape(text: str, *, first: bool) -> str:
    if first and text.strip():
        return rst.escape(text) + (" " if text[-1].isspace() else "")
    return rst.escape_inline(text)


def _join(left: str, right: str) -> str:
    """rst recognises inline markup only at a word boundary; an escaped space makes one."""
    touching = left and right and left[-1] != " " and not re.match(r" |[.,;)](\s|$)", right)
    return f"{left}\\ {right}" if touching else left + right
