from hypothesis import given
from hypothesis import strategies as st
from readers import overloads_of, read_text

SOURCE = r"""
#ifndef OPS_H
#define OPS_H
#define EXTRA ", int extra=0"
#define DEFINE_OP(name) ops.def(#name "(Tensor x) -> Tensor")
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("pybind_only", &f); }
TORCH_LIBRARY_EXPAND(TORCH_EXTENSION_NAME, ops) {
  // Not about the next one.

  // Adds *two* tensors.
  // NOLINTNEXTLINE
  ops.def(TORCH_SELECTIVE_SCHEMA("mylib::add(Tensor a, Ten"
          "sor b" EXTRA ") -> Tensor"));  // trailing
  ops.def("plain(str s=\"};//\") -> ()").def("chained.x(Tensor! y)->()");
  // ops.def("commented_out() -> ()");
  ops.def("inferred", &inferred);
  ops.impl("plain", torch::kCUDA, &plain);
#ifdef USE_ROCM
  /** Only on AMD. */
  ops.def("gpu(Tensor x) -> Tensor");
#elif CUDA_VERSION > 12000
  ops.def("other(Tensor x) -> Tensor");
#endif
#if 0
  ops.def("disabled() -> ()");
#endif
  ops.def(make_schema<3>());
  DEFINE_OP(hidden);
  ops.def("broken(Tensor");
}
TORCH_LIBRARY_IMPL(mylib, CPU, m) { m.impl("add", &add); }
TORCH_LIBRARY_IMPL(mylib, AutogradCUDA, m) { m.impl("add", &add); }
static auto r = torch::RegisterOperators().op("mylib::old", &old);
void helper(torch::Library& lib) { lib.def("nowhere() -> ()"); }
void after() { ops.def("not_a_library", &f); }
#endif
"""


def test_definitions(tmp_path):
    library = read_text(tmp_path, "cpp", SOURCE, name="mylib")
    found = overloads_of(library)
    assert {name: o.signature for name, o in found.items()} == {
        "add": "add(Tensor a, Tensor b, int extra=0) -> Tensor",
        "chained.x": "chained.x(Tensor! y) -> ()",
        "gpu": "gpu(Tensor x) -> Tensor",
        "inferred": "inferred(...)",
        "old": "old(...)",
        "other": "other(Tensor x) -> Tensor",
        "plain": 'plain(str s="};//") -> ()',
    }
    assert {op.name: op.prose.text for op in library.operators if op.prose} == {
        "add": "Adds *two* tensors.",
        "gpu": "Only on AMD.",
    }
    assert {name: o.condition for name, o in found.items() if o.condition} == {
        "gpu": "defined(USE_ROCM)",
        "other": "!defined(USE_ROCM) && CUDA_VERSION > 12000",
    }
    assert (found["add"].backends, found["plain"].backends) == (("CPU",), ("CUDA",))
    assert found["add"].location.line == 11
    assert [problem.location.line for problem in library.problems] == [26, 27, 28, 33]


def test_globs_and_the_same_operator_in_two_files(site):
    for name, guard in ("a", "WITH_A"), ("deep/b", "WITH_B"):
        site.write(
            f"src/{name}.cpp",
            f'#if {guard}\nTORCH_LIBRARY_FRAGMENT(x, m) {{\n// Does it.\nm.def("f() -> ()");\n}}\n#endif',
        )
    site.configure({"mine": {"kind": "cpp", "path": ["src/**/*.cpp"]}})
    site.summary("mine::*", options=())
    site.build().passed()
    assert "Only in builds with WITH_A || WITH_B" in site.text()
    site.write("src/c.cpp", 'TORCH_LIBRARY_FRAGMENT(x, m) {\nm.def("g() -> ()");\n}')
    [warning] = site.build().warnings
    assert "c.cpp:2: WARNING: mine::g is undocumented" in warning


@given(
    st.lists(st.integers(0, 40), max_size=5),
    st.sampled_from([" ", "\n", ' /* " } */ ', " // ) \n"]),
)
def test_a_literal_may_be_split_anywhere(tmp_path_factory, cuts, gap):
    schema = "f.x(Tensor(a!) self, *, int[2] k=[1, 2]) -> Tensor(a!)"
    bounds = [0, *sorted(cuts), len(schema)]
    literals = gap.join(f'"{schema[a:b]}"' for a, b in zip(bounds, bounds[1:], strict=False))  # noqa: RUF007
    library = read_text(
        tmp_path_factory.mktemp("cpp"),
        "cpp",
        f"TORCH_LIBRARY(n, m) {{{gap}m{gap}.def({literals}); }}",
    )
    assert overloads_of(library)["f.x"].signature == schema
