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
        ("list[int]", "list[int]", False, None, None),
        pytest.param("int" + "[]" * 2000, "int" + "[]" * 2000, False, None, None, id="too deep"),
        ("", "", False, None, None),
    ],
)
def test_a_type_is_taken_apart(spelling, base, is_optional, is_item_optional, length):
    parsed = Argument("x", spelling).parsed_type
    assert (parsed.base, parsed.is_optional, parsed.length) == (base, is_optional, length)
    assert (parsed.item and parsed.item.is_optional) == is_item_optional
