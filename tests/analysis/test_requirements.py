"""Which checks of a C++ kernel become requirements, and how they are spelled."""

import pytest
from readers import overloads_of, read_path, read_text

from sphinxext_opdocs.analysis.kernels.check_texts import ArgumentName, as_string, message_of

SCHEMA = "f(Tensor x, Tensor y, Tensor? bias, int window, bool causal) -> Tensor"
HEADER = """
#define CHECK_CONTIGUOUS(t) TORCH_CHECK(t.is_contiguous(), #t " must be contiguous")
constexpr int kMaxHead = 256;
inline void need_matrix(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.dim() == 2, "tensor must be a 2D tensor, but got ", tensor.dim());
}
inline void need_positive(int n) { TORCH_CHECK(n > 0, "n must be positive"); }
"""
KERNEL = """#include "checks.h"
at::Tensor f(at::Tensor x, const at::Tensor& y, std::optional<at::Tensor> bias, int64_t window, bool causal) {
%s
  return x;
}
TORCH_LIBRARY(my, m) { m.def("%s"); }
TORCH_LIBRARY_IMPL(my, CPU, m) { m.impl("f", f); }
"""


def requirements(folder, body):
    (folder / "checks.h").write_text(HEADER)
    (folder / "f.cpp").write_text(KERNEL % (body, SCHEMA))
    [row] = overloads_of(read_path("source", folder / "f.cpp", name="my"))["f"].availability
    return row.requirements


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("CHECK_CONTIGUOUS(y);", ["y.is_contiguous()"]),
        ("need_matrix(y); need_matrix(x);", ["y.dim() == 2", "x.dim() == 2"]),
        ("need_positive(window);", ["window > 0"]),
        ("int head = x.size(-1); TORCH_CHECK(head <= kMaxHead);", ["x.size(-1) <= 256"]),
        ("auto s = x.sizes(); int n = s[1] / 2; TORCH_CHECK(n % 8 == 0);", ["(x.size(1) / 2) % 8 == 0"]),
        ("TORCH_CHECK((window + 1) * 2 < x.numel());", ["(window + 1) * 2 < x.numel()"]),
        ("TORCH_CHECK(y.sizes() == at::IntArrayRef({window, 2}));", ["y.sizes() == {window, 2}"]),
        ("@autoreleasepool { need_matrix(x); }", ["x.dim() == 2"]),
        ("CHECK_CONTIGUOUS(x); x.unsqueeze_(0); need_matrix(x);", ["x.is_contiguous()"]),
        ('AT_ASSERT(x.dim() == 2, "x must be a matrix"); AT_ASSERT(y.dim() == 2);', ["x.dim() == 2"]),
        ("TORCH_CHECK(x.dim() == 2 && y.dim() == 2); need_matrix(x); need_matrix(y);", ["x.dim() == 2", "y.dim() == 2"]),
        ("if (causal) x = x.contiguous(); need_matrix(x); CHECK_CONTIGUOUS(x);", ["x.dim() == 2"]),
        ("auto out = at::empty_like(x); TORCH_CHECK(out.dim() == x.dim() && y.dim() == 2); TORCH_CHECK(out.dim() == x.dim());", ["y.dim() == 2"]),
        ("TORCH_CHECK_EQ(x.size(0), y.size(0));", ["x.size(0) == y.size(0)"]),
        ('if (window < 1 || !x.is_contiguous()) throw std::runtime_error("no");', ["window >= 1 && x.is_contiguous()"]),
        ('if (x.dim() == 3) { run(); } else { AT_ERROR("no"); }', ["x.dim() == 3"]),
        ("at::checkAllSameGPU(\"f\", {at::TensorArg{x, \"x\", 1}, at::TensorArg{y, \"y\", 2}});", ["x.device() == y.device()"]),
        ("x = x.contiguous(); TORCH_CHECK(x.dim() == 2); CHECK_CONTIGUOUS(x);", ["x.dim() == 2"]),
        ("if (window > 4) { need_matrix(x); } else { need_matrix(x); }", ["x.dim() == 2"]),
        ('AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "f", [&] { need_matrix(y); });', ["y.dim() == 2"]),
        ('#ifdef FAST\nneed_matrix(x);\n#else\nAT_ERROR("not built");\n#endif', ["x.dim() == 2"]),
        ("if (x.numel() == 0) return x; need_matrix(x);", ["x.dim() == 2"]),
    ],
)  # fmt: skip
def test_a_check_that_every_call_passes_is_spelled_with_the_arguments(tmp_path, body, expected):
    found = requirements(tmp_path, body)
    assert [(one.condition, one.if_argument) for one in found] == [(one, "") for one in expected]


@pytest.mark.parametrize(
    "body",
    [
        "TORCH_INTERNAL_ASSERT(x.dim() == 2);",
        "assert(x.dim() == 2);",
        "TORCH_CHECK(x.defined()); TORCH_CHECK(x.has_storage());",
        "TORCH_CHECK(x.scalar_type() == at::kHalf);",
        "TORCH_CHECK(cudaGetLastError() == cudaSuccess);",
        "if (window > 4) need_matrix(x);",
        "[&] { if (x.size(0) > 4) need_matrix(x); }();",
        "if (window > 4) return x; need_matrix(x);",
        "if (mystery()) need_matrix(x);",
        "if (x.scalar_type() == at::kHalf) TORCH_CHECK(x.size(1) % 8 == 0);",
        "#ifdef FAST\nneed_matrix(x);\n#endif",
        "try { need_matrix(x); } catch (...) { x = x.flatten(); }",
        "x = x.view({-1, 4}); need_matrix(x);",
        "if (x.dim() == 1) x.unsqueeze_(0); need_matrix(x);",
        "if (window < 0) window += x.dim(); need_positive(window);",
        "window -= 1; need_positive(window);",
        "for (int i = 0; i < window; i++) need_matrix(x);",
        'if (window > 4) { if (causal) return x; AT_ERROR("no"); }',
    ],
)
def test_a_check_that_some_call_escapes_or_that_is_internal_is_left_out(tmp_path, body):
    assert requirements(tmp_path, body) == ()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (bias.has_value()) need_matrix(*bias);", ("bias.dim() == 2", "bias", "given")),
        ("if (!bias) need_matrix(y);", ("y.dim() == 2", "bias", "absent")),
        ("if (causal) need_positive(window);", ("window > 0", "causal", "true")),
        ("if (causal) return x; need_matrix(x);", ("x.dim() == 2", "causal", "false")),
    ],
)
def test_a_check_under_one_flag_or_optional_names_it(tmp_path, body, expected):
    assert [one.rule for one in requirements(tmp_path, body)] == [expected]


def test_an_argument_that_is_a_dtype_is_spelled_as_itself(tmp_path):
    code = """at::Tensor f(at::Tensor x, at::ScalarType to) {
          TORCH_CHECK(to != x.scalar_type(), "nothing to convert");
          return x;
        }
        TORCH_LIBRARY(my, m) { m.def("f", &f); }"""
    [row] = overloads_of(read_text(tmp_path, "source", code, name="my"))["f"].availability
    assert [one.condition for one in row.requirements] == ["to != x.scalar_type()"]


def test_the_message_and_the_line_are_those_of_the_check(tmp_path):
    found = requirements(tmp_path, "CHECK_CONTIGUOUS(x);\nneed_matrix(y);")
    assert [(one.message, one.origin) for one in found] == [
        ("x must be contiguous", "f.cpp:3"),
        ("y must be a 2D tensor", "checks.h:5"),
    ]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["t must be 2D, but got ", None, " dims"], "x must be 2D"),
        (["t must be 2D. Got: ", None], "x must be 2D"),
        (["Expected a matrix (got ", None, ")"], "Expected a matrix"),
        (["size must be at most ", "256", " but is ", None], "size must be at most 256"),
        (["Unsupported layout: ", None], ""),
        (["Expected ", None, " rows"], ""),
        ([None, ": t must be 2D"], ""),
        (["t.size(0) must be even,\n   like 't'"], "x.size(0) must be even, like 'x'"),
    ],
)
def test_a_message_is_cut_before_what_differs_between_calls(parts, expected):
    assert as_string(message_of(parts, {"t": (ArgumentName("x"),)})) == expected


def test_of_conditions_that_go_together_the_one_about_the_checked_argument_is_shown(tmp_path):
    kernel = """
        void f(at::Tensor x, std::optional<at::Tensor> mean, std::optional<at::Tensor> scale) {
          TORCH_CHECK(mean.has_value() == scale.has_value());
          if (scale) TORCH_CHECK(scale->dim() == 1);
        }
        TORCH_LIBRARY(my, m) { m.def("f(Tensor x, Tensor? mean, Tensor? scale) -> ()", f); }
        """
    (tmp_path / "f.cpp").write_text(kernel)
    [row] = overloads_of(read_path("source", tmp_path / "f.cpp", name="my"))["f"].availability
    assert row.requirements[-1].rule == ("scale.dim() == 1", "scale", "given")
