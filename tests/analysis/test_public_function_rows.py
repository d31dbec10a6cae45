"""What the rows of a public Python function make of code without annotations."""

from readers import overloads_of, read_path


def rows_of(folder, text):
    file = folder / "my.py"
    file.write_text(text)
    return overloads_of(read_path("python", file, name="my"))["f"].availability


def test_a_parameter_that_is_compared_with_none_is_optional(tmp_path):
    text = "def f(x, bias):\n    x.contiguous()\n    if bias is not None:\n        assert bias.is_contiguous()\n"
    [requirement] = rows_of(tmp_path, text)[0].requirements
    assert (requirement.if_argument, requirement.if_state) == ("bias", "given")


def test_a_call_of_a_missing_cuda_extension_gives_no_row_for_the_cpu(tmp_path):
    text = "import scan_cuda\ndef f(x):\n    return scan_cuda.forward(x.contiguous())\n"
    assert [row.device for row in rows_of(tmp_path, text)] == ["cuda"]


KERNEL = """
import torch, triton, elsewhere
import triton.language as tl
class Tuner(triton.runtime.Autotuner):
    pass
@{decorator}
@triton.jit
def kernel(pointer, BLOCK: tl.constexpr):
    tl.load(pointer).to(tl.float32)
def f(x):
    block = min({limit} // x.element_size(), triton.next_power_of_2(x.shape[-1]))
    if x.shape[-1] > block:
        raise ValueError
    kernel[(1,)](x, block)
"""


def test_a_kernel_is_followed_behind_an_autotuner_and_a_limit_in_bytes(tmp_path):
    [row] = rows_of(tmp_path, KERNEL.format(decorator="Tuner", limit=65536))
    assert (row.device, row.supported) == ("cuda", ("float16", "bfloat16", "float32", "float64"))


def test_a_low_limit_in_bytes_may_be_a_test_of_the_dtype(tmp_path):
    [row] = rows_of(tmp_path, KERNEL.format(decorator="Tuner", limit=4))
    assert row.supported == ()


def test_a_kernel_behind_an_unknown_decorator_gives_no_row_for_the_cpu(tmp_path):
    [row] = rows_of(tmp_path, KERNEL.format(decorator="elsewhere.tune", limit=65536))
    assert (row.device, row.supported) == ("cuda", ())


def test_a_kernel_that_is_decorated_by_a_later_statement_has_the_same_row(tmp_path):
    start = "import triton\nimport triton.language as tl\n"
    kernel = "def f(pointer):\n    tl.load(pointer).to(tl.float32)\n"
    [decorated] = rows_of(tmp_path, f"{start}@triton.jit\n{kernel}")
    [later] = rows_of(tmp_path, f"{start}\n{kernel}f = triton.jit(f)\n")
    assert (later.supported, later.unsupported) == (decorated.supported, decorated.unsupported)
    assert later.device == "cuda" and "float32" in later.supported
