"""What is read from ``setup.py`` and CMake, without running either."""

import textwrap

import pytest

from sphinxext_opdocs.survey.builds import cmake, setup_script

FILES = ("csrc/a.cpp", "csrc/b.cpp", "csrc/gpu/a.cu", "other/a.cpp")
IMPORTS = """
import glob, os, sys, torch
import os.path as osp
from pathlib import Path
from torch.utils.cpp_extension import CppExtension, CUDAExtension, CUDA_HOME, load
"""


def files_of(extensions, root):
    return {
        one.name: " ".join(sorted(file.relative_to(root).as_posix() for file in one.files))
        for one in extensions
    }


def from_setup(tree, code, **more):
    root = tree({"setup.py": IMPORTS + textwrap.dedent(code), **more}, *FILES)
    return setup_script.extensions_in(root / "setup.py", root), root


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            """
            here = osp.dirname(osp.abspath(__file__))
            CppExtension("p._C", glob.glob(osp.join(here, "csrc", "**", "*.c*"), recursive=True))
            """,
            {"p._C": "csrc/a.cpp csrc/b.cpp csrc/gpu/a.cu"},
        ),
        (
            """
            def make(name, *more, **options):
                return CUDAExtension(name=f"p._{name}", sources=[f"csrc/{name}.cpp", *more], **options)
            modules = [make(file.stem) for file in (Path(__file__).parent / "csrc").glob("*.cpp")]
            """,
            {"p._a": "csrc/a.cpp", "p._b": "csrc/b.cpp"},
        ),
        (
            """
            sources, make = ["csrc/a.cpp"], CppExtension
            if torch.cuda.is_available() and CUDA_HOME is not None:
                sources += ["csrc/gpu/a.cu"]
                make = CUDAExtension
            if os.getenv("OTHER", "0") == "1":
                sources = ["other/a.cpp"]
            if probe():
                sources.append("csrc/b.cpp")
            make("p._C", sources + unknown())
            """,
            {"p._C": "csrc/a.cpp csrc/b.cpp csrc/gpu/a.cu"},
        ),
        (
            """
            def extensions():
                if not os.environ.get("WITH_OPS"):
                    return []
                if "--b" in sys.argv:
                    return [CppExtension("b", ["csrc/b.cpp"])]
                return [CppExtension("a", ["csrc/a.cpp"])]
            extensions()
            """,
            {"a": "csrc/a.cpp", "b": "csrc/b.cpp"},
        ),
        (
            """
            class Kernels:
                def compile(self):
                    return load(name="jit", sources=["csrc/b.cpp"])
            """,
            {"jit": "csrc/b.cpp"},
        ),
        ("CppExtension(name_from_git(), ['csrc/a.cpp', 'missing.cpp'])", {"": "csrc/a.cpp"}),
    ],
)
def test_names_and_files_of_a_setup_script(tree, code, expected):
    assert files_of(*from_setup(tree, code)) == expected


def test_a_helper_module_is_followed(tree):
    helper = (
        "import types\ndef parameters():\n    return types.SimpleNamespace(files=['csrc/b.cpp'])"
    )
    code = "from tools.build import parameters\nCppExtension('p', parameters().files)"
    assert files_of(*from_setup(tree, code, **{"tools/build.py": helper})) == {"p": "csrc/b.cpp"}


def test_only_macros_that_the_usual_build_decides_are_taken(tree):
    code = """
    macros, flags = [("SIZE", 4)], ["-O3", "-DFAST"]
    if torch.cuda.is_available():
        macros += [("WITH_CUDA", None)]
    if torch.version.hip:
        macros += [("WITH_HIP", None)]
    if has_avx():
        flags.append("-DAVX")
    flags += ["-DNEW"] if version() > 2 else []
    CppExtension("p", ["csrc/a.cpp"], define_macros=macros, extra_compile_args={"cxx": flags})
    """
    [extension], _ = from_setup(tree, code)
    assert extension.defines == {"SIZE": "4", "FAST": True, "WITH_CUDA": True, "WITH_HIP": False}


@pytest.mark.parametrize(
    "code",
    [
        "os.remove('csrc/a.cpp'); Path('csrc/a.cpp').unlink(); open('csrc/a.cpp', 'w').write('x')",
        "def f():\n    f(); f()\nf()",
        "'{function}'.format(function=1)",
        "x = 'a'\nfor _ in range(999):\n    x += x",
        "x = [1]\nfor _ in range(999):\n    x += x",
        "for a in range(9999):\n    for b in range(9999):\n        pass",
        "x = []\nx.append(x)\nif unknown():\n    x = {1: x}\nstr(x)",
    ],
)
def test_a_script_changes_nothing_and_always_ends(tree, code, monkeypatch):
    monkeypatch.chdir(tree({}, *FILES))
    extensions, root = from_setup(tree, f"CppExtension('p', ['csrc/a.cpp'])\n{code}")
    assert files_of(extensions, root) == {"p": "csrc/a.cpp"}
    assert (root / "csrc/a.cpp").read_text() == ""


def test_a_cmake_project(tree):
    texts = {
        "CMakeLists.txt": """
            project(pebble)  # pybind11_add_module(commented csrc/a.cpp)
            include(cmake/utils.cmake)
            add_definitions(-DALWAYS)
            file(GLOB_RECURSE GPU CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/csrc/*.cu")
            set(SOURCES csrc/a.cpp)
            if(WITH_GPU AND (NOT WIN32))
              list(APPEND SOURCES ${GPU})
              add_definitions(-DSOMETIMES)
            endif()
            add_extension(_C DESTINATION pebble SOURCES ${SOURCES})
            add_library(core STATIC csrc/b.cpp)
            add_subdirectory(other)
        """,
        "cmake/utils.cmake": """
            function(add_extension NAME)
              cmake_parse_arguments(PARSE_ARGV 1 ARG "" "DESTINATION" "SOURCES")
              Python_add_library(${NAME} MODULE "${ARG_SOURCES}")
              target_compile_definitions(${NAME} PRIVATE "-DTORCH_EXTENSION_NAME=${NAME}" SIZE=4)
            endfunction()
        """,
        "other/CMakeLists.txt": """
            nanobind_add_module(${PROJECT_NAME}_ext NB_STATIC a.cpp)
            target_link_libraries(pebble_ext PRIVATE core)
            set_target_properties(pebble_ext PROPERTIES OUTPUT_NAME _other)
        """,
    }
    root = tree(texts, *FILES)
    extensions = list(cmake.CMakeProject(root / "CMakeLists.txt", root).extensions())
    assert files_of(extensions, root) == {
        "_C": "csrc/a.cpp csrc/gpu/a.cu",
        "_other": "csrc/b.cpp other/a.cpp",
    }
    assert extensions[0].defines == {"ALWAYS": True, "SIZE": "4"}
