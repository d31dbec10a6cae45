"""Reading the ranks of tensors from prose."""

import pytest

from sphinxext_opdocs.model import ArgumentText, Operator, Prose
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.probe.prose_ranks import ranks_of


def ranks(prose):
    overload = parse_schema("f(Tensor x, int[] stride) -> Tensor").to_overload()
    return ranks_of(Operator("f", (overload,), prose), overload)


@pytest.mark.parametrize(
    ("text", "rank"),
    [
        ("Query; shape :math:`(N, ..., Hq, L, E)`.", 4),
        (r"of shape :math:`(\text{out} , \frac{\text{in}}{\text{groups}} , kH , kW)`", 4),
        (r"a :math:`(n \times m)` matrix", 2),
        ("Of shape (channels, height, width).", 3),
        ("``Tensor[K, 5]`` of shape `(*, n)` or `(*, n, k)`", 2),
        ("with values in `[0, 1]`", None),
        ("the input (optional, may be empty)", None),
    ],
)
def test_the_first_shape_in_a_tensors_text_counts(text, rank):
    texts = ArgumentText("x", text), ArgumentText("stride", text)
    assert ranks(Prose("Does.", arguments=texts)) == ({"x": rank} if rank else {})


def test_a_list_of_shapes_counts_too():
    assert ranks(Prose("Shape:\n    - X: :math:`(N, C, L)`\n    - Output: `(N)`")) == {"x": 3}
