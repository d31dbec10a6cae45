"""Real torch operators, from declaration to page and warning."""

import shutil
import subprocess
import sys

import pytest
from sites import dtype_marks, needs, rows, text_of

pytestmark = needs("torch")

SHIFT = """
@torch.library.custom_op("mylib::shift", mutates_args=())
def shift(x: Tensor, by: int = 1) -> Tensor:
    {docstring}
    return x + by
"""


def test_aten_needs_no_settings(site):
    site.summary("aten::add", "aten::mse_loss", options=())
    site.build("-n").passed()
    add, mse_loss = site.html().select("dl.operator")
    assert text_of(add.dt).startswith("aten::add / add_")
    assert ["alpha keyword-only", "Scalar number", "1", "the multiplier for other."] in rows(add)
    assert len(add.select("table.op-arguments")) == 2
    assert rows(mse_loss)[2][:3] == ["reduction", "int", "Mean"]
    device, marks = dtype_marks(mse_loss)[0]
    assert (device, marks["float32"], marks["int64"]) == ("cpu", "yes", "no")
    assert "Differentiable in self, target" in text_of(mse_loss)


def test_the_gate_holds_until_a_docstring_is_added(site):
    site.library(SHIFT.format(docstring=""))
    site.summary("mylib::*")
    first = site.build()
    [warning] = first.warnings
    assert first.status == 1
    assert "mylib.py:5: WARNING: mylib::shift is undocumented" in warning
    assert rows(site.html("gen/mylib.shift")) == [
        ["x", "Tensor", "required"],
        ["by", "SymInt int", "1"],
    ]
    for again in site.build(), site.build("-j", "2"), site.build("-E", "-j", "2"):
        assert (again.status, again.warnings) == (1, [warning])
    site.library(SHIFT.format(docstring='"""Move it along."""'))
    site.build().passed()
    assert "Move it along." in site.text("gen/mylib.shift")


def test_an_unchanged_rebuild_reads_and_imports_nothing(site):
    log = site.root / "imports"
    site.library(
        f"open({str(log)!r}, 'a').write('x')" + SHIFT.format(docstring='"Moves."'), probe=True
    )
    with (site.docs / "conf.py").open("a") as conf:
        conf.write(
            "def forbid(event, arguments):\n"
            "    if os.environ.get('WARM') and event == 'subprocess.Popen': os._exit(9)\n"
            "    if event == 'import' and arguments[0] == 'torch': os._exit(8)\n"
            "sys.addaudithook(forbid)\n"
        )
    site.summary("mylib::*")
    assert site.build().passed().read == {"index", "gen/mylib.shift"}
    imports = log.read_text()
    site.environment["WARM"] = "1"
    assert site.build().passed().read == set()
    assert log.read_text() == imports


def test_the_cache_sees_files_and_variables_that_the_library_reads(site):
    site.library(
        """
        import os, pathlib
        lib.define(pathlib.Path(__file__).with_name("schema.txt").read_text())
        if os.getenv("WITH_EXTRA"):
            lib.define("extra(Tensor x) -> Tensor")
    """,
        check="none",
    )
    site.summary("mylib::*")
    for name, variable, expected in [
        ("a", "", ["a"]),
        ("b", "", ["b"]),
        (None, "1", ["b", "extra"]),
    ]:
        if name:
            site.write("schema.txt", f"{name}(Tensor x) -> Tensor")
        site.environment["WITH_EXTRA"] = variable
        site.build().passed()
        assert site.generated() == [f"mylib.{name}" for name in expected]


def test_each_place_that_prose_can_come_from(site):
    site.library(
        """
        for name in "wrapped in_rst in_md in_body by_hand assigned bare empty_entry".split():
            lib.define(name + "(Tensor x) -> Tensor")
        torch.ops.mylib.assigned.__doc__ = "From an assignment."
        def wrapped(x):
            '''From a wrapper.

            Args:
                x: Wrapped input.
            '''
    """,
        python=["mylib"],
        descriptions="about",
    )
    site.write("about/in_rst.rst", "From *rst*.")
    site.write("about/in_md.md", "From `Markdown`.")
    site.summary(
        "mylib::*",
        more="""
        .. autoop:: mylib::in_body

           From a body.

        .. py:function:: torch.ops.mylib.by_hand(x)

           From a hand.

        .. py:function:: mylib.empty_entry(x)
    """,
    )
    run = site.build()
    assert [w.split("WARNING: ")[1].split()[0] for w in run.warnings] == [
        "mylib::bare",
        "mylib::empty_entry",
    ]
    assert "mylib.py:6:" in run.warnings[0]
    assert dict(rows(site.html(), "table.op-summary")) == {
        "assigned": "From an assignment.",
        "bare": "",
        "by_hand": "From a hand.",
        "empty_entry": "",
        "in_body": "From a body.",
        "in_md": "From Markdown.",
        "in_rst": "From rst.",
        "wrapped": "From a wrapper.",
    }
    assert site.generated() == [
        f"mylib.{n}" for n in ["assigned", "bare", "in_md", "in_rst", "wrapped"]
    ]
    assert site.html().select_one('table a[href="#torch.ops.mylib.by_hand"]')
    assert rows(site.html("gen/mylib.wrapped"))[0][3] == "Wrapped input."
    assert not (site.out / "about").exists()


def test_declarations_are_shown_as_written(site):
    site.library(
        """
        lib.define("add_(Tensor(a!) self, int from_) -> Tensor(a!)")
        lib.define("__iand__(Tensor(a!) self) -> Tensor(a!)")
        lib.define("f(Tensor(a -> *) x, *, int k=1) -> Tensor(a)[]")
        lib.define("g(Tensor x) -> Tensor")
        lib.define("g.dtype(Tensor x, ScalarType t) -> Tensor")
        lib.define('''h(str a="a<b'c", int b=0, str c="", float d=1e-9, int r=Mean) -> ()''')
        lib.define("Relu(Tensor x) -> Tensor")
        lib.define("relu(Tensor x) -> Tensor")
        lib.define("index(Tensor x) -> Tensor")
        @torch.library.custom_op("mylib::cast", mutates_args=())
        def cast(x: Tensor, to: torch.dtype = torch.bfloat16, eps: float = 0.1) -> Tensor: ...
    """,
        check="none",
        private=True,
    )
    site.summary("mylib::*")
    site.build("-n").passed()
    assert len({name.lower() for name in site.generated()}) == 9
    assert "add_(Tensor(a!) self, int from_) -> Tensor(a!)" in site.text("gen/mylib.add_")
    assert "__iand__(Tensor(a!) self)" in site.text("gen/mylib.__iand__")
    assert "f(Tensor(a -> *) x, *, int k=1)" in site.text("gen/mylib.f")
    assert len(site.html("gen/mylib.g").select(".op-signature")) == 2
    assert ["t", "ScalarType torch.dtype", "required"] in rows(site.html("gen/mylib.g"))
    assert [r[2] for r in rows(site.html("gen/mylib.h"))] == ['"a<b\'c"', "0", '""', "1e-9", "Mean"]
    assert [r[2] for r in rows(site.html("gen/mylib.cast"))] == ["required", "bfloat16", "0.1"]


@pytest.mark.skipif(not shutil.which("g++") or sys.platform != "linux", reason="needs g++ on Linux")
def test_an_operator_defined_in_cpp(site):
    import torch

    source = site.write(
        "ops.cpp",
        """
        #include <torch/library.h>
        TORCH_LIBRARY(mylib, m) {
          m.def("known(Tensor x, int reduction=Mean, ScalarType t=long, float e=0.1) -> Tensor");
          m.def("bare(Tensor x) -> Tensor");
        }
    """,
    )
    home = torch.__path__[0]
    flags = ["-std=c++20", "-shared", "-fPIC", f"-I{home}/include", f"-L{home}/lib"]
    subprocess.run(
        ["g++", *flags, source, "-o", site.docs / "ops.so", "-lc10", "-ltorch_cpu"], check=True
    )
    site.configure({"mylib": {"kind": "torch", "libraries": ["ops.so"], "descriptions": "about"}})
    site.write("about/known.rst", "Compiled.")
    site.summary("mylib::*")
    [warning] = site.build().warnings
    assert "ops.cpp:4: WARNING: mylib::bare" in warning
    assert [r[2] for r in rows(site.html("gen/mylib.known"))] == [
        "required",
        "Mean",
        "int64",
        "0.1",
    ]
    assert "No dense kernel for cpu" in site.text("gen/mylib.known")


def test_mocked_imports_do_not_fool_a_source(site):
    site.library(SHIFT.format(docstring=""))
    site.configure(
        {"mylib": {"kind": "torch", "probe": False}},
        "autodoc_mock_imports = ['torch']",
        ["sphinx.ext.autodoc"],
    )
    site.write("other.py", "import torch\ndef helper():\n    'Helps.'")
    site.summary("mylib::*", more=".. autofunction:: other.helper")
    [warning] = site.build().warnings
    assert "mylib::shift is undocumented" in warning


def test_autodoc_does_not_pass_off_torchs_class_docstring(site):
    site.library(SHIFT.format(docstring=""))
    site.configure({"mylib": {"kind": "torch", "probe": False}}, "", ["sphinx.ext.autodoc"])
    site.summary("mylib::*", more=".. autofunction:: mylib.shift")
    [warning] = site.build().warnings
    assert "mylib::shift is undocumented" in warning
    assert "CustomOpDef" not in site.text()
    assert site.generated() == []


def test_a_fault_in_a_docstring_is_reported_at_its_line(site):
    site.library(SHIFT.format(docstring='"""Fine.\n\n    Not *fine here.\n    """'))
    site.summary("mylib::*")
    [warning] = site.build().warnings
    assert "mylib.py:9: WARNING: Inline emphasis" in warning


@pytest.mark.parametrize(
    ("code", "phrases"),
    [
        ("raise RuntimeError('no GPU')", ["mylib.py:4", "no GPU", "'import' setting"]),
        ("import os; os.abort()", ["conf.py:4", "SIGABRT", "import mylib"]),
        ("import sys; sys.exit(0)", ["mylib.py:4", "SystemExit"]),
        ("", ["no operator in the namespace 'mylib'", "Set 'import'", "aten"]),
        ("lib.define('_hidden() -> ()')", ["left out", "'private': True"]),
    ],
)
def test_a_library_that_gives_nothing_is_an_error(site, code, phrases):
    site.library(code)
    site.page("index", "No directive at all.")
    site.build().refused(*phrases)


@needs("onnxruntime")
def test_the_example_site(site):
    site.copy_examples()
    site.build("-n").passed()
    assert "cpu: unknown" not in text_of(site.html().select_one("table.op-summary"))
    marks = dict(dtype_marks(site.html("generated/tinyvision.adjust_gamma")))["cpu"]
    assert [name for name, answer in marks.items() if answer == "yes"] == [
        "float16",
        "bfloat16",
        "float32",
        "float64",
    ]
