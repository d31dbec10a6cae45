"""An author's rst in another style.

docutils parses it without Sphinx. What it does not know, such as ``seealso`` or ``:func:``, comes
back as an error that holds the source, and is made sense of from that.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser
from docutils.transforms import references

from sphinxext_opdocs.render.plain.style import Style, stacked

_DIRECTIVE = re.compile(
    r"\s*\.\. +(?P<name>[\w:.+-]+?) ?::(?P<argument>.*)(?:\n +:[\w-]+:(?: .*)?$)*(?P<body>(?s:.*))",
    re.MULTILINE,
)
_ROLE = re.compile(
    r":[\w:.+-]+:`(?P<sign>[~!]?)(?P<title>.+?)(?:\s*<(?P<target>[^<>]+)>)?`", re.DOTALL
)
_CODE_DIRECTIVES = ("code", "code-block", "sourcecode", "doctest", "testcode", "testoutput")
_UNSEEN_DIRECTIVES = ("currentmodule", "highlight", "index", "testcleanup", "testsetup", "todo")
_TITLES = {
    "deprecated": "Deprecated since version",
    "seealso": "See also",
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
}
_SILENT = 5


def restyled(rst: str, style: Style) -> str:
    return _Writer(style).blocks(_parse(rst).children) if rst else ""


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = _SILENT
    settings.file_insertion_enabled = False
    settings.syntax_highlight = "none"
    return settings


def _parse(rst: str) -> nodes.document:
    document = utils.new_document("prose", _settings())
    Parser().parse(rst, document)
    document.transformer.add_transforms(
        [
            references.Substitutions,
            references.AnonymousHyperlinks,
            references.IndirectHyperlinks,
            references.Footnotes,
            references.ExternalTargets,
        ]
    )
    document.transformer.apply_transforms()
    return document


class _Writer:
    def __init__(self, style: Style) -> None:
        self._style = style

    def blocks(self, children: Iterable[nodes.Node]) -> str:
        return stacked(map(self._block, children))

    def _block(self, node: Any) -> str:
        style = self._style
        match node:
            case nodes.system_message():
                sources = node.findall(nodes.literal_block)
                return stacked(self._unparsed(source.astext()) for source in sources)
            case nodes.Invisible() | nodes.raw():
                return ""
            case nodes.math_block():
                return style.math_block(node.astext())
            case nodes.doctest_block():
                return style.code_block(node.astext(), "pycon")
            case nodes.literal_block():
                language = (name for name in node["classes"] if name != "code")
                return style.code_block(node.astext(), next(language, ""))
            case nodes.rubric() | nodes.title() | nodes.term() | nodes.field_name():
                return style.stress(self._inner(node), strong=True)
            case nodes.label():
                return style.text(f"[{node.astext()}]")
            case nodes.TextElement() | nodes.image():
                return style.paragraph(self._inline(node))
            case nodes.enumerated_list():
                numbered = enumerate(node.children, node.get("start", 1))
                return "\n".join(style.item(f"{n}.", self._block(item)) for n, item in numbered)
            case nodes.bullet_list() | nodes.definition_list() | nodes.field_list():
                return style.items(map(self._block, node.children))
            case nodes.block_quote() | nodes.admonition():
                return style.quote(self.blocks(node.children))
            case nodes.Admonition():
                return self._titled(type(node).__name__.capitalize(), self._inside(node))
            case nodes.tgroup():
                return self._table(node)
        return self._inside(node)

    def _inside(self, node: Any) -> str:
        return self.blocks(node.children)

    def _table(self, group: nodes.tgroup) -> str:
        rows = [[self._block(entry) for entry in row] for row in group.findall(nodes.row)]
        width = max(map(len, rows))  # a cell that spans columns shortens its row
        return self._style.table([row + [""] * (width - len(row)) for row in rows])

    def _titled(self, title: str, inner: str) -> str:
        heading = self._style.stress(self._style.text(title), strong=True)
        return self._style.quote(stacked([heading, inner]))

    def _unparsed(self, source: str) -> str:
        directive = _DIRECTIVE.fullmatch(source)
        if not directive:
            return self._style.code_block(source)
        name, argument = directive["name"], directive["argument"].strip()
        body = inspect.cleandoc(directive["body"])
        if name in _UNSEEN_DIRECTIVES:
            return ""
        if name in _CODE_DIRECTIVES:
            return self._style.code_block(body, argument)
        if name == "math":
            return self._style.math_block(f"{argument}\n{body}".strip())
        separator = "\n\n" if directive["body"].startswith("\n\n") else "\n"
        content = restyled(f"{argument}{separator}{body}".strip(), self._style)
        return self._titled(_TITLES.get(name, name.capitalize()), content)

    def _inner(self, node: nodes.Node) -> str:
        return "".join(map(self._inline, node.children))

    def _inline(self, node: Any) -> str:
        style = self._style
        match node:
            case nodes.Text():
                return "\n".join(map(style.text, node.astext().split("\n")))
            case nodes.literal() | nodes.title_reference():
                return style.code(node.astext())
            case nodes.math():
                return style.math(node.astext())
            case nodes.emphasis() | nodes.strong():
                return style.stress(self._inner(node), strong=isinstance(node, nodes.strong))
            case nodes.footnote_reference() | nodes.citation_reference():
                return style.text(f"[{node.astext()}]")
            case nodes.image():
                return style.link(style.text(node.get("alt", "")), node["uri"], is_image=True)
            case nodes.reference() if "refuri" in node:
                return style.link(self._inner(node), node["refuri"])
            case nodes.problematic() if role := _ROLE.fullmatch(node.astext()):
                title = role["title"]
                shown = re.split(r"\.|::", title)[-1] if role["sign"] == "~" else title
                return style.reference(
                    shown, "" if role["sign"] == "!" else role["target"] or title
                )
        return self._inner(node)
