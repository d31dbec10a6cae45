"""An author's rst in another style.

docutils parses it without Sphinx. What it does not know, such as ``seealso`` or ``:func:``, comes
back as an error that holds the source, and is made sense of from that.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from docutils import nodes, utils
from docutils.core import publish_doctree
from docutils.parsers.rst import Parser
from docutils.transforms import references

from sphinxext_opdocs.prose.rst import with_definitions
from sphinxext_opdocs.render.plain.structures import formulas_of, markers_of, rows_of
from sphinxext_opdocs.render.plain.style import Style
from sphinxext_opdocs.render.plain.unknown_directives import Formula, Listing, Titled, meaning_of

_ROLE = re.compile(r":(?P<name>[\w:.+-]+):`(?P<content>.+)`", re.DOTALL)
_REFERENCE = re.compile(r"(?P<sign>[~!]?)(?P<title>.+?)(?:\s*<(?P<target>[^<>]+)>)?", re.DOTALL)
#: These refer to nothing, so angle brackets in them are part of the text.
_VERBATIM_ROLES = ("c:expr", "command", "cpp:expr", "cpp:texpr", "file", "kbd", "regexp", "samp")
_SILENT = 5


def restyled(rst: str, style: Style, whole: str = "") -> str:
    """*whole* is the text that *rst* was cut from, which may define what *rst* refers to."""
    if not rst:
        return ""
    source = with_definitions(rst, whole)
    return _Writer(style, source).blocks(_parse(source).children)


@cache
def _settings() -> Any:
    overrides = {
        "_disable_config": True,
        "report_level": _SILENT,
        "halt_level": _SILENT,
        "file_insertion_enabled": False,
        "syntax_highlight": "none",
        # One line over the limit would cost the whole text, and a comment's paragraph is one line.
        "line_length_limit": sys.maxsize,
    }
    return publish_doctree("", settings_overrides=overrides).settings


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


@dataclass(frozen=True)
class _Writer:
    style: Style
    source: str
    #: Stress inside stress is left out, because the parsers of Markdown disagree about it.
    is_stressed: bool = False

    @property
    def _nested(self) -> _Writer:
        return replace(self, style=self.style.nested)

    def blocks(self, children: Iterable[nodes.Node]) -> str:
        return self.style.blocks(map(self._block, children))

    def _block(self, node: Any) -> str:
        style = self.style
        match node:
            case nodes.system_message():
                sources = node.findall(nodes.literal_block)
                return style.blocks(self._unparsed(source.astext()) for source in sources)
            case nodes.Invisible() | nodes.label():
                return ""
            case nodes.raw():
                return style.code_block(node.astext(), node["format"])
            case nodes.math_block():
                return self._formulas(node.astext())
            case nodes.doctest_block():
                return style.code_block(node.astext(), "pycon")
            case nodes.literal_block():
                language = (name for name in node["classes"] if name != "code")
                return style.code_block(node.astext(), next(language, ""))
            case nodes.rubric() | nodes.title() | nodes.term() | nodes.field_name():
                return style.paragraph(self._stressed(node, strong=True))
            case nodes.option_group():
                return style.code(node.astext())
            case nodes.TextElement() | nodes.image():
                return style.paragraph(self._inline(node))
            case nodes.enumerated_list():
                items = map(self._nested._block, node.children)
                return style.marked_items(list(zip(markers_of(node), items, strict=True)))
            case (
                nodes.bullet_list()
                | nodes.definition_list()
                | nodes.field_list()
                | nodes.option_list()
            ):
                return style.items(map(self._nested._block, node.children))
            case nodes.footnote() | nodes.citation():
                label = "".join(label.astext() for label in node if isinstance(label, nodes.label))
                return style.marked_items([(f"[{label}]", self._inside(node))])
            case nodes.block_quote() | nodes.admonition():
                return style.quote(self._nested._inside(node))
            case nodes.Admonition():
                return self._titled(type(node).__name__.capitalize(), self._nested._inside(node))
            case nodes.tgroup():
                in_cell = replace(self, style=style.in_cell)
                return style.table([list(map(in_cell._block, row)) for row in rows_of(node)])
        return self._inside(node)

    def _inside(self, node: Any) -> str:
        return self.blocks(node.children)

    def _formulas(self, latex: str) -> str:
        return self.style.blocks(map(self.style.math_block, formulas_of(latex)))

    def _titled(self, title: str, *inner: str) -> str:
        heading = self.style.stress(self.style.text(title), strong=True)
        return self.style.quote(self.style.blocks([heading, *inner]))

    def _unparsed(self, source: str) -> str:
        style = self.style
        match meaning_of(source):
            case Listing(code, language, caption):
                above = restyled(caption, style, self.source)
                return style.blocks([above, style.code_block(code, language)])
            case Formula(latex):
                return self._formulas(latex)
            case Titled(title, rst, signature):
                content = restyled(rst, style.nested, self.source)
                return self._titled(title, style.code(signature), content)
        return ""

    def _inner(self, node: nodes.Node) -> str:
        return self.style.spans(map(self._inline, node.children))

    def _stressed(self, node: nodes.Node, *, strong: bool) -> str:
        inner = replace(self, is_stressed=True)._inner(node)
        return inner if self.is_stressed else self.style.stress(inner, strong=strong)

    def _inline(self, node: Any) -> str:
        style = self.style
        match node:
            case nodes.Text():
                return "\n".join(map(style.text, node.astext().split("\n")))
            case nodes.literal() | nodes.title_reference() | nodes.raw():
                return style.code(node.astext())
            case nodes.math():
                return style.math(node.astext())
            case nodes.emphasis() | nodes.strong():
                return self._stressed(node, strong=isinstance(node, nodes.strong))
            case nodes.superscript() | nodes.subscript():
                is_raised = isinstance(node, nodes.superscript)
                return style.script(self._inner(node), is_raised=is_raised)
            case nodes.footnote_reference() | nodes.citation_reference():
                return style.text(f"[{node.astext()}]")
            case nodes.image():
                return style.link(style.text(node.get("alt", "")), node["uri"], is_image=True)
            case nodes.reference() if "refuri" in node:
                return style.link(self._inner(node), node["refuri"])
            case nodes.problematic() if role := _ROLE.fullmatch(node.astext()):
                return self._role(role["name"], role["content"])
        return self._inner(node)

    def _role(self, name: str, content: str) -> str:
        reference = _REFERENCE.fullmatch(content)
        if name in _VERBATIM_ROLES or not reference:
            return self.style.code(content)
        sign, title, target = reference.group("sign", "title", "target")
        shown = re.split(r"\.|::", title)[-1] if sign == "~" and not target else title
        return self.style.reference(shown, "" if sign == "!" else target or title)
