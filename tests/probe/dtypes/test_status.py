"""How operators run on a real out-of-tree device."""

import json

import pytest
from sites import DATA, needs

pytestmark = needs("torch")
NAMES = "neg", "sin", "cos", "erf", "trace", "exp", "negative", "square"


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
        "square": ("decomposed", "pow.Tensor_Scalar_out"),
    }
    assert rows["cos"]["suspect"] == ["float16"]
    assert ("float32" in rows["trace"]["supported"]) == (not refuses)


def test_a_kernel_for_quantized_tensors_is_not_lacking(site):
    run = site.opdocs("show", "aten::int_repr.out", "--format=json").passed()
    row = json.loads(run.out)["operators"][0]["overloads"][0]["availability"]["cpu"]
    assert (row["status"], row.get("needs")) == ("native", None)
