"""Whose words stand beside an argument."""

import pytest
from records import operator

from sphinxext_opdocs.model import Wrapper
from sphinxext_opdocs.plan.directive_contents import Subject
from sphinxext_opdocs.prose.docstrings import from_rst
from sphinxext_opdocs.prose.fields import merge_prose
from sphinxext_opdocs.render.rst.inline import phrase
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.sources.common.callables import parse_parameters


def view(*schemas, parameters=None, text="", **fields):
    wrapper = Wrapper("m.f", parse_parameters(parameters), from_rst(text, None))
    return EntryView(Subject("m", (operator(*schemas, wrappers=(wrapper,), **fields),)))


def texts(entry):
    return [{r.argument.name: r.description.rst for r in form.rows} for form in entry.forms]


def test_a_wrappers_default_and_result_are_called_its_own():
    entry = view(
        "f(float p, int k=1, int n=2) -> ()",
        parameters="p=0.5, k=1, n=3",
        text="Does it.\n\n:param p: Default: 0.5\n:param k: Default: 1\n:param n: Default: 3\n:returns: A state.",
    )
    assert texts(entry) == [
        {"p": "In ``m.f``: Default: 0.5", "k": "Default: 1", "n": "In ``m.f``: Default: 3"}
    ]
    assert phrase(entry.returns_title) == "Result of ``m.f``"
    assert phrase(entry.attribution) == "The text is from the docstring of ``m.f``."


def test_an_operators_own_text_needs_no_attribution():
    entry = view("f(int k) -> ()", prose=from_rst("Does it.\n\n:param k: Count.", None))
    assert (entry.attribution, entry.returns_title) == ((), ("Result",))


def test_a_renamed_argument_is_matched_by_position_unless_its_type_differs():
    schema, text = "f(Tensor dets, Tensor scores) -> ()", ":param boxes: The boxes."
    matched = view(schema, parameters="boxes: Tensor, scores: Tensor", text=text)
    assert texts(matched)[0]["dets"] == "As ``boxes`` in ``m.f``: The boxes."
    assert not matched.other_arguments
    other = view(schema, parameters="boxes: int, scores: Tensor", text=text)
    assert texts(other)[0]["dets"] == "" and other.other_arguments[0][0] == "boxes"


def test_a_type_in_the_docstring_rules_out_a_match_by_position():
    entry = view(
        "f(Tensor x, bool exact) -> ()", parameters="x, dim=None", text=":param int dim: An axis."
    )
    assert texts(entry)[0]["exact"] == ""


@pytest.mark.parametrize(
    ("parameters", "name"), [("self, tensor", "tensor"), ("self, *sizes", "sizes")]
)
def test_no_other_parameter_of_a_method_describes_its_object(parameters, name):
    text = f":param Tensor {name}: The new contents."
    entry = view("f(Tensor self, Tensor source) -> ()", parameters=parameters, text=text)
    assert texts(entry)[0]["self"] == ""


def test_each_signature_of_a_docstring_keeps_its_texts():
    entry = view(
        "f(Tensor self) -> Tensor",
        "f.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)",
        "f.dim(Tensor self, int dim) -> Tensor",
        text=":param input: All.\n\n.. function:: f(input, dim)\n\n"
        ":param input: Rows.\n:param dim: Axis.\n:param out: A tuple.",
    )
    assert texts(entry) == [{"self": "All.", "out": ""}, {"self": "Rows.", "dim": "Axis."}]


def test_overloads_with_prose_of_their_own():
    parts = {
        "default": from_rst("By a tensor.\n\n:param k: A tensor.", None),
        "one": from_rst("By a number.\n\n:param k: A number.", None),
    }
    entry = view(
        "f(Tensor k) -> ()", "f.one(int k) -> ()", "f.two(str k) -> ()", prose=merge_prose(parts)
    )
    assert texts(entry) == [{"k": "A tensor."}, {"k": "A number."}, {"k": ""}]
    assert entry.descriptions[0].rst == "By a tensor.\n\nBy a number."
