"""How an entry words its requirements, and how a diff reports them."""

from dataclasses import replace

from records import operator

from sphinxext_opdocs.model import Availability, Requirement
from sphinxext_opdocs.model.differences import overload_differences
from sphinxext_opdocs.overlays.row_merging import with_layer
from sphinxext_opdocs.render.views.phrases import as_text
from sphinxext_opdocs.render.views.requirement_list import requirement_lines


def contiguous(name, **fields):
    message = f"{name} must be contiguous."
    return Requirement(f"{name}.is_contiguous()", message, "a/f.cu:3", (name,), **fields)


def matrix(name, message="", **fields):
    return Requirement(f"{name}.dim() == 2", message, "a/f.cu:4", (name,), **fields)


def overload(name="", **by_device):
    rows = [Availability(one, "declared", requirements=tuple(by_device[one])) for one in by_device]
    return replace(operator("f").overloads[0], name=name, availability=tuple(rows))


def lines(*overloads):
    found = requirement_lines([replace(operator("f"), overloads=overloads)])
    return [as_text(line.text) for line in found]


def test_what_devices_share_is_said_once_and_first():
    both = overload(cuda=[contiguous("x"), matrix("x")], cpu=[matrix("x", "Bad input")])
    assert lines(both) == ["x.dim() == 2.", "On cuda: x must be contiguous: x.is_contiguous()."]


def test_one_check_of_several_arguments_is_one_line():
    if_given = {"if_argument": "z", "if_state": "given"}
    checks = [
        contiguous("x"),
        matrix("x"),
        contiguous("y"),
        contiguous("z", **if_given),
        matrix("y"),
    ]
    assert lines(overload(cpu=checks)) == [
        "Each of x, y and z (if given) must be contiguous: x.is_contiguous().",
        "x.dim() == 2. Likewise for y.",
    ]


def test_a_message_that_tells_of_the_failure_is_not_shown_as_the_rule():
    check = matrix("x", "x is not a matrix", if_argument="fast", if_state="true")
    assert lines(overload(cpu=[check])) == [
        "If fast is true: x.dim() == 2, or it raises “x is not a matrix”."
    ]


def test_a_requirement_of_one_overload_names_it():
    assert lines(overload(cpu=[]), overload("out", cpu=[matrix("x")])) == [
        "In f.out: x.dim() == 2."
    ]


def test_measured_cells_leave_the_requirements():
    declared = overload(cpu=[matrix("x")])
    measured = replace(declared, availability=(Availability("cpu", "measured", ("float32",)),))
    assert lines(with_layer(declared, measured)) == ["x.dim() == 2."]
    assert overload_differences(measured, declared) == []


def test_a_diff_reports_a_new_requirement_but_no_moved_or_reworded_one():
    old = overload(cpu=[matrix("x")], cuda=[contiguous("x")])
    moved = replace(matrix("x", "Now with words"), origin="b.cu:9")
    new = overload(cpu=[moved, matrix("y")], cuda=[matrix("y")])
    assert [one.text for one in overload_differences(old, new)] == [
        "cpu, cuda: now requires y.dim() == 2",
        "cuda: no longer lists the requirement x.is_contiguous()",
    ]
