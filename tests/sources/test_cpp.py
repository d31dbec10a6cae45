import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers import overloads_of, read_path, read_text

from sphinxext_opdocs.support.errors import OpdocsError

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
        "hidden": "hidden(Tensor x) -> Tensor",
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
    assert [problem.location.line for problem in library.problems] == [26, 28, 33, 34]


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


def signatures(library):
    assert not library.problems
    return {o.signature: o.condition for op in library.operators for o in op.overloads}


def test_macros_from_headers_and_from_the_build(tmp_path):
    (tmp_path / "include/lib").mkdir(parents=True)
    (tmp_path / "include/lib/macros.h").write_text("""
        #pragma once
        #define STR_(x) #x
        #define STR(x) STR_(x)
        #define UNARY(name, ...) m.def(STR(name##_op) "(Tensor x" __VA_OPT__(", " #__VA_ARGS__) ") -> Tensor")
        #define EACH(X) X(sin); X(cos, int n, int k);
        #ifdef WIDE
        #define INDEX "SymInt"
        #else
        #define INDEX "int"
        #endif
    """)
    (tmp_path / "src").mkdir()
    (tmp_path / "src/more.inc").write_text('m.def("spliced() -> ()");')
    code = """
        #include "lib/macros.h"
        #define LEVEL 3
        constexpr const char* kSchema = "constant(" ") -> ()";
        TORCH_LIBRARY(NAME, m) {
          EACH(UNARY)
          m.def("at(" INDEX " i) -> ()");
          m.def(kSchema);
        #include "more.inc"
        #if LEVEL > 2 && !defined(SLIM)
          m.def("high() -> ()");
        #elif LEVEL > 1 || OTHER
          m.def("low() -> ()");
        #endif
        }
    """
    read = lambda **defines: signatures(  # noqa: E731
        read_text(tmp_path / "src", "cpp", code, name="mine", defines={"NAME": "mine", **defines})
    )
    always = dict.fromkeys(
        [
            "sin_op(Tensor x) -> Tensor",
            "cos_op(Tensor x, int n, int k) -> Tensor",
            "constant() -> ()",
            "spliced() -> ()",
        ],
        "",
    )
    assert read(WIDE="1", SLIM=None) == always | {"at(SymInt i) -> ()": "", "high() -> ()": ""}
    assert read(SLIM="") == always | {
        "at(SymInt i) -> ()": "defined(WIDE)",
        "at(int i) -> ()": "!defined(WIDE)",
        "low() -> ()": "",
    }


def test_every_way_to_a_library(tmp_path):
    code = """
        template <class L> void add(L& lib, const char* schema) { lib.def(schema); }
        static void kernels(torch::Library& lib) { lib.impl("helped", &f); }
        TORCH_LIBRARY(mylib, m) {
          m.class_<Stack>("Stack").def(torch::init<>()).def("push", &Stack::push);
          m.def("tagged(Tensor x) -> Tensor", {at::Tag::pointwise});
          m.def("inline_(Tensor x) -> Tensor", torch::dispatch(c10::DispatchKey::CPU, &f));
          m.def("composite(Tensor x) -> Tensor", [](at::Tensor x) { return x.to(at::kCUDA); });
          add(m, "helped(Tensor x) -> Tensor");
        }
        STABLE_TORCH_LIBRARY_IMPL(mylib, CUDA, m) { kernels(m); m.impl("tagged", TORCH_BOX(&g)); }
        TORCH_LIBRARY_IMPL(mylib, XPU, m) { m.impl("tagged", torch::CppFunction::makeFallthrough()); }
        static torch::Library made(torch::Library::FRAGMENT, "mylib", std::nullopt, __FILE__, __LINE__);
        void later() { made.def("constructed() -> ()"); }
        auto one = [] { auto m = MAKE_TORCH_LIBRARY_IMPL(mylib, MPS); m.impl("constructed", f); return m; }();
        auto old = c10::RegisterOperators().op(c10::RegisterOperators::options()
            .schema("mylib::old(Tensor x) -> Tensor").kernel<K>(c10::DispatchKey::CPU));
    """
    library = read_text(tmp_path, "cpp", code, name="mylib")
    assert not library.problems
    assert {name: o.backends for name, o in overloads_of(library).items()} == {
        "tagged": ("CUDA",),
        "inline_": ("CPU",),
        "composite": ("CompositeImplicitAutograd",),
        "helped": ("CUDA",),
        "constructed": ("MPS",),
        "old": ("CPU",),
    }
    assert overloads_of(library)["tagged"].tags == ("pointwise",)


def test_a_namespace_never_gets_anothers_operators(tmp_path):
    code = """
        TORCH_LIBRARY_EXPAND(TORCH_EXTENSION_NAME, ops) { ops.def("norm() -> ()"); }
        TORCH_LIBRARY_EXPAND(CONCAT(TORCH_EXTENSION_NAME, _cache), c) { c.def("swap() -> ()"); }
    """
    pasting = "#define PASTE(a, b) a##b\n#define CONCAT(a, b) PASTE(a, b)\n"
    for text in code, pasting + code:
        assert list(overloads_of(read_text(tmp_path, "cpp", text, name="_C"))) == ["norm"]
        assert list(overloads_of(read_text(tmp_path, "cpp", text, name="_C_cache"))) == ["swap"]
    only = 'TORCH_LIBRARY(one, m) { m.def("f() -> ()"); }'
    for kind, keys in ("cpp", {"namespace": "two"}), ("source", {"name": "two"}):
        with pytest.raises(OpdocsError, match="Set 'namespace' to one of: one"):
            read_text(tmp_path, kind, only, **keys)


def test_a_pybind_module_is_listed_where_it_is_asked_for(tmp_path):
    code = """
        std::vector<at::Tensor> fwd(const at::Tensor &q, std::optional<at::Tensor> &out, const float p, bool causal);
        TORCH_LIBRARY(mylib, m) { m.def("op() -> ()"); }
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
          m.def("fwd", &fwd, "Attends.", py::arg("q"), py::arg("out") = py::none(), py::kw_only(), "p"_a = 0.5, py::arg("causal") = false);
          m.def("pair", [](int64_t n) -> std::tuple<at::Tensor, double> { return make(n); });
          py::class_<A>(m, "A").def("method", &A::method);
        }
    """
    assert list(overloads_of(read_text(tmp_path, "cpp", code, name="anything"))) == ["op"]
    library = read_text(tmp_path, "cpp", code, namespace="fast")
    assert list(signatures(library)) == [
        "fwd(Tensor q, Tensor? out=None, *, float p=0.5, bool causal=False) -> Tensor[]",
        "pair(int n) -> (Tensor, float)",
    ]
    assert library.operators[0].prose.text == "Attends."


def test_macros_without_end_are_refused(tmp_path):
    doubling = "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(40))
    with pytest.raises(OpdocsError, match=r":41: the macro M0 expands above the limit"):
        read_text(tmp_path, "cpp", doubling + "TORCH_LIBRARY(x, m) { m.def(M0); }")
    circle = '#define A B\n#define B A\nTORCH_LIBRARY(x, m) { m.def(A); m.def("f() -> ()"); }'
    [problem] = read_text(tmp_path, "cpp", circle).problems
    assert "built from A" in problem.message


def test_a_template_is_one_warning(tmp_path):
    plain, template = tmp_path / "a.cpp", tmp_path / "b.cpp"
    plain.write_text('TORCH_LIBRARY(x, m) { m.def("f() -> ()"); }')
    template.write_text("""TORCH_LIBRARY_FRAGMENT(x, m) {
        {%- for name in names %}
        m.def("{{ name }}_a(Tensor x) -> Tensor");
        m.def("{{ name }}_b(Tensor x) -> Tensor");
        {%- endfor %} }""")
    [problem] = read_path("source", plain, template, name="x").problems
    assert "files that it generates" in problem.message
    assert str(problem.location) == f"{template}:3"
