import pytest
from records import HERE, PROSE, autoop, catalog, operator, placed, summary

from sphinxext_opdocs.catalog.lookup import Address
from sphinxext_opdocs.plan.coverage import coverage_of
from sphinxext_opdocs.plan.requests import ChangesRequest, PageRecord, PythonEntry, Slot
from sphinxext_opdocs.support.errors import OpdocsError

CATALOG = catalog(operator("a", "a.out", "a.two"), "a_", "b", "c")
BY_HAND = PageRecord(python_entries=[PythonEntry("torch.ops.ops.b", "its-id", PROSE, HERE)])


def entry_places(placement):
    return {address.name: home.docname for address, home in placement.entry_places.items()}


def test_an_autoop_comes_first_then_a_python_entry_then_the_first_summary():
    pages = {"p2": [summary("*")], "p1": [summary("*")], "y": BY_HAND, "z": [autoop("a")]}
    assert entry_places(placed(CATALOG, **pages)) == {"a": "z", "a_": "z", "b": "y", "c": "p1"}
    assert entry_places(placed(CATALOG, **pages, zz=[autoop("b")]))["b"] == "zz"


def test_a_second_autoop_is_no_home():
    placement = placed(CATALOG, p=[autoop("b"), autoop("b")])
    assert [entry.has_anchor for entry in placement.autoops.values()] == [True, False]


def test_an_entry_has_the_overloads_of_every_summary():
    placement = placed(CATALOG, p=[summary("a.out", toctree="gen"), summary("a.two")])
    assert placement.pages["gen/ops.a"].chosen == {Address("ops", "a"): {"out", "two"}}
    assert placement.listings[Slot("p", 1)].inline == ()


def test_a_generated_page_never_takes_a_written_ones_name():
    pages = {"p": [summary("b", "c", toctree="gen")], "gen/ops.c": [autoop("c")]}
    placement = placed(CATALOG, written=["gen/ops.b"], **pages)
    assert list(placement.pages) == ["gen/ops.b-op"]
    assert placement.listings[Slot("p", 0)].pages == ("gen/ops.b-op", "gen/ops.c")


def test_coverage():
    placement = placed(CATALOG, p=[autoop("a", PROSE), summary("b", summary_only=True)])
    [found] = coverage_of(CATALOG.sources["ops"].addresses, placement)
    assert (found.documented, found.generated_only, found.absent) == (["a"], ["a_", "b"], ["c"])
    assert (found.unlinked, found.total) == (["b"], 4)


def test_changes_need_two_sources():
    with pytest.raises(OpdocsError, match=r"page.rst:3: .* no source 'opz'. Did you mean 'ops'"):
        placed(CATALOG, p=[ChangesRequest(HERE, "ops", "opz")])
