"""Write random Triton kernels, and hold their declared cells against Triton's compiler.

    python benchmarks/triton_kernels.py --seed 1 --count 200     # torch and triton, but no GPU

Each launch is compiled for an A100 and not run. The status is 1 if a declared cell is wrong.
"""

# ruff: noqa: E501

import argparse
import contextlib
import importlib
import io
import random
import re
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from sphinxext_opdocs.sources import kinds

HEADER = """\
import torch
import triton
import triton.language as tl

library = torch.library.Library("generated", "FRAGMENT")

@triton.jit
def squared(value):
    return value * value
"""
KERNEL = """
@triton.jit
def kernel_{n}(x_ptr, y_ptr, out_ptr, n, scale, FLAG: tl.constexpr, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)[:, None] * BLOCK + tl.arange(0, BLOCK)[None, :]
    a = tl.load(x_ptr + at, mask=at < n, other=0)<conversion>
    b = tl.load(y_ptr + at, mask=at < n, other=0.0)<conversion>
    <statement>
    <statement>
    tl.store(out_ptr + at, <value>, mask=at < n)

def launch_{n}(x, flag):
    <check>
    out = torch.empty_like(x)
    kernel_{n}[(1,)](x, x.clone(), out, x.numel(), 0.5, FLAG=flag, BLOCK=16, num_warps=4)
    return out
library.define("launch_{n}(Tensor x, bool flag) -> Tensor")
library.impl("launch_{n}", launch_{n}, "CUDA")
"""
TEMPLATES = {
    "dtype": ["float32", "float32", "float16", "bfloat16", "float64", "int32", "int64", "int8"],
    "conversion": ["", ".to(tl.<dtype>)"],
    "check": ["pass", "assert x.dtype in (torch.<dtype>, torch.<dtype>, torch.<dtype>, torch.uint8, torch.bool)"],
    "block": ["a", "b"],
    "math": "exp exp2 log log2 sin cos sqrt rsqrt sigmoid erf floor ceil abs zeros_like".split(),
    "operator": "+ - * / // % & | ^ << >>".split(),
    "reduction": ["sum", "max", "min", "argmax"],
    "value": [
        "<block>", "(<value> <operator> <value>)", "(<block> <operator> <block>)", "(<block> <operator> 2)",
        "(0.5 * <value>)", "(<value> * scale)", "(<value> + n)", "(-<block>)", "(~<block>)", "tl.<math>(<value>)",
        "tl.where(<block> > 0, <value>, 0.0)", "tl.where(at < n, <value>, <value>)", "tl.maximum(<value>, <value>)",
        "tl.minimum(<block>, 1)", "(<block> + tl.<reduction>(<value>, axis=1)[:, None])", "tl.cumsum(<value>, 1)",
        "tl.dot(<block>, <block>)", "tl.trans(<value>)", "squared(<value>)", "<value>.to(tl.<dtype>)",
        "<value>.to(<block>.dtype)", "tl.cast(<value>, x_ptr.dtype.element_ty)", "tl.load(x_ptr + <value>)",
        "tl.full((BLOCK, BLOCK), 1, dtype=x_ptr.dtype.element_ty)", "(<block> * (at < n))", "tl.clamp(<value>, -1.0, 1.0)",
        "tl.fma(<block>, <block>, <block>)",
    ],
    "statement": [
        "a = <value>", "b = <value>",
        "for _ in range(n):\n        a += <value>",
        "for _ in tl.static_range(2):\n        b = <value>",
        "total = 0.0\n    for _ in tl.range(0, n, BLOCK):\n        total += tl.sum(<value>)\n    a = a + total",
        "total = tl.zeros((BLOCK, BLOCK), tl.<dtype>)\n    for _ in range(2):\n        total = tl.maximum(total, <value>)\n    b = total",
        "if n > 7:\n        a = <value>",
        "if n > 7:\n        b = <value>\n    else:\n        b = <value>",
        "if n > 7:\n        return",
        "if FLAG:\n        a = <value>\n    else:\n        b = <value>",
        "if <block>.dtype == tl.<dtype>:\n        a = <value>",
        "tl.static_assert(<block>.dtype != tl.<dtype>)",
        "tl.static_assert(x_ptr.dtype.element_ty.is_floating() or FLAG)",
        "tl.atomic_add(out_ptr + at, <value>)",
    ],
}  # fmt: skip


class Compiled(Exception):
    """The kernel's types have been checked. The later stages take far longer."""


def filled(template: str, chance: random.Random, depth: int = 0) -> str:
    def fill(slot: re.Match[str]) -> str:
        kind = "block" if slot[1] == "value" and depth > 2 else slot[1]
        return filled(chance.choice(TEMPLATES[kind]), chance, depth + 1)

    return re.sub(r"<([a-z]+)>", fill, template)


def compile_instead_of_launching(*, is_full: bool) -> None:
    gpu = SimpleNamespace(
        get_current_target=lambda: GPUTarget("cuda", 80, 32),
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
    )
    triton.runtime.driver.set_active(gpu)
    run, make_ir = triton.JITFunction.run, ASTSource.make_ir

    def only_compile(self, *arguments, warmup, **keywords):
        with contextlib.suppress(Compiled):
            run(self, *arguments, warmup=True, **keywords)

    def only_check_types(self, *arguments):
        make_ir(self, *arguments)
        raise Compiled

    triton.JITFunction.run = only_compile
    if not is_full:
        ASTSource.make_ir = only_check_types


def compiles(launch, dtype: str) -> bool:
    for flag in (True, False):
        with contextlib.suppress(Exception), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            launch(torch.ones(16, 16, dtype=getattr(torch, dtype)), flag)
            return True
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200, help="how many kernels to write")
    parser.add_argument("--full", action="store_true", help="compile down to machine code")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    sources = [filled(KERNEL.format(n=number), chance) for number in range(options.count)]
    compile_instead_of_launching(is_full=options.full)

    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "generated.py")
        file.write_text(HEADER + "".join(sources))
        spec = kinds.KINDS["source"].spec(name="generated", kind="source", paths=(file,))
        with contextlib.redirect_stdout(io.StringIO()):
            operators = kinds.read(spec).operators
        sys.path.insert(0, folder)
        module = importlib.import_module("generated")
        for operator in operators:
            [row] = operator.overloads[0].availability
            launch = getattr(module, operator.name)
            taken = {dtype for dtype in row.answered if compiles(launch, dtype)}
            wrong = taken.symmetric_difference(row.supported)
            # The reader takes for granted that an operator works at all.
            if wrong and not any(compiles(launch, dtype) for dtype in TEMPLATES["dtype"]):
                tally["kernels that never compile, but have a yes"] += 1
                continue
            tally.update(yes=len(row.supported), no=len(row.unsupported), wrong=len(wrong))
            if wrong:
                print("WRONG:", sorted(wrong), sources[int(operator.name.partition("_")[2])])
    print(
        f"Seed {options.seed}, Triton {triton.__version__}, {options.count} kernels:", dict(tally)
    )
    return int(tally["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())
