"""Schema types, dispatch keys and tensors' dtypes, as a reader gets them."""

from dataclasses import replace

import pytest
from records import operator

from sphinxext_opdocs.model import Availability
from sphinxext_opdocs.render.views import tensor_dtypes
from sphinxext_opdocs.render.views.kernels import kernels_in_words
from sphinxext_opdocs.render.views.python_types import in_python
from sphinxext_opdocs.sources.common.aten_conventions import ATEN


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ("Tensor?", "Tensor | None"),
        ("Tensor?[]", "list[Tensor | None]"),
        ("SymInt[2]", "tuple[int, int]"),
        ("int[1]?", "int | list[int] | None"),
        ("ScalarType?", "torch.dtype | None"),
        ("__torch__.torch.classes.my.Packed[]", ""),
    ],
)
def test_types(declared, words):
    assert in_python(declared) == words


@pytest.mark.parametrize(
    ("name", "declared", "single"),
    [
        ("a", "int[2]", 1),
        ("b", "SymInt[2]", 1),
        ("c", "float[2]", 1.0),
        ("d", "bool[2]", True),
        ("e", "int[]", 1),
    ],
)
def test_one_number_is_offered_for_a_list_exactly_where_torch_takes_it(name, declared, single):
    torch = pytest.importorskip("torch")
    library = torch.library.Library("in_words", "FRAGMENT")
    library.define(f"{name}({declared} x) -> bool")
    library.impl(name, lambda x: True, "CompositeExplicitAutograd")
    call = getattr(torch.ops.in_words, name)
    assert call((single, single))
    if " | " in in_python(declared):
        assert call(single)
    else:
        with pytest.raises(RuntimeError):
            call(single)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (["CUDA", "CPU", "Meta", "AutogradCPU"], "CPU, CUDA"),
        (
            ["CPU", "SparseCsrCPU", "QuantizedCUDA"],
            "CPU (dense, sparse compressed), CUDA (quantized)",
        ),
        (["CompositeImplicitAutograd"], ""),
        (["MPS", "CompositeExplicitAutograd"], "MPS, and a generic one for the rest"),
    ],
)
def test_kernels(keys, words):
    assert kernels_in_words(keys, ATEN) == words


def test_each_tensor_has_its_own_dtypes_or_none():
    schema = "f(Tensor x, Tensor y, Tensor index, Tensor? bias, int k) -> (int, Tensor, Tensor)"
    cpu = Availability(
        "cpu",
        "measured",
        ("int8", "float32"),
        varied=("x", "y"),
        arguments=(("index", ("int64",)),),
        results=("int64", (("int8", "float32"), ("float32", "float32"))),
    )
    cuda = replace(cpu, device="cuda", arguments=(("index", ("int32",)),))
    overload = replace(operator(schema).overloads[0], availability=(cpu, cuda))
    assert [tensor_dtypes.of_argument(overload, a) for a in overload.arguments] == [
        "T (int8, float32)",
        "T",
        "int64 on cpu; int32 on cuda",
        "",
        "",
    ]
    assert [tensor_dtypes.of_result(overload, n) for n in range(3)] == [
        "",
        "int64",
        "T, but float32 for int8",
    ]
