"""Which devices get a row, what is said of an unknown, and what happens past the limits."""

import random
import re
import textwrap

import pytest
from kernel_generator.cases import CASES, MACROS
from kernel_generator.kernels import HEADER, NAMESPACE
from readers import overloads_of, read_path, read_text

from sphinxext_opdocs.analysis.kernels import forgetting
from sphinxext_opdocs.analysis.kernels.overload_rows import OverloadRows
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS
from sphinxext_opdocs.analysis.kernels.values import CHOSEN_BY_CALLER
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition
from sphinxext_opdocs.model import Location, dtypes
from sphinxext_opdocs.support.memo import Memo

FLOATS = 'AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "f", [&] { run(x.data_ptr<scalar_t>()); });'
DEFINITION = 'TORCH_LIBRARY(my, m) { m.def("f(Tensor x, bool fast) -> Tensor"); }\n'


def function(body, name="f"):
    return f"at::Tensor {name}(const at::Tensor& x, bool fast) {{\n{body}\nreturn x; }}\n"


def registered(*keys, name="f"):
    return "".join(f'TORCH_LIBRARY_IMPL(my, {key}, m) {{ m.impl("f", {name}); }}\n' for key in keys)


def rows(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))
    library = read_path("source", *(folder / name for name in files), name="my")
    return {row.device: row for row in overloads_of(library)["f"].availability}


def cpu_row(folder, body, before=""):
    return rows(folder, {"f.cpp": before + function(body) + DEFINITION + registered("CPU")})["cpu"]


def causes(row):
    return [(reason.cause, reason.subject, reason.origin) for reason in row.reasons]


def test_each_device_has_the_function_of_its_own_files(tmp_path):
    declaration = "at::Tensor f(const at::Tensor& x, bool fast);\n"
    found = rows(tmp_path, {
        "bind.cpp": declaration + DEFINITION + registered("CPU", "CUDA", "MPS", "XPU"),
        "f.cu": function("x.data_ptr<double>();"),
        "f.mm": function("x.data_ptr<at::Half>();"),
        "cpu/f.cpp": function("x.data_ptr<int>();"),
        "xpu/f.cpp": function("x.data_ptr<float>();"),
    })  # fmt: skip
    assert {device: row.supported for device, row in found.items()} == {
        "cpu": ("int32",),
        "cuda": ("float64",),
        "xpu": ("float32",),
        "mps": ("float16",),
    }


@pytest.mark.parametrize("file", ["f.cu", "cuda/f.cpp"])
def test_no_device_has_the_kernel_of_another(tmp_path, file):
    declaration = "at::Tensor f(const at::Tensor& x, bool fast);\n"
    bind = declaration + DEFINITION + registered("CUDA", "MPS")
    found = rows(tmp_path, {"bind.cpp": bind, file: function(FLOATS)})
    assert found["cuda"].supported == ("float32", "float64")
    assert not found["mps"].answered
    assert causes(found["mps"]) == [("other-device", "f", "bind.cpp:4")]


def test_every_device_with_a_kernel_has_a_row_and_a_reason(tmp_path):
    python = """
        import torch
        torch.library.impl("my::f", "xpu", lambda x, fast: x)
        torch.library.register_autograd("my::f", lambda context, gradient: gradient)
    """
    cpp = function(FLOATS) + DEFINITION + registered("PrivateUse1") + registered("CUDA", name="g")
    found = rows(tmp_path, {"f.cpp": cpp, "f.py": python})
    assert found["privateuse1"].supported == ("float32", "float64")
    assert causes(found["cuda"]) == [("no-definition", "g", "f.cpp:6")]
    assert causes(found["xpu"]) == [("unnamed", "x", "f.py:3")]
    assert {row.status for row in found.values()} == {"native"}


def test_a_kernel_for_every_device_has_the_rows_of_the_code_that_it_chooses(tmp_path):
    chooses = """
        if (x.is_cuda()) {
        #ifdef WITH_CUDA
          return on_gpu(x, fast);
        #else
          AT_ERROR("not built with CUDA");
        #endif
        }
        x.data_ptr<int>();
    """
    bind = function(chooses) + DEFINITION + registered("CompositeImplicitAutograd")
    found = rows(tmp_path, {"bind.cpp": bind, "gpu.cu": function(FLOATS, "on_gpu")})
    assert (found["cpu"].supported, found["cuda"].supported) == (("int32",), ("float32", "float64"))
    loops = function(FLOATS) + DEFINITION + registered("CompositeExplicitAutograd")
    assert list(rows(tmp_path, {"bind.cpp": loops})) == ["cpu"]


def test_a_kernel_may_want_one_tensor_on_the_cpu(tmp_path):
    code = f"""
        void f(Tensor x, Tensor offsets) {{ TORCH_CHECK(x.is_cuda() && offsets.is_cpu()); {FLOATS} }}
        TORCH_LIBRARY(my, m) {{ m.def("f(Tensor x, Tensor offsets) -> ()"); }}
    """
    assert rows(tmp_path, {"f.cu": code + registered("CUDA")})["cuda"].supported


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("validate(x);", ("unknown-call", "validate", "f.cpp:2")),
        ("CHECK_INPUT(x)", ("unknown-call", "CHECK_INPUT", "f.cpp:2")),
        ("at::special_i0(x);", ("torch-call", "at::special_i0", "f.cpp:2")),
        ("TORCH_CHECK(x.dtype() == kWanted);", ("unknown-name", "kWanted", "f.cpp:2")),
        ("\n#if LEAN\nTORCH_CHECK(x.dtype() == at::kFloat);\n#endif", ("build-condition", "LEAN", "f.cpp:4")),
        ("assert(x.dtype() == at::kFloat);", ("build-condition", "defined(NDEBUG)", "f.cpp:2")),
        ('if (x.dtype() == at::kDouble) complain("no");', ("unknown-call", "complain", "f.cpp:2")),
        ("x @ (1);", ("unreadable", "x @ () ;", "f.cpp:2")),
    ],
)  # fmt: skip
def test_what_is_not_understood_takes_away_yeses_and_keeps_noes(tmp_path, body, reason):
    row = cpu_row(tmp_path, f"{body}\n{FLOATS}")
    assert causes(row) == [reason]
    assert "float64" in row.reasons[0].dtypes
    assert set(row.unsupported) == set(dtypes.MEASURED) - {"float32", "float64"}


@pytest.mark.parametrize(
    "body",
    [
        "validate(x.size(0), x.data_ptr());",
        'PROFILE("f");',
        "validate(at::zeros({1}));",
        "C10_CUDA_CHECK(cudaGetLastError()); TORCH_CHECK(cudaPeekAtLastError() == cudaSuccess);",
        "".join(f"#ifdef NO_{n}\nTORCH_CHECK(x.size(0) != {n});\n#endif\n" for n in range(2, 30)),
        "".join(f"if (x.size(0) == {n}) run({n}, x.data_ptr()); else " for n in range(1, 300))
        + ";",
    ],
)
def test_what_cannot_depend_on_the_dtype_takes_nothing_away(tmp_path, body):
    assert cpu_row(tmp_path, f"{body}\n{FLOATS}").supported == ("float32", "float64")


def test_an_unknown_function_may_replace_only_what_is_not_const(tmp_path):
    for declaration, no_count in [("auto y = x;", 0), ("const auto y = x;", 19)]:
        row = cpu_row(tmp_path, f"{declaration} prepare(y); y.data_ptr<float>();")
        assert (row.supported, len(row.unsupported)) == ((), no_count)


def test_thirty_optional_tensors_do_not_multiply(tmp_path):
    names = [f"w{number}" for number in range(30)]
    parameters = "".join(f", std::optional<Tensor> {name}" for name in names)
    checks = "".join(
        f"if ({n}) {{ if ({n}->dim() != 1) throw 1; {n}->data_ptr<int>(); }}" for n in names
    )
    code = f"""
        void f(Tensor x{parameters}) {{ {checks} {FLOATS} }}
        TORCH_LIBRARY(my, m) {{ m.def("f(Tensor x, Tensor? {", Tensor? ".join(names)}) -> ()"); }}
    """
    row = rows(tmp_path, {"f.cpp": code + registered("CPU")})["cpu"]
    assert row.supported == ("float32", "float64")
    assert dict(row.arguments) == dict.fromkeys(names, ("int32",))


@pytest.mark.parametrize(
    "helpers",
    [
        "template <long N> void deep(const Tensor& x) { deep<2 * N>(x); deep<2 * N + 1>(x); TORCH_CHECK(N != 0 || x.is_complex()); }",
        "#define A0(v) v v v v v v v v v v\n#define A1(v) A0(A0(A0(A0(v))))\ntemplate <long N> void deep(const Tensor& x) { A1(A1(x.dim();)) }",
        "template <long N> void deep(const Tensor& x) { x.dim()" + " + x.dim()" * 3000 + "; }",
    ],
)  # fmt: skip
def test_past_a_limit_the_noes_so_far_are_kept(tmp_path, helpers):
    row = cpu_row(tmp_path, f"{FLOATS} deep<1>(x);", before=f"{helpers}\n")
    assert (row.supported, len(row.unsupported)) == ((), 18)
    assert [reason.cause for reason in row.reasons] == ["limit"]


def test_damaged_kernels_never_raise(tmp_path):
    generator = random.Random(0)
    sources = []
    for case in CASES:
        words = re.findall(r"\w+|\s+|.", case.code)
        inner = [i for i, word in enumerate(words) if word.strip() and word not in '(){}[]"#']
        for _ in range(2):
            words[generator.choice(inner)] = generator.choice(["", words[generator.choice(inner)]])
        sources.append(case._replace(code="".join(words)).source)
    text = "".join([HEADER, MACROS, *sources])
    overloads = overloads_of(read_text(tmp_path, "source", text, file="f.cpp", name=NAMESPACE))
    assert all(overloads[case.name].availability for case in CASES)


def test_an_autograd_kernel_may_hand_on_the_call_through_a_function_in_a_header(tmp_path):
    header = """
        inline at::Tensor call_f(const at::Tensor& x, bool fast) {
          static auto op = c10::Dispatcher::singleton().findSchemaOrThrow("my::f", "").typed<F>();
          return op.call(x, fast);
        }
    """
    code = '#include "f.h"\n' + function(FLOATS) + function("return call_f(x, fast);", "outer")
    code += DEFINITION + registered("CPU") + registered("Autograd", name="outer")
    row = rows(tmp_path, {"f.h": header, "f.cpp": code})["cpu"]
    assert (row.supported, row.reasons) == (("float32", "float64"), ())


def test_a_kernel_with_too_many_cases_to_judge_keeps_its_noes(tmp_path):
    count = 16
    tensors = [f"t{n}" for n in range(count)]
    # Each pair of tensors has a risk of its own, so the cases double with every pair.
    pairs = zip(tensors[: count // 2], reversed(tensors), strict=False)
    risks = "".join(f"if ({a}.dtype() == {b}.dtype()) vendor_{a}(x);\n" for a, b in pairs)
    parameters = ", ".join(f"Tensor {name}" for name in ["x", *tensors])
    code = f"""
        void f({parameters}) {{ {FLOATS} {risks} }}
        TORCH_LIBRARY(my, m) {{ m.def("f({parameters}) -> ()"); }}
    """
    row = rows(tmp_path, {"f.cpp": code + registered("CPU")})["cpu"]
    assert (row.supported, len(row.unsupported)) == ((), 18)
    assert [reason.cause for reason in row.reasons] == ["limit"]


def test_no_dtype_is_listed_for_a_tensor_if_every_call_with_it_may_fail(tmp_path):
    code = """
        void f(Tensor x, Tensor index) { index.data_ptr<int64_t>(); vendor(x); }
        TORCH_LIBRARY(my, m) { m.def("f(Tensor x, Tensor index) -> ()"); }
    """
    for text, listed in (code, {}), (code.replace("vendor(x);", FLOATS), {"index": ("int64",)}):
        row = rows(tmp_path, {"f.cpp": text + registered("CPU")})["cpu"]
        assert dict(row.arguments) == listed


def test_a_nested_class_keeps_its_template_arguments_in_a_helper_of_a_header(tmp_path):
    header = """
        template <typename T> struct Outer {
          struct Inner { static void check(const at::Tensor& t) { t.data_ptr<T>(); } };
        };
        template <typename Checker> void check_with(const at::Tensor& t) { Checker::check(t); }
    """
    body = """AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "f", [&] {
        check_with<typename Outer<scalar_t>::Inner>(x.to(at::kFloat)); });"""
    code = '#include "outer.h"\n' + function(body) + DEFINITION + registered("CPU")
    row = rows(tmp_path, {"outer.h": header, "f.cpp": code})["cpu"]
    assert row.supported == ("float32",)
    assert "float64" in row.unsupported


@pytest.mark.parametrize(
    "filled_in",
    [
        "Plan* plan = nullptr; vendor_plan(&plan, x.numel()); TORCH_CHECK(plan != nullptr);",
        "Plan* plan = NULL; vendor_plan(plan, x.numel()); TORCH_CHECK(plan);",
        "void* memory = nullptr; cudaMalloc(&memory, 8); TORCH_CHECK(memory != nullptr);",
        "std::optional<int> size = std::nullopt; vendor_size(size, x.numel()); size.value();",
        "std::optional<int> size; vendor_size(&size, x.numel()); TORCH_CHECK(size.has_value());",
    ],
)
def test_unknown_code_may_fill_in_an_empty_variable(tmp_path, filled_in):
    row = cpu_row(tmp_path, f"if (x.dtype() == at::kDouble) {{ {filled_in} }} {FLOATS}")
    assert "float64" not in row.unsupported
    assert "float32" in row.supported


def test_a_second_tensor_is_not_said_to_take_only_what_a_fast_path_names(tmp_path):
    code = """
        at::Tensor f(const at::Tensor& x, const at::Tensor& y, const at::Tensor& mask) {
          run(x.data_ptr<float>(), mask.data_ptr<bool>());
          if (y.scalar_type() == at::kHalf) fast(y.data_ptr<at::Half>());
          return x;
        }
        TORCH_LIBRARY(my, m) { m.def("f", &f); }
    """
    assert rows(tmp_path, {"f.cpp": code})["cpu"].arguments == (("mask", ("bool",)),)


def test_a_fault_in_one_kernels_walk_costs_only_its_row():
    class Faulty:
        def knows(self, kernel):
            return True

        def start(self, dispatcher):
            return lambda kernel, values: values[5]

    place = Location("/src/f.cpp", 3)
    definition = OperatorDefinition.parse("f(Tensor x) -> Tensor", "my", place)
    maker = OverloadRows(Memo(), [Kernel("my", "f", "CPU", location=place)], "/src", [Faulty()])
    [[row]] = maker.of_all([definition])
    assert causes(row) == [("internal-error", "IndexError", "f.cpp:3")]


@pytest.mark.parametrize(
    "second",
    [
        "inputs[1].data_ptr<int8_t>();",
        "inputs[1].data_ptr<float>();",
        "inputs[1].data_ptr<scalar_t>();",
        "TORCH_CHECK(inputs[1].scalar_type() == at::kBool);",
        "for (const auto& one : inputs) one.data_ptr<scalar_t>();",
    ],
)
def test_a_tensor_at_another_position_of_a_list_may_have_another_dtype(tmp_path, second):
    text = f"""
        void f(at::TensorList inputs) {{
          AT_DISPATCH_FLOATING_TYPES(inputs[0].scalar_type(), "f", [&] {{ {second} }});
        }}
        TORCH_LIBRARY(my, m) {{ m.def("f(Tensor[] inputs) -> ()"); }}
        """
    row = rows(tmp_path, {"f.cpp": text + registered("CPU")})["cpu"]
    assert row.supported == ("float32", "float64")
    assert {"int8", "bool"} <= set(row.unsupported)


@pytest.mark.parametrize(("choice_count", "can_be_avoided"), [(2, True), (40, False)])
def test_a_risk_that_takes_many_choices_to_avoid_keeps_none_of_them(choice_count, can_be_avoided):
    paths = Paths(["x"], Location("f.cpp"))
    safe = NO_RUNS
    for _ in range(choice_count):
        safe = paths.sets.either(safe, paths.ask(CHOSEN_BY_CALLER))
    paths.may_fail(paths.doubt("unknown-call", "g"), frozenset(["x"]), unless=safe)
    forgetting.after_call(paths, asked_before=0)
    [at_risk] = paths.marks.values()
    assert at_risk == (paths.sets.complement(safe) if can_be_avoided else ALL_RUNS)


def test_a_list_of_lists_of_tensors_is_a_list_at_each_level(tmp_path):
    text = """
        void f(std::vector<std::vector<at::Tensor>> lists) {
          for (auto it = lists.begin(); it != lists.end(); it++)
            for (auto one = it->begin(); one != it->end(); one++) TORCH_CHECK(one->numel() < 99);
          AT_DISPATCH_FLOATING_TYPES(lists[0][0].scalar_type(), "f", [&] {});
          lists[1][0].data_ptr<at::Half>();
        }
        PYBIND11_MODULE(my, m) { m.def("f", &f); }
        """
    assert rows(tmp_path, {"f.cpp": text})["cpu"].supported == ("float32", "float64")
