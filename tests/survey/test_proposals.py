"""What init proposes for a repository. Each proposal is read by the real reader."""

import pytest

from sphinxext_opdocs.catalog.source_settings import parse_sources
from sphinxext_opdocs.cli import main
from sphinxext_opdocs.sources import kinds
from sphinxext_opdocs.survey.proposal import named
from sphinxext_opdocs.survey.proposals import survey
from sphinxext_opdocs.survey.repository import Repository

SETUP = "from torch.utils.cpp_extension import CUDAExtension\n"
OPERATOR = 'TORCH_LIBRARY(mylib, m) { m.def("blur(Tensor x) -> Tensor"); }\n'
UNNAMED_LIBRARY = 'TORCH_LIBRARY(TORCH_EXTENSION_NAME, m) { m.def("%s(Tensor x) -> Tensor"); }\n'
KERNEL = """
import triton

@triton.jit
def kernel(x): ...

def {0}(x):
    kernel[(1,)](x)
    return x
"""


def bindings(function, module="TORCH_EXTENSION_NAME"):
    return (
        f"at::Tensor {function}(at::Tensor x) {{ return x; }}\n"
        f'PYBIND11_MODULE({module}, m) {{ m.def("{function}", &{function}); }}\n'
    )


def python_operator(name):
    return (
        f'import torch\n@torch.library.custom_op("{name}", mutates_args=())\n'
        "def run(x: torch.Tensor) -> torch.Tensor: ...\n"
    )


def proposed(root):
    """Each source's settings, each one's namespace with its operators, and the notes."""

    def quietly(label, names, count):
        return names

    result = survey(Repository(root, quietly), quietly)
    settings = {name: one.settings(name, root) for name, one in named(result.proposals, ()).items()}
    libraries = {
        name: kinds.read(spec.reader) for name, spec in parse_sources(settings, root).items()
    }
    contents = {
        name: " ".join([f"{library.namespace}:", *(one.name for one in library.operators)])
        for name, library in libraries.items()
    }
    return settings, contents, " ".join(result.notes)


def test_each_extension_gets_its_own_files_and_macros(tree):
    setup = """
CUDAExtension("pebble._C", ["csrc/a.cpp"], define_macros=[("WITH_CUDA", None), ("UNUSED", None)])
CUDAExtension("fused", ["csrc/b.cpp"], include_dirs=["shared/headers"])
"""
    texts = {
        "setup.py": SETUP + setup,
        "csrc/a.cpp": f"#ifdef WITH_CUDA\n{bindings('soften')}#endif\n",
        "csrc/b.cpp": '#include "checks.h"\n' + bindings("harden"),
    }
    settings, contents, _ = proposed(tree(texts, "shared/headers/checks.h"))
    assert contents == {"pebble": "pebble._C: soften", "fused": "fused: harden"}
    assert settings["pebble"]["defines"] == {"WITH_CUDA": True}
    assert settings["fused"] == {"kind": "source", "path": ["csrc/b.cpp", "shared/headers"]}


def test_a_twin_for_another_framework_is_left_out(tree):
    texts = {
        "setup.py": SETUP + 'CUDAExtension("p._C", ["csrc/a.cpp"])',
        "csrc/a.cpp": bindings("f"),
    }
    assert proposed(tree(texts, "csrc/other/a.cpp"))[0]["p"]["path"] == ["csrc/a.cpp"]


def test_cmake_gives_the_files_and_python_the_name(tree):
    texts = {
        "CMakeLists.txt": "nanobind_add_module(_core src/a.cpp)",
        "src/a.cpp": bindings("soften", "_core").replace("PYBIND11", "NB"),
        "python/pebble/__init__.py": "from . import _core",
    }
    assert proposed(tree(texts))[1] == {"pebble": "pebble._core: soften"}


def test_extensions_that_cannot_be_told_apart_are_not_merged(tree):
    texts = {"csrc/a.cpp": bindings("soften") + OPERATOR, "csrc/b.cpp": bindings("harden")}
    _, contents, notes = proposed(tree(texts))
    assert contents == {"mylib": "mylib: blur"}
    assert "csrc/a.cpp, csrc/b.cpp. The project has several" in notes


def test_each_build_toml_is_one_source(tree):
    texts = {"scale/torch-ext/scale/__init__.py": "def scale(x): ..."}
    texts["scale/build.toml"] = '[general]\nname = "scale"'
    for name in "layer-norm", "relu":
        texts[f"{name}/build.toml"] = f'[general]\nname = "{name}"\n[torch]\nsrc = ["ext/ops.cpp"]'
        texts[f"{name}/ext/ops.cpp"] = UNNAMED_LIBRARY % name[:4]
    assert proposed(tree(texts))[1] == {
        "layer_norm": "layer_norm: laye",
        "relu": "relu: relu",
        "scale": "scale: scale",
    }


def test_python_operators_get_the_bindings_that_they_call(tree):
    texts = {
        "setup.py": SETUP + 'CUDAExtension("pebble._C", ["csrc/a.cpp"])',
        "csrc/a.cpp": bindings("soften"),
        "src/pebble/__init__.py": python_operator("pebble::soften"),
    }
    settings, contents, notes = proposed(tree(texts))
    assert contents == {"pebble": "pebble: soften"}
    assert settings["pebble"]["path"] == ["csrc", "src/pebble"]
    assert "Left out the module of bindings in csrc/a.cpp" in notes


def test_bindings_beside_operators_still_load(tree):
    setup = SETUP + 'CUDAExtension("fused", ["csrc/a.cpp"])'
    root = tree({"setup.py": setup, "csrc/a.cpp": bindings("soften") + OPERATOR})
    assert proposed(root)[1] == {"mylib": "mylib: blur", "fused": "fused: soften"}


def test_a_namespace_from_a_macro_or_a_constant_in_another_file(tree):
    texts = {
        "csrc/macros.h": "#define OPS(name) TORCH_LIBRARY(name, m)\n",
        "csrc/ops.cpp": '#include "macros.h"\nOPS(fast) { m.def("blur(Tensor x) -> Tensor"); }',
        "slow/__init__.py": "",
        "slow/names.py": 'SPACE = "slow"',
        "slow/ops.py": "from .names import SPACE\n"
        + python_operator("{SPACE}::run").replace('op("', 'op(f"'),
    }
    assert proposed(tree(texts))[1] == {"fast": "fast: blur", "slow": "slow: run"}


def test_a_namespace_that_a_flag_of_the_build_sets(tree):
    setup = SETUP + 'CUDAExtension("p._C", ["csrc/a.cpp"], extra_compile_args=["-DSPACE=fast"])'
    root = tree({"setup.py": setup, "csrc/a.cpp": OPERATOR.replace("mylib", "SPACE")})
    assert proposed(root)[1] == {"fast": "fast: blur"}


def test_operators_that_a_dependency_registers_are_reported(tree):
    code = "from vllm.utils import direct_register_custom_op\ndirect_register_custom_op('f', len)"
    _, contents, notes = proposed(tree({"mylib/ops.py": code}))
    assert not contents
    assert "ops.py:2" in notes


def test_tests_examples_and_vendored_code_are_left_out(tree):
    texts = {
        "csrc/ops.cpp": OPERATOR,
        "examples/demo.py": python_operator("demo::run"),
        "3rdparty/dep/ops.cpp": OPERATOR.replace("mylib", "dep"),
    }
    _, contents, notes = proposed(tree(texts))
    assert list(contents) == ["mylib"]
    assert "examples/demo.py" in notes


@pytest.mark.parametrize(
    ("exports", "expected"),
    [
        ("from .blur import blur\nfrom .crop import crop", {"fast": "fast.ops: blur crop"}),
        (
            "",
            {
                "fast.ops.blur": "fast.ops.blur: _blur blur",
                "fast.ops.crop": "fast.ops.crop: _crop crop",
            },
        ),
    ],
)
def test_the_modules_that_hold_the_api_of_triton_kernels(tree, exports, expected):
    texts = {
        "src/fast/__init__.py": "def version():\n    return 1",
        "src/fast/ops/__init__.py": exports,
        "src/fast/ops/blur.py": KERNEL.format("blur").replace("kernel", "_blur"),
        "src/fast/ops/crop.py": KERNEL.format("crop").replace("kernel", "_crop"),
    }
    assert proposed(tree(texts))[1] == expected


def init(root, capsys, status=0):
    assert main(["init", "--write", str(root)]) == status
    return "".join(capsys.readouterr())


def sources_in(conf):
    names = {}
    exec(conf.read_text(), names)
    return names["opdocs_sources"]


@pytest.mark.parametrize(
    ("expected", "other"),
    [
        ("gpu/docs/src", "docs"),
        ("docs/en", "docs/de"),
        ("docs/source", "external/dep/docs"),
        ("docs", "tools/docs"),
    ],
)
def test_the_docs_nearest_to_the_operators_are_chosen(tree, capsys, expected, other):
    root = tree({"gpu/csrc/ops.cpp": OPERATOR}, f"{expected}/conf.py", f"{other}/conf.py")
    init(root, capsys)
    assert parse_sources(sources_in(root / expected / "conf.py"), root / expected)
    assert (root / other / "conf.py").read_text() == ""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('opdocs_sources = {"ops": {"kind": "torch", "namespace": "mylib"}}', ["ops", "other"]),
        (
            'opdocs_sources = {"mylib": {"kind": "snapshot", "path": f"{1}.json"}}',
            ["mylib", "other"],
        ),
        ('extensions = ["sphinxext_opdocs"]', ["aten", "mylib", "other"]),
    ],
)
def test_only_what_is_missing_is_added(tree, capsys, before, after):
    texts = {"csrc/ops.cpp": OPERATOR + OPERATOR.replace("mylib", "other"), "docs/conf.py": before}
    conf = tree(texts) / "docs/conf.py"
    init(conf.parents[1], capsys)
    written = conf.read_text()
    assert written.startswith(before)
    assert list(sources_in(conf)) == after
    assert "Nothing to add" in init(conf.parents[1], capsys)
    assert conf.read_text() == written


def test_computed_sources_are_left_alone(tree, capsys):
    root = tree({"csrc/ops.cpp": OPERATOR, "docs/conf.py": "opdocs_sources = find()"})
    assert "nothing was written" in init(root, capsys, status=2)
    assert [file.read_text() for file in (root / "docs").iterdir()] == ["opdocs_sources = find()"]


def test_a_project_in_markdown_alone_is_built(site):
    pytest.importorskip("myst_parser")
    site.write("conf.py", "extensions = ['myst_parser']\nsource_suffix = {'.md': 'markdown'}")
    site.write("index.md", "# Home\n\n```{toctree}\noperators\n```")
    setup = 'CUDAExtension("p._a", ["csrc/a.cpp"])\nCUDAExtension("p._b", ["csrc/b.cpp"])'
    site.write("../setup.py", SETUP + setup)
    for name in "ab":
        site.write(
            f"../csrc/{name}.cpp", bindings("run").replace("&run", '&run, "Blurs an image."')
        )
    site.opdocs("init", "--write").passed()
    site.build().passed()
    assert site.text("operators").count("Blurs an image.") == 2
