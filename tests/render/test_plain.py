"""Markdown and text."""

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from records import operator

from sphinxext_opdocs.model import Link
from sphinxext_opdocs.plan.directive_contents import Subject
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.prose.docstrings import from_rst
from sphinxext_opdocs.render.markdown.markdown_style import Markdown
from sphinxext_opdocs.render.plain.entries import entry_text
from sphinxext_opdocs.render.plain.passages import restyled
from sphinxext_opdocs.render.text.text_style import PlainText
from sphinxext_opdocs.render.views.entry import EntryView

DOCSTRING = """
Costs $5 or $6, see :func:`~a.b.crop`.

.. note:: Slow on *large* images.

Args:
    x: One | two.

Raises:
    ValueError: If it is empty.
"""


def as_html(markdown):
    parser = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin)
    return BeautifulSoup(parser.render(markdown), "html.parser")


def shown(style):
    links = (Link("Implementation", "https://example.org/f.cc"), Link("Twin", "mine.f"))
    found = operator("f", prose=from_rst(DOCSTRING, None), links=links)
    return entry_text(EntryView(Subject("ops", (found,))), style)


def test_an_entry_in_markdown():
    page = as_html(shown(Markdown()))
    assert page.p.text == "Costs $5 or $6, see crop." and not page.select(".math")
    assert page.blockquote.text.split() == ["Note", "Slow", "on", "large", "images."]
    assert page.li.text.split() == ["raises", "ValueError", "If", "it", "is", "empty."]
    assert (page.a.text, page.a["href"]) == ("Implementation", "https://example.org/f.cc")
    assert [cell.text for cell in page.select("td")] == ["x", "Tensor", "required", "One | two."]


def test_an_entry_in_text():
    text = shown(PlainText())
    assert "Implementation <https://example.org/f.cc> · Twin: mine.f" in text
    assert "If it is empty." in text and "Slow on large images." in text
    assert not any(markup in text for markup in (":raises", ".. note", "`", "*"))


@pytest.mark.parametrize(
    ("source", "markdown"),
    [
        (".. seealso:: :op:`the other <a::b>`", "> **See also**\n>\n> `the other`"),
        (".. versionadded:: 2.1", "> **Added in version 2.1**"),
        (".. code-block:: c++\n   :linenos:\n\n   a * b", "```c++\na * b\n```"),
        ("Like::\n\n   a_b", "Like:\n\n```\na_b\n```"),
        (">>> f()\n1", "```pycon\n>>> f()\n1\n```"),
        (".. math::\n   :label: x\n\n   a_b", "$$\na_b\n$$"),
        (
            ":math:`a*b` and `this`_\n\n.. _this: https://a.b/c",
            "$a * b$ and [this](<https://a.b/c>)",
        ),
        ("3. one\n4. two", "3. one\n4. two"),
        ("== ==\nA  B\n== ==\nc  d\n== ==", "| A | B |\n| --- | --- |\n| c | d |"),
        (".. include:: other.rst", "> **Include**\n>\n> other.rst"),
        (".. a comment\n\n.. currentmodule:: a", ""),
    ],
)
def test_rst_as_markdown(source, markdown):
    assert restyled(source, Markdown()) == markdown


@given(st.text("ab1 .:*_`|\\<>[]#-+=()$~&!", min_size=1, max_size=12).filter(str.strip))
def test_text_stays_text_in_markdown(text):
    page = as_html(restyled(rst.escape(text), Markdown()))
    assert ([tag.name for tag in page.find_all()], page.p.text) == (["p"], " ".join(text.split()))
