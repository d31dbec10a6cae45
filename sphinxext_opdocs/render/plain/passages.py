"""Converting an author's rst to Markdown or text.

docutils parses the rst without Sphinx. A directive or role that only Sphinx knows, such as
``seealso`` or ``:func:``, comes back as an error node that holds its source. That source is then
read here, so that the author's words still arrive.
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
from sphinxext_opdocs.render.plain.unknown_directives import (
    CodeListing,
    Formula,
    TitledProse,
    meaning_of,
)

_ROLE = re.compile(r":(?P<name>[\w:.+-]+):`(?P<content>.+)`", re.DOTALL)
#: The content of a Sphinx cross-reference.
_REFERENCE = re.compile(
    r"""
    (?P<sign> [~!]? )                   # ~ shows only the last name, and ! makes no link
    (?P<title> .+? )
    (?: \s* < (?P<target> [^<>]+ ) > )?  # without this, the title is the target
    """,
    re.DOTALL | re.VERBOSE,
)
#: These refer to nothing, so angle brackets in them are part of the text.
_VERBATIM_ROLES = ("c:expr", "command", "cpp:expr", "cpp:texpr", "file", "kbd", "regexp", "samp")
_SILENT = 5  # above every level of docutils message


def restyled(rst: str, style: Style, whole: str = "") -> str:
    """Return *rst* written in *style*.

    *whole* is the text that *rst* was cut from. It may define links and substitutions that *rst*
    uses.
    """
    if not rst:
        return ""
    source = with_definitions(rst, whole)
    return _Writer(style, source).blocks(_parse(source).children)


@cache
def _settings() -> Any:
    """Return docutils' settings for parsing without messages, and without reading any file."""
    overrides = {
        "_disable_config": True,
        "report_level": _SILENT,
        "halt_level": _SILENT,
        "file_insertion_enabled": False,
        "syntax_highlight": "none",
        # docutils drops the whole text if one line is too long. A paragraph that was made from a
        # source comment is a single line.
        "line_length_limit": sys.maxsize,
    }
    return publish_doctree("", settings_overrides=overrides).settings


def _parse(rst: str) -> nodes.document:
    """Parse *rst*, and resolve its substitutions, links and footnotes."""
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
    """Writes the nodes of one parsed text in a style."""

    style: Style
    #: The rst that was parsed. The content of an unknown directive may use its definitions.
    source: str
    #: Whether this is inside emphasis already. Emphasis inside emphasis is left out, because
    #: Markdown parsers disagree about it.
    is_stressed: bool = False

    @property
    def _nested(self) -> _Writer:
        """The writer for the content of a list item or a quote."""
        return replace(self, style=self.style.nested)

    def blocks(self, children: Iterable[nodes.Node]) -> str:
        return self.style.blocks(map(self._block, children))

    def _block(self, node: Any) -> str:
        """Write a paragraph, a list or another block. Any other container gives its children."""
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
                return style.code_block(node.astext(), _language_of(node))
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
                return style.marked_items([(f"[{label}]", self._child_blocks(node))])
            case nodes.block_quote() | nodes.admonition():
                return style.quote(self._nested._child_blocks(node))
            case nodes.Admonition():
                return self._titled(
                    type(node).__name__.capitalize(), self._nested._child_blocks(node)
                )
            case nodes.tgroup():
                in_cell = replace(self, style=style.in_cell)
                return style.table([list(map(in_cell._block, row)) for row in rows_of(node)])
        return self._child_blocks(node)

    def _child_blocks(self, node: Any) -> str:
        return self.blocks(node.children)

    def _formulas(self, latex: str) -> str:
        return self.style.blocks(map(self.style.math_block, formulas_of(latex)))

    def _titled(self, title: str, *inner: str) -> str:
        """Write a note or its like: a quote with *title* in bold above the blocks *inner*."""
        heading = self.style.stress(self.style.text(title), strong=True)
        return self.style.quote(self.style.blocks([heading, *inner]))

    def _unparsed(self, source: str) -> str:
        """Write a block that docutils could not parse, which is most often a Sphinx directive."""
        style = self.style
        match meaning_of(source):
            case CodeListing(code, language, caption):
                above = restyled(caption, style, self.source)
                return style.blocks([above, style.code_block(code, language)])
            case Formula(latex):
                return self._formulas(latex)
            case TitledProse(title, rst, signature):
                content = restyled(rst, style.nested, self.source)
                return self._titled(title, style.code(signature), content)
        return ""

    def _child_spans(self, node: nodes.Node) -> str:
        return self.style.spans(map(self._inline, node.children))

    def _stressed(self, node: nodes.Node, *, strong: bool) -> str:
        inner = replace(self, is_stressed=True)._child_spans(node)
        return inner if self.is_stressed else self.style.stress(inner, strong=strong)

    def _inline(self, node: Any) -> str:
        """Write text, code or another node that stands inside a paragraph."""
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
                return style.script(self._child_spans(node), is_raised=is_raised)
            case nodes.footnote_reference() | nodes.citation_reference():
                return style.text(f"[{node.astext()}]")
            case nodes.image():
                return style.link(style.text(node.get("alt", "")), node["uri"], is_image=True)
            case nodes.reference() if "refuri" in node:
                return style.link(self._child_spans(node), node["refuri"])
            case nodes.problematic():
                role = _ROLE.fullmatch(node.astext())
                if role:
                    return self._role(role["name"], role["content"])
        return self._child_spans(node)

    def _role(self, name: str, content: str) -> str:
        """Write a role that docutils does not know, as Sphinx would show its content."""
        reference = _REFERENCE.fullmatch(content)
        if name in _VERBATIM_ROLES or not reference:
            return self.style.code(content)
        sign, title, target = reference.group("sign", "title", "target")
        if sign == "!":
            return self.style.reference(title, "")
        if target:
            return self.style.reference(title, target)
        if sign == "~":
            last_name = re.split(r"\.|::", title)[-1]
            return self.style.reference(last_name, title)
        return self.style.reference(title, title)


def _language_of(block: nodes.literal_block) -> str:
    """Return the language of a ``code`` directive, which docutils keeps as a class."""
    languages: list[str] = [name for name in block["classes"] if name != "code"]
    return languages[0] if languages else ""
