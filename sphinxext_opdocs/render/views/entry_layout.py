"""The layout of an entry: which parts it has, in which order, and under which titles.

Every format follows this one layout. The parts are grouped in named sections, because a user's
template can replace each section through the block of the same name in ``operator.rst``.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from sphinxext_opdocs.model.records import SOURCE_LINK, Link
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.views import past
from sphinxext_opdocs.render.views.dtype_rows import DTYPES_TITLE
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.evidence import reasons_of
from sphinxext_opdocs.render.views.forms import FormView
from sphinxext_opdocs.render.views.parts import (
    Badges,
    Description,
    DtypeAvailability,
    DtypeTable,
    Examples,
    Folded,
    Graph,
    Heading,
    LabelledLine,
    Links,
    Note,
    Part,
    PythonCode,
    PythonNames,
    Remainder,
    Requirements,
    SeparateProse,
    Signatures,
    UnknownDtypes,
    WrapperSignature,
)
from sphinxext_opdocs.render.views.phrases import Passage
from sphinxext_opdocs.render.views.requirement_list import requirement_lines
from sphinxext_opdocs.render.views.runtime_kernels import kernel_table
from sphinxext_opdocs.render.views.tables import CodeCell, Table

#: A longer list is folded after its first lines.
_MAX_OPEN_REQUIREMENTS = 10
_OPEN_BEFORE_FOLD = 8
_MAX_LINES_ABOVE_DTYPES = 14
_CHARACTERS_IN_LINE = 90


def parts_of(entry: EntryView) -> Iterator[Part]:
    """Yield all parts of *entry*, in their order."""
    for name in section_names(entry):
        yield from ENTRY_SECTIONS[name](entry)


def section_names(entry: EntryView) -> list[str]:
    """The order of the sections. The dtypes go before a description that would fill the screen."""
    names = list(ENTRY_SECTIONS)
    texts = [passage.rst for passage in entry.descriptions]
    lines = sum(max(text.count("\n"), len(text) // _CHARACTERS_IN_LINE) for text in texts)
    if entry.dtypes and lines > _MAX_LINES_ABOVE_DTYPES:
        names.sort(key=lambda name: name != "availability")
    return names


def _heading(title: str) -> Heading:
    return Heading((title,))


def _note(sentence: str) -> Note:
    return Note([(sentence,)])


def _description(entry: EntryView) -> Iterator[Part]:
    if notice := past.deprecation_notice(entry.operator, entry.prose):
        lead, _, message = notice.partition(":")
        yield Passage(f"**{rst.escape(lead)}{':' * bool(message)}** {rst.escape(message)}".strip())
    yield Description(entry.descriptions, placeholder=_note("No description yet."))
    if twin := twin_prose(entry):
        yield twin
    if attribution := entry.attribution:
        yield Note([attribution])


def twin_prose(entry: EntryView) -> SeparateProse | None:
    """Return the description of the in-place twin, if the entry has a twin that has one."""
    passage = entry.twin_description
    if passage is None:
        return None
    twin = entry.subject.operators[-1]
    return SeparateProse(passage, label=f"{rst.literal(twin.name)}:")


def _badges(entry: EntryView) -> Iterator[Part]:
    if badges := entry.badges:
        yield Badges(badges)


def _calls(entry: EntryView) -> Iterator[Part]:
    if names := entry.calls:
        yield PythonNames("Python", names)


def _links(entry: EntryView) -> Iterator[Part]:
    links = list(entry.links)
    if place := entry.operator.declared_at:
        url = next((link.target for link in links if link.title == SOURCE_LINK), "")
        links = [link for link in links if link.title != SOURCE_LINK]
        links.append(Link(f"{SOURCE_LINK}: {place}", url))
    if links:
        yield Links(links)


def _details(entry: EntryView) -> Iterator[Part]:
    """Yield what an abridged entry has of its description besides the first paragraph."""
    kept, rest = entry.abridged
    if kept:
        yield _heading("Details")
        yield Passage(kept, is_extract=True)
    if rest:
        yield Remainder("The rest of the docstring", rest)


def _overloads(entry: EntryView) -> Iterator[Part]:
    for form in entry.current_forms:
        for section in FORM_SECTIONS.values():
            yield from section(form)
    yield from after_forms(entry)


def after_forms(entry: EntryView) -> Iterator[Part]:
    """Yield the end of the section ``overloads``: the parts that hold for all overloads."""
    if notation := entry.notation:
        yield Note([notation])
    if returns := entry.returns:
        yield Heading(entry.returns_title)
        yield returns
    for form in entry.wrapper_forms:
        yield WrapperSignature(form.signature)
        if form.table.rows:
            yield form.table
    if others := entry.other_arguments:
        rows = [(CodeCell(name), text) for name, text in others]
        yield Table("results", ("Also described", "Description"), rows)


def _requirements(entry: EntryView) -> Iterator[Part]:
    lines = requirement_lines(entry.subject.operators)
    if not lines:
        return
    yield _heading("Requirements")
    if len(lines) <= _MAX_OPEN_REQUIREMENTS:
        yield Requirements(lines)
    else:
        shown, folded = lines[:_OPEN_BEFORE_FOLD], lines[_OPEN_BEFORE_FOLD:]
        yield Requirements(shown)
        yield Folded(f"{len(folded)} more requirements", [Requirements(folded)])


def _kernels(entry: EntryView) -> Iterator[Part]:
    if (table := kernel_table(entry.operator)).rows:
        yield _heading("Kernels")
        yield table


def _availability(entry: EntryView) -> Iterator[Part]:
    heading = _heading(DTYPES_TITLE)
    if entry.dtypes:
        evidence = [Note([sentence]) for sentence in entry.evidence]
        reasons = reasons_of(entry.dtypes)
        yield DtypeAvailability(heading, DtypeTable(entry.dtypes), reasons, evidence)
    else:
        note = _note("Unknown: the dtypes could not be determined, and none were measured.")
        yield UnknownDtypes(heading, note, in_brief="Dtypes: unknown.")


def _example(entry: EntryView) -> Iterator[Part]:
    if code := entry.example:
        yield _heading("A call that runs")
        yield PythonCode(code)


def _examples(entry: EntryView) -> Iterator[Part]:
    if entry.operator.examples:
        yield Examples(_heading("Examples"), entry.operator.examples, label="Example")


def _history(entry: EntryView) -> Iterator[Part]:
    """Yield what each version of the operator changed, newest first, and each old one in full."""
    notes = list(past.release_notes(entry.operator))
    if not entry.dtypes:  # otherwise these stand under the dtype table
        notes += past.support_notes(entry.operator)
    if notes:
        yield _heading("History")
        yield from (Note([note]) for note in notes)
    if not any(overload.superseded for overload in entry.operator.overloads):
        return
    yield _heading("Versions")
    for form in entry.forms:
        version = form.overload.since.capitalize()
        changes = _changes_in_words(form, is_oldest=form is entry.forms[-1])
        note = _note(f"{version}: {changes}.")
        if form.overload.superseded:
            yield Signatures(form.signatures)
            yield note
            yield Folded(f"{version} in full", list(_earlier_version(form)))
        else:
            yield note


def _changes_in_words(form: FormView, *, is_oldest: bool) -> str:
    if form.overload.changes:
        return "; ".join(form.overload.changes)
    return "the first version" if is_oldest else "no change to the schema"


def earlier_prose(form: FormView) -> SeparateProse | None:
    """Return the description that an earlier version of the operator had, if any."""
    prose = form.overload.prose
    return SeparateProse(Passage(prose.text)) if prose else None


def _earlier_version(form: FormView) -> Iterator[Part]:
    if prose := earlier_prose(form):
        yield prose
    for table in form.argument_table, form.result_table, form.constraint_table:
        if table.rows:
            yield table
    if rows := form.dtypes:
        yield DtypeTable(rows)


def _signatures(form: FormView) -> Iterator[Part]:
    yield Signatures(form.signatures)


def _arguments(form: FormView) -> Iterator[Part]:
    if form.overload.signature_unknown:
        yield _note("The source does not declare the arguments.")
    if (table := form.own_argument_table).rows:
        yield table
    if form.sharing_sentence:
        yield Note([form.sharing_sentence])


def _returns(form: FormView) -> Iterator[Part]:
    if form.result_rows:
        yield form.result_table
    elif form.overload.returns:
        yield LabelledLine("Returns", form.results_in_words)


def _constraints(form: FormView) -> Iterator[Part]:
    if form.overload.constraints:
        yield form.constraint_table


def _body(form: FormView) -> Iterator[Part]:
    if form.overload.graph:
        yield Graph(form.overload.graph)


def _facts(form: FormView) -> Iterator[Part]:
    if facts := form.shown_facts:
        yield Note(facts)


#: The sections of an entry, in their order.
ENTRY_SECTIONS: dict[str, Callable[[EntryView], Iterator[Part]]] = {
    "description": _description,
    "badges": _badges,
    "calls": _calls,
    "links": _links,
    "availability": _availability,
    "details": _details,
    "overloads": _overloads,
    "requirements": _requirements,
    "kernels": _kernels,
    "example": _example,
    "examples": _examples,
    "history": _history,
}

#: The sections that each form has inside ``overloads``, in their order.
FORM_SECTIONS: dict[str, Callable[[FormView], Iterator[Part]]] = {
    "signatures": _signatures,
    "arguments": _arguments,
    "returns": _returns,
    "constraints": _constraints,
    "body": _body,
    "facts": _facts,
}
