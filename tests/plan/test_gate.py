import subprocess
import sys

import pytest
from records import HERE, PROSE, autoop, catalog, operator, placed, summary

from sphinxext_opdocs.catalog.lookup import Catalog, DescriptionFile
from sphinxext_opdocs.checks import baseline
from sphinxext_opdocs.plan import gate
from sphinxext_opdocs.plan.link_targets import links_of
from sphinxext_opdocs.plan.requests import Mention


def judged(found, *requests, references=(), known=""):
    placement = placed(found, p=list(requests))
    mentions = [Mention(text, HERE) for text in references]
    return gate.verdict(
        placement, links_of(placement, {"tv::nms"}), mentions, baseline.parse(known, "known.txt")
    )


def gaps(verdict):
    return sorted(map(baseline.text_of, verdict.findings))


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("all", ["undocumented ops::b", "undocumented ops::c", "unlisted ops::c"]),
        ("listed", ["undocumented ops::b"]),
        ("none", []),
    ],
)
def test_which_operators_are_gated(check, expected):
    found = catalog("a", "b", "c", check=check)
    assert gaps(judged(found, autoop("a", PROSE), summary("b"))) == expected


def test_the_baseline_excuses_a_gap_and_must_not_outlive_it():
    known = "undocumented ops::a\nunlisted ops::a\nundocumented ops::gpu ?"
    verdict = judged(catalog("a"), summary("a"), known=known)
    assert (len(verdict.known), verdict.new) == (1, ())
    assert [line.location.line for line in verdict.needless] == [2]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("ops::blurr", "Is it now ops::blur?"),
        ("ops::blur.two", "Use one of: default."),
        ("ops::_inner", "is left out of its source"),
        ("z*", "matches no operator"),
        ("nowhere::x", "is in no source"),
    ],
)
def test_a_stale_reference_says_why(text, phrase):
    found = catalog(operator("blur", prose=PROSE), left_out=frozenset({"_inner"}))
    [finding] = judged(found, summary("*"), references=[text, "blur", "tv::nms"]).findings
    assert (finding.subtype, finding.location) == ("stale", HERE)
    assert phrase in finding.message


def test_a_reference_into_a_source_that_no_page_uses():
    [finding] = judged(Catalog({}, unused=("aten",)), references=["aten::add"]).findings
    assert "has no entry to link to" in finding.message


def test_a_description_of_nothing_is_stale():
    found = catalog("a", check="none", unused_descriptions={"gone": DescriptionFile(HERE, PROSE)})
    assert gaps(judged(found)) == ["stale ops::gone"]


def test_planning_loads_no_sphinx():
    code = "import sys, sphinxext_opdocs.plan.gate, sphinxext_opdocs.plan.place_entries; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sphinxext_opdocs.plan.gate" in modules and not {"sphinx", "docutils"} & set(modules)
