"""The dtypes and requirements that are read from Python and Triton kernels."""

import textwrap

import pytest
from readers import overloads_of, read_path

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.support.memo import Memo

IMPORTS = "import functools, os\nimport torch, triton\nimport triton.language as tl\n"
HALVES = "assert x.dtype in (torch.half, torch.bfloat16)"
BINDING = """
    void blur(const at::Tensor& image, int radius) {
      AT_DISPATCH_FLOATING_TYPES(image.scalar_type(), "blur", [&] { run(image.data_ptr<scalar_t>()); });
    }
    PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("blur", &blur, py::arg("image"), py::arg("radius") = 1); }
"""


def library_of(folder, files, kind="source"):
    files = {"my/__init__.py": "", **files}
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))
    return read_path(kind, *(folder / name for name in files), name="my")


def rows(folder, body, before="", decorators="", **others):
    """The rows of an operator with that body, by device. Other files are given by name."""
    source = (
        f"{IMPORTS}{textwrap.dedent(before)}\n"
        f'@torch.library.custom_op("my::f", mutates_args=())\n{decorators}'
        "def f(x: torch.Tensor, bias: torch.Tensor | None, fast: bool, dtype: torch.dtype) -> None:\n"
        + textwrap.indent(textwrap.dedent(body), "    ")
    )
    files = {f"my/{name.replace('_', '.')}": text for name, text in others.items()}
    overload = overloads_of(library_of(folder, {"my/ops.py": source, **files}))["f"]
    return {row.device: row for row in overload.availability}


def cells(row):
    """The yeses and the unknowns. All other dtypes are noes."""
    unknown = [dtype for dtype in dtypes.MEASURED if dtype not in row.answered]
    return dtypes.in_brief(row.supported), dtypes.common_in_brief(unknown)


def causes(row):
    return {(reason.cause, reason.subject) for reason in row.reasons}


@pytest.mark.parametrize(
    ("body", "yes", "unknown"),
    [
        (HALVES, "float16, bfloat16", ""),
        ("if x.dtype != torch.int8 and not (fast and x.dtype is torch.bool):\n  raise TypeError", "bool, int8", ""),
        ("torch._check(x.element_size() == 8 and x.is_floating_point())", "", "float64"),
        ("limit = torch.iinfo(x.dtype).max", "", "integers"),
        ("size = {torch.float32: 4, torch.float64: 8}[x.dtype]", "float32, float64", ""),
        ("if x.dtype == torch.half:\n  size = 2\nprint(size)", "float16", ""),
        ("assert bias.dtype == x.dtype == torch.float32", "float32", ""),
        (f"{HALVES}\ntry:\n  assert x.dtype == torch.half\nexcept KeyError:\n  pass", "float16", ""),
        ("try:\n  assert x.dtype == torch.half\nexcept AssertionError:\n  assert x.dtype == torch.int8", "int8, float16", ""),
        (f"if x.numel() == 0:\n  return\n{HALVES}", "float16, bfloat16", ""),
        ("assert x.is_floating_point()\nx.softmax(dim=-1)", "floats", "float8"),
        ("if torch.ne(x, 1):\n  elsewhere(x)", "", "all common"),
        (f"{HALVES}\ntorch.lgamma(x)", "", "float16, bfloat16"),
        (f"{HALVES}\nelsewhere(x.data_ptr(), x.numel())", "float16, bfloat16", ""),
        ("assert x.is_floating_point()\nelsewhere((x * 2).data_ptr())", "", "floats"),
        ("wanted = [torch.half]\nelsewhere(wanted)\nassert x.dtype in wanted", "", "all common"),
        ("assert x.dtype == (torch.half if os.getenv('A') else torch.int8)", "", "int8, float16"),
    ],
)  # fmt: skip
def test_cells(tmp_path, body, yes, unknown):
    assert cells(rows(tmp_path, body)["cpu"]) == (yes, unknown)


def test_helpers_tables_and_wrappers_of_other_modules_are_followed(tmp_path):
    checks = """
        import functools, torch
        KERNELS = {torch.half: "a"}
        KERNELS.update({torch.float32: "b"})
        def on_contiguous(function):
            @functools.wraps(function)
            def wrapper(*args):
                assert args[0].dtype != torch.half
                return function(*[a.contiguous() if isinstance(a, torch.Tensor) else a for a in args])
            return wrapper
        class Check(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x, table=KERNELS):
                ctx.name = table[x.dtype]
    """
    imports = "from .exports import Check, on_contiguous"
    found = rows(
        tmp_path, "Check.apply(x)", imports, "@on_contiguous\n",
        checks_py=checks, exports_py="from .checks import *",
    )  # fmt: skip
    assert cells(found["cpu"]) == ("float32", "")


@pytest.mark.parametrize(
    "change",
    ["def add(dtype):\n  TAKEN.add(dtype)", "other = TAKEN\nother.add(torch.int8)", "fill(TAKEN)"],
)
def test_a_table_that_other_code_changes_is_unknown(tmp_path, change):
    row = rows(tmp_path, "assert x.dtype in TAKEN", f"TAKEN = {{torch.half}}\n{change}")["cpu"]
    assert not row.answered
    assert causes(row) == {("unknown-value", "TAKEN")}


def test_a_new_file_that_changes_a_table_is_noticed_by_the_next_run(tmp_path):
    assert rows(tmp_path, "assert x.dtype in TAKEN", "TAKEN = {torch.half}")["cpu"].supported
    folder = tmp_path / "my"
    first = Memo()
    read_path("source", *folder.glob("*.py"), name="my", memo=first)
    (folder / "more.py").write_text("from .ops import TAKEN\nTAKEN.add(1)")
    library = read_path("source", *folder.glob("*.py"), name="my", memo=Memo(first.results))
    assert not overloads_of(library)["f"].availability[0].answered


def test_an_unknown_call_keeps_the_noes_and_says_where_it_is(tmp_path):
    row = rows(tmp_path, f"{HALVES}\nother.check(x)", "import other")["cpu"]
    assert cells(row) == ("", "float16, bfloat16")
    [reason] = row.reasons
    assert (reason.cause, reason.subject, reason.origin) == (
        "unknown-call",
        "other.check",
        "ops.py:8",
    )


def test_past_the_limit_the_noes_stay(tmp_path):
    helpers = "".join(f"def h{n}(x):\n  h{n + 1}(x)\n  h{n + 1}(x)\n" for n in range(30))
    row = rows(tmp_path, f"{HALVES}\nh0(x)", f"{helpers}def h30(x):\n  pass")["cpu"]
    assert cells(row) == ("", "float16, bfloat16")
    assert {reason.cause for reason in row.reasons} == {"limit"}


def test_a_bound_function_is_followed_into_its_own_device(tmp_path):
    found = rows(tmp_path, "_C.blur(image=x.contiguous())", "from . import _C", blur_cu=BINDING)
    assert list(found) == ["cuda"]
    assert cells(found["cuda"]) == ("float32, float64", "")


def test_another_librarys_function_of_the_same_name_is_no_binding(tmp_path):
    row = rows(tmp_path, "images.blur(x)", "import images", blur_cu=BINDING)["cpu"]
    assert causes(row) == {("unknown-call", "images.blur")}


@pytest.mark.parametrize(
    ("body", "yes", "unknown"),
    [
        ("tl.store(out, tl.load(x))", "", "bool, integers, floats"),
        ("tl.store(out, tl.exp(tl.load(x).to(tl.float32)))", "floats", "bool, integers"),
        ("tl.static_assert(x.dtype.element_ty == tl.float16)", "float16", ""),
        ("row = tl.load(x)\ntl.store(out, tl.exp(row) + row.to(tl.float32))", "float32, float64", "bool, integers, float16, bfloat16"),
        ("total = tl.load(x).to(tl.float32)\nfor _ in range(n):\n  total += tl.load(x)", "float16, bfloat16, float32", "bool, integers, float64"),
    ],
)  # fmt: skip
def test_a_triton_launch_gives_a_row_for_cuda(tmp_path, body, yes, unknown):
    kernel = "@triton.jit\ndef kernel(x, out, n):\n" + textwrap.indent(body, "    ")
    found = rows(tmp_path, "kernel[(1,)](x, torch.empty_like(x), *x.stride(), num_warps=4)", kernel)
    assert list(found) == ["cuda"]
    assert cells(found["cuda"]) == (yes, unknown)


def test_requirements_have_the_operators_own_names(tmp_path):
    helper = """
        LARGEST = 256
        def check(tensor, name):
            if tensor.dim() != 2:
                raise ValueError(f"{name} must be a matrix, but got {tensor.shape}")
    """
    body = """
        check(x, "x")
        rows, columns = x.shape
        assert columns <= LARGEST and dtype in (torch.half,)
        if bias is not None:
            torch._check(bias.is_contiguous(), lambda: "bias must be contiguous")
        if os.getenv("DEBUG"):
            assert x.is_contiguous()
    """
    found = rows(tmp_path, body, helper)["cpu"].requirements
    assert [(one.condition, one.message, one.if_argument) for one in found] == [
        ("x.dim() == 2", "x must be a matrix", ""),
        ("x.shape[1] <= 256 and dtype in (torch.half,)", "", ""),
        ("bias.is_contiguous()", "bias must be contiguous", "bias"),
    ]


def test_a_public_functions_tensors_are_found_by_their_use(tmp_path):
    package = '''
        import torch
        def _check(tensor):
            assert tensor.dtype == torch.half
        class Scale(torch.autograd.Function):
            @staticmethod
            def forward(ctx, factor, rows):
                _check(rows)
        def scale(factor, rows, mode="fast"):
            return Scale.apply(factor, rows)
        def described(size, image):
            """Describes.

            Args:
                size (int): A number.
                image (Tensor): Pixels.
            """
            _check([image][0])
        def without_tensor(size):
            return size + 1
    '''
    overloads = overloads_of(library_of(tmp_path, {"my/__init__.py": package}, "python"))
    found = {
        name: [(row.varied, row.supported) for row in overload.availability]
        for name, overload in overloads.items()
    }
    assert found == {
        "Scale": [(("rows",), ("float16",))],
        "scale": [(("rows",), ("float16",))],
        "described": [(("image",), ("float16",))],
        "_check": [(("tensor",), ("float16",))],
        "without_tensor": [],
    }


def test_generated_kernels_have_no_wrong_cell(tmp_path):
    pytest.importorskip("torch")
    from python_kernel_generator import comparison

    working = [one for one in comparison.verdicts(tmp_path, seed=1, count=40) if one.takes]
    assert [str(verdict) for verdict in working if verdict.wrong] == []
    assert sum(len(set(one.takes) - set(one.unknown)) for one in working) >= 20


def test_a_check_after_a_reshape_in_place_is_no_requirement(tmp_path):
    body = "assert x.is_contiguous()\nif x.dim() == 1:\n  x.unsqueeze_(0)\nassert x.dim() == 2"
    found = rows(tmp_path, body)["cpu"].requirements
    assert [one.condition for one in found] == ["x.is_contiguous()"]


def test_a_later_tensor_of_a_list_has_a_dtype_of_its_own(tmp_path):
    source = f"""{IMPORTS}
@torch.library.custom_op("my::f", mutates_args=())
def f(inputs: list[torch.Tensor]) -> None:
    assert inputs[0].dtype in (torch.half, torch.float) and inputs[1].dtype == torch.float
"""
    [row, *_] = overloads_of(library_of(tmp_path, {"my/ops.py": source}))["f"].availability
    assert cells(row) == ("float16, float32", "")
