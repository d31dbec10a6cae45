"""Projects of kernel-builder, and the habits of the libraries that are built with it."""

import textwrap

import pytest
from readers import overloads_of, read_path

from sphinxext_opdocs.survey.proposals import survey
from sphinxext_opdocs.survey.repository import Repository

BUILD = '[general]\nname = "soft-blur"\n[torch]\nsrc = ["torch-ext/binding.cpp"]'
LIBRARY = 'TORCH_LIBRARY(TORCH_EXTENSION_NAME, m) {\n%s\nm.def("blur(Tensor x) -> Tensor");\n}'
PACKAGE = "torch-ext/soft_blur"
PROJECT = {
    "build.toml": BUILD,
    "torch-ext/binding.cpp": LIBRARY % "",
    f"{PACKAGE}/__init__.py": "from ._calls import blur",
    f"{PACKAGE}/_calls.py": '''
        import torch
        from ._ops import add_op_namespace_prefix, ops

        def blur(x):
            """Blur *x by |i - j|."""
            return ops.blur(x)

        device = "xpu" if torch.xpu.is_available() else "cuda"

        @torch.library.custom_op(
            add_op_namespace_prefix("sharpen"), mutates_args=(), device_types=device
        )
        def _sharpen(x: torch.Tensor) -> torch.Tensor: ...

        torch.library.register_fake(add_op_namespace_prefix("blur"))(lambda x: x)
        library = torch.library.Library(ops.__name__.split(".")[-1], "FRAGMENT")
        library.define("flip(Tensor x) -> Tensor")
        library.define(add_op_namespace_prefix("turn(Tensor x) -> Tensor"))
        ''',
}
UNCALLED = 'static void bind(pybind11::module_& m) { m.def("other", &other); }'


def write(root, texts):
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))
    return [root / name for name in texts if name != "build.toml"]


def proposed(root):
    def quietly(label, names, count):
        return names

    result = survey(Repository(root, quietly), quietly)
    return [(one.kind, one.namespace) for one in result.proposals], " ".join(result.notes)


@pytest.mark.parametrize("name", ["soft_blur", "another_name"])
def test_the_generated_module_stands_for_the_namespace(tmp_path, name):
    library = read_path("source", *write(tmp_path, PROJECT), name=name)
    assert not library.problems
    wrappers = {one.name: [way.name for way in one.wrappers] for one in library.operators}
    assert wrappers == {"blur": ["soft_blur.blur"], "sharpen": [], "flip": [], "turn": []}
    overloads = overloads_of(library)
    assert overloads["sharpen"].backends == ("CUDA", "XPU")
    assert overloads["turn"].location.file.endswith("_calls.py")
    [blur] = (one for one in library.operators if one.name == "blur")
    assert blur.wrappers[0].prose.text == r"Blur \*x by \|i - j|."


def test_another_build_generates_nothing(tmp_path):
    texts = {name: text for name, text in PROJECT.items() if name != "build.toml"}
    library = read_path("source", *write(tmp_path, texts), name="soft_blur")
    assert list(overloads_of(library)) == ["blur"]
    assert library.problems


def test_python_operators_get_no_source_of_their_own(tmp_path):
    write(tmp_path, PROJECT)
    assert proposed(tmp_path) == ([("source", "soft_blur")], "")


def test_the_submodules_that_a_package_offers_get_sources(tmp_path):
    texts = {
        "build.toml": '[general]\nname = "soft-blur"',
        f"{PACKAGE}/__init__.py": '__all__ = ["blur", "layers", "more"]\ndef blur(x): ...',
        f"{PACKAGE}/layers.py": "class Blur: ...",
        f"{PACKAGE}/more/__init__.py": "",
        f"{PACKAGE}/detail.py": "def helper(x): ...",
    }
    write(tmp_path, texts)
    sources, notes = proposed(tmp_path)
    assert sources == [("python", "soft_blur"), ("python", "soft_blur.layers")]
    assert "Left out soft_blur.more" in notes


def test_the_generated_helpers_are_no_public_functions(tmp_path):
    library = read_path("python", *write(tmp_path, PROJECT), name="soft_blur._calls")
    assert [one.name for one in library.operators if one.name[0] != "_"] == ["blur"]
    assert not library.problems


def test_enums_and_exceptions_are_no_operators(tmp_path):
    text = """
        import enum
        __all__ = ["Mode", "Fault", "Worse", "ErrorMeter"]
        class Mode(enum.IntEnum): ...
        class Fault(RuntimeError): ...
        class Worse(Fault): ...
        class ErrorMeter: ...
        """
    library = read_path("python", *write(tmp_path, {"mylib.py": text}), name="mylib")
    assert [one.name for one in library.operators] == ["ErrorMeter"]
    assert not library.problems


@pytest.mark.parametrize(
    ("code", "is_warned_of"),
    [
        (UNCALLED, False),
        (UNCALLED.removeprefix("static "), True),
        (UNCALLED + "\nPYBIND11_MODULE(tools, m) {}", True),
    ],
)
def test_bindings_that_nothing_calls(tmp_path, code, is_warned_of):
    files = write(tmp_path, {"a.cpp": LIBRARY % "", "b.cpp": code})
    problems = read_path("source", *files, name="mylib").problems
    assert any("cannot be traced" in one.message for one in problems) == is_warned_of


@pytest.mark.parametrize(
    ("comment", "text"),
    [
        ("// Filter ops (CUDA dispatch)", None),
        ("// Filter ops\n// Softens the edges.", "Softens the edges."),
        ("// Runs both kernels\n// on the image.", "Runs both kernels on the image."),
    ],
)
def test_the_title_of_a_group_describes_no_operator(tmp_path, comment, text):
    files = write(tmp_path, {"a.cpp": LIBRARY % comment})
    [blur] = read_path("source", *files, name="mylib").operators
    assert (blur.prose and " ".join(blur.prose.text.split())) == text


def test_the_schemas_of_two_builds_are_named_after_their_conditions(tmp_path):
    text = """
        TORCH_LIBRARY(mylib, m) {
        #ifdef WITH_CUDA
          m.def("blur(Tensor x, int radius) -> Tensor");
          m.impl("blur", torch::kCUDA, &blur);
        #else
          m.def("blur(Tensor x, int radius) -> Tensor[]");
          m.impl("blur", torch::kXPU, &blur);
        #endif
          m.impl("blur", torch::kCPU, &blur);
        }
        """
    library = read_path("source", *write(tmp_path, {"a.cpp": text}), name="mylib")
    assert {name: one.backends for name, one in overloads_of(library).items()} == {
        "blur.WITH_CUDA": ("CPU", "CUDA"),
        "blur.not_WITH_CUDA": ("CPU", "XPU"),
    }


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"build.toml": "[general", "a.cpp": LIBRARY % ""}, "build.toml is not valid TOML"),
        ({"setup.py": "\nsetup(", "a.cpp": LIBRARY % ""}, "setup.py:2: "),
        ({"mylib/__init__.py": "import triton\n@triton.jit\ndef blur(x:"}, "__init__.py:3: "),
    ],
)
def test_a_note_names_the_file_that_cannot_be_parsed(tmp_path, texts, cause):
    write(tmp_path, texts)
    assert cause in proposed(tmp_path)[1]
