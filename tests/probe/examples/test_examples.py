"""The examples that measuring writes."""

import json
import subprocess
import sys

import pytest
from sites import ROOT, needs

pytestmark = needs("torch")
ATEN = (
    "nonzero",
    "conv2d",
    "cat",
    "topk",
    "embedding",
    "random_",
    "linalg_cholesky",
    "arange",
    "to",
    "empty_like",  # Its result is the same each time only if new memory is filled.
)


def examples(site, *arguments):
    run = site.opdocs("show", *arguments, "--format", "json").passed()
    return {
        operator["name"]: operator["overloads"][0]["availability"]["cpu"].get("example", "")
        for operator in json.loads(run.out)["operators"]
    }


@pytest.mark.skipif(sys.platform != "linux", reason="the script forks")
def test_atens_run_and_give_what_they_say(site):
    file = site.root / "aten.json"
    site.opdocs("snapshot", "aten", "-o", file, *(f"--include={name}" for name in ATEN)).passed()
    command = [sys.executable, ROOT / "benchmarks/run_examples.py", file]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert f"0 of {len(ATEN)} measured operators have no example" in run.stdout
    file.write_text(file.read_text().replace("float32, shape", "int8, shape"))
    assert subprocess.run(command, capture_output=True).returncode == 1


def test_an_example_names_its_imports_inputs_and_results(site):
    site.library("""
        lib.define("split(Tensor x, int at=1) -> (Tensor, Tensor)")
        lib.impl("split", lambda x, at=1: (x.new_zeros(2, 3), x.new_zeros(5).bool()), "CPU")
        lib.define("clear(Tensor(a!) x) -> ()")
        lib.impl("clear", lambda x: x.zero_() is None or None, "CPU")
    """)
    found = examples(site, "mylib", "-c", site.docs, "--probe")
    lines = found["split"].splitlines()
    assert lines[:2] == ["import torch", "import mylib"]
    assert lines[-3:] == [
        "result = torch.ops.mylib.split(x)",
        "# result[0]: float32, shape (2, 3)",
        "# result[1]: bool, shape (5,)",
    ]
    assert "\ntorch.ops.mylib.clear(x)\n# x: float32, shape" in found["clear"]


def test_there_is_none_for_a_kernel_that_reads_past_its_input_or_whose_shape_is_random(site):
    site.library("""
        def overrun(x):
            size = x.untyped_storage().nbytes() // x.element_size()
            return x.as_strided((size,), (1,), 0).sum()
        kernels = {
            "overrun": overrun,
            "ragged": lambda x: x.sum().repeat(int(torch.randint(1, 1000, ()))),
            "plain": lambda x: x.sum(),
        }
        for name, kernel in kernels.items():
            lib.define(f"{name}(Tensor x) -> Tensor")
            lib.impl(name, kernel, "CPU")
    """)
    found = examples(site, "mylib", "-c", site.docs, "--probe")
    assert [name for name, example in found.items() if example] == ["plain"]
