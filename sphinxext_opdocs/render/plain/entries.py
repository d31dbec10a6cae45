"""Writing an entry as Markdown or text. ``views/entry_layout.py`` says which parts it has."""

from __future__ import annotations

from collections.abc import Iterable

from sphinxext_opdocs.model import Link
from sphinxext_opdocs.prose.rst import standalone
from sphinxext_opdocs.render.plain.passages import restyled
from sphinxext_opdocs.render.plain.style import Style
from sphinxext_opdocs.render.views import parts, unknown_reasons
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.entry_layout import parts_of
from sphinxext_opdocs.render.views.phrases import Passage, Phrase, code_list, joined
from sphinxext_opdocs.render.views.requirement_list import RequirementLine
from sphinxext_opdocs.render.views.tables import (
    Cell,
    CodeCell,
    OperatorsCell,
    RemarkCell,
    Table,
    TextCell,
    without_empty_columns,
)


def entry_text(view: EntryView, style: Style, *, for_author: bool = False) -> str:
    """Return a whole entry, with its title.

    With *for_author*, it ends with advice on filling the unknown dtypes, which readers never see.
    """
    writer = PartWriter(style, view.prose.text if view.prose else "")
    blocks = [style.heading(view.address), *writer.blocks_of_all(parts_of(view))]
    if for_author:
        for advice in dict.fromkeys(row.availability.advice for row in view.dtypes):
            blocks.append(style.paragraph(style.text(advice)))
        for reason in unknown_reasons.of_operators(view.subject.operators):
            blocks.append(style.paragraph(style.text(reason)))
    return style.blocks(blocks) + "\n"


class PartWriter:
    """Writes parts in one style.

    *description* is the rst of the operator's description. It may define links and substitutions
    that other passages use, such as the text of an argument.
    """

    def __init__(self, style: Style, description: str = "") -> None:
        self._style = style
        self._description = description

    def blocks_of_all(self, section: Iterable[parts.Part]) -> list[str]:
        return [block for part in section for block in self.blocks_of(part)]

    def blocks_of(self, part: parts.Part) -> list[str]:
        """Return the paragraphs, tables and other blocks that show *part*. Some may be empty."""
        style = self._style
        match part:
            case parts.Note():
                return [self._paragraph(joined(part.sentences, " "))]
            case Table():
                return [self.table(part)]
            case parts.Signatures():
                return [style.code(signature.text) for signature in part.signatures]
            case parts.WrapperSignature():
                return [style.code(part.text)]
            case parts.Remainder():
                return []  # it cannot be folded away here, and `--detail full` shows it
            case parts.Heading():
                return [self._bold((*part.title, ":"))]
            case parts.LabelledLine():
                return [self._paragraph((f"{part.label}: ", *part.text))]
            case Passage():
                return [self._passage(part, style)]
            case parts.Description():
                written = style.blocks(self.blocks_of_all(part.passages))
                return [written] if written else self.blocks_of(part.placeholder)
            case parts.SeparateProse():
                return PartWriter(style).blocks_of(part.labelled)
            case parts.Badges():
                return [self._paragraph((", ".join(part.words),))]
            case parts.PythonNames():
                return self.blocks_of(parts.LabelledLine(part.label, code_list(part.names)))
            case parts.Links():
                return [style.paragraph(" · ".join(map(self._link, part.links)))]
            case parts.Requirements():
                return [style.items(map(self._requirement, part.lines))]
            case parts.Graph():
                return []  # as on a site without Graphviz
            case parts.DtypeTable():
                return [style.dtypes(part.rows)]
            case parts.DtypeAvailability():
                # The reasons cannot be folded away here, so the long list comes last.
                reasons = style.items(map(self._paragraph, part.reasons))
                return [*self.blocks_of_all([part.heading, part.table, *part.evidence]), reasons]
            case parts.UnknownDtypes():
                return [self._paragraph((part.in_brief,))]
            case parts.PythonCode():
                return [style.code_block(part.code, "python")]
            case parts.Examples():
                return self._examples(part)
            case parts.Folded():
                return self.blocks_of_all([parts.Heading((part.title,)), *part.parts])

    def table(self, table: Table) -> str:
        """Write *table* without its empty columns."""
        rows = [list(map(self._cell, row)) for row in table.rows]
        return self._style.table(without_empty_columns(table.header, rows))

    def _cell(self, cell: Cell) -> str:
        style = self._style
        match cell:
            case CodeCell():
                if cell.is_explanation and cell.remark:
                    return style.code(cell.code) + style.text(f" ({cell.remark})")
                return f"{style.code(cell.code)} {style.text(cell.remark)}".strip()
            case RemarkCell():
                return style.text(cell.remark)
            case TextCell():
                return style.text(cell.text)
            case OperatorsCell():
                links = [style.reference(each.name, each.address) for each in cell.operators]
                return " / ".join(links)
            case Passage():
                return self._passage(cell, style.in_cell)

    def _requirement(self, line: RequirementLine) -> str:
        style = self._style.nested
        place = style.text(line.place)
        linked = style.link(place, line.url) if line.url else place
        return style.paragraph(
            style.spans([style.phrase((*line.text, " (")), linked, style.text(")")])
        )

    def _examples(self, part: parts.Examples) -> list[str]:
        blocks = []
        for example in part.examples:
            blocks.append(self._bold((f"{part.label}: {example.title}",)))
            blocks += self.blocks_of(parts.PythonCode(example.code))
        return blocks

    def _passage(self, text: Passage, style: Style) -> str:
        source = standalone(text.rst) if text.is_excerpt else text.rst
        return restyled(source, style, self._description)

    def _link(self, link: Link) -> str:
        title = self._style.text(link.title)
        if not link.target:
            return title
        is_url = "/" in link.target  # otherwise it is a dotted Python name
        if is_url:
            return self._style.link(title, link.target)
        return f"{title}: {self._style.code(link.target)}"

    def _paragraph(self, phrase: Phrase) -> str:
        return self._style.paragraph(self._style.phrase(phrase))

    def _bold(self, phrase: Phrase) -> str:
        return self._style.stress(self._style.phrase(phrase), strong=True)
