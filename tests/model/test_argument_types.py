import pytest

from sphinxext_opdocs.model import Argument


@pytest.mark.parametrize(
    ("spelling", "base", "is_optional", "is_item_optional", "length"),
    [
        ("Tensor", "Tensor", False, None, None),
        ("Tensor?", "Tensor", True, None, None),
        ("Tensor?[]", "Tensor", False, True, None),
        ("int[2]?", "int", True, False, 2),
        ("int[][]", "int", False, False, None),
        ("tensor(float)", "tensor(float)", False, None, None),
        pytest.param("int" + "[]" * 2000, "int" + "[]" * 2000, False, None, None, id="too deep"),
        ("", "", False, None, None),
    ],
)
def test_a_type_is_taken_apart(spelling, base, is_optional, is_item_optional, length):
    parsed = Argument("x", spelling).parsed_type
    assert (parsed.base, parsed.is_optional, parsed.length) == (base, is_optional, length)
    assert (parsed.item and parsed.item.is_optional) == is_item_optional


@pytest.mark.parametrize(
    ("annotation", "schema_type"),
    [
        ("torch.Tensor", "Tensor"),
        ("torch.LongTensor", "Tensor"),
        ("'torch.Tensor'", "Tensor"),
        ("Annotated[Tensor, 'rows']", "Tensor"),
        ("Optional[Tensor]", "Tensor?"),
        ("typing.Optional['torch.Tensor']", "Tensor?"),
        ("None | Tensor", "Tensor?"),
        ("Union[torch.Tensor, None]", "Tensor?"),
        ("list[Tensor]", "Tensor[]"),
        ("tuple[torch.Tensor, ...]", "Tensor[]"),
        ("Sequence[Tensor | None]", "Tensor?[]"),
        ("Optional[List[int]]", "int[]?"),
        ("torch.dtype | None", "ScalarType?"),
    ],
)
def test_an_annotation_is_the_schema_type_that_means_the_same(annotation, schema_type):
    parsed = Argument("x", annotation).parsed_type
    assert parsed == Argument("x", schema_type).parsed_type
    assert parsed.is_annotation


@pytest.mark.parametrize(
    "annotation",
    [
        "Tensor | float",
        "Union[Tensor, list[Tensor], None]",
        "tuple[Tensor, int]",
        "dict[str, Tensor]",
        "cute.Tensor",
        "Tensor or None",
        "Tensor[",
        pytest.param("Tensor" + " | int" * 5000, id="too long"),
    ],
)
def test_what_may_be_something_else_is_no_tensor(annotation):
    parsed = Argument("x", annotation).parsed_type
    assert parsed.holds_tensors
    assert not parsed.is_tensor
