"""Converting the inside of a Markdown paragraph to rst: emphasis, code, links and roles."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.prose.safe_links import without_unsafe_links

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

#: The nodes that become plain text. "s" is strikethrough, which rst does not have.
_PLAIN_NODE_TYPES = ("text", "softbreak", "hardbreak", "s")
#: The names that rst allows for a role, such as ``math`` or ``py:func``.
_ROLE_NAME = re.compile(r"[A-Za-z0-9]+([-_+:][A-Za-z0-9]+)*")
#: A backtick would end a role early, and a backslash at its end would keep it from ending.
#: The first alternative passes over a character that is already escaped.
_BREAKS_A_ROLE = re.compile(r"(?P<escaped>\\.)|[`\\]")
#: What may directly follow inline markup: a space, or punctuation that ends a word.
_MAY_FOLLOW_MARKUP = re.compile(r" |[.,;)](\s|$)")


def to_line(nodes: Iterable[SyntaxTreeNode], base_url: str) -> str:
    """Return inline *nodes* as a line of rst. Relative links are resolved against *base_url*."""
    line = ""
    # Neighbouring plain nodes are escaped together, because what needs an escape depends on the
    # characters around it.
    pending_text = ""
    for node in nodes:
        if node.type in _PLAIN_NODE_TYPES:
            pending_text += plain_text(node)
        else:
            line = _append_text(line, pending_text)
            line = _append(line, _markup(node, base_url))
            pending_text = ""
    return _append_text(line, pending_text).strip()


def plain_text(node: SyntaxTreeNode) -> str:
    """Return the text inside *node*, without markup. A line break becomes a space."""
    if node.children:
        return "".join(plain_text(child) for child in node.children)
    return " " if node.type.endswith("break") else node.content


def _markup(node: SyntaxTreeNode, base_url: str) -> str:
    """Convert one piece of inline markup. rst cannot nest it, so only the outermost is kept."""
    text = plain_text(node).strip()
    if node.type == "code_inline":
        return rst.literal(text)
    if node.type == "myst_role":
        return _role(node.meta["name"], text)
    if node.type == "math_inline":
        return _role("math", text)
    if node.type in ("link", "image"):
        address = node.attrs.get("href") or node.attrs.get("src", "")
        url = urljoin(base_url, str(address))
        return rst.link(text, url) if url else rst.escape(text)
    if not text:
        return ""
    stars = "**" if node.type == "strong" else "*"
    return f"{stars}{rst.escape_inline(text)}{stars}"


def _role(name: str, text: str) -> str:
    """Write a role. Unlike ``rst.role``, this keeps backslashes single, as a formula needs."""
    if not text or not _ROLE_NAME.fullmatch(name):
        return rst.literal(f"{{{name}}}{text}")
    line = without_unsafe_links(rst.one_line(text))
    content = _BREAKS_A_ROLE.sub(lambda match: match["escaped"] or f"\\{match[0]}", line)
    return f":{name}:`{content}`"


def _append_text(line: str, text: str) -> str:
    """Add plain *text* to a line of rst, escaped."""
    if line or not text.strip():
        return _append(line, rst.escape_inline(text))
    # The start of a line must not look like a list or a directive either. `escape` sees to that,
    # but it strips the space that may separate the text from the markup after it.
    escaped = rst.escape(text)
    if text[-1].isspace():
        escaped += " "
    return escaped


def _append(line: str, addition: str) -> str:
    r"""Join two pieces of rst, of which either may be inline markup.

    rst recognises inline markup only at the boundary of a word. Where the pieces would touch, an
    escaped space makes a boundary and is not shown, as in ``*un*\ signed``.
    """
    if not line or not addition or line.endswith(" ") or _MAY_FOLLOW_MARKUP.match(addition):
        return line + addition
    return f"{line}\\ {addition}"
