"""``opdocs record``, and measuring with what it kept."""

import json
import sys

import pytest
from sites import needs

pytestmark = needs("torch")

# No search guesses the key, so a row can only come from a recorded call.
LIBRARY = """
    def locked(x, key):
        assert key == 499500 and x.dtype in (torch.float32, torch.float64)
        return x * 2
    for name in "forward", "gradient", "inner", "in_child":
        lib.define(name + "(Tensor x, int key) -> Tensor")
        lib.impl(name, locked, "CPU")
    lib.define("composite(Tensor x, int key) -> Tensor")
    lib.impl("composite", lambda x, key: torch.ops.mylib.inner(x, key), "CompositeImplicitAutograd")
    torch.library.register_autograd(
        "mylib::forward", lambda ctx, grad: (torch.ops.mylib.gradient(grad, 499500), None)
    )
"""
TESTS = """
    import subprocess, sys
    import pytest, torch, mylib

    def test_backward():
        x = torch.ones(5, 5, requires_grad=True)
        torch.ops.mylib.forward(x, 499500).sum().backward()
        assert x.grad.eq(2).all()

    def test_composite():
        assert torch.ops.mylib.composite(torch.ones(20), key=499500).eq(2).all()

    def test_an_invalid_call():
        with pytest.raises(AssertionError):
            torch.ops.mylib.composite(torch.ones(4, 4), 7)

    def test_child():
        code = "import torch, mylib; torch.ops.mylib.in_child(torch.rand(6, 3), 499500)"
        subprocess.run([sys.executable, "-c", code], check=True)
"""


def record(site, *command):
    site.environment["PYTHONPATH"] = str(site.docs)
    return site.opdocs("record", "mylib", "-o", "docs/mylib.calls", "--", sys.executable, *command)


def calls(site):
    return json.loads((site.docs / "mylib.calls").read_text())["calls"]


def rows(site):
    run = site.opdocs("show", "mylib", "-c", site.docs, "--format", "json")
    operators = json.loads(run.out)["operators"]
    return run, {op["name"]: op["overloads"][0]["availability"]["cpu"] for op in operators}


@needs("xdist")
def test_a_test_run_gives_each_operator_a_row(site):
    site.library(LIBRARY, probe={"calls": ["mylib.calls"]})
    site.write("test_mylib.py", TESTS)
    run = record(site, "-m", "pytest", "-n", "1", "-q", "docs/test_mylib.py").passed()
    assert "4 passed" in run.out
    assert {call["arguments"]["key"] for call in calls(site)} == {499500}
    supported = {name: row["supported"] for name, row in rows(site)[1].items()}
    names = "forward", "gradient", "composite", "inner", "in_child"
    assert supported == {name: ["float32", "float64"] for name in names}


def test_a_second_recording_merges_and_a_failure_is_passed_on(site):
    site.library(LIBRARY)
    call = "import torch, mylib; torch.ops.mylib.{}(torch.rand({}), 499500); exit({})"
    record(site, "-c", call.format("inner", "1000", 0)).passed()
    again = "import torch, mylib; torch.ops.mylib.inner(torch.rand(20), 499500); "
    assert record(site, "-c", again + call.format("forward", "3, 9", 5)).status == 5
    shapes = {call["operator"]: call["arguments"]["x"]["shape"] for call in calls(site)}
    assert (len(calls(site)), shapes) == (2, {"forward": [3, 9], "inner": [20]})


def test_a_call_that_no_longer_fits_is_reported_and_searched_for(site):
    code = 'lib.define("double(Tensor x) -> Tensor"); lib.impl("double", lambda x: x + x, "CPU")'
    site.library(code, probe={"calls": ["mylib.calls"]})
    call = {"operator": "double", "arguments": {"old": 1}, "kind": "", "size": 1}
    head = '{"format": 1, "namespace": "mylib", "calls": [\n'
    site.write("mylib.calls", head + json.dumps(call) + "\n]}")
    site.summary("mylib::*")
    [warning] = (line for line in site.build().warnings if "mylib.calls" in line)
    assert "mylib.calls:2" in warning
    assert "no argument 'old'" in warning
    assert "float32" in rows(site)[1]["double"]["supported"]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("my notes", "no file of recorded calls"),
        ('{"format": 3, "calls": []}', "upgrade"),
        ('{"format": 1, "namespace": "other", "calls": []}', "'other'"),
    ],
)
def test_another_file_is_left_alone(site, text, phrase):
    path = site.write("mylib.calls", text)
    record(site, "-c", "open('ran', 'w')").refused("mylib.calls", phrase)
    assert path.read_text() == text
    assert not (site.root / "ran").exists()


def test_a_command_without_calls_writes_nothing(site):
    assert "no call" in record(site, "-c", "pass").err
    assert not (site.docs / "mylib.calls").exists()


def test_a_recorded_short_cut_does_not_stand_for_the_kernel(site):
    code = """
        def blur(x, size):
            assert size == 1 or (size == 4321 and x.dtype == torch.float32), "dtype"
            return x.clone() if size == 1 else x / size
        lib.define("blur(Tensor x, int size) -> Tensor")
        lib.impl("blur", blur, "CPU")
    """
    site.library(code, probe={"calls": ["mylib.calls"]})
    script = "import torch, mylib; [torch.ops.mylib.blur(torch.rand(20), n) for n in (1, 4321)]"
    record(site, "-c", script).passed()
    assert rows(site)[1]["blur"]["supported"] == ["float32"]


def test_a_dict_is_replayed_without_its_private_parts(site):
    code = """
        def total(parts, options):
            assert len(parts) == 4 and parts["left"].is_floating_point()
            return sum(parts.values())
        lib.define("total(Dict(str, Tensor) parts, Dict(str, str[]) options) -> Tensor")
        lib.impl("total", total, "CompositeImplicitAutograd")
    """
    site.library(code, probe={"calls": ["mylib.calls"]})
    script = """
import torch, mylib
parts = {key: torch.rand(4, 5) for key in ("left", "zebedee", "my own key", "your own key")}
torch.ops.mylib.total(parts, {"password": ["hunter"], "left": ["zebedee"]})
"""
    record(site, "-c", script).passed()
    stored = (site.docs / "mylib.calls").read_text()
    assert "hunter" not in stored and "own key" not in stored
    run, found = rows(site)
    row = found["total"]
    assert {"float16", "float64"} <= set(row["supported"]) and "int8" in row["unsupported"]
    assert "'left': T[4, 5], 'example': T[4, 5]" in row["call"]
    assert "'left': torch.rand(" in row["example"]
    assert "zebedee" not in json.dumps(row)
    [operator] = json.loads(run.out)["operators"]
    assert operator["overloads"][0]["differentiable"] == ["parts"]


SCRIPTED = """
import io, torch, mylib

@torch.jit.script
def function(x: torch.Tensor):
    return torch.ops.mylib.composite(x, 499500), torch.ops.mylib.pieces(x)

class Module(torch.nn.Module):
    def forward(self, x):
        return torch.ops.mylib.forward(x + 1, 499500)

x = torch.ones(20, requires_grad=True)
saved = io.BytesIO(torch.jit.script(Module()).save_to_buffer())
torch.jit.load(saved)(x).sum().backward()
assert x.grad.eq(2).all()
assert all(function(x.detach())[0].eq(2).all() for _ in range(3))
"""


def test_torchscripts_calls_are_kept_or_reported(site):
    pieces = """
    lib.define("pieces(Tensor x) -> Tensor[]")
    lib.impl("pieces", lambda x: [x + 1], "CPU")
    """
    site.library(LIBRARY + pieces)
    run = record(site, site.write("scripted.py", SCRIPTED))
    assert run.status == 0, run.err
    assert {call["operator"] for call in calls(site)} == {
        "composite",
        "inner",
        "forward",
        "gradient",
    }
    assert "because TorchScript calls it, and it returns a list of tensors: pieces" in run.err


def test_what_is_left_out_is_reported_by_overload_and_cause(site):
    code = """
        for name in "large", "sub", "fails", "turn":
            lib.define(name + ".x(Tensor x, Scalar s) -> Tensor")
            lib.impl(name + ".x", lambda x, s: x.reshape(2, -1) * s, "CPU")
    """
    site.library(code)
    script = """
import contextlib, torch, mylib
class Special(torch.Tensor): pass
ops = torch.ops.mylib
ops.large(torch.ones(5_000_000), 2)
ops.sub(torch.ones(4).as_subclass(Special), 2)
ops.turn(torch.ones(4), 2j)
ops.turn(torch.ones(4), 2)
with contextlib.suppress(RuntimeError):
    ops.fails(torch.ones(3), 2)
"""
    assert record(site, "-c", script).passed().err.splitlines()[-5:] == [
        "opdocs: left out, because the call raised an error: fails.x",
        "opdocs: left out, because the tensors have over 4,194,304 elements: large.x",
        "opdocs: left out, because a tensor is of the subclass Special: sub.x",
        "opdocs: left out, because an argument has the type complex: turn.x",
        "opdocs: no call was kept of: fails.x, large.x, sub.x",
    ]
