import pytest
from records import operator

from sphinxext_opdocs.model import Argument, Availability, Conventions, Operator, Overload
from sphinxext_opdocs.render.views.dtype_rows import dtype_rows
from sphinxext_opdocs.render.views.forms import forms_of

CPU = Availability("cpu", "measured", ("int8",))


@pytest.mark.parametrize(
    ("device", "layout", "expected"),
    [("sparse_cpu", "sparse", [("f.other",)]), ("npu_v2", "", [("f",), ("f.other",)])],
)
def test_an_overload_is_unknown_on_any_device_unless_that_is_for_another_layout(
    device, layout, expected
):
    row = Availability(device, "stated", ("int8",), layout=layout)
    overloads = (Overload("", availability=(CPU,)), Overload("other", availability=(row,)))
    rows = dtype_rows([Operator("f", overloads)])
    assert [row.overloads for row in rows if row.device == device] == expected


def test_out_and_in_place_forms_share_a_table():
    plain = operator("f(Tensor self) -> Tensor", "f.out(Tensor self, *, Tensor(a!) out) -> ()")
    [form] = forms_of([plain, operator("f_(Tensor(a!) self) -> ()")], lambda _: {})
    assert [(row.argument.name, row.marks, row.default) for row in form.rows] == [
        ("self", ("mutated by f_",), "required"),
        ("out", ("keyword-only", "mutated", "selects f.out"), "optional"),
    ]


def test_only_a_kinds_conventions_let_out_replace_an_argument():
    schemas = "f(*, ScalarType? dtype=None) -> Tensor", "f.out(*, Tensor(a!) out) -> ()"
    assert len(forms_of([operator(*schemas)], lambda _: {})) == 1
    assert len(forms_of([operator(*schemas, conventions=Conventions())], lambda _: {})) == 2


def test_an_attribute_is_not_called_keyword_only():
    arguments = [Argument("k", "int", keyword_only=True, attribute=flag) for flag in (True, False)]
    [form] = forms_of([Operator("f", (Overload("", arguments=tuple(arguments)),))], lambda _: {})
    assert [row.marks for row in form.rows] == [(), ("keyword-only",)]
