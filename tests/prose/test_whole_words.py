"""An author's words reach the page."""

import pytest
from docutils import nodes
from docutils.core import publish_doctree

from sphinxext_opdocs.analysis.cpp import comments
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.prose.docstrings import from_docstring
from sphinxext_opdocs.prose.markdown_to_rst import first_myst_line
from sphinxext_opdocs.prose.matching import by_position


def comment(text):
    return comments.prose_of(text, "f", Location("ops.cpp", 9))


def tree(rst):
    return publish_doctree(rst, settings_overrides={"halt_level": 2})


@pytest.mark.parametrize(
    "text",
    [
        "Computes gain*x + shift*y for each row.",
        "Gives x**2 + y**2, or (a+b)*(c+d)*e.",
        "Takes *args and **kwargs, like __init__ and _private_.",
        "Sets *out = *in for a T* p.",
        r"Splits at \. or \\ in C:\dir.",
        "Calls table[i](x) on a vector<int> within ~5 or ~~6.",
        "Gives a std::vector<at::Tensor> or a std::optional<c10::Device> of each Tile<i>.",
        "> 0 means forward.",
        "# of rows is kept.",
        "It is out = a\n+ b\n* c in all.",
        "Scales x (in place);\nthen clamps it.",
        '"Same"-padded convolution.',
        "See it.\n\n[1]: paper",
    ],
)
def test_a_comment_loses_no_sign(text):
    assert tree(comment(text).text).astext().split() == text.split()


def test_a_comment_may_still_use_markdown():
    found = tree(comment("It is *very* **fast**, see `f` and [this](https://a.org).\n\n- one").text)
    kinds = (nodes.emphasis, nodes.strong, nodes.literal, nodes.reference, nodes.list_item)
    assert [next(found.findall(k)).astext() for k in kinds] == ["very", "fast", "f", "this", "one"]


@pytest.mark.parametrize("sign", "@\\")
def test_doxygen(sign):
    text = (
        "@ingroup filters\n@brief Blurs @p x.\n\nBy @f$k^2@f$ taps.\n"
        "@param[in] x The input,\n    gain*x wide.\n@param k - Taps.\n@return The result.\n"
        "@note Slow.\n@code\ny = f(x);\n@endcode"
    )
    prose = comment(text.replace("@", sign))
    assert prose.summary == "Blurs ``x``."
    assert tree(prose.text).astext().split("\n\n")[1:] == [
        "By k^2 taps.",
        "Note: Slow.",
        "y = f(x);",
    ]
    texts = {a.name: tree(a.text).astext() for a in prose.arguments}
    assert (texts, prose.returns) == ({"x": "The input, gain*x wide.", "k": "Taps."}, "The result.")


@pytest.mark.parametrize(
    ("section", "shown"),
    [
        ("Returns:\n    LongTensor: The positions.", ["LongTensor: The positions."]),
        ("Returns\n-------\nFraction or int", ["Fraction or int"]),
        ("Returns\n-------\nrows : Tensor\n    The rows.", ["rows (Tensor) -- The rows."]),
        (":rtype: Tensor", ["Tensor"]),
        (
            "Returns:\n    front (Tensor): The first\n        half.\n    back (Tensor): The second.",
            ["front (Tensor): The first\nhalf.", "back (Tensor): The second."],
        ),
    ],
)
def test_results_keep_their_types_and_names(section, shown):
    returns = from_docstring(f"Does it.\n\n{section}", "f", None).returns
    assert tree(returns).astext().split("\n\n") == shown


@pytest.mark.parametrize("command", ["frac", "times", "beta", "alpha", "rho", "vec", "nabla"])
def test_a_docstring_that_is_not_raw(command):
    meant = f"Gives :math:`\\{command} x`."
    prose = from_docstring(meant.encode().decode("unicode_escape"), "f", Location("lib.py", 4))
    [fault] = prose.faults
    assert (prose.text, fault.location.line) == (meant, 4) and "raw string" in fault.message


def test_tabs_that_indent_are_no_fault():
    assert not from_docstring("Does it.\n\n\tan example\n\ttimes two", "f", None).faults


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Plain $x$ and H<sub>2</sub>O.\n\n```python\n{x}\n```", None),
        ("One.\n\nSee {op}`f`.", 3),
        ("One.\n\n```{note}\nTwo.\n```", 3),
        ("---\na: b\n---\nOne.", 1),
    ],
)
def test_myst_syntax_is_found(text, line):
    assert first_myst_line(text) == line


@pytest.mark.parametrize(
    ("used", "declared", "pairs"),
    [
        ("boxes scores limit", "dets scores limit", {"boxes": "dets"}),
        ("x boxes size scale", "x rois scale", {}),
        ("a b new", "b a old", {}),
    ],
)
def test_names_pair_up_only_where_position_decides(used, declared, pairs):
    assert by_position(used.split(), declared.split()) == pairs
