"""Measuring real operators, through the command line."""

import contextlib
import json
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from sites import DATA, needs

from sphinxext_opdocs.model import dtypes

pytestmark = needs("torch")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")


def measure(site, *arguments):
    run = site.opdocs("show", *arguments, "--format", "json").passed()
    return {
        f"{operator['name']}.{overload['name']}".rstrip("."): overload
        for operator in json.loads(run.out)["operators"]
        for overload in operator["overloads"]
    }


def common(overload, key="supported"):
    return set(overload["availability"]["cpu"][key]) & set(dtypes.COMMON)


def processes_using(folder):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [file] * (str(folder).encode() in file.read_bytes())
    return found


@pytest.fixture
def scratch(site):
    folder = site.root / "tmp"
    folder.mkdir()
    site.environment["TMPDIR"] = str(folder)
    return folder


@on_linux
@pytest.mark.parametrize("no_fork", ["", "1"])
def test_awkward_operators(site, scratch, no_fork):
    shutil.copy(DATA / "awkward_ops.py", site.root)
    site.environment |= {"OPDOCS_NO_FORK": no_fork, "TRIPWIRE": str(site.root / "called")}
    # Without fork each crash costs an import of torch.
    skipped = ["--exclude", "aborts_first"] if no_fork else []
    found = measure(site, "awkward", "--import", "awkward_ops", "--timeout", "2", *skipped)

    sys.path.append(str(DATA))
    from awkward_ops import EXPECTED

    assert len(found) == len(EXPECTED) - bool(no_fork)
    for name, overload in found.items():
        yes, no = common(overload), common(overload, "unsupported")
        assert (name, yes, set(dtypes.COMMON) - yes - no) == (name, *EXPECTED[name])
    assert found["lookup"]["availability"]["cpu"]["varied"] == ["a"]
    assert found["index_first"]["availability"]["cpu"]["varied"] == ["q"]
    assert "SIGABRT" in found["aborts"]["availability"]["cpu"]["errors"]["int16"]
    assert "'samples'" in found["saves"]["availability"]["cpu"]["advice"]
    assert {path.name for path in site.root.iterdir()} == {"awkward_ops.py", "cache", "docs", "tmp"}
    assert not list(scratch.iterdir())
    assert not processes_using(scratch)


def test_aten_traps(site):
    names = "add_ igamma floor_divide upsample_bicubic2d stft cudnn_convolution tril_indices linear one_hot"
    found = measure(site, "aten", *(f"--include={name}" for name in names.split()))
    assert (found["igamma"]["autograd"], found["igamma"]["differentiable"]) == ("yes", ["other"])
    assert found["floor_divide"]["autograd"] == "no"
    assert found["linear"]["differentiable"] == ["input", "weight", "bias"]
    assert common(found["upsample_bicubic2d"]) == {"uint8", *dtypes.FLOATS}
    assert common(found["stft"]) == {"float32", "float64", *dtypes.COMPLEX}
    assert common(found["tril_indices"]) == {"int32", "int64"}
    assert common(found["add_.Scalar"]) == set(dtypes.COMMON)
    assert common(found["one_hot"]) == {"int64"}
    assert found["cudnn_convolution"]["availability"]["cpu"]["no_kernel"]
    shown = site.opdocs("show", "aten::igamma").passed()
    assert "not implemented for '<dtype>'" in shown.out
    assert "measuring" not in shown.err


def test_autograd_of_custom_operators(site):
    site.library(
        """
        @torch.library.custom_op("mylib::no_formula", mutates_args=())
        def no_formula(x: Tensor) -> Tensor:
            return x * 2
        @torch.library.custom_op("mylib::first_only", mutates_args=())
        def first_only(x: Tensor, y: Tensor) -> Tensor:
            return x + y
        first_only.register_autograd(lambda ctx, grad: (grad, None))
        lib.define("only_warns(Tensor x) -> Tensor")
        lib.impl("only_warns", lambda x: x * 2, "CPU")
    """,
        probe=True,
    )
    found = measure(site, "mylib", "-c", site.docs)
    assert {name: overload["autograd"] for name, overload in found.items()} == {
        "no_formula": "no",
        "first_only": "yes",
        "only_warns": "unknown",
    }
    assert found["first_only"]["differentiable"] == ["x"]


def test_samples_skip_and_devices(site):
    probe = {
        "samples": "mylib.samples",
        "skip": ["mylib::skipped"],
        "devices": ["cpu", "meta", "cuda:7"],
    }
    site.library(
        """
        def locked(x, key):
            assert key == sum(range(1000)) and x.is_floating_point()
            return x.clone()
        for name in "locked", "bad_sample", "skipped", "unsampled":
            lib.define(name + "(Tensor x, int key) -> Tensor")
            lib.impl(name, locked if name != "unsampled" else lambda x, key: x.clone(), "CompositeExplicitAutograd")
        def samples(operator, device, dtype):
            if operator == "mylib::locked" and dtype != torch.int8:
                return [(torch.ones(2, device=device).to(dtype), 499500)]
            if operator == "mylib::bad_sample":
                return [{"x": torch.ones(2, device=device).to(dtype), "key": 0}]
    """,
        probe=probe,
    )
    found = measure(site, "mylib", "-c", site.docs)
    assert common(found["locked"]) == set(dtypes.FLOATS)
    assert common(found["locked"], "unsupported") == set(dtypes.COMMON) - {*dtypes.FLOATS, "int8"}
    assert common(found["unsampled"]) == set(dtypes.COMMON)
    for name in "bad_sample", "skipped":
        assert common(found[name]) == common(found[name], "unsupported") == set()
    rows = found["locked"]["availability"]
    assert rows["cpu"]["call"] == "locked(x=T[2], key=499500)"
    assert "float32" in rows["meta"]["supported"]
    assert rows["cuda:7"]["supported"] == rows["cuda:7"]["unsupported"] == []


@on_linux
def test_ctrl_c_stops_at_once_and_keeps_what_was_measured(site, scratch):
    reached, calls = site.root / "reached", site.root / "calls"
    site.library(
        f"""
        import os, time
        def quick(x):
            open({str(calls)!r}, "a").write("x")
            return x.clone()
        def slow(x):
            if not os.path.exists({str(reached)!r}):
                open({str(reached)!r}, "w").close()
                time.sleep(600)
            return x.clone()
        for name, kernel in ("a", quick), ("b", slow):
            lib.define(name + "(Tensor x) -> Tensor")
            lib.impl(name, kernel, "CPU")
    """,
        probe={"timeout": 500},
    )
    default_handler = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    process = site.start(
        "sphinxext_opdocs", "show", "mylib", "-c", site.docs, preexec_fn=default_handler
    )
    while not reached.exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    err = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in err) == (130, False)
    assert not list(scratch.iterdir())
    before = calls.read_text()
    assert common(measure(site, "mylib", "-c", site.docs)["b"]) == set(dtypes.COMMON)
    assert calls.read_text() == before
    assert not processes_using(scratch)


def test_a_snapshot_builds_the_same_pages_without_torch(site):
    site.library(
        '''
        @torch.library.custom_op("mylib::soft", mutates_args=())
        def soft(x: Tensor, dim: int = 0) -> Tensor:
            """Softens.

            Args:
                x: The input.
            """
            return x.softmax(dim)
    ''',
        probe=True,
    )
    site.summary("mylib::*", more=".. opmatrix::\n\n   mylib::*")
    site.build().passed()
    live = {path: path.read_text() for path in site.out.rglob("*.html")}
    snapshot = ("snapshot", "mylib", "-c", site.docs, "-o", site.docs / "ops.json")
    assert site.opdocs(*snapshot, "--check").status == 1
    site.opdocs(*snapshot).passed()
    site.opdocs(*snapshot, "--check").passed()
    assert site.opdocs(*snapshot, "--check", "--version", "2").status == 1
    assert str(site.root) not in (site.docs / "ops.json").read_text()

    shutil.rmtree(site.out)
    site.write("torch.py", "raise ImportError")
    site.configure({"mylib": {"kind": "snapshot", "path": "ops.json"}})
    site.build().passed()
    assert {path: path.read_text() for path in site.out.rglob("*.html")} == live


def test_one_line_gives_an_autodoc_site_dtype_tables(site):
    site.configure(
        None, "opdocs_autodoc_tables = True", ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
    )
    site.page("index", ".. autofunction:: torch.bitwise_not\n\n.. autofunction:: torch.is_tensor")
    site.build().passed()
    operator, other = site.html().select("dl.py.function")
    assert (len(operator.select("td.op-yes")), other.select("table")) == (6, [])
    assert site.build().passed().read == set()


def test_a_skipped_overload_is_not_called_for_its_out_form(site):
    found = measure(site, "aten::abs", "--skip", "abs.default")
    assert [common(overload) for overload in found.values()] == [set(), set()]
