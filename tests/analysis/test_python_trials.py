"""Python code that many operators share, and that is too long for each of them to follow."""

from readers import overloads_of, read_path

from sphinxext_opdocs.model import dtypes

#: Each line costs a few steps, and the function has nothing to do with tensors.
SEARCH = "def search():\n" + "".join(f"    os.stat(os.getcwd() + '/{n}')\n" for n in range(5000))
OPERATOR = """
@torch.library.custom_op("my::f", mutates_args=())
{decorator}
def f(x: torch.Tensor) -> None:
    {body}
"""


def row_of(folder, before, body, decorator=""):
    file = folder / "ops.py"
    file.write_text(
        f"import functools, os, torch\n{before}{OPERATOR.format(body=body, decorator=decorator)}"
    )
    return overloads_of(read_path("source", file, name="my"))["f"].availability[0]


def test_a_check_behind_a_long_errand_is_read(tmp_path):
    row = row_of(tmp_path, SEARCH, "search(); assert x.dtype == torch.half")
    assert row.supported == ("float16",)
    assert row.reasons == ()


def test_an_errand_that_picks_a_dtype_is_followed(tmp_path):
    pick = "def pick():\n    return torch.half if search() else torch.bfloat16\n"
    row = row_of(tmp_path, SEARCH + pick, "assert x.dtype == pick()")
    assert row.supported == ()
    assert set(dtypes.MEASURED) - set(row.unsupported) == {"float16", "bfloat16"}


WRAPPER = """
def wrapped(is_logged):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args):
            if is_logged:
                log(args)
            return function(*args)
        return wrapper
    return decorate
"""
LOG = SEARCH.replace("search()", "log(args)")


def test_a_wrapper_ends_only_the_walks_that_come_to_its_long_statement(tmp_path):
    body = "assert x.dtype == torch.half"
    assert row_of(tmp_path, LOG + WRAPPER, body, "@wrapped(False)").supported == ("float16",)
    row = row_of(tmp_path, LOG + WRAPPER, body, "@wrapped(True)")
    assert not row.answered
    assert [(reason.cause, reason.subject) for reason in row.reasons] == [("limit", "wrapper")]
