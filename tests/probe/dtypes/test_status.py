"""How operators run on a real out-of-tree device."""

import json

import pytest
from sites import DATA, needs

pytestmark = needs("torch")
NAMES = "neg", "sin", "cos", "erf", "trace", "exp", "negative", "square", "conv1d"


@pytest.mark.parametrize(("refuses", "without_kernel"), [("", "fallback"), ("1", "unsupported")])
def test_statuses(site, refuses, without_kernel):
    site.environment |= {"PYTHONPATH": str(DATA), "TINY_REFUSES": refuses}
    flags = (f"--include={name}" for name in NAMES)
    run = site.opdocs(
        "show", "aten", "--import=tiny_device", "--device=tiny", "--format=json", *flags
    )
    operators = json.loads(run.passed().out)["operators"]
    rows = {op["name"]: op["overloads"][0]["availability"]["tiny"] for op in operators}
    assert {name: (row["status"], *row.get("needs", ())) for name, row in rows.items()} == {
        "neg": ("native",),
        "sin": ("native",),
        "cos": ("native",),
        "erf": ("fallback",),
        "trace": (without_kernel,),
        "exp": (without_kernel,),
        "negative": ("decomposed",),
        "conv1d": ("unsupported",),
        "square": (without_kernel, "pow.Tensor_Scalar_out"),
    }
    assert rows["cos"]["suspect"] == ["float16"]
    assert ("float32" in rows["trace"]["supported"]) == (not refuses)


def test_a_kernel_for_quantized_tensors_is_not_lacking(site):
    run = site.opdocs("show", "aten::int_repr.out", "--format=json").passed()
    row = json.loads(run.out)["operators"][0]["overloads"][0]["availability"]["cpu"]
    assert (row["status"], row.get("needs")) == ("native", None)


AUTOGRAD_KERNELS = """
import tiny_device

def passes_on(x):
    with torch._C._AutoDispatchBelowAutograd():
        return torch.ops.mylib.passes_on(x)

def refuses(x):
    raise RuntimeError("not today")

def gives_up(x):
    with torch._C._AutoDispatchBelowAutograd():
        return tiny_device.upload(torch.ops.aten._to_cpu([x])[0].neg())

def works(x):
    return x.neg()

for kernel in passes_on, refuses, gives_up, works:
    lib.define(f"{kernel.__name__}(Tensor x) -> Tensor")
    lib.impl(kernel.__name__, torch.neg, "CPU")
    lib.impl(kernel.__name__, kernel, "AutogradPrivateUse1")
"""


@pytest.mark.parametrize(("refuses", "without_kernel"), [("", "fallback"), ("1", "unsupported")])
def test_an_autograd_kernel_runs_before_the_fallback(site, refuses, without_kernel):
    site.write("tiny_device.py", (DATA / "tiny_device.py").read_text())
    site.library(AUTOGRAD_KERNELS, probe={"devices": ["tiny"]})
    site.environment["TINY_REFUSES"] = refuses
    run = site.opdocs("show", "mylib", "-c", site.docs, "--format=json")
    operators = json.loads(run.passed().out)["operators"]
    rows = {op["name"]: op["overloads"][0]["availability"]["tiny"] for op in operators}
    assert {name: row.get("status") for name, row in rows.items()} == {
        "works": "native",
        "gives_up": "fallback",
        "passes_on": without_kernel,
        "refuses": None,
    }
    assert "float32" in rows["works"]["supported"]
