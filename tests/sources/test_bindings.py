"""Functions of pybind11 and nanobind modules, and torch definitions without a schema."""

import re
import textwrap

import pytest
from readers import overloads_of, supported

from sphinxext_opdocs.sources import kinds
from sphinxext_opdocs.sources.source import SourceTreeSpec
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.keys import parse_fields


def read(folder, files, *, name="mylib", path=(".",), **keys):
    for file, text in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(textwrap.dedent(text))
    values = {"path": list(path), **keys}
    return kinds.read(
        SourceTreeSpec(name=name, kind="source", **parse_fields(SourceTreeSpec, values, folder))
    )


def module(body, name="TORCH_EXTENSION_NAME"):
    return f"PYBIND11_MODULE({name}, m) {{\n{body}\n}}\n"


def signatures(library):
    assert not library.problems
    return [overload.signature for op in library.operators for overload in op.overloads]


def call_names(library):
    return {op.name: [wrapper.name for wrapper in op.wrappers] for op in library.operators}


@pytest.mark.parametrize(
    ("code", "binding", "expected"),
    [
        (
            "Tensor f(Tensor x, int n = 3, int k = 2);",
            '&f, "x"_a, py::arg("n") = INT_MAX, py::arg("k") = 4 * 1024',
            "(Tensor x, int n=INT_MAX, int k=4 * 1024) -> Tensor",
        ),
        (
            "void f(Tensor x, int n = 3);",
            "torch::wrap_pybind_function(f)",
            "(Tensor x, int n) -> ()",
        ),
        (
            "struct F : Function<F> { static Tensor forward(AutogradContext* ctx, Tensor x); };",
            "&F::apply<Tensor>",
            "(Tensor x) -> Tensor",
        ),
        (
            "void f(nb::ndarray<float, nb::ndim<2>> x, Options* options);",
            '&f, nb::arg("x").none(), nb::arg("options") = nullptr',
            "(ndarray? x, Options? options=None) -> ()",
        ),
        ("int f(Tensor x, py::kwargs rest);", '&f, "x"_a', "(Tensor x, Any **kwargs) -> int"),
        (
            "int f(Tensor a); int f(Tensor a, int b);",
            '&f, "p"_a, "q"_a',
            "(Tensor p, int q) -> int",
        ),
        ("namespace a { int f(int x); } int f(bool y);", "&f", "(bool y) -> int"),
        ("", "[](Tensor x) { return x + 1; }", "(Tensor x)"),
        ("namespace a::b { int f(Dtype x); } namespace c = a::b;", "&c::f", "(Dtype x) -> int"),
        ("struct A { static int f(int x); }; struct B : public A {};", "&B::f", "(int x) -> int"),
        (
            "",
            '&f, nb::sig("def f(a: array, /, *rest, n: int = 1) -> array")',
            "(a: array, /, *rest, n: int = 1) -> array",
        ),
        ("Tensor NMS(const Tensor& boxes);", "&NMS", "(Tensor boxes) -> Tensor"),
        ("struct A { static int f(int x); }; using B = A;", "&B::f", "(int x) -> int"),
        # What is not certain is unknown.
        ("int f(Tensor a); int f(Tensor a, int b);", "&f", "(...)"),
        ("int f(Tensor a);", "adapted(&f)", "(...)"),
        ("template <class T> int f(T a);", "&f", "(...)"),
        ("int add(int a);", "&at::add", "(...)"),
        ("using A = B; using B = A; void f(A a);", "&f", "(A a) -> ()"),
        ("int f(Tensor a);", "", "(...)"),
    ],
)
def test_a_signature(tmp_path, code, binding, expected):
    files = {"ops.cpp": code + "\n" + module(f'm.def("f", {binding});')}
    assert signatures(read(tmp_path, files)) == [f"f{expected}"]


def test_aliases_that_double_at_each_step_end(tmp_path):
    aliases = "".join(f"using T{n + 1}_ = std::pair<T{n}_, T{n}_>;\n" for n in range(40))
    files = {"ops.cpp": f"{aliases}void f(T40_ x);\n" + module('m.def("f", &f);')}
    assert signatures(read(tmp_path, files)) == ["f(...)"]


def test_each_build_has_its_own_signature(tmp_path):
    code = "#ifdef WIDE\nint f(Tensor x, int n);\n#else\nint f(Tensor x);\n#endif\n"
    [operator] = read(tmp_path, {"ops.cpp": code + module('m.def("f", &f);')}).operators
    found = {len(overload.arguments): overload.condition for overload in operator.overloads}
    assert found == {2: "defined(WIDE)", 1: "!defined(WIDE)"}


def test_the_declaration_that_the_binding_sees_wins(tmp_path):
    files = {
        "bind.cpp": "Tensor soften(Tensor, float amount);\n" + module('m.def("soften", &soften);'),
        "soften.cpp": "Tensor soften(Tensor image, float amount) { return image; }",
        "old/soften.cpp": "Tensor soften(Tensor image) { return image; }",
    }
    [operator] = read(tmp_path, files).operators
    [overload] = operator.overloads
    assert overload.signature == "soften(Tensor image, float amount) -> Tensor"
    assert all(argument.positional_only for argument in overload.arguments)


def test_each_overload_has_the_dtypes_of_its_own_function_and_no_dispatch_key(tmp_path):
    code = """
        void narrow(at::Tensor x) { use(x.data_ptr<float>()); }
        void wide(at::Tensor x, int n) { use(x.data_ptr<double>()); }
    """
    library = read(tmp_path, {"ops.cpp": code + module('m.def("f", &narrow).def("f", &wide);')})
    overloads = list(overloads_of(library).values())
    assert list(map(supported, overloads)) == [{"cpu": {"float32"}}, {"cpu": {"float64"}}]
    assert not any(one.backends or one.availability[0].status for one in overloads)


def test_a_definition_without_a_schema_gets_that_of_its_function(tmp_path):
    code = """
        at::Tensor twice(at::Tensor x, int64_t = 2) { use(x.data_ptr<float>()); return x; }
        static auto kept = torch::RegisterOperators().op("mylib::twice", &twice);
    """
    overload = overloads_of(read(tmp_path, {"ops.cpp": code}))["twice"]
    assert overload.signature == "twice(Tensor x, int _1) -> Tensor"
    assert all(argument.positional_only for argument in overload.arguments)
    assert supported(overload) == {"cpu": {"float32"}}


NESTED = """
    Tensor blur(Tensor x);
    struct Filter {
      Filter(int size); Filter(float sigma) : sigma_(sigma) {}
      Tensor run(Tensor x, int times); int size(); static Filter like(Tensor x); };
    struct Timer { double seconds(); };
    void add(py::module_& m, const char* name, Function function) { m.def(name, function); }
    NB_MODULE(NAME, m) {
      add(m.def_submodule("image"), "blur", &blur);
      py::class_<Filter> filter(m, "Filter");
      filter.def(py::init<int>()).def("run", &Filter::run).def(py::self == py::self)
          .def("twice", [](Filter& self, Tensor x) -> Tensor { return x; })
          .def_static("like", &Filter::like).def("__repr__", &show);
      py::class_<Timer>(m, "Timer").def(py::init<>()).def("seconds", &Timer::seconds);
    }
"""


@pytest.mark.parametrize("name", ["_C", "TORCH_EXTENSION_NAME"])
def test_submodules_and_classes_with_tensors_are_listed_under_dotted_names(tmp_path, name):
    library = read(tmp_path, {"ops.cpp": NESTED.replace("NAME", name)}, namespace="pkg._C")
    assert signatures(library) == [
        "Filter(int size) -> Filter",
        "Filter.like(Tensor x) -> Filter",
        "Filter.run(Tensor x, int times) -> Tensor",
        "Filter.twice(Tensor x) -> Tensor",
        "image.blur(Tensor x) -> Tensor",
    ]
    assert call_names(library)["image.blur"] == ["pkg._C.image.blur"]
    submodule = read(tmp_path, {}, namespace="pkg._C.image")
    assert call_names(submodule) == {"blur": ["pkg._C.image.blur"]}


def test_a_function_may_be_assigned_to_an_attribute(tmp_path):
    bindings = """
        m.def("blur", &blur);
        m.attr("smear") = m.attr("blur");
        m.attr("soften") = py::cpp_function(&blur, py::arg("image"));
        m.attr("LIMIT") = py::int_(3);
    """
    code = "void blur(at::Tensor x) { use(x.data_ptr<float>()); }\n"
    library = read(tmp_path, {"ops.cpp": code + module(bindings)})
    expected = ["blur(Tensor x) -> ()", "smear(Tensor x) -> ()", "soften(Tensor image) -> ()"]
    assert signatures(library) == expected
    assert supported(overloads_of(library)["smear"]) == {"cpu": {"float32"}}


def test_a_file_in_path_picks_its_module_from_a_folder(tmp_path):
    files = {
        "a.cpp": "static int run(Tensor a) {}\n" + module('m.def("forward", &run);'),
        "b.cpp": "static int run(Tensor a, Tensor b) {}\n" + module('m.def("forward", &run);'),
        "ops.py": 'import torch\ntorch.library.define("other::f", "() -> ()")',
    }
    library = read(tmp_path, files, name="b_cuda", path=("b.cpp", "."))
    assert signatures(library) == ["forward(Tensor a, Tensor b) -> int"]
    assert call_names(library) == {"forward": ["b_cuda.forward"]}
    [problem] = read(tmp_path, {}, namespace="b_cuda").problems
    assert "2 files each open a module (a.cpp, b.cpp)" in problem.message
    with pytest.raises(OpdocsError, match="no operator of the namespace 'othre'"):
        read(tmp_path, {}, name="othre")


BOTH = (
    'TORCH_LIBRARY(TORCH_EXTENSION_NAME, m) {\n// Adds one.\nm.def("op(Tensor x) -> Tensor");\n}\n'
    "Tensor blur(Tensor x);\n" + module('m.def("blur", &blur, "Blurs an image.");')
)


def test_a_namespace_that_the_build_sets_is_only_named_where_it_is_sure(tmp_path):
    assert call_names(read(tmp_path, {"ops.cpp": BOTH}, name="_C")) == {"op": []}
    assert call_names(read(tmp_path, {}, name="pkg._C")) == {"blur": ["pkg._C.blur"]}
    defined = read(tmp_path, {}, name="_C", defines={"TORCH_EXTENSION_NAME": "_C"})
    assert call_names(defined) == {"blur": ["_C.blur"], "op": ["torch.ops._C.op"]}
    assert call_names(read(tmp_path, {"use.py": "ops.op(x)"}, name="op")) == {"op": []}
    used = read(tmp_path, {"use.py": "import torch\ntorch.ops._C.op(x)"}, name="_C")
    assert call_names(used) == {"op": ["torch.ops._C.op"]}


@pytest.mark.parametrize("name", ["pkg._C", "native"])
def test_operators_and_a_module_of_one_tree_make_two_sources(site, name):
    site.write("csrc/ops.cpp", BOTH)
    tree = {"kind": "source", "path": ["csrc"]}
    sources = {"ops": tree, name: {**tree, "namespace": "pkg._C"}}
    site.configure({"ops": tree})
    site.summary("ops::*")
    [warning] = site.build().warnings
    assert "the functions of the pybind11 module TORCH_EXTENSION_NAME are not listed" in warning

    site.configure(sources)
    site.summary("ops::*", f"{name}::b*", more=f":op:`{name}::blur` :op:`pkg._C.blur`")
    site.build().passed()
    [page] = [page for page in site.generated() if page.endswith("blur")]
    assert len(site.html().select(f"p > a[href^='gen/{page}.html']")) >= 2
    text = site.text(f"gen/{page}")
    assert "pkg._C.blur" in text and "Blurs an image." in text
    assert not re.search("(?i)torch.ops|composite|decomposed", text)


def test_a_wrapper_may_call_the_function_through_autograd_or_an_alias(tmp_path):
    wrappers = '''
        from . import loader
        from ._ext import crop as _crop
        native = loader.load("_ext")

        class Blur(Function):
            def forward(ctx, x):
                return native.blur(x)
            def backward(ctx, x):
                return native.sharpen(x)

        def blur(x):
            """Blurs an image."""
            return Blur.apply(x)

        def sharpen(x):
            return Blur.apply(x) + other.sharpen(x)

        def crop(x):
            return _crop(x)
    '''
    bindings = 'm.def("blur", &f, "Gaussian (CUDA)").def("sharpen", &f).def("crop", &f);'
    files = {"pkg/__init__.py": "", "pkg/ops.py": wrappers, "ops.cpp": module(bindings)}
    library = read(tmp_path, files, namespace="pkg._ext")
    assert call_names(library) == {
        "blur": ["pkg.ops.blur", "pkg._ext.blur"],
        "crop": ["pkg.ops.crop", "pkg._ext.crop"],
        "sharpen": ["pkg._ext.sharpen"],
    }
    assert library.operators[0].description.text == "Blurs an image."


HEADER = """
    // Copyright (c) Someone. All rights reserved.

    // Blurs an image, with weights w*x.

    // Args:
    //    image: The pixels, of shape (H, W), where
    //    H counts the rows.
    //     radius: How far to look.
    //        Note: it is in pixels.
    // Returns a tuple of:
    //    blurred: The result.
    //    mask: Where it changed.
    //
    // It is slow.

    // CPU implementation.
    Tensor BlurForwardCpu(Tensor image, int radius);
    Tensor BlurBackwardCpu(Tensor image, int radius);

    // Implementation which is exposed.
    Tensor Blur(Tensor image, int radius) { return BlurForwardCpu(image, radius); }
    // Implementation which is exposed.
    Tensor BlurBackward(Tensor image, int radius) { return image; }
"""


def test_the_comment_of_a_family_of_functions_arrives_whole(tmp_path):
    bindings = """
        // Filters for images
        m.def("blur", &Blur, "Blur (CPU/CUDA)", py::arg("x"), py::arg("radius"));
        m.def("blur_backward", &BlurBackward, "backward function of blur");
    """
    files = {"blur.h": HEADER, "ops.cpp": '#include "blur.h"\n' + module(bindings)}
    blur, backward = read(tmp_path, files).operators
    assert backward.prose is None
    assert blur.prose.text == "Blurs an image, with weights w\\*x.\n\nIt is slow."
    assert {text.name: text.text for text in blur.prose.arguments} == {
        "x": "The pixels, of shape (H, W), where H counts the rows.",
        "radius": "How far to look. Note: it is in pixels.",
    }
    assert blur.prose.returns.count("\n- ") == 2
    assert (blur.prose.location.file, blur.prose.location.line) == (str(tmp_path / "blur.h"), 4)


@pytest.mark.parametrize(
    ("above_function", "above_def", "docstring", "expected"),
    [
        ("// Makes the edges soft.", "", "Edge filter (CUDA)", "Makes the edges soft."),
        ("// Makes the edges soft", "", "ops::soften_cuda", "Makes the edges soft"),
        ("// Only used in tests", "", "Edge filter (CUDA)", "Edge filter (CUDA)"),
        ("// Makes the edges soft", "", "Softens the edges.", "Softens the edges."),
        ("// C++ interface", "", "Edge filter (CUDA)", "Edge filter (CUDA)"),
        ("", "// Fused kernels\n// for large images", "Edge filter", "Edge filter"),
        ("", "// Softens the edges.", "soften", "Softens the edges."),
        ("", "// These are only for tests, so do not call them.", "", None),
        ("/* Licensed under the MIT licence, with no warranty. */", "", "", None),
        ("// inline is needed, since several files have it", "", "", None),
        ("// ReSharper disable once CppMemberFunctionMayBeStatic", "", "", None),
        ("// use a block size of 128", "", "", None),
        ("// Makes the edges soft\n", "", "", None),
        ("// Tensor soften(Tensor x, int old);", "", "", None),
        ("// other\n// Args:\n//   x: The input.", "", "", None),
    ],
)
def test_which_text_describes_a_function(tmp_path, above_function, above_def, docstring, expected):
    code = f"{above_function}\nTensor soften(Tensor x);\nTensor other(Tensor x);\n"
    binding = module(f'{above_def}\nm.def("soften", &soften, "{docstring}");')
    [operator] = read(tmp_path, {"ops.cpp": code + binding}).operators
    assert (operator.prose and operator.prose.text) == expected
