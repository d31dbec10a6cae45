"""Which differences break a caller, and what counts as a rename."""

from dataclasses import replace

import pytest
from sites import needs

from sphinxext_opdocs.checks.comparing import compare
from sphinxext_opdocs.model import Availability, Operator, Prose, Requirement
from sphinxext_opdocs.model.schema import parse_schema

SCHEMAS = [
    ("f(Tensor x, int k=1) -> Tensor", "f(Tensor x, int k=1, int m=2) -> Tensor", False),
    ("f(Tensor x, *, int k=1) -> Tensor", "f(Tensor x, int k=1) -> Tensor", False),
    ("f(Tensor x, int k) -> Tensor", "f(Tensor x, int k=1) -> Tensor", False),
    ("f(Tensor x, int k) -> Tensor", "f(Tensor x, int? k) -> Tensor", False),
    ("f(Tensor x, int k) -> Tensor", "f(Tensor x, Scalar k) -> Tensor", False),
    ("f(Tensor x, int[] k) -> Tensor", "f(Tensor x, SymInt[] k) -> Tensor", False),
    ("f(Tensor x, int[2] k=1) -> Tensor", "f(Tensor x, int[2] k=[1, 1]) -> Tensor", False),
    ("f(Tensor x, int k=1) -> Tensor", "f(Tensor x, int m=2, int k=1) -> Tensor", True),
    ("f(Tensor x) -> Tensor", "f(Tensor x, *, int k) -> Tensor", True),
    ("f(Tensor x, int k=1) -> Tensor", "f(Tensor x) -> Tensor", True),
    ("f(Tensor x, int k=1) -> Tensor", "f(Tensor x, int k=2) -> Tensor", True),
    ("f(Tensor x, int k=1) -> Tensor", "f(Tensor x, int k) -> Tensor", True),
    ("f(Tensor x, int k=1) -> Tensor", "f(Tensor x, *, int k=1) -> Tensor", True),
    ("f(Tensor x, int? k) -> Tensor", "f(Tensor x, int k) -> Tensor", True),
    ("f(Tensor x, Tensor y) -> Tensor", "f(Tensor y, Tensor x) -> Tensor", True),
    ("f(Tensor x, int k=1, *, int m=1) -> Tensor", "f(Tensor x, int m=1, int k=1) -> Tensor", True),
    ("f(Tensor x) -> ()", "f(Tensor(a!) x) -> ()", True),
    ("f(Tensor x) -> Tensor", "f(Tensor x) -> (Tensor, Tensor)", True),
    ("f.a(Tensor x) -> Tensor", "f.b(Tensor x) -> Tensor", True),
]


def operator(*schemas, text="", **fields):
    parsed = [parse_schema(schema) for schema in schemas]
    overloads = tuple(replace(one.to_overload(), **fields) for one in parsed)
    return Operator(parsed[0].name, overloads, Prose(text) if text else None)


@pytest.mark.parametrize(("old", "new", "breaks"), SCHEMAS)
def test_schemas(old, new, breaks):
    changes = compare([operator(old)], [operator(new)])
    assert changes and bool(changes.breaking) == breaks


@needs("torch")
def test_torch_agrees():
    import torch

    parse = torch._C.parse_schema
    differing = [
        (old, new)
        for old, new, breaks in SCHEMAS
        if parse(new).is_backward_compatible_with(parse(old)) == breaks
    ]
    assert differing == []


def row(*supported, unsupported=(), device="cuda", evidence="measured", **fields):
    return {"availability": (Availability(device, evidence, supported, unsupported, **fields),)}


@pytest.mark.parametrize(
    ("old", "new", "details", "breaks"),
    [
        (row("int8"), row(unsupported=("int8",)), ["cuda loses int8"], True),
        (row("int8"), row(), [], False),
        (row("int8", "bool", evidence="stated"), row("bool", evidence="stated"), ["cuda loses int8"], True),
        (row("int8"), {}, ["cuda removed"], True),
        (row("int8"), {"backends": ("CUDA",)}, [], False),
        ({"backends": ("CPU", "CUDA")}, {"backends": ("CPU",)}, ["cuda removed"], True),
        ({}, row("int8"), ["cuda added"], False),
        (row(status="native"), row(status="fallback"), ["cuda: native → fallback"], False),
        (row(status="native"), row(status="unsupported"), ["cuda: native → unsupported"], True),
        (row(evidence="declared"), row(evidence="declared", requirements=(Requirement("k > 0"),)), ["cuda: now requires k > 0"], True),
        ({}, {"deprecated": True}, ["deprecated"], False),
    ],
)  # fmt: skip
def test_devices_and_dtypes(old, new, details, breaks):
    schemas = "f(Tensor x) -> Tensor", "f.twice(Tensor x, Tensor y) -> Tensor"
    changes = compare([operator(*schemas, **old)], [operator(*schemas, **new)])
    assert [line for change in changes.changed for line in change.details] == details
    assert bool(changes.breaking) == breaks


def test_a_requirement_that_is_respelled_or_only_about_a_new_argument():
    def checking(schema, *requirements):
        return [operator(schema, **row(evidence="declared", requirements=requirements))]

    old = checking("f(Tensor x) -> Tensor", Requirement("x.dtype() == at::kInt", arguments=("x",)))
    new = checking(
        "f(Tensor x, int k=1) -> Tensor",
        Requirement("x.scalar_type() == torch::ScalarType::Int", arguments=("x",)),
        Requirement("k > 0", arguments=("k",)),
    )
    [change] = compare(old, new).changed
    assert (change.details, change.breaking) == (
        ("k added (int, default 1)", "cuda: now requires k > 0"),
        (),
    )


def test_a_rename_with_the_same_signature_and_text():
    old = [
        operator("warp(Tensor x) -> Tensor", text="warp bends it."),
        operator("cut(Tensor x) -> Tensor", text="Cuts."),
    ]
    new = [
        operator("distort(Tensor x) -> Tensor", text="distort bends it."),
        operator("glue(Tensor x) -> Tensor", text="Glues."),
    ]
    changes = compare(old, new)
    assert [(one.old_name, one.name) for one in changes.renamed] == [("warp", "distort")]
    assert (changes.added, changes.removed, changes.breaking) == (
        ("glue",),
        ("cut",),
        ["cut", "warp"],
    )
