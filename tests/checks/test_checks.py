"""The checks as pure functions."""

from dataclasses import replace

import pytest
from records import operator

from sphinxext_opdocs.checks.comparing import compare
from sphinxext_opdocs.checks.drift import drift
from sphinxext_opdocs.checks.renames import NameProfile, likely_renames
from sphinxext_opdocs.model import Argument, Availability, Wrapper
from sphinxext_opdocs.prose.docstrings import from_rst


@pytest.mark.parametrize(
    ("arguments", "documented", "fault"),
    [
        ("Tensor a, Tensor b", ["a: x", "other: y"], "'other'"),
        ("Tensor self, Tensor b", ["input: x", "b: y", "out: z", "dtype: t"], None),
        ("Tensor self, Tensor b", ["A: x", "b: y"], None),
        ("Tensor self, Tensor b", ["A: x", "B: y"], "'B'"),
        ("Tensor self, int margin=2", ["border: x"], "'border'"),
        ("Tensor self, int margin=2", ["image: x", "margin: y"], None),
        ("Tensor self, int margin=2", ["image (Tensor): x"], None),
        ("Tensor self", ["image: x"], None),
        ("bool b=False", ["b (bool, default True): x"], "default True"),
        ("int k=1", ["k (int, optional, default=2): x"], "default 2"),
        ("int k=1", ["k (int, default = 1): x"], None),
        ("int k=1", ["k (int, default 2 * n): x"], None),
        ("Tensor self", ["{input}"], "'{input}'"),
        ("int k=1", ["k: Count. Default: ``2``."], "default 2, but it is 1"),
        ("int k", ["k: Count (default: 2)"], "it has none"),
        ("bool b=False", ["b: Defaults to True."], "default True"),
        ("float e=1e-05", ["e: Default: 0.00001"], None),
        ("int[2] k=[1, 1]", ["k: Default: 1"], None),
        ("int? k=None", ["k: Default: 0"], None),
        ("int r=Mean", ["r: Default: 'mean'"], None),
        ("int k=1", ["k: Default: 2 * n"], None),
    ],
)
def test_drift(arguments, documented, fault):
    prose = from_rst("Text.\n\nArgs:\n    " + "\n    ".join(documented), None)
    findings = list(drift("s::f", operator(f"f({arguments}) -> ()", prose=prose), (), None))
    assert [fault in finding.message for finding in findings] == [True] * bool(fault)


def test_a_wrapper_may_have_arguments_of_its_own():
    prose = from_rst(":param inplace: a\n:param gone: b", None)
    wrapper = Wrapper("m.f", (Argument("inplace", ""),), prose)
    [finding] = drift("s::f", operator("f(Tensor x) -> ()", wrappers=(wrapper,)), (), None)
    assert "'gone'" in finding.message and "m.f" in finding.message


@pytest.mark.parametrize(
    ("old", "new", "is_suggested"),
    [
        ("roi_align", "roi_aligned", True),
        ("nms", "nms2", True),
        ("sin", "tan", False),
        ("conv2d", "pool2d", False),
        ("add_", "add", False),
    ],
)
def test_suggestions(old, new, is_suggested):
    assert likely_renames([NameProfile(old)], [NameProfile(new, has_gap=True)]) == (
        {old: new} if is_suggested else {}
    )


@pytest.mark.parametrize(("others", "is_suggested"), [("int k", True), ("float sigma", False)])
def test_described_arguments_that_fit_one_new_operator(others, is_suggested):
    schemas = (
        "soften(Tensor self, float sigma, int n) -> ()",
        f"turn(Tensor self, {others}) -> ()",
    )
    present = [NameProfile.of(operator(schema), has_gap=True) for schema in schemas]
    renames = likely_renames(
        [NameProfile("blur", described=frozenset(["input", "sigma"]))], present
    )
    assert renames == ({"blur": "soften"} if is_suggested else {})


def test_many_names_that_are_alike_each_find_their_own():
    expected = {f"fuse_layers_{n}_x": f"fused_layer_{n}_x" for n in range(100, 400)}
    present = [NameProfile(name, has_gap=True) for name in expected.values()]
    assert likely_renames(map(NameProfile, expected), present) == expected


def test_changed_overloads_and_dtypes():
    def with_row(found, *answers):
        first, *rest = found.overloads
        return replace(
            found,
            overloads=(
                replace(first, availability=(Availability("cpu", "measured", *answers),)),
                *rest,
            ),
        )

    old = with_row(operator("f(Tensor x, int k=1) -> Tensor"), ("int8", "bool"), ("float16",))
    new = with_row(
        operator("f(Tensor x, *, int k=1, bool b=False) -> Tensor", "f.two() -> ()"),
        ("float16", "float32"),
        ("int8",),
    )
    [change] = compare([old], [new]).changed
    assert [detail.removeprefix("overload default: ") for detail in change.details] == [
        "k: now keyword-only",
        "b added (bool, default False)",
        "cpu gains float16",
        "cpu loses int8",
        "overload added: f.two() -> ()",
    ]
    assert not compare([old], [old])
