"""What closes a gap, whatever it was written in."""

import pytest

from sphinxext_opdocs.analysis.cpp import comments
from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose.docstrings import from_docstring, from_rst
from sphinxext_opdocs.prose.markdown_to_rst import from_markdown
from sphinxext_opdocs.prose.prose_detection import ProjectContext, is_prose

HERE = Location("ops.cpp", 9)
READERS = {
    "rst": lambda text: from_rst(text, None),
    "docstring": lambda text: from_docstring(text, "gap", None),
    "markdown": lambda text: from_markdown(text, None),
    "comment": lambda text: comments.prose_of(text, "gap", HERE),
}


@pytest.mark.parametrize("origin", READERS)
@pytest.mark.parametrize(
    "text",
    [
        *("TODO", "todo.", "FIXME", "...", "…", "???", "TBD", "N/A", "No description yet."),
        "TODO(bob): document this\nbefore the release.",
        "FIXME: this is wrong.\nAsk Alice about it.",
        "TODO:\n\n- describe it well\n- add an example",
        "**TODO**: write this down",
        *("-----", "---- Filters ----", "Filters\n=======", "Quantization ops", "Example:"),
        *("gap", "Gap", "`gap`", "mylib::gap", "gap()", "The gap operator.", "gap(x) -> Tensor"),
        "torch.ops.mylib.gap",
        "y = other(x);",
        ":param x: TODO",
        ":param x:\n:rtype: Tensor",
    ],
)
def test_no_prose(origin, text):
    assert not is_prose(READERS[origin](text), "gap")


@pytest.mark.parametrize("origin", READERS)
@pytest.mark.parametrize(
    "text",
    [
        *("Pools.", "Blur it", "Doc.", "全局平均池化", "Todos are skipped.", "Closes the gap."),
        "Averages it. TODO: make it faster.",
        "TODO: make it faster.\n\nAverages each channel.",
        "Title\n=====\n\nAverages each channel.",
        "- averages each channel",
        ":param x: The image.",
    ],
)
def test_prose(origin, text):
    assert is_prose(READERS[origin](text), "gap")


@pytest.mark.parametrize(
    ("origin", "text", "expected"),
    [
        ("rst", ".. currentmodule:: mylib\n.. _gap:\n.. index:: gap", False),
        ("rst", ".. A comment that\n   goes on.\n\n   And on.", False),
        ("rst", ".. image:: gap.png\n   :alt: A fine picture", False),
        ("rst", ".. code-block:: python\n\n   import the library", False),
        ("rst", "Example::\n\n   call it here\n\n>>> gap(x)\nsome result", False),
        ("rst", ".. todo:: Describe it.", False),
        ("rst", ".. note:: TODO", False),
        ("rst", ".. versionadded:: 1.2", False),
        ("rst", ":meta private:\n:orphan:", False),
        ("rst", ".. note:: It averages.", True),
        ("rst", ".. dropdown:: Title\n   :open:\n\n   It averages.", True),
        ("rst", ".. currentmodule:: mylib\n\nIt averages.", True),
        ("docstring", "Todo:\n    * Describe it.", False),
        ("docstring", "_summary_\n\nArgs:\n    x (_type_): _description_", False),
        ("docstring", "gap(*args, **kwargs)\nOverloaded function.\n\n1. gap(a: int) -> int", False),
        ("docstring", "Initialize self.  See help(type(self)) for accurate signature.", False),
        ("markdown", "---\ntitle: All about it\n---\n% a comment here\n<!-- one more -->", False),
        ("markdown", "(gap)=\n# The gap filter", False),
        ("markdown", ":::{todo}\nDescribe it.\n:::", False),
        ("markdown", ":::{note}\nIt averages.\n:::", True),
        ("comment", "@todo write\nthe rest", False),
        ("comment", "@ingroup filters\n@brief", False),
        ("comment", "-------\nImage filters\n-------", False),
        ("comment", 'Is long gone.\nm.def("old(Tensor x) "\n  "-> Tensor");', False),
        ("comment", 'It averages.\nm.def("gap(Tensor x) -> Tensor");', True),
    ],
)
def test_markup(origin, text, expected):
    assert is_prose(READERS[origin](text), "gap") == expected


def test_a_name_that_is_spelled_as_a_sentence():
    found = [is_prose(Prose(text), "adjust_hue") for text in ("Adjust hue.", "adjust_hue.")]
    assert found == [True, False]


def test_what_an_old_snapshot_holds_of_pybind11():
    text = "Overloaded function.\n\n1. gap(arg0: int) -> int\n\n2. gap(arg0: float) -> float"
    assert not is_prose(Prose(text), "gap")


@pytest.mark.parametrize("holds", [True, False])
def test_a_condition_decides(holds):
    prose = Prose(".. only:: internal\n\n   It averages.")
    assert is_prose(prose, "gap", ProjectContext(lambda _: holds)) == holds


@pytest.mark.parametrize(
    ("text", "expected"),
    [("It averages.", True), ("TODO", False), (".. include:: part.txt", False)],
)
def test_an_include_counts_for_what_it_holds(tmp_path, text, expected):
    (tmp_path / "part.txt").write_text(text)
    prose = Prose(".. include:: part.txt", location=Location(str(tmp_path / "gap.rst")))
    assert is_prose(prose, "gap") == expected
