"""Declared dtypes of random kernels, against the compiled kernels. A cell may be unknown, never wrong.

``benchmarks/generated_kernels.py`` does the same with a large batch.
"""

import pytest
from kernel_generator import batch, comparison, kernels
from sites import needs, needs_compiler

from sphinxext_opdocs.model import Availability

#: Its truth is plain to see, so it shows whether the calls find what they should.
CONTROL = kernels.Kernel(
    "control",
    {"x": "Tensor", "bias": "Tensor?", "fast": "bool"},
    source="""
    at::Tensor control(const at::Tensor& x, const std::optional<at::Tensor>& bias, bool fast) {
      if (bias.has_value()) consume(bias->data_ptr<int16_t>());
      if (fast) consume(x.data_ptr<at::Half>()); else consume(x.data_ptr<double>());
      return x;
    }
    TORCH_LIBRARY_FRAGMENT(generated, m) { m.def("control(Tensor x, Tensor? bias, bool fast) -> Tensor"); }
    TORCH_LIBRARY_IMPL(generated, CPU, m) { m.impl("control", &control); }
    """,
    hidden="",
    constructs=[],
)
CONTROL_TRUTH = {"x": ["float16", "float64"], "bias": ["int16"]}


@pytest.mark.slow
@needs("torch")
@needs_compiler
def test_no_declared_cell_is_wrong(tmp_path):
    compiled = batch.build(tmp_path, [CONTROL, *kernels.generate(seed=0, count=40)])
    assert compiled.truth["control"] == CONTROL_TRUTH
    assert batch.load(tmp_path) == compiled

    verdicts = comparison.verdicts(compiled)
    wrong = [str(verdict) for verdict in verdicts if verdict.wrong]
    assert not wrong, "\n".join(wrong)
    # Answering nothing is never wrong. The bar for yeses is low, as a small batch varies.
    score = comparison.score(verdicts)
    assert score.answered >= 0.85 * score.cells, score
    assert score.yeses_answered >= 0.7 * score.yeses, score


@pytest.mark.parametrize(
    ("claims", "wrong"),
    [
        ({"supported": ("float16",), "unsupported": ("int16",)}, 0),
        ({"supported": ("float16", "float32")}, 1),
        ({"unsupported": ("float16", "float64")}, 2),
        ({"arguments": (("bias", ("int16", "int32")),)}, 1),
        ({"varied": ("bias",), "supported": ("int16",)}, 0),
        ({"varied": ("x", "bias"), "supported": ("float16",)}, 1),
    ],
)
def test_the_comparison_finds_each_kind_of_wrong_cell(claims, wrong):
    row = Availability("cpu", "declared", **claims)
    assert len(comparison.judge(CONTROL, row, CONTROL_TRUTH).wrong) == wrong


def test_a_seed_always_gives_the_same_kernels():
    assert kernels.generate(seed=3, count=20) == kernels.generate(seed=3, count=30)[:20]
    assert kernels.generate(seed=3, count=20) != kernels.generate(seed=4, count=20)
