"""The kind ``source`` on Python files, and on whole projects."""

import json
import textwrap

import pytest
from readers import overloads_of, read_path
from sites import needs

HELPERS = """
    import torch
    from torch.library import Library as Lib, infer_schema

    NS = "my" + "lib"
    lib = Lib(NS, "FRAGMENT")
    kernel = torch.library.register_kernel

    def op(name=None, **options):
        def decorate(function):
            return torch.library.custom_op(f"{NS}::{name or function.__name__}", **options)(function)
        return decorate

    def direct(function, key="CPU"):
        name = function.__name__.lstrip("_")
        lib.define(name + infer_schema(function, mutates_args=()))
        lib.impl(name, function, dispatch_key=key)

    def unused(name):
        lib.define(name)

    def add_docs(target, text):
        target.__doc__ = text
"""
OPS = """
    from __future__ import annotations
    import typing as t
    from collections.abc import Sequence
    import torch
    from torch import Tensor
    from . import helpers
    from .helpers import NS, add_docs, kernel, lib, op

    EPS = 1e-5
    Sizes = t.Optional[Sequence[int]]

    @op(mutates_args={"out"}, device_types=["cpu", "cuda"])
    def scaled(x: Tensor, out: Tensor | None, sizes: Sizes = None, *, eps: float = EPS,
               mode: str = "a", dtype: torch.dtype = torch.half, by: int | float | bool = -1,
               ) -> tuple[Tensor, list[Tensor]]:
        "Scales the input."

    def _plain(xs: t.List[Tensor], masks: list[t.Optional[Tensor]]) -> None: ...
    helpers.direct(_plain)

    for bits in (4, 8):
        torch.library.define(f"{NS}::pack{bits}", "(Tensor x) -> Tensor", tags=torch.Tag.pointwise)

    @kernel("mylib::pack4", "cuda")
    def _(x):
        "Packs two values into a byte."

    torch.library.register_autograd("mylib::pack4", lambda ctx, grad: grad)

    def register():
        lib.define("late.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)")
    register()

    add_docs(torch.ops.mylib.pack8, "Packs one value into a byte.")

    def plain(xs, masks=()):
        "Does nothing at all."
        return torch.ops.mylib.plain(xs, masks)
"""


def write_package(folder, **more):
    files = {"__init__": "from . import ops", "helpers": HELPERS, "ops": OPS, **more}
    (folder / "mylib").mkdir()
    for name, text in files.items():
        (folder / f"mylib/{name}.py").write_text(textwrap.dedent(text))
    return sorted((folder / "mylib").iterdir())


def test_definitions_kernels_and_prose(tmp_path):
    library = read_path("source", *write_package(tmp_path), name="mylib")
    assert not library.problems
    found = overloads_of(library)
    assert {name: o.backends for name, o in found.items()} == {
        "late.out": (), "pack4": ("CUDA",), "pack8": (), "plain": ("CPU",), "scaled": ("CPU", "CUDA"),
    }  # fmt: skip
    assert (found["pack4"].autograd, found["pack4"].tags) == ("yes", ("pointwise",))
    assert {op.name: op.description.text for op in library.operators if op.description} == {
        "pack4": "Packs two values into a byte.",
        "pack8": "Packs one value into a byte.",
        "plain": "Does nothing at all.",
        "scaled": "Scales the input.",
    }


@needs("torch")
def test_schemas_are_those_that_torch_infers(site):
    write_package(site.docs)
    site.configure(
        {
            "mylib": {"kind": "torch", "probe": False},
            "files": {"kind": "source", "namespace": "mylib", "path": ["mylib"]},
        }
    )
    site.environment["PYTHONPATH"] = str(site.docs)

    def schemas(name):
        run = site.opdocs("show", name, "-c", site.docs, "--format", "json").passed()
        overloads = (o for op in json.loads(run.out)["operators"] for o in op["overloads"])
        return [(o["signature"], o["arguments"], o.get("returns")) for o in overloads]

    assert schemas("files") == schemas("mylib")


@pytest.mark.parametrize(
    "code",
    [
        "from .helpers import lib\nlib.define(load_schema())",
        "from .helpers import lib\nfor name in names(): lib.define(f'{name}(Tensor x) -> Tensor')",
        "from .helpers import op\n@op(mutates_args=())\ndef f(x: Opaque) -> None: ...",
        "import torch\nself.lib.define('f(Tensor x) -> Tensor')",
        "import torch.library\ndef broken(:",
    ],
)
def test_what_cannot_be_resolved_is_reported_and_nothing_is_run(tmp_path, code):
    bomb = f"\nopen({str(tmp_path / 'ran')!r}, 'w')"
    [problem] = read_path(
        "source", *write_package(tmp_path, odd=code + bomb), name="mylib"
    ).problems
    assert str(problem.location).endswith("odd.py:2")
    assert not (tmp_path / "ran").exists()


KERNEL = """
    /// Blurs an image.
    /// @param picture What to blur.
    Tensor blur_cuda(Tensor picture) {
      AT_DISPATCH_FLOATING_TYPES(picture.scalar_type(), "blur", [&] {});
    }
    TORCH_LIBRARY_FRAGMENT(mylib, m) { m.def("blur(Tensor x) -> Tensor"); }
    TORCH_LIBRARY_IMPL(mylib, CUDA, m) { m.impl("blur", &blur_cuda); }
"""


def test_a_build_follows_edits_and_stands_in_for_autodoc(site):
    site.write("src/blur.cu", KERNEL)
    site.configure(
        {"mylib": {"kind": "source", "path": "src"}}, 'extensions += ["sphinx.ext.autodoc"]'
    )
    site.page("index", ".. autofunction:: absent_module.nothing\n\n.. autofunction:: mylib.blur")
    [warning] = site.build().warnings
    assert "absent_module" in warning
    for words in "Blurs an image.", "What to blur.", "Declared by blur.cu:4, for x":
        assert words in site.text()
    site.write("src/blur.cu", KERNEL.replace("FLOATING", "INDEX"))
    assert (
        "| cuda | int32, int64 |"
        in site.opdocs("show", "mylib", "-c", site.docs, "--format", "markdown").out
    )


@needs("torch")
def test_a_live_source_gains_rows_and_hears_of_what_it_missed(site):
    site.write(
        "src/blur.cu", KERNEL + 'TORCH_LIBRARY_FRAGMENT(mylib, m) { m.def("gpu_only() -> ()"); }'
    )
    code = 'lib.define("blur(Tensor x) -> Tensor"); lib.impl("blur", torch.sin, "CPU")'
    site.library(code, path=["src"], probe=True)
    run = site.opdocs("show", "mylib", "-c", site.docs, "--format", "json")
    assert "mylib::gpu_only is defined here, but no import reached it" in run.err
    rows = json.loads(run.out)["operators"][0]["overloads"][0]["availability"]
    assert {device: row["evidence"] for device, row in rows.items()} == {
        "cuda": "declared",
        "cpu": "measured",
    }


def test_an_edit_to_a_function_that_was_passed_over_reaches_every_caller(site):
    def helper(parameters, dtype):
        return f"void need({parameters}) {{ TORCH_CHECK(x.scalar_type() == at::{dtype}); }}"

    kernels = "".join(f"Tensor {name}(Tensor x) {{ need(x, 1); return x; }}\n" for name in "fg")
    definitions = 'TORCH_LIBRARY(mylib, m) { m.def("f(Tensor x) -> Tensor"); m.def("g(Tensor x) -> Tensor"); }'
    registrations = 'TORCH_LIBRARY_IMPL(mylib, CPU, m) { m.impl("f", f); m.impl("g", g); }'
    site.write("src/ops.cpp", kernels + definitions + registrations)
    site.write("src/one.cpp", helper("Tensor x, int a, int b = 0", "kInt"))
    # After the edit both helpers fit the call, so neither one's dtype is certain.
    for parameters, supported in ("Tensor x", ["int32"]), ("Tensor x, int a", []):
        site.write("src/two.cpp", helper(parameters, "kLong"))
        run = site.opdocs(
            "show", "mylib", "--kind=source", "--path=docs/src", "--format=json"
        ).passed()
        rows = [
            op["overloads"][0]["availability"]["cpu"] for op in json.loads(run.out)["operators"]
        ]
        assert [row["supported"] for row in rows] == [supported, supported]


def test_the_author_hears_why_dtypes_are_unknown_and_the_page_does_not_guess(site):
    site.write(
        "src/blur.cpp",
        """\
        /// Blurs an image.
        at::Tensor blur(at::Tensor x) {
          return vendor_blur(x);
        }
        TORCH_LIBRARY(mylib, m) { m.def("blur(Tensor x) -> Tensor"); }
        TORCH_LIBRARY_IMPL(mylib, CPU, m) { m.impl("blur", blur); }
        """,
    )
    site.configure({"mylib": {"kind": "source", "path": "src"}})
    site.page("index", ".. autoop:: mylib::blur")
    reason = "blur.cpp:3: The call of 'vendor_blur' may refuse them."

    assert reason in site.build().passed().out
    assert "could not be determined" in site.text()
    assert "vendor_blur" not in site.text()
    shown = site.opdocs("show", "mylib", "-c", site.docs).passed().out
    assert reason in " ".join(shown.split())
