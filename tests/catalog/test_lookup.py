import pytest
from records import operator, source

from sphinxext_opdocs.catalog.lookup import Address, Catalog

CATALOG = Catalog(
    {"ops": source(operator("a", "a.out"), "both"), "more": source("both", name="more")}
)


@pytest.mark.parametrize(
    ("text", "overloads"),
    [
        ("ops::a", None),
        ("a()", None),
        ("torch.ops.ops.a", None),
        ("ops.a.out", {"out"}),
        ("a.default", {""}),
    ],
)
def test_spellings(text, overloads):
    assert CATALOG.look_up(text).found == {Address("ops", "a"): overloads}


def test_a_bare_name_in_two_sources_is_ambiguous_and_a_glob_is_not():
    assert list(map(str, CATALOG.look_up("both").ambiguous)) == ["ops::both", "more::both"]
    assert len(CATALOG.look_up("bot?").found) == len(CATALOG.look_up_one("bot?").ambiguous) == 2
