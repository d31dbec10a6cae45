"""Dtypes from a kernel's source. Each case is the body of ``f(x, index, scale, fast)``."""

import pytest
from readers import overloads_of, read_text

from sphinxext_opdocs.model import dtypes

FILE = """
#define MY_CASES(...) AT_DISPATCH_CASE(at::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(at::ScalarType::Float, __VA_ARGS__)
#define MY_DISPATCH(T, ...) AT_DISPATCH_SWITCH(T, "f", MY_CASES(__VA_ARGS__))
#define BOOL_DISPATCH(B, ...) [&] { if (B) { return __VA_ARGS__(); } else { return __VA_ARGS__(); } }()
#define SWITCH MY_DISPATCH(x.scalar_type(), [&] { run(x.data_ptr<scalar_t>()); });
template <typename T> void as_type(const at::Tensor& t) { t.data_ptr<T>(); }
void inner(int n, at::Tensor other) { MY_DISPATCH(other.scalar_type(), [&] {}); }
at::Tensor f(at::Tensor x, at::Tensor index, std::optional<at::Tensor> scale, bool fast) {
BODY
  return x;
}
TORCH_LIBRARY(my, m) { m.def("f(Tensor x, Tensor index, Tensor? scale, bool fast) -> Tensor"); }
TORCH_LIBRARY_IMPL(my, CUDA, m) { m.impl("f", TORCH_FN(f)); }
"""
HALF_FLOAT = "float16 float32"
REAL = " ".join(name for name in dtypes.MEASURED if "complex" not in name)
NO, UNKNOWN = "the rest is no", "the rest is unknown"
CASES = [
    ("SWITCH", HALF_FLOAT, NO),
    ('AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "f", [&] {});', "float16 bfloat16 float32 float64", NO),
    ('AT_DISPATCH_V2(x.scalar_type(), "f", AT_WRAP([&] { g<int, 2>(); }), AT_EXPAND(AT_FLOATING_TYPES), kBool);', "bool float32 float64", NO),
    ("auto c = x.contiguous(); auto type = c.scalar_type(); MY_DISPATCH(type, [&] {});", HALF_FLOAT, NO),
    ("inner(3, x);", HALF_FLOAT, NO),
    ("BOOL_DISPATCH(fast, [&] { SWITCH });", HALF_FLOAT, NO),
    ("if (x.numel() == 0) return x; SWITCH", HALF_FLOAT, NO),
    ("if (fast) { SWITCH }", HALF_FLOAT, UNKNOWN),
    ("if (fast) return x * 2; SWITCH", HALF_FLOAT, UNKNOWN),
    ("try { SWITCH } catch (...) { slow(x); }", HALF_FLOAT, UNKNOWN),
    ("if (x.scalar_type() == at::kLong) return x; SWITCH", "int64 float16 float32", NO),
    ("TORCH_CHECK(x.dtype() != torch::kFloat16); SWITCH", "float32", NO),
    ("const bool ok = x.dtype() == at::kHalf || x.dtype() == at::kInt; TORCH_CHECK(ok); SWITCH", "float16", NO),
    ("TORCH_CHECK(is_supported(x.scalar_type())); SWITCH", "", "no but " + HALF_FLOAT),
    ("SWITCH as_type<float>(x);", "float32", NO),
    ("auto out = at::empty({1}, x.options().dtype(at::kFloat)); MY_DISPATCH(x.scalar_type(), [&] { as_type<scalar_t>(out); });", "float32", NO),
    ('switch (x.scalar_type()) { case at::kChar: case at::kByte: g(); break; default: TORCH_CHECK(false, "no"); }', "uint8 int8", NO),
    ("switch (x.scalar_type()) { case at::kChar: g(x.data_ptr()); break; default: h(); }", "int8", UNKNOWN),
    ("#ifdef ROCM\nTORCH_CHECK(x.dtype() == at::kFloat);\n#endif\nSWITCH", "float32", "no but float16"),
    ("auto out = x.dtype() == at::kHalf ? make() : at::empty_like(x); as_type<double>(out); SWITCH", "float16", NO),
    ("TORCH_CHECK(x.device() == index.device()); as_type<int64_t>(index); SWITCH", HALF_FLOAT, NO),
    ("TORCH_CHECK(x.device().type() == index.device().type()); as_type<int64_t>(index); SWITCH", HALF_FLOAT, NO),
    ("TORCH_CHECK(x.layout() == index.layout()); as_type<int64_t>(index); SWITCH", HALF_FLOAT, NO),
    ("TORCH_CHECK(x.requires_grad() == index.requires_grad()); as_type<int64_t>(index); SWITCH", HALF_FLOAT, NO),
    ("if (!x.requires_grad()) return slow(x); SWITCH", HALF_FLOAT, UNKNOWN),
    ("as_type<int64_t>(index.to(x.device())); SWITCH", HALF_FLOAT, NO),
    ("as_type<float>(x.to(index.device())); SWITCH", "float32", NO),
    ("as_type<float>(at::zeros({2}, x.device())); SWITCH", HALF_FLOAT, NO),
    ("as_type<float>(at::zeros({2}, x.options().device(index.device()))); SWITCH", "float32", NO),
    ("x = x.to(at::kFloat); SWITCH", REAL, UNKNOWN),
    ("if (fast) x = convert(x); SWITCH", HALF_FLOAT, UNKNOWN),
    ("auto unused = [&] { SWITCH };", "", UNKNOWN),
]  # fmt: skip


def rows(folder, body):
    library = read_text(folder, "source", FILE.replace("BODY", body), file="f.cu", name="my")
    return overloads_of(library)["f"].availability


@pytest.mark.parametrize(("body", "supported", "rest"), CASES)
def test_answers(tmp_path, body, supported, rest):
    found = rows(tmp_path, body)
    assert " ".join(d for row in found for d in row.supported) == supported
    refused = (
        set() if rest == UNKNOWN else set(dtypes.MEASURED) - {*supported.split(), *rest.split()}
    )
    assert {d for row in found for d in row.unsupported} == refused


def test_nested_switches_give_the_other_arguments(tmp_path):
    body = """AT_DISPATCH_INDEX_TYPES(index.scalar_type(), "f", [&] {
        MY_DISPATCH(x.scalar_type(), [&] { run(scale.has_value() ? scale->data_ptr<float>() : nullptr); });
    });"""
    [row] = rows(tmp_path, body)
    assert (row.device, row.evidence, row.origin, row.varied) == (
        "cuda",
        "declared",
        "f.cu:9",
        ("x",),
    )
    assert dict(row.arguments) == {"index": ("int32", "int64"), "scale": ("float32",)}


def test_the_data_is_no_output_and_a_call_through_the_dispatcher_is_followed(tmp_path):
    code = """
        void quant(Tensor& out, const Tensor& x) {
          TORCH_CHECK(out.dtype() == torch::kInt8);
          AT_DISPATCH_REDUCED_FLOATING_TYPES(x.scalar_type(), "q", [&] {});
        }
        struct Quant : torch::autograd::Function<Quant> {
          static Tensor forward(AutogradContext* ctx, const Tensor& x) {
            static auto op = c10::Dispatcher::singleton().findSchemaOrThrow("my::quant", "").typed<void(Tensor&)>();
            return op.call(make(), x);
          }
        };
        TORCH_LIBRARY(my, m) {
          m.def("quant(Tensor! out, Tensor x) -> ()");
          m.impl("quant", torch::kCPU, &quant);
          m.def("outer(Tensor y) -> Tensor", [](const Tensor& y) { return Quant::apply(y); });
        }
    """
    found = overloads_of(read_text(tmp_path, "source", code, name="my"))
    [quant], [outer] = found["quant"].availability, found["outer"].availability
    assert (quant.varied, quant.arguments) == (("x",), (("out", ("int8",)),))
    assert (
        (outer.device, outer.supported)
        == ("cpu", ("float16", "bfloat16"))
        == (quant.device, quant.supported)
    )
