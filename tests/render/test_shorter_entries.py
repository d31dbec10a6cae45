"""An entry says each thing once, and shows its dtypes first."""

from dataclasses import replace

from records import operator

from sphinxext_opdocs.model import Availability, Prose
from sphinxext_opdocs.plan.directive_contents import Subject
from sphinxext_opdocs.render.plain.entries import entry_text
from sphinxext_opdocs.render.text.text_style import PlainText
from sphinxext_opdocs.render.views.entry import EntryView

SCHEMAS = (
    "pool(Tensor image, Tensor weight, int stride=1, int border=0) -> Tensor",
    "pool.named(Tensor image, Tensor weight, int stride=1, str border='same') -> Tensor",
)
ROW = Availability("cpu", "measured", ("float32",), origin="torch 9", varied=("image",))


def text_of(*schemas, prose=None, **fields):
    plain = operator(*schemas, prose=prose)
    changed = replace(plain, overloads=tuple(replace(one, **fields) for one in plain.overloads))
    return entry_text(EntryView(Subject("ops", (changed,))), PlainText())


def rows_named(name, text):
    return sum(line.startswith(f"{name} ") for line in text.splitlines())


def test_a_second_table_has_only_the_arguments_that_differ():
    text = text_of(*SCHEMAS)
    assert [rows_named(name, text) for name in ("image", "stride", "border")] == [1, 1, 2]
    assert "The other arguments are as in pool." in text


def test_another_default_keeps_its_row_and_two_rows_are_not_worth_sharing():
    text = text_of(SCHEMAS[0], SCHEMAS[1].replace("stride=1", "stride=2"))
    assert [rows_named(name, text) for name in ("image", "stride")] == [2, 2]
    assert "as in" not in text


def test_facts_are_said_once_or_not_at_all():
    text = text_of(*SCHEMAS, backends=("CPU",), autograd="no")
    assert text.count("Kernels: CPU.") == text.count("For all overloads:") == 1
    assert "no autograd" in text and "Not differentiable" not in text
    assert "Kernels" not in text_of(*SCHEMAS, backends=("CompositeImplicitAutograd",))


def test_the_dtypes_come_before_the_arguments_and_before_a_long_description():
    def order(description):
        text = text_of(SCHEMAS[0], prose=Prose(description), availability=(ROW,))
        assert "The columns are for T, the dtype of image." in text
        return sorted(["Pools.", "Dtype availability", "Argument"], key=text.index)

    assert order("Pools.") == ["Pools.", "Dtype availability", "Argument"]
    assert order("Pools." + "\n\nAnd more." * 10) == ["Dtype availability", "Pools.", "Argument"]


def test_errors_that_differ_only_in_their_dtype_share_a_line():
    errors = (("bool", "no case for 'Bool'"), ("int8", "no case for 'Char'"), ("int16", "too wide"))
    row = replace(ROW, unsupported=("bool", "int8", "int16"), errors=errors)
    reasons = [
        line for line in text_of(SCHEMAS[0], availability=(row,)).splitlines() if line[:2] == "- "
    ]
    assert reasons == ["- cpu, bool, int8: no case for '<dtype>'", "- cpu, int16: too wide"]
