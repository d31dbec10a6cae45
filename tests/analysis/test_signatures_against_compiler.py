"""Signatures that are read from C++, against what torch and pybind11 make of the compiled code."""

import importlib.util
import json
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from readers import read_path
from sites import needs, needs_compiler

from sphinxext_opdocs.model.argument_types import parse_type
from sphinxext_opdocs.model.schema import parse_schema

SOURCE = r"""
#include <climits>
#include <ATen/core/Tensor.h>
#include <ATen/core/op_registration/op_registration.h>
#include <torch/library.h>
#include <pybind11/stl.h>
namespace py = pybind11;
using namespace py::literals;

#define API __attribute__((visibility("default")))
#define SIZES int64_t rows, int64_t columns
#define UNARY(name) at::Tensor name(const at::Tensor& x) { return x; }
using Tensor = at::Tensor;
typedef std::optional<Tensor> MaybeTensor;
template <class T> using Many = std::vector<T>;

namespace ops {
API std::tuple<Tensor, Tensor> aliased(Tensor const& x, MaybeTensor, Many<int64_t> sizes = {});
std::tuple<Tensor, Tensor> aliased(Tensor const& x, MaybeTensor bias, Many<int64_t> sizes) { return {}; }
auto trailing(at::TensorList all, at::IntArrayRef dims, SIZES) -> Many<Tensor> { return {}; }
void kinds(Tensor& out, double a, bool b, std::string c, const at::Scalar& d, at::ScalarType e,
           c10::Device f, std::optional<at::Generator> g, c10::SymInt h, at::OptionalIntArrayRef i,
           const c10::List<std::optional<Tensor>>& j, c10::Dict<std::string, Tensor> k, std::string_view l) {}
template <class T> T typed(Tensor x, T value) { return value; }
Tensor twin(Tensor x) { return x; }
Tensor twin(Tensor x, double scale) { return x; }
Tensor keyed(c10::DispatchKeySet keys, Tensor x) { return x; }
UNARY(generated)
}
static auto old = c10::RegisterOperators().op("inferred::old", &ops::trailing);
TORCH_LIBRARY_FRAGMENT(inferred, m) {
  m.def("aliased", &ops::aliased);
  m.def("kinds", ops::kinds);
  m.def("typed", TORCH_FN(ops::typed<double>));
  m.def("twin.scaled", static_cast<Tensor (*)(Tensor, double)>(&ops::twin));
  m.def("keyed", torch::dispatch(c10::DispatchKey::CPU, &ops::keyed));
  m.def("generated", &ops::generated);
  m.def("inline_", [](Tensor x, std::optional<double> eps) { return ops::generated(x); });
}

long pool(unsigned n, long long limit, float eps, const std::string& mode, bool fast = true) { return 0; }
int twin(int a) { return a; }
std::pair<int, bool> twin(std::vector<float> values, std::optional<size_t> count) { return {}; }
template <class T> void add_typed(py::module_& m, const char* name) { m.def(name, [](T value) -> T { return value; }); }

PYBIND11_MODULE(bound, m) {
  m.def("unnamed", &pool)
   .def("named", &pool, "n"_a, py::pos_only(), py::arg("limit").noconvert() = 1 << 4, py::arg_v("eps", 0.5f), py::kw_only(),
        "mode"_a = "MAX_POOL", py::arg("fast") = false, py::call_guard<py::gil_scoped_release>());
  m.def("twin", py::overload_cast<int>(&twin), py::arg("a"));
  m.def("twin", (std::pair<int, bool> (*)(std::vector<float>, std::optional<size_t>)) &twin,
        py::arg("values") = std::vector<float>{}, py::arg("count") = py::none());
  auto pool = [](const char* text) {};
  m.def("local", pool);
  auto inner = m.def_submodule("inner");
  add_typed<double>(inner, "typed");
}
"""
REPORT = """
import json, torch, bound
schemas = [str(s) for s in torch._C._jit_get_all_schemas() if s.name.startswith("inferred::")]
functions = {**vars(bound), **{f"inner.{name}": f for name, f in vars(bound.inner).items()}}
docs = {name: f.__doc__ for name, f in functions.items() if callable(f) and "__" not in name}
print(json.dumps([schemas, docs]))
"""
PYTHON_HEADERS = Path(sysconfig.get_paths()["include"])

pytestmark = [
    pytest.mark.slow,
    needs("torch"),
    needs_compiler,
    pytest.mark.skipif(not (PYTHON_HEADERS / "Python.h").exists(), reason="needs Python.h"),
]


def compiled_report(folder):
    home = Path(importlib.util.find_spec("torch").origin).parent
    options = ["-std=c++20", "-O0", "-w", "-shared", "-fPIC", f"-I{home}/include"]
    linking = [f"-I{PYTHON_HEADERS}", f"-L{home}/lib", "-lc10", "-ltorch_cpu"]
    subprocess.run(["g++", *options, "ops.cpp", "-o", "bound.so", *linking], cwd=folder, check=True)
    return json.loads(subprocess.check_output([sys.executable, "-c", REPORT], cwd=folder))


def shape(overload):
    """All but the names of the arguments, which torch replaces by numbers."""
    return [(a.type, a.default) for a in overload.arguments], [r.type for r in overload.returns]


def annotation(spelling):
    parsed = parse_type(spelling)
    plain = f"list[{annotation(parsed.item.base)}]" if parsed.is_list else parsed.base
    return f"{plain} | None" if parsed.is_optional else plain


def as_pybind_prints(overload):
    parts = []
    for position, argument in enumerate(overload.arguments):
        default = f" = {eval(argument.default)!r}" if argument.default else ""
        if argument.keyword_only and "*" not in parts:
            parts.append("*")
        is_unnamed = all(other.positional_only for other in overload.arguments)
        name = f"arg{position}" if is_unnamed else argument.name
        parts.append(f"{name}: {annotation(argument.type)}{default}")
        if argument.positional_only and not is_unnamed:
            parts.append("/")
    results = [annotation(result.type) for result in overload.returns] or ["None"]
    result = results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]"
    return f"({', '.join(parts)}) -> {result}"


def printed_signatures(docstring):
    """Newer releases of pybind11 name all that they would convert, such as ``SupportsInt``."""
    text = re.sub(r" \| typing\.SupportsIndex|typing\.|collections\.abc\.", "", docstring)
    for new, plain in ("SupportsInt", "int"), ("SupportsFloat", "float"), ("Sequence", "list"):
        text = text.replace(new, plain)
    text = re.sub(r"Optional\[(\w+)\]", r"\1 | None", text)
    return [found for found in re.findall(r"\(.*\) -> .*", text) if "*args" not in found]


def test_signatures_are_those_of_the_compiled_code(tmp_path):
    (tmp_path / "ops.cpp").write_text(SOURCE)
    schemas, docstrings = compiled_report(tmp_path)

    inferred = read_path("cpp", tmp_path / "ops.cpp", namespace="inferred")
    real = {
        (one.name, one.overload): shape(one.to_overload()) for one in map(parse_schema, schemas)
    }
    assert len(real) == 8
    assert {(op.name, o.name): shape(o) for op in inferred.operators for o in op.overloads} == real

    bound = read_path("cpp", tmp_path / "ops.cpp", namespace="bound")
    read = {op.name: list(map(as_pybind_prints, op.overloads)) for op in bound.operators}
    assert len(read) == 5
    assert read == {name: printed_signatures(text) for name, text in docstrings.items()}
