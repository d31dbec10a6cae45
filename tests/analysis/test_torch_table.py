"""Each entry of the table of torch's calls, against torch itself."""

import itertools
import warnings

import pytest

from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels import torch_table as table
from sphinxext_opdocs.model import dtypes

torch = pytest.importorskip("torch")

#: The arguments behind the first tensor ``x``, where it takes any. ``i`` and ``row`` are indices.
ARGUMENTS = {
    "view reshape expand broadcast_to resize_ repeat tile": "(2, 2)",
    "unflatten": "0, (1, 2)",
    "unsqueeze unsqueeze_ softmax log_softmax cumsum cumprod cummax cummin amax amin "
    "logsumexp": "0",
    "select transpose transpose_ movedim": "0, 1",
    "narrow": "0, 0, 1",
    "permute": "(1, 0)",
    "as_strided": "(2,), (1,)",
    "unfold": "0, 1, 1",
    "flip roll": "(0,)",
    "constant_pad_nd": "(1, 1)",
    "fill_ topk pow pow_ clamp clamp_min clamp_max clamp_ clamp_min_ clamp_max_": "1",
    "index_select": "0, row",
    "gather": "0, i",
    "take": "i",
    "scatter scatter_ scatter_add scatter_add_": "0, i, x.clone()",
    "index_copy index_copy_ index_add index_add_": "0, row, x.clone()",
    "index_fill index_fill_": "0, row, 1",
    "masked_fill masked_fill_": "mask, 1",
    "masked_select": "mask",
    "addmm": "x, x",
    "view_as reshape_as expand_as resize_as_ copy_ add mul sub div true_divide add_ mul_ sub_ div_ true_divide_ "
    "maximum minimum remainder fmod floor_divide bitwise_and bitwise_or bitwise_xor eq ne lt le "
    "gt ge bitwise_left_shift bitwise_right_shift linear logical_and logical_or equal mm matmul": "x.clone()",
}
WHOLE_CALLS = {
    **{name: f"torch.{name}([x, x])" for name in ("cat", "concat", "stack", "hstack", "vstack")},
    "where": "torch.where(mask, x, x)",
    "item": "x[0, 0].item()",
    "is_nonzero": "x[0, 0].is_nonzero()",
    "bmm": "x[None].bmm(x[None])",
    "baddbmm": "x[None].baddbmm(x[None], x[None])",
    "mv": "x.mv(x[0])",
    "dot": "x[0].dot(x[0])",
    "data": "x.data",
    "linear": "torch.nn.functional.linear(x, x)",
}
#: These exist only in C++, or need a GPU.
NOT_CALLED = {"expect_contiguous", "set_requires_grad", "pin_memory", "record_stream"}


def name_of(dtype):
    return str(dtype).removeprefix("torch.")


def call(name, dtype):
    row = torch.tensor([0, 1])
    x = torch.ones(2, 2, dtype=getattr(torch, dtype))
    given = next((text for names, text in ARGUMENTS.items() if name in names.split()), "")
    usual = f"x.{name}({given})" if hasattr(x, name) else f"torch.ops.aten.{name}(x, {given})"
    names = {"torch": torch, "x": x, "row": row, "i": row[None], "mask": row == 0}
    return eval(WHOLE_CALLS.get(name, usual), names)


def expected(result, dtype):
    is_exact = properties.category_of(dtype) < 2
    return {
        "same": dtype,
        "widened": "int64" if is_exact else dtype,
        "floating": "float32" if is_exact else dtype,
        "real": properties.REAL_PART.get(dtype, dtype),
    }.get(result, result)


@pytest.fixture(autouse=True)
def _no_warnings_of_experimental_dtypes():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def test_each_call_runs_with_its_dtypes_and_gives_the_listed_ones():
    faults = []
    for name in sorted(table.CALLS.keys() - NOT_CALLED):
        entry = table.CALLS[name]
        for dtype in dtypes.ordered(entry.takes & table.MEASURED):
            try:
                result = call(name, dtype)
            except RuntimeError as error:
                faults.append(f"{name} {dtype}: {error}")
                continue
            results = result if isinstance(result, tuple) else [result]
            found = [name_of(getattr(one, "dtype", "number")) for one in results]
            if found != [expected(one, dtype) for one in entry.results]:
                faults.append(f"{name} {dtype} gives {found}")
    assert not faults, "\n".join(faults)


def test_factories_make_their_dtypes():
    given = {"full": ((2,), 1), "linspace": (0, 1, 2), "empty_strided": ((2,), (1,))}
    for name in table.FACTORIES.keys() - {"from_blob"}:
        for dtype in table.FACTORIES[name] & table.MEASURED:
            made = getattr(torch, name)(*given.get(name, (2,)), dtype=getattr(torch, dtype))
            assert name_of(made.dtype) == dtype


def test_every_conversion_runs():
    for old, new in itertools.product(dtypes.MEASURED, repeat=2):
        converted = torch.ones(2, dtype=getattr(torch, old)).to(getattr(torch, new))
        assert name_of(converted.dtype) == new


def test_the_properties_of_dtypes_are_torchs():
    for name in dtypes.MEASURED:
        dtype = getattr(torch, name)
        assert properties.size_of(name) == dtype.itemsize
        assert (name in properties.FLOATING) == dtype.is_floating_point
        assert (name in properties.COMPLEX) == dtype.is_complex
        assert (name in properties.SIGNED) == dtype.is_signed
    for pair in itertools.product(dtypes.COMMON, repeat=2):
        promoted = torch.promote_types(*(getattr(torch, name) for name in pair))
        assert properties.promoted(*pair) in (name_of(promoted), None), pair
