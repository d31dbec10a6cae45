import pytest
from hypothesis import given
from hypothesis import strategies as st
from records import catalog, operator, placed, summary

from sphinxext_opdocs.plan import page_names
from sphinxext_opdocs.plan.link_targets import links_of

PLACEMENT = placed(catalog(operator("a", "a.out", "a.two"), "b"), p=[summary("a.out", "a.default")])
LINKS = links_of(PLACEMENT, {"tv::nms", "tv::both", "other::both"})


@pytest.mark.parametrize(
    ("text", "anchor"),
    [
        ("a", "op-ops.a"),
        ("torch.ops.ops.a.out", "op-ops.a..out"),
        ("ops::a.default", "op-ops.a..default"),
        ("a.two", "op-ops.a"),
        ("a*", None),
        ("b", None),
    ],
)
def test_where_a_reference_leads(text, anchor):
    target = LINKS.resolve(text)
    assert (target and target.anchor) == anchor


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("nms", "tv::nms"),
        ("torch.ops.tv.nms", "tv::nms"),
        ("docs:tv::nms", "docs:tv::nms"),
        ("both", None),
    ],
)
def test_another_projects_operators(text, name):
    assert LINKS.external(text) == name


@given(st.sets(st.text("aAbB_-./\\é<", min_size=1, max_size=4), min_size=2, max_size=30))
def test_page_names_are_distinct_and_safe(operators):
    pages = {page_names.page_name("s", name).lower() for name in operators}
    assert len(pages) == len(operators)
    assert all(set(page) <= set("sabcdef0123456789_-.") for page in pages)
