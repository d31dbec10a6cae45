from dataclasses import replace

import pytest
from records import HERE, catalog, operator, query

from sphinxext_opdocs.model import Conventions
from sphinxext_opdocs.plan import choosing
from sphinxext_opdocs.plan.requests import CoverageRequest

METHOD = operator("m")
METHOD = replace(
    METHOD, overloads=(replace(METHOD.overloads[0], variants=("method",), tags=("core",)),)
)
CATALOG = catalog(operator("a", "a.out"), "a_", "a__", "b", METHOD)


def chosen(*lines, **filters):
    choice = choosing.choose(CATALOG, query(*lines, **filters))
    return {address.name: overloads for address, overloads in choice.chosen.items()}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a"], {"a": None, "a_": None}),
        (["a_"], {"a_": None}),
        (["a", "!a_"], {"a": None}),
        (["a.out"], {"a": {"out"}}),
        (["a.out", "a.default"], {"a": None}),
        (["a", "!a.out"], {"a": {""}}),
        (["*", "!a*"], {"b": None, "m": None}),
    ],
)
def test_lines(lines, expected):
    assert chosen(*lines) == expected


def test_filters():
    assert list(chosen("*", variant="method")) == list(chosen("*", tags=("core",))) == ["m"]
    assert "m" not in chosen("*", variant="function")


@pytest.mark.parametrize(
    ("asked", "missed"),
    [
        (query("b", "gone", "z*", "!lost", "!y*"), ["gone", "z*", "!lost"]),
        (query("b", variant="method", tags=("core",)), ["b (method and core)"]),
    ],
)
def test_misses(asked, missed):
    assert [miss.mention.text for miss in choosing.choose(CATALOG, asked).misses] == missed


@pytest.mark.parametrize(("lines", "count"), [((), 5), (("ops",), 5), (("!b",), 4), (("b",), 1)])
def test_coverage_takes_whole_sources(lines, count):
    asked = choosing.coverage_query(CATALOG, CoverageRequest(HERE, query(*lines)))
    assert len(choosing.choose(CATALOG, asked).chosen) == count


def test_only_a_kind_with_in_place_twins_folds_them():
    def groups(found):
        everything = choosing.choose(found, query("a_", "*")).chosen
        return [
            [address.name for address in group]
            for group in choosing.grouped_with_twins(found, everything)
        ]

    assert groups(catalog("a", "a_")) == [["a", "a_"]]
    plain = (operator(name, conventions=Conventions()) for name in ("a", "a_"))
    assert groups(catalog(*plain)) == [["a_"], ["a"]]
