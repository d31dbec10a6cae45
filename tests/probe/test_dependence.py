"""Cells, arguments and results that depend on more than T. The calls are made in this process."""

import contextlib
import itertools
from dataclasses import replace

import pytest

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.probe_settings import ProbeSettings
from sphinxext_opdocs.probe.protocol import Job, Setup
from sphinxext_opdocs.render.views import tensor_dtypes
from sphinxext_opdocs.support import torch_internals

torch = pytest.importorskip("torch")

from sphinxext_opdocs.probe.worker.torch_procedure import TorchProcedure  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")
LIBRARY = torch.library.Library("dependence", "FRAGMENT")
NUMBERS = itertools.count()


class Measured:
    def __init__(self, overload, row):
        self.row = row
        self.reasons = dict(row.errors)
        self._overload = replace(overload, availability=(row,))

    def argument(self, name):
        [argument] = [a for a in self._overload.arguments if a.name == name]
        return tensor_dtypes.of_argument(self._overload, argument)

    def result(self, position=0):
        return tensor_dtypes.of_result(self._overload, position)


def job_of(qualified, sibling=None):
    overload = parse_schema(torch_internals.schema_text(qualified)).to_overload()
    return Job(qualified, "cpu", overload, sibling)


@pytest.fixture
def measure(tmp_path):
    """Measure an aten overload by its name, or else a kernel by its arguments."""

    def run(text, kernel=None, sibling=None):
        qualified = f"aten::{text}"
        if kernel:
            name = f"op{next(NUMBERS)}"
            LIBRARY.define(f"{name}({text}) -> Tensor")
            LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
            qualified = f"dependence::{name}"
        job = job_of(qualified, sibling and job_of(f"aten::{sibling}"))
        setup = Setup((), (), (), ProbeSettings())
        with contextlib.closing(Journal(tmp_path / str(next(NUMBERS)))) as journal:
            measurement = TorchProcedure(job, journal, setup, ()).measure(None)
        return Measured(job.overload, measurement.availability)

    return run


def require(condition, message):
    if not condition:
        raise RuntimeError(message)


def read_as(tensor, dtype):
    return tensor.new_empty(0, dtype=dtype).set_(tensor.untyped_storage(), 0, tensor.shape)


@pytest.mark.parametrize(
    ("name", "argument", "words"),
    [
        ("scaled_dot_product_attention", "attn_mask", "T, or bool (seen with T = float32)"),
        ("scaled_dot_product_attention", "key", "T"),
        ("add.Tensor", "other", "T, or all common (seen with T = float32)"),
        ("index.Tensor", "indices", "bool, uint8, int32, int64"),
    ],
)
def test_what_an_argument_takes(measure, name, argument, words):
    assert measure(name).argument(argument) == words


def test_a_dtype_that_runs_only_by_conversion_to_its_partner_is_left_out(measure):
    def bags(x, indices, offsets):
        common = torch.promote_types(indices.dtype, offsets.dtype)
        require(common in (torch.int32, torch.int64), "wrong dtype")
        return x[indices.to(common)] * 2

    found = measure("Tensor x, Tensor indices, Tensor offsets", bags)
    assert found.argument("indices") == found.argument("offsets") == "int32, int64"


def test_an_argument_whose_dtype_nothing_checks_takes_only_the_one_that_is_read(measure):
    def shifted(x, offsets):
        require(x.is_floating_point(), "wrong dtype")
        return x + read_as(offsets, torch.int64).remainder(7)

    assert measure("Tensor x, Tensor offsets", shifted).argument("offsets") == "int64"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("add.Scalar", "T (promoted with other)"),
        ("add.Tensor", "T (promoted with other)"),
        ("add_.Tensor", "T"),
        ("eq.Tensor", "bool"),
        ("type_as", "that of other"),
        ("zeros_like", "T (or that of dtype, if given)"),
    ],
)
def test_what_sets_a_result(measure, name, words):
    assert measure(name).result() == words


def test_a_result_that_follows_another_tensor_has_no_fixed_dtype(measure):
    def pick(scores, labels):
        require(scores.is_floating_point(), "scores has the wrong dtype")
        require(labels.dtype in (torch.int32, torch.int64), "labels has the wrong dtype")
        return labels + (scores * 9).to(labels.dtype)

    found = measure("Tensor scores, Tensor labels", pick)
    assert (found.row.results, found.result()) == (("unknown",), "that of labels")


def bounded(x, into):
    require(x.dtype in (torch.float16, torch.float32), "wrong dtype")
    require(into in (torch.int32, torch.int8), "wrong target dtype")
    return (x * 9).clamp(max=torch.iinfo(into).max).to(into)


def filtered(x, taps):
    require(x.dtype in (torch.float32, torch.float64), "wrong dtype")
    require(taps.dtype == x.dtype.to_complex(), "taps has the wrong dtype")
    return (x * taps).real.clone()


def dequantised(x, scale=None):
    require(x.dtype in (torch.float32, torch.int8), "wrong dtype")
    if x.dtype != torch.int8:
        return x * 2
    require(scale is not None, "int8 needs a scale")
    require(scale.dtype == torch.float32, "wrong dtype")
    return x * scale


@pytest.mark.parametrize(
    ("arguments", "kernel", "dtype", "reason"),
    [
        ("Tensor x, ScalarType into", bounded, "float16", "into=int8"),
        ("Tensor x, Tensor taps", filtered, "float64", "taps=complex128[4, 4]"),
        ("Tensor x, Tensor? scale=None", dequantised, "int8", "scale=float32[1]"),
    ],
)
def test_no_is_not_said_when_another_argument_can_give_way(
    measure, arguments, kernel, dtype, reason
):
    found = measure(arguments, kernel)
    assert set(found.row.supported) == {"float32", dtype}
    assert found.reasons[dtype] == f"it runs with {reason}"


def test_an_optional_tensor_is_described_by_the_call_that_needs_it(measure):
    assert measure("Tensor x, Tensor? scale=None", dequantised).argument("scale") == "float32"


def test_an_out_tensor_may_keep_its_dtype(measure):
    found = measure("normal.float_Tensor_out", sibling="normal.float_Tensor")
    assert found.row.answer("int32") == "yes"
    assert found.reasons["int32"] == "it runs with out=float32[0]"


def test_a_dtype_is_compared_although_its_partner_has_to_widen(measure):
    def careless(x, taps):
        return filtered(x, taps) * (3 if x.dtype == torch.float64 else 1)

    assert measure("Tensor x, Tensor taps", careless).row.suspect == ("float64",)


def test_a_guessed_number_that_leads_around_the_kernel_makes_no_yes(measure):
    found = measure("cdist")
    assert found.row.answer("float16") == "unknown"
    assert found.reasons["float16"].startswith("it runs with compute_mode=1, but not")


def test_a_product_of_bools_counts_although_it_changes_nothing(measure):
    assert "bool" in measure("mul_.Scalar").row.supported


def test_an_early_return_for_a_window_of_one_makes_no_yes(measure):
    def dilated(x, window):
        if window == 1:
            return x.clone()
        require(window % 2 == 1 and x.dim() == 3, "bad arguments")
        require(x.dtype == torch.float32, "wrong dtype")
        return torch.nn.functional.max_pool2d(x, window, 1, window // 2)

    assert measure("Tensor x, int window", dilated).row.supported == ("float32",)


def test_a_result_of_one_element_makes_no_yes(measure):
    assert measure("kaiser_window.beta").row.answer("complex64") == "no"


@pytest.mark.parametrize(
    ("name", "dtype", "reason"),
    [
        ("div.Tensor_mode", "complex64", "rounding_mode=None, but not with 'trunc' or 'floor'"),
        ("div_.Scalar_mode", "int32", "rounding_mode='trunc' or 'floor', but not with None"),
        ("linalg_matrix_norm", "float16", "ord=1, -1, inf or -inf, but not with 2 or -2"),
    ],
)
def test_a_yes_names_the_modes_that_it_holds_in(measure, name, dtype, reason):
    found = measure(name)
    assert (found.row.answer(dtype), found.reasons[dtype]) == ("yes", f"it runs with {reason}")
    assert "float32" not in found.reasons


def test_usual_words_are_tried_when_the_error_lists_no_mode(measure):
    def pooled(x, how):
        require(how in ("sum", "max"), "no such reduction")
        require(x.is_floating_point() or how == "max", "not implemented for 'Int'")
        return x.cumsum(0) if how == "sum" else x.cummax(0).values

    assert "int32" in measure("Tensor x, str how", pooled).row.supported


def test_a_mode_that_does_no_work_makes_no_yes(measure):
    def activated(x, how):
        require(how in ("relu", "none"), "how must be relu or none")
        require(x.is_floating_point() or how == "none", "not implemented for 'Int'")
        return x.clone() if how == "none" else x * 2

    assert measure("Tensor x, str how", activated).row.answer("int32") == "unknown"


@pytest.mark.parametrize("keeps_dtype", [False, True])
@pytest.mark.parametrize(
    ("checked", "assumed"), [("float32", "float16"), ("float16", "float32"), ("float64", "float16")]
)
def test_the_last_branch_of_a_kernel_misreads(measure, checked, assumed, keeps_dtype):
    def doubled(x):
        values = x if x.dtype == getattr(torch, checked) else read_as(x, getattr(torch, assumed))
        result = values.double().nan_to_num(0, 0, 0).clamp(-9, 9) * 2
        return result.to(x.dtype if keeps_dtype else torch.float32)

    row = measure("Tensor x", doubled).row
    assert set(row.supported) == {checked, assumed}
    assert set(dtypes.COMMON) - {checked, assumed} <= set(row.suspect)


def test_a_tensor_that_only_lends_its_dtype_is_no_reference(measure):
    def numbered(ids, like):
        require(ids.dtype == torch.int64, "wrong dtype")
        numbers = (ids.flatten() + torch.arange(1, ids.numel() + 1)).repeat(2)
        return numbers.view(like.dtype)[: ids.numel()].clone()

    row = measure("Tensor ids, Tensor like", numbered).row
    assert (row.answer("int64"), row.answer("float32")) == ("yes", "suspect")


def test_integers_may_stand_for_fractions_when_the_result_is_an_integer(measure):
    def levels(x):
        require(x.dtype in (torch.int16, torch.float32), "wrong dtype")
        return (x / (32767 if x.dtype == torch.int16 else 1) * 255).long()

    assert measure("Tensor x", levels).row.supported == ("int16", "float32")
