"""Every part of an entry's layout reaches every format."""

from dataclasses import replace
from typing import get_args

import pytest
from records import operator

from sphinxext_opdocs.extension.nodes.compact_helpers import CompactHelpers
from sphinxext_opdocs.model import (
    Argument,
    Availability,
    Example,
    Link,
    Overload,
    Prose,
    Requirement,
    TypeConstraint,
    Wrapper,
)
from sphinxext_opdocs.plan.directive_contents import Subject
from sphinxext_opdocs.prose.docstrings import from_rst
from sphinxext_opdocs.render.markdown.markdown_style import Markdown
from sphinxext_opdocs.render.plain.entries import PartWriter, entry_text
from sphinxext_opdocs.render.rst.context import Form
from sphinxext_opdocs.render.rst.environment import Templates
from sphinxext_opdocs.render.rst.helpers import Helpers
from sphinxext_opdocs.render.rst.part_writer import write_part
from sphinxext_opdocs.render.rst.rendered import titled_entry
from sphinxext_opdocs.render.text.text_style import PlainText
from sphinxext_opdocs.render.views import entry_layout, parts
from sphinxext_opdocs.render.views.entry import EntryView

STYLES = {"markdown": Markdown(), "text": PlainText()}
HELPERS = {"rst": Helpers(), "site": CompactHelpers(graphviz=True, myst=False)}
FORMATS = [*STYLES, *HELPERS]


def full_entry():
    measured = Availability(
        "npu",
        "measured",
        ("float32",),
        ("bool",),
        origin="torch 9",
        errors=(("bool", "no booleans"),),
        status="decomposed",
        example="call_it()",
        requirements=(Requirement("x.dim() == 2", "x must be a matrix", "src/f.cc:7", ("x",)),),
    )
    current = replace(
        operator("f(Tensor(a!) x) -> Tensor").overloads[0],
        since="version 2",
        changes=("takes more",),
        tags=("pointwise",),
        constraints=(TypeConstraint("T", ("float",), "Any float."),),
        graph="digraph {}",
        availability=(measured,),
    )
    earlier = Overload(
        "1",
        "f.1(Tensor former)",
        (Argument("former", "Tensor"),),
        (Argument("y", "Tensor", description="The old result."),),
        since="version 1",
        superseded=True,
        prose=Prose("Did it slowly."),
        availability=(Availability("cpu", "declared", ("int16",)),),
    )
    docstring = "Does it.\n\n:param x: The input.\n:param extra: Unused.\n:returns: The sum."
    first = replace(
        operator("f"),
        overloads=(current, earlier),
        wrappers=(Wrapper("mine.wrapper", None, from_rst(docstring, None)),),
        links=(Link("Kernel", "https://example.org/f.cc"),),
        examples=(Example("Broadcasting", "broadcast()"),),
    )
    twin = operator("f_", prose=Prose("Does it in place."))
    return EntryView(Subject("ops", (first, twin)))


def bare_entry():
    undeclared = replace(operator("g"), overloads=(Overload("", "g", signature_unknown=True),))
    return EntryView(Subject("ops", (undeclared,)))


def abridged_entry():
    docstring = "Does it.\n\nIt is slow.\n\n:param str mode: A word."
    wrapper = Wrapper("mine.h", None, from_rst(docstring, None))
    operators = (operator("h(int mode) -> ()", wrappers=(wrapper,)),)
    return EntryView(Subject("ops", operators, detail="summary"))


ENTRIES = [full_entry, bare_entry, abridged_entry]


def whole(view, form):
    if form in STYLES:
        return entry_text(view, STYLES[form])
    return titled_entry(view, Templates(HELPERS[form]))


def blocks_of(part, form):
    if form in STYLES:
        return PartWriter(STYLES[form]).blocks_of(part)
    return [write_part(part, HELPERS[form])]


def test_the_entries_have_every_kind_of_part():
    found = [part for entry in ENTRIES for part in entry_layout.parts_of(entry())]
    folded = [inner for part in found if isinstance(part, parts.Folded) for inner in part.parts]
    assert set(map(type, found + folded)) == set(get_args(parts.Part))


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("entry", ENTRIES)
def test_every_part_is_written_in_its_order(entry, form):
    rest = whole(entry(), form)
    for part in entry_layout.parts_of(entry()):
        blocks = [block for block in blocks_of(part, form) if block]
        can_be_drawn = form == "site" or not isinstance(part, (parts.Graph, parts.Remainder))
        assert bool(blocks) == can_be_drawn, part
        for block in blocks:
            assert block in rest, part
            rest = rest.partition(block)[2]


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_has_the_same_words(form):
    text = whole(full_entry(), form) + whole(bare_entry(), form)
    expected = [
        *("Does it.", "Does it in place.", "from the docstring of", "pointwise", "mine.wrapper"),
        *("https://example.org/f.cc", "The input.", "Returns", "Any float.", "Since version 2."),
        *("is changed in place", "The sum.", "Also described", "Unused.", "Dtype availability"),
        *("float32", "decomposed", "no booleans", "Measured with torch 9", "A call that runs"),
        *("call_it()", "Broadcasting", "broadcast()", "Versions", "Version 2: takes more."),
        *("Version 1 in full", "Did it slowly.", "former", "The old result.", "int16"),
        *("Requirements", "x must be a matrix", "x.dim() == 2", "f.cc:7"),
        *("No description yet.", "The source does not declare the arguments."),
    ]
    assert [words for words in expected if words not in text] == []


@pytest.mark.parametrize("form", FORMATS)
def test_arguments_that_are_all_positional_are_said_to_be_once(form):
    arguments = tuple(Argument(name, "Tensor", positional_only=True) for name in "xyz")
    bound = replace(operator("g"), overloads=(Overload("", "g(x, y, z)", arguments),))
    assert whole(EntryView(Subject("ops", (bound,))), form).count("positional-only") == 1


@pytest.mark.parametrize("form", FORMATS)
def test_a_new_section_needs_no_change_to_any_format(form, monkeypatch):
    for sections, words in [
        (entry_layout.ENTRY_SECTIONS, "About the entry"),
        (entry_layout.FORM_SECTIONS, "About the form"),
    ]:
        monkeypatch.setitem(sections, "new", lambda _, words=words: [parts.Note([(words,)])])
    monkeypatch.setattr(Form, "sections", tuple(entry_layout.FORM_SECTIONS))
    text = whole(bare_entry(), form)
    assert "About the entry" in text and "About the form" in text
