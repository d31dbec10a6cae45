import pytest
from docutils import nodes
from docutils.core import publish_doctree
from hypothesis import given
from hypothesis import strategies as st

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.prose.docstrings import from_docstring
from sphinxext_opdocs.prose.markdown_to_rst import to_rst


def parse(text):
    return publish_doctree(text, settings_overrides={"halt_level": 2, "report_level": 2})


@pytest.mark.parametrize(
    "sections",
    [
        "Args:\n    x (Tensor): The input.\n\nReturns:\n    The result.",
        "Parameters\n----------\nx : Tensor\n    The input.\n\nReturns\n-------\nTensor\n    The result.",
        ":param Tensor x: The input.\n:returns: The result.",
    ],
)
def test_docstring_styles(sections):
    prose = from_docstring(f"f(x) -> Tensor\n\nDoes it, e.g. well. More.\n\n{sections}", "f", None)
    assert (prose.text, prose.summary) == ("Does it, e.g. well. More.", "Does it, e.g. well.")
    assert [(a.name, a.text, a.type) for a in prose.arguments] == [("x", "The input.", "Tensor")]
    assert prose.returns == "Tensor: " * ("---" in sections) + "The result."


@pytest.mark.parametrize("text", ["", " \n ", "f(x) -> Tensor", ".. a comment", "Title\n====="])
def test_what_is_not_prose(text):
    assert from_docstring(text, "f", None) is None


odd_text = st.text("ab1 .:*_`|\\<>[]#-+=(){}\"'>", min_size=1, max_size=12).filter(str.strip)


@given(odd_text)
def test_escaped_text_stays_text(text):
    [paragraph] = parse(rst.escape(text)).children
    assert isinstance(paragraph, nodes.paragraph)
    assert paragraph.astext() == " ".join(text.split())


@given(odd_text)
def test_literal_text_stays_code(text):
    [[code]] = parse(rst.literal(text)).children
    assert isinstance(code, nodes.literal)
    assert code.astext() == text.strip()


@given(
    st.lists(
        st.sampled_from([*"ab *_`|\\<>[]()#-:.\n", "\n\n", "**", "1. ", "<tt>", "<br>"]),
        max_size=14,
    )
)
def test_any_markdown_gives_valid_rst(pieces):
    converted = to_rst("".join(pieces))
    assert not list(parse(converted).findall(nodes.problematic))


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Costs $5, or $6.", "Costs $5, or $6."),
        ("So $a*b*c$ holds", "So :math:`a*b*c` holds"),
        ("So\n$$\na\n$$\nholds", "So\n\n.. math::\n\n   a\n\nholds"),
        ("See {op}`a::b`.", "See :op:`a::b`."),
    ],
)
def test_formulas_and_roles(markdown, expected):
    assert to_rst(markdown) == expected


def test_markdown_structures():
    text = "A `b`s [c](d.md) tensor<float>\n\n- one\n  1. two\n\n|h|\n|-|\n|<tt>v</tt>|\n\n```\nx*y\n```"
    tree = parse(to_rst(text, "https://example.org/docs/"))
    assert tree[0].astext() == "A bs c tensor<float>"
    assert next(tree.findall(nodes.reference))["refuri"] == "https://example.org/docs/d.md"
    assert next(tree[1].findall(nodes.enumerated_list)).astext() == "two"
    assert next(tree[2].findall(nodes.literal)).astext() == "v"
    assert tree[3].astext() == "x*y"


def test_neighbouring_lists_stay_apart():
    tree = parse(to_rst("- a\n- b\n\n* c"))
    assert [len(found) for found in tree.findall(nodes.bullet_list)] == [2, 1]
