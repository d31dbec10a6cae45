"""Writing the parts of an entry as rst. ``views/entry_layout.py`` says which parts there are."""

from __future__ import annotations

from collections.abc import Iterable

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.rst.helpers import Helpers
from sphinxext_opdocs.render.rst.inline import phrase
from sphinxext_opdocs.render.views import parts
from sphinxext_opdocs.render.views.forms import Signature
from sphinxext_opdocs.render.views.phrases import Passage, as_text, joined
from sphinxext_opdocs.render.views.requirement_list import RequirementLine
from sphinxext_opdocs.render.views.tables import Table


def write_parts(section: Iterable[parts.Part], helpers: Helpers) -> str:
    """Return the rst of the parts, with a blank line between them."""
    return _stacked(write_part(part, helpers) for part in section)


def write_part(part: parts.Part, helpers: Helpers) -> str:
    """Return the rst of one part."""
    match part:
        case parts.Note():
            return helpers.sentences(joined(part.sentences, " "))
        case Table():
            return helpers.typed_table(part)
        case parts.Signatures():
            return helpers.signatures(part.signatures)
        case parts.Heading():
            return f".. rubric:: {phrase(part.title)}"
        case parts.LabelledLine():
            return helpers.labelled_line(part.label, part.text)
        case Passage():
            return helpers.passage(part)
        case parts.Remainder():
            return helpers.remainder(part.title, part.text)
        case parts.WrapperSignature():
            return helpers.signatures([Signature("", "", part.text)])
        case parts.Description():
            return write_parts(part.passages, helpers) or write_part(part.placeholder, helpers)
        case parts.SeparateProse():
            return helpers.apart(_separate_prose(part, helpers))
        case parts.Badges():
            return helpers.badges(part.words)
        # These two are excerpts, so that a Python name that cannot be linked gives no warning.
        case parts.PythonNames():
            names = ", ".join(map(helpers.python, part.names))
            return helpers.excerpt(f"**{part.label}:** {names}")
        case parts.Links() if not any(link.target for link in part.links):
            return helpers.sentences((" · ".join(link.title for link in part.links),))
        case parts.Links():
            links = [
                helpers.link(link.title, link.target) if link.target else rst.escape(link.title)
                for link in part.links
            ]
            return helpers.excerpt(" · ".join(links))
        case parts.Requirements():
            return "\n".join(f"- {_requirement(line, helpers)}" for line in part.lines)
        case parts.Graph():
            return helpers.graph(part.graphviz_source)
        case parts.DtypeTable():
            return helpers.dtype_table(part.rows)
        case parts.DtypeAvailability():
            table = write_parts([part.heading, part.table], helpers)
            reasons = helpers.reasons([as_text(line) for line in part.reasons])
            return _stacked([table, reasons, write_parts(part.evidence, helpers)])
        case parts.UnknownDtypes():
            return write_parts([part.heading, part.note], helpers)
        case parts.PythonCode():
            return helpers.code(part.code)
        case parts.Examples():
            folded = [helpers.folded(each.title, helpers.code(each.code)) for each in part.examples]
            return _stacked([write_part(part.heading, helpers), *folded])
        case parts.Folded():
            return helpers.folded(part.title, write_parts(part.parts, helpers))


def _requirement(line: RequirementLine, helpers: Helpers) -> str:
    place = helpers.link(line.place, line.url) if line.url else rst.emphasis(line.place)
    return f"{phrase(line.text)} {place}"


def _separate_prose(part: parts.SeparateProse, helpers: Helpers) -> str:
    if part.passage.markdown:  # it becomes a directive, which cannot share a line with a label
        return _stacked([part.label, helpers.passage(part.passage)])
    return helpers.passage(part.labelled)


def _stacked(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))
