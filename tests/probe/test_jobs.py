"""What is called for a declaration, and what is not."""

from dataclasses import replace

import pytest
from records import operator

from sphinxext_opdocs.model import Availability, Library
from sphinxext_opdocs.probe import jobs
from sphinxext_opdocs.probe.protocol import Measurement

LIVE = operator(
    "add.Tensor(Tensor self, Tensor other) -> Tensor",
    "add.Scalar(Tensor self, Scalar other) -> Tensor",
    "add.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)",
)


def jobs_for(schema):
    declared = operator(schema)
    planner = jobs.JobPlanner(Library("aten", (LIVE,)), {})
    return planner.jobs_for(declared, declared.overloads[0], ["cpu"])


@pytest.mark.parametrize(
    ("declared", "called"),
    [
        ("add(Tensor a, Tensor b) -> Tensor", ["aten::add.Tensor"]),
        ("add(Tensor a, real value) -> Tensor", ["aten::add.Scalar"]),
        ("add(Tensor a, Tensor b, *, Tensor! result) -> Tensor", ["aten::add.out"]),
        ("add(Tensor a, Tensor b, Tensor c) -> Tensor", []),
    ],
)
def test_a_files_overload_finds_the_live_one(declared, called):
    assert [job.qualified for job in jobs_for(declared)] == called


@pytest.mark.parametrize(
    ("glob", "is_skipped"),
    [
        ("add", True),
        ("aten::a*", True),
        ("add.out", True),
        ("add.Tensor", True),
        ("add.Scalar", False),
    ],
)
def test_skipping_reaches_the_sibling_that_would_be_called(glob, is_skipped):
    [job] = jobs_for(LIVE.overloads[2].signature)
    assert jobs.is_skipped(job, (glob,)) == is_skipped


def test_a_measurement_fills_only_what_is_unknown():
    declared = Availability("cpu", "declared", ("int8",))
    measured = Availability(
        "cpu", "measured", ("bool",), origin="a, b", software="torch 9, patched"
    )
    overload = replace(LIVE.overloads[0], availability=(declared,))
    filled = jobs.with_measurement(
        overload, Measurement(measured, "yes", ("self", "gone")), is_live=False
    )
    assert (filled.availability, filled.differentiable) == ((declared,), ("self",))
    assert filled.autograd_origin == "torch 9, patched"
