import linecache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers import overloads_of, read_path, read_text

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.project_scan import scan_project
from sphinxext_opdocs.checks.problem_addresses import address_of
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_GUARDS
from sphinxext_opdocs.support.memo import Memo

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


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ('for (const char* s : {"a() -> ()", "b() -> ()"}) m.def(s);', ["a", "b"]),
        ('std::string all[] = {"a() -> ()",}; for (auto& s : all) { m.def(s.c_str()); }', ["a"]),
        ('Names all = {"a() -> ()"}; all.clear(); for (auto& s : all) m.def(s);', []),
        ('for (auto s : {"a() -> ()"}) { if (skip(s)) continue; m.def(s); }', []),
    ],
)
def test_a_loop_over_a_fixed_list_is_read_and_any_other_is_reported(tmp_path, code, names):
    counting = 'for (int i = 0; i < 2; ++i) {} m.def("z() -> ()");'
    library = read_text(tmp_path, "cpp", f"TORCH_LIBRARY(x, m) {{ {code} {counting} }}")
    assert list(overloads_of(library)) == [*names, "z"]
    assert len(library.problems) == (0 if names else 1)


def test_macros_that_name_each_other_end(tmp_path):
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


def names_and_problems(tmp_path, files, *, listed=("ops.cpp",), **keys):
    """The condition of each operator of mylib, and the problems."""
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    library = read_path("source", *(tmp_path / name for name in listed), name="mylib", **keys)
    conditions = {name: overload.condition for name, overload in overloads_of(library).items()}
    return conditions, library.problems


def block(*names):
    calls = "".join(f'm.def("{name}(Tensor x) -> Tensor");' for name in names)
    return f"TORCH_LIBRARY_FRAGMENT(mylib, m) {{ {calls} }}\n"


def test_a_header_registers_with_the_macros_and_conditions_of_each_includer(tmp_path):
    files = {
        "unary.inl": 'TORCH_LIBRARY_FRAGMENT(mylib, m) { m.def(NAME "(Tensor x) -> Tensor"); }',
        "include/never.h": block("never"),
        "ops.cpp": """
            #define NAME "sin"
            #include "unary.inl"
            #undef NAME
            #define NAME "cos"
            #ifdef WITH_COS
            #include "unary.inl"
            #endif
            #if 0
            #include "include/never.h"
            #endif
        """,
    }
    found = names_and_problems(tmp_path, files, listed=("ops.cpp", "include/never.h"))
    assert found == ({"sin": "", "cos": "defined(WITH_COS)"}, ())


@pytest.mark.parametrize(
    ("before", "test", "condition"),
    [
        ("#define A 0\n#ifdef B\n#undef A\n#define A 1\n#endif", "A", "A"),
        ("#define A 1\n#ifdef B\n#undef A\n#endif", "!defined(A)", "!defined(A)"),
        ("#ifndef A\n#define A 0\n#endif", "A", "A"),
        ("#ifndef A\n#define A 0\n#endif", "defined(A)", ""),
        ('#undef A\n#include "generated.h"', "defined(A)", "defined(A)"),
        ("#undef A", "defined(A)", None),
        ("#ifdef B\n#define A 1\n#else\n#define A 2\n#endif", "A > 2", None),
        ("#define A 1 + 1", "A * 2 == 3", ""),
        ("", "-1 > 0u", ""),
        ("", "__has_include(<a/b.h>) || 0", "__has_include(<a/b.h>) || 0"),
        ("", "VERSION(1, 2) && 0", None),
    ],
)
def test_a_branch_is_dead_only_when_that_is_certain(tmp_path, before, test, condition):
    code = f"{before}\n#if {test}\n{block('inside')}#endif\n{block('always')}"
    found, _ = names_and_problems(tmp_path, {"ops.cpp": code})
    assert found.get("inside") == condition


def test_an_if_with_an_else_is_no_include_guard(tmp_path):
    code = f"#ifndef SLIM\n#define SLIM\n{block('full')}#else\n{block('slim')}#endif"
    found, _ = names_and_problems(tmp_path, {"ops.cpp": code})
    assert found == {"full": "!defined(SLIM)", "slim": "defined(SLIM)"}


def test_a_condition_may_choose_the_namespace_or_the_name(tmp_path):
    code = """
        #ifdef NEW
        #define SPACE mylib
        #define STEM blur
        #else
        #define SPACE old
        #define STEM smear
        #endif
        #define TEXT_(name) #name
        #define TEXT(name) TEXT_(name)
        TORCH_LIBRARY(SPACE, m) { m.def("moved() -> ()"); }
        TORCH_LIBRARY_FRAGMENT(mylib, m) { m.def(TEXT(STEM) "() -> ()"); }
    """
    expected = {"moved": "defined(NEW)", "blur": "defined(NEW)", "smear": "!defined(NEW)"}
    assert names_and_problems(tmp_path, {"ops.cpp": code}) == (expected, ())


def test_long_chains_are_no_nesting(tmp_path):
    branches = "".join(f'#elif V == {n}\n"op{n}"\n' for n in range(1, 150))
    steps = "".join(f"#if STEP{n}\n#define STEP{n + 1} 1\n#endif\n" for n in range(600))
    code = f"""#define STEP0 1\n{steps}
        TORCH_LIBRARY(mylib, m) {{ m.def(\n#if STEP600 && V == 0\n"op0"\n{branches}
        #else\n"other"\n#endif\n"() -> ()"); }}"""
    found, problems = names_and_problems(tmp_path, {"ops.cpp": code})
    assert (len(found), problems) == (151, ())
    assert found["op1"] == "!(STEP600 && V == 0) && V == 1"


@pytest.mark.parametrize("guard", ["#pragma once\n", ""])
@pytest.mark.parametrize("condition", ["1", "OPEN"])
def test_headers_that_are_reached_in_very_many_ways(tmp_path, guard, condition):
    files = {"a30.h": '#define NAME "deep"', "b30.h": ""}
    for n in range(30):
        includes = f'#include "a{n + 1}.h"\n#if {condition}\n#include "b{n + 1}.h"\n#endif'
        files[f"a{n}.h"] = files[f"b{n}.h"] = guard + includes
    files["ops.cpp"] = (
        'QUIET()\n#include "a0.h"\nTORCH_LIBRARY(mylib, m) { m.def(NAME "() -> ()"); }'
    )
    assert names_and_problems(tmp_path, files) == ({"deep": ""}, ())


@pytest.mark.parametrize(
    "code",
    [
        "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(40))
        + "TORCH_LIBRARY(mylib, m) { m.def(M0); }",
        "TORCH_LIBRARY(mylib, m) { m.def(" + "(" * 200 + ")" * 200 + "); }",
        'TORCH_LIBRARY(mylib, m) {\n#include "ops.cpp"\n}',
        "".join(f"void f{n}(torch::Library& m) {{ f{n + 1}(m); }}" for n in range(50))
        + "TORCH_LIBRARY(mylib, m) { f0(m); }",
    ],
    ids=["macros", "brackets", "includes", "helpers"],
)
def test_a_statement_past_a_limit_costs_only_itself(tmp_path, code):
    found, problems = names_and_problems(tmp_path, {"ops.cpp": f"{code}\n{block('kept')}"})
    assert list(found) == ["kept"]
    assert [problem.code for problem in problems] == ["too-complex"]


def test_overloads_of_a_helper_may_call_each_other(tmp_path):
    helpers = "".join(
        f'void add(torch::Library& m, T{n} v) {{ m.def("op{n}() -> ()"); add(m, v.next); }}'
        for n in range(12)
    )
    code = helpers + "TORCH_LIBRARY(mylib, m) { auto& same = m; add(std::ref(same), first); }"
    found, problems = names_and_problems(tmp_path, {"ops.cpp": code})
    assert (len(found), problems) == (12, ())


@pytest.mark.parametrize(
    ("code", "subject"),
    [
        ('void f() { library().def("lost", &lost); }', "library"),
        ('void Ops::add() { this->lib_.impl("kept", &kernel); }', "lib_"),
        ('void bind(py::module& mod) { mod.def("lost", &lost); }', "mod"),
        ('void f() { registry.op("mylib::lost", &lost); }', "registry"),
        ('static bool b = register_op("lost(Tensor x) -> Tensor", lost);', "register_op"),
        ('REGISTER_KERNEL("mylib::lost", lost);', "REGISTER_KERNEL"),
        ('RegisterOperators r({Operator("mylib::lost(int a) -> int", lost)});', "Operator"),
        ("MY_TORCH_LIBRARY(mylib) {}", "MY_TORCH_LIBRARY"),
        ("TORCH_LIBRARY_FRAGMENT(mylib, m) { MORE_OPS }", "MORE_OPS"),
        ("TORCH_LIBRARY_FRAGMENT(mylib, m) { UNARY(sin); }", "UNARY"),
        ("#define ADD(name) lib().def(#name, name)\nvoid f() { ADD(lost); }", "lib"),
    ],
)
def test_what_looks_like_a_registration_is_warned_of(tmp_path, code, subject):
    found, [problem] = names_and_problems(tmp_path, {"ops.cpp": block("kept") + code})
    assert list(found) == ["kept"]
    assert (problem.code, problem.subject) == ("unread-registration", subject)
    assert problem.location.line == 2 + code.count("\n")


@pytest.mark.parametrize(
    "code",
    [
        'auto c = torch::class_<A>("mylib", "A").def(torch::init<>()).def("f", [](A a) {});',
        'void f(py::module& m) { py::class_<A, B<A>> c(m, "A"); c.doc("a").def("f", free_f); }',
        'using Bound = py::class_<A>; void f() { Bound(m, "A").def("f", free_f); }',
        'template <class C> void methods(C& c) { c.def("size", &Stack::size); }',
        'TORCH_LIBRARY(other, m) { m.def("f() -> ()"); m.impl("f", f); }',
        'PYBIND11_MODULE(tools, m) { m.def("f", &f); }',
        'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("version", []() -> int { return 1; }); }',
        '#if 0\nvoid f() { lib().def("dead", f); }\n#endif',
        '// lib().def("f", f);\nconst char* help = "call m.def(name)";',
        'void f() { register_buffer("mean", t); node.impl()->op(1); register_pass("aten::add"); }',
        'TORCH_LIBRARY_FRAGMENT(mylib, m) { C10_LOG_API_USAGE_ONCE("a b"); CUDA_CHECK(init()); }',
    ],
)
def test_the_census_does_not_cry_wolf(tmp_path, code):
    assert names_and_problems(tmp_path, {"ops.cpp": block("kept") + code}) == ({"kept": ""}, ())


def test_many_of_one_cause_are_one_warning_with_a_steady_address(tmp_path):
    def warning(*names):
        calls = "".join(f'  mod.def("{name}", {name});\n' for name in names)
        code = f"{block('kept')}void bind(py::module& mod)\n{{{calls}}}"
        _, [problem] = names_and_problems(tmp_path, {"ops.cpp": code})
        linecache.clearcache()
        return problem.message, address_of("mylib", problem)

    message, address = warning(*"abcde")
    assert "5 registrations: ops.cpp:3, ops.cpp:4, ops.cpp:5 and more" in message
    assert warning("z", "c")[1] == address


FUNCTIONS = """
void blur(ffi::TensorView x) {}
int version() { return 1; }
template <class T> void scale(Tensor x) {}
"""


@pytest.mark.parametrize(
    "code",
    [
        "PUBLISH(blur, blur);\nPUBLISH(version, version);",
        'PUBLISH("blur", &blur)\nPUBLISH("scale", scale<float>)\n',
        '#define PUBLISH_EXPORT(f) extern "C" { auto* c_##f = f; }\n'
        "PUBLISH_EXPORT(blur);\nPUBLISH_EXPORT(version);",
    ],
)
def test_the_exports_of_another_binding_system_are_one_warning(tmp_path, code):
    _, [problem] = names_and_problems(tmp_path, {"ops.cpp": block("kept") + FUNCTIONS + code})
    assert problem.subject.startswith("PUBLISH") and "2 registrations" in problem.message


def test_defines_can_make_operators_of_such_exports(tmp_path):
    files = {"ops.cpp": FUNCTIONS + "PUBLISH(soften, blur);"}
    defines = {"PUBLISH(name, f)": "TORCH_LIBRARY_FRAGMENT(mylib, m) { m.def(#name, f); }"}
    assert names_and_problems(tmp_path, files, defines=defines) == ({"soften": ""}, ())


@pytest.mark.parametrize(
    "code",
    [
        "FOR_EACH_TYPE(scale, float, double);",
        "REGISTER_DISPATCH(blur_stub, &blur);",
        "BENCHMARK(fast, version);",
        "NAME_TYPE(blur);",
        "TEST(blur, works) {}",
        "HINT(hot, 2) void blur(Tensor x, int radius);",
        "void f() { TRACE(1, blur); }",
        "#define DECLARE(f, T) void f(T x)\nDECLARE(blur, Tensor);",
        "#if 0\nPUBLISH(blur, blur);\n#endif",
        'TORCH_LIBRARY_IMPL(mylib, CPU, m) { m.impl("kept", blur); }\nPUBLISH(blur, blur);',
    ],
)
def test_other_macros_that_are_given_a_function_are_no_warning(tmp_path, code):
    assert names_and_problems(tmp_path, {"ops.cpp": block("kept") + FUNCTIONS + code})[1] == ()


def test_the_error_for_a_namespace_without_operators_gives_what_was_not_read(tmp_path):
    files = {
        "ops.cpp": 'TORCH_LIBRARY(one, m) { m.def("f() -> ()"); m.def("broken("); }\n'
        'TORCH_LIBRARY(two, m) { m.def("g() -> ()"); }',
        "ops.py": "from dep import register_custom_op\nregister_custom_op('a', print)",
    }
    with pytest.raises(
        OpdocsError, match=r"ops.py:2: .* Add the file .* one of: one, two"
    ) as error:
        names_and_problems(tmp_path, files, listed=files)
    assert "ops.cpp:1" not in str(error.value)


def test_a_guarded_header_undoes_nothing_in_the_builds_that_have_read_it(tmp_path):
    code = """
        #define NAME "first"
        #ifdef EARLY
        #include "reset.h"
        #endif
        #undef NAME
        #define NAME "mine"
        #include "reset.h"
        TORCH_LIBRARY(mylib, m) { m.def(NAME "() -> ()"); }
    """
    files = {"ops.cpp": code, "reset.h": '#pragma once\n#undef NAME\n#define NAME "theirs"\n'}
    found, _ = names_and_problems(tmp_path, files)
    assert found == {"mine": "defined(EARLY)", "theirs": "!defined(EARLY)"}


def test_a_helper_that_is_private_to_another_file_is_not_taken(tmp_path):
    files = {
        "a.cpp": 'void add(torch::Library& m) { m.def("shared() -> ()"); }',
        "b.cpp": 'static void add(torch::Library& m) { m.def("own() -> ()"); }\n'
        "TORCH_LIBRARY(other, m) { add(m); }",
        "ops.cpp": "TORCH_LIBRARY(mylib, m) { add(m); }",
    }
    assert names_and_problems(tmp_path, files, listed=files) == ({"shared": ""}, ())


def test_a_function_past_a_limit_has_no_signature_and_no_comment(tmp_path):
    chain = "".join(f"#elif MODE == {n}\n" for n in range(MAX_GUARDS + 9))
    (tmp_path / "ops.cpp").write_text(f"#if FIRST\n{chain}int a;\nvoid blur(Tensor x) {{}}\n#endif")
    file = str(tmp_path / "ops.cpp")
    functions = Functions(CppFiles([tmp_path / "ops.cpp"], {}, Memo()))
    [blur] = functions.named(["blur"], file)
    assert functions.signature(blur) is None


def test_a_macro_with_two_definitions_and_no_include_is_warned_of(tmp_path):
    files = {
        "a.h": '#define OPS(m) m.def("a() -> ()");',
        "b.h": '#define OPS(m) m.def("b() -> ()");',
        "ops.cpp": block("kept") + "void f() { OPS(library) }",
    }
    _, [problem] = names_and_problems(tmp_path, files, listed=files)
    assert problem.subject == "OPS" and "ops.cpp:2" in problem.message


def test_a_module_that_the_build_names_is_listed_or_warned_of(tmp_path):
    files = {
        "bind.h": '#define BIND m.def("gemm", &gemm); m.def("kept", &kept); m.def("norm", &norm);',
        "ops.cpp": f'#include "bind.h"\n{block("kept")}'
        "PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { BIND }",
    }
    _, [problem] = names_and_problems(tmp_path, files)
    assert "2 registrations: ops.cpp:3" in problem.message
    # The remedy that the warning gives.
    keys = {"defines": {"TORCH_EXTENSION_NAME": "_C"}}
    assert names_and_problems(tmp_path, files, **keys) == ({"kept": ""}, ())
    found, _ = names_and_problems(tmp_path, files, namespace="_C", **keys)
    assert list(found) == ["gemm", "kept", "norm"]


def test_each_kernel_has_its_key_and_its_place(tmp_path):
    (tmp_path / "ops.cpp").write_text("""
        void add(torch::Library& m, c10::DispatchKey key) { m.impl("f", key, &f); }
        TORCH_LIBRARY(mylib, m) {
          m.impl("f", torch::kPrivateUse1, &f);
          m.impl("f", torch::dispatch(kXLA, &f<at::kHalf>));
          m.impl("f", &f<at::kHalf, DeviceType::CPU>);
          add(m, c10::DispatchKey::HPU);
          m.impl("f", pick_key(), &f);
        }
        TORCH_LIBRARY_IMPL(mylib, HIP, m) { m.impl("f", &f); }
        TORCH_LIBRARY_IMPL(mylib, MY_DEVICE, m) { m.impl("f", &f); }
        auto r = RegisterOperators().op("mylib::g", options().kernel(kCPU, &g).kernel<K>(kMPS));
    """)
    project = CppFiles([tmp_path / "ops.cpp"], {}, Memo())
    found = scan_project(Functions(project), is_thorough=True).operators
    assert [(kernel.key, kernel.location.line) for kernel in found.kernels] == [
        ("PrivateUse1", 4),
        ("XLA", 5),
        ("CompositeImplicitAutograd", 6),
        ("HPU", 2),
        ("HIP", 10),
        ("CPU", 12),
        ("MPS", 12),
    ]
    assert [problem.subject for _, problem in found.problems] == ["pick_key()", "MY_DEVICE"]


def test_a_string_variable_that_changes_is_no_constant(tmp_path):
    code = 'TORCH_LIBRARY(mylib, m) { std::string s = "f"; s += "_out"; m.def(s.c_str()); }'
    found, [problem] = names_and_problems(tmp_path, {"ops.cpp": block("kept") + code})
    assert (list(found), problem.code) == (["kept"], "computed-schema")
