"""Lists, notes, tables and code keep their shape in MkDocs and on GitHub."""

import pytest
from render.parsers import PARSERS, cell, description, formulas, github, mkdocs, words

from sphinxext_opdocs.render.markdown.markdown_style import Markdown
from sphinxext_opdocs.render.plain.passages import restyled
from sphinxext_opdocs.render.text.text_style import PlainText

every_parser = pytest.mark.parametrize("parse", PARSERS)

SPANNING_TABLE = """
+---+---+---+
| A | B | C |
+===+===+===+
| wide  | c |
+---+---+---+
| d | e | f |
+   +---+---+
|   | g | h |
+---+---+---+
"""


@every_parser
@pytest.mark.parametrize(
    ("rst", "selector", "shown"),
    [
        ("1. a\n2. b\n\n- c\n- d", "ul", ["c d"]),
        ("- a\n\n* b", "ul", ["a", "b"]),
        ("- a\n\n  1. b\n\n     - c\n\n- d", "ul > li > ol > li > ul > li", ["c"]),
        ("- - a\n  - b", "li li", ["a", "b"]),
        (".. note:: a\n\n.. warning:: b", "blockquote", ["Note a", "Warning b"]),
        (".. note::\n\n   .. code:: c++\n\n      a<b>c", "blockquote pre", ["a<b>c"]),
        ("- a\n\n  - b\n\n  ::\n\n     <i>c</i>", "li > pre, li > p > pre", ["<i>c</i>"]),
        ("- a::\n\n     b\n\n  ::\n\n     c", "li pre", ["b", "c"]),
        ("term\n   meaning\nother *one*\n   too", "li strong", ["term", "other one"]),
        ("3. a\n4. b", "p", ["3. a", "4. b"]),
        ("(a) one\n(b) two", "p", ["(a) one", "(b) two"]),
        ("IV. one\nV. two", "p", ["IV. one", "V. two"]),
        ("See [1]_.\n\n.. [1] A paper.", "p", ["See [1].", "[1] A paper."]),
        (SPANNING_TABLE, "td", ["wide", "", "c", "d", "e", "f", "", "g", "h"]),
        ("== ==\na  b\n== ==", "td", ["a", "b"]),
        ("`a]: <https://a.org>`__", "a", ["a]:"]),
        ("m\\ :sup:`2`", "sup", ["2"]),
        (".. function:: f(*a, b*)\n   :noindex:", "code", ["f(*a, b*)"]),
        ("A :cpp:expr:`vector<int>`.", "code", ["vector<int>"]),
        (".. code-block:: c\n   :caption: Why\n\n   f()", "p, pre", ["Why", "f()"]),
        (".. seealso:: it_\n\n.. _it: https://a.org", "a[href='https://a.org']", ["it"]),
        pytest.param("a " * 6000, "p", [" ".join("a" * 6000)], id="a long line"),
    ],
)
def test_blocks(parse, rst, selector, shown):
    found = parse(description(rst)).select(selector)
    assert [" ".join(words(element)) for element in found] == shown


@every_parser
def test_blocks_in_a_cell_have_lines_of_their_own(parse):
    found = cell(parse, "One of:\n\n- a\n\n  2. b\n\nOr else.\n\n::\n\n   if a | b:\n       *c")
    assert [code.text for code in found.select("code")] == ["if a | b:", "*c"]
    for line_break in found.select("br"):
        line_break.replace_with("\n")
    assert found.text.split(" \n ") == [
        *("One of:", "• a", "\N{EM SPACE}2. b", "Or else."),
        *("if a | b:", "\N{EN SPACE}" * 4 + "*c"),
    ]


@pytest.mark.parametrize("parse", [mkdocs, github])
def test_a_cell_does_not_end_at_a_formulas_bar(parse):
    found = cell(parse, r":math:`\begin{array}{c|c} a & |b| \end{array}` holds.")
    assert found.text == r"$\begin{array}{c:c} a & \vert b\vert \end{array}$ holds."


@every_parser
def test_a_bracketed_paragraph_is_no_formula(parse):
    page = parse(description("[a, b]"))
    assert (page.text.strip(), formulas(page)) == ("[a, b]", [])


def test_an_arguments_text_can_use_the_descriptions_links():
    written = restyled("See it_.", Markdown(), whole="Does it.\n\n.. _it: https://a.org")
    assert github(written).a["href"] == "https://a.org"


def test_blocks_in_a_cell_of_plain_text():
    table = ".. list-table::\n   :header-rows: 1\n\n   * - A\n     - B\n   * - x\n     - One\n       of:\n\n       - a\n       - b"
    assert restyled(table, PlainText()).splitlines() == [
        "A  B",
        "-  -",
        "x  One of:",
        "   - a",
        "   - b",
    ]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("deprecated", "Deprecated since version"),
        ("versionadded", "Added in version"),
        ("versionchanged", "Changed in version"),
        ("versionremoved", "Removed in version"),
    ],
)
@pytest.mark.parametrize("before_the_text", [" ", "\n   ", "\n\n   "])
def test_a_version_stays_with_its_label(name, label, before_the_text):
    rst = f".. {name}:: 2.1{before_the_text}Use ``g``\n   instead."
    assert restyled(rst, Markdown()) == f"> **{label} 2.1**\n>\n> Use `g` instead."
    assert restyled(rst, PlainText()) == f"    {label} 2.1\n\n    Use g\n    instead."
