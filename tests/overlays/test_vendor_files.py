"""Lists of operators as vendors keep them: in Markdown, rst and YAML, with names in any spelling."""

import textwrap

import pytest

from sphinxext_opdocs.model import Library, Operator, Overload, Wrapper, dtypes
from sphinxext_opdocs.overlays.layers import Overlays
from sphinxext_opdocs.overlays.overlay_file import OverlayFile
from sphinxext_opdocs.support.errors import OpdocsError

NAMES = "relu relu6 silu norm linalg_norm max_pool2d __and__ elu_ elu".split()
LIBRARY = Library(
    "aten",
    (
        *(Operator(name, (Overload(""),)) for name in NAMES),
        Operator("log_sigmoid", (Overload(""),), wrappers=(Wrapper("mine.squash"),)),
        Operator("div", (Overload(""), Overload("Scalar"))),
    ),
)


def overlays_of(tmp_path, name, text, device="npu", **keys):
    (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"))
    return Overlays([OverlayFile(tmp_path / name, device, **keys)], "aten", LIBRARY)


def stated(overlays):
    return {
        f"{operator.name}.{overload.name}".rstrip("."): row
        for operator in map(overlays.applied_to, LIBRARY.operators)
        for overload in operator.overloads
        for row in overload.availability
        if row.evidence == "stated"
    }


def rows(tmp_path, name, text, **keys):
    overlays = overlays_of(tmp_path, name, text, **keys)
    assert not overlays.problems and not overlays.unmatched
    return stated(overlays)


ONE_TABLE = {
    "a.csv": 'PyTorch Operator;Supported;Supported Types;Restrictions\nrelu;Y;FP16, FP32;`x` is 4D\nsilu;N\n',
    "a.md": """
        # Options

        | Name | Default |
        |---|---|
        | threads | 4 |

        # Operators

        | Kernel | Supported | Supported Types | Restrictions |
        |:--|:-:|---|---|
        | **Activations** |
        | [`relu`](https://example.org/relu) | :white_check_mark: | `FP16`, `FP32` | <code>x</code> is 4D<br/>
        | silu | ❌ |
    """,
    "simple.rst": """
        .. only:: html

           ============  =========  ==========  ============
           **Operator**  Supported  Dtypes      Restrictions
           ============  =========  ==========  ============
           ``relu``      Yes        fp16, fp32  ``x`` is
                                                4D
           silu          No
           ============  =========  ==========  ============
    """,
    "grid.rst": """
        +--------------+----------------------------------------+
        | Ours         | Support                                |
        +--------------+--------+------------+------------------+
        | Op           | Status | Data types | Known limitation |
        +==============+========+============+==================+
        | :func:`relu` | done   | half/float | ``x`` is 4D      |
        +--------------+--------+------------+------------------+
        | silu         | none   |            |                  |
        +--------------+--------+------------+------------------+
    """,
    "list.rst": """
        .. list-table:: Operators
           :header-rows: 1

           * - API
             - NPU
             - Dtypes
             - Constraints
           * - relu
             - ✓
             - fp16, fp32
             - ``x`` is
               4D
           * - silu
             - ✗
             -
             -
    """,
    "csv.rst": """
        .. csv-table::
           :header: "Operator", "Dtypes", "Constraints"

           relu, "fp16, fp32", "``x`` is 4D"
           silu, not supported
    """,
    "keyed.yaml": "relu:\n  guid: relu_fwd\n  dtypes: {GPU: [Int], NPU: [Half, Float]}\n  constraints: '`x` is 4D'\nsilu: no\n",
    "nested.yaml": "version: 2\nsupported_ops:\n- {name: relu, dtypes: [f16, f32], constraints: '`x` is 4D'}\n- silu: {supported: false}\n",
}  # fmt: skip


@pytest.mark.parametrize("name", ONE_TABLE)
def test_every_format_gives_the_same_rows(tmp_path, name):
    found = rows(tmp_path, name, ONE_TABLE[name])
    assert {n: (r.status, r.supported, r.constraints) for n, r in found.items()} == {
        "relu": ("native", ("float16", "float32"), "`x` is 4D"),
        "silu": ("unsupported", (), ""),
    }


@pytest.mark.parametrize(
    ("cell", "status", "constraints"),
    [
        ("N", "unsupported", ""),
        ("Not implemented", "unsupported", ""),
        ("Planned", "unsupported", "Planned"),
        ("Partial", "native", "Partial"),
        ("Yes (2D only)", "native", "Yes (2D only)"),
        ("✅ since 1.2", "native", "✅ since 1.2"),
        ("", "", ""),
    ],
)
def test_words_for_a_status(tmp_path, cell, status, constraints):
    row = rows(tmp_path, "a.csv", f"Operator,Implemented\nrelu,{cell}")["relu"]
    assert (row.status, row.constraints) == (status, constraints)


@pytest.mark.parametrize("cell", ["No restrictions", "x", "see below"])
def test_other_words_are_unknown_and_reported(tmp_path, cell):
    overlays = overlays_of(tmp_path, "a.csv", f"Operator,Supported\nsilu,Y\nrelu,{cell}")
    [problem] = overlays.problems
    assert cell in problem.message and problem.location.line == 3
    assert stated(overlays)["relu"].status == ""


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("torch.nn.functional.silu", {"silu"}),
        ("F.silu()", {"silu"}),
        ("torch.nn.MaxPool2d", {"max_pool2d"}),
        ("torch.linalg.norm", {"linalg_norm"}),
        ("torch.Tensor.elu\\_", {"elu_"}),
        ("mine.squash", {"log_sigmoid"}),
        ("aten:relu", {"relu"}),
        ("relu / relu6", {"relu", "relu6"}),
        ("__and__", {"__and__"}),
        ("`torch.div` / `/`", {"div", "div.Scalar"}),
        ("relu<sup>1</sup>", {"relu"}),
    ],
)
def test_spellings_of_a_name(tmp_path, cell, names):
    assert rows(tmp_path, "a.md", f"| Operator |\n|---|\n| {cell} |").keys() == names


def test_one_wrong_name_of_two_is_reported(tmp_path):
    overlays = overlays_of(tmp_path, "a.csv", "Operator\nrelu / relu7")
    assert [claim.name for claim in overlays.unmatched] == ["relu7"] and not overlays.matched


def test_a_column_of_modules_and_rows_that_disagree(tmp_path):
    text = """
        PyTorch Operator,FP32,BF16,FP8,Operator Type
        norm,Yes,Yes,No,torch
        norm,Yes,No,No,torch.Tensor
        norm,No,Yes,Yes,torch.linalg
        Dropout2d,Yes,No,No,torch
    """
    overlays = overlays_of(tmp_path, "a.csv", text)
    norm, linalg = stated(overlays)["norm"], stated(overlays)["linalg_norm"]
    assert (norm.supported, norm.unsupported) == (("float32",), dtypes.FLOAT8)
    assert norm.note == "Lines 2 and 3 disagree on bfloat16."
    assert (linalg.supported, linalg.note) == (("bfloat16",), "FP8: Yes.")
    assert [claim.full_name for claim in overlays.other_rows(lambda name: False)] == [
        "torch.Dropout2d"
    ]


def test_no_words_of_a_page_are_lost_and_a_spreadsheets_other_columns_stay_private(tmp_path):
    page = "| Op | Dtypes | Owner | Notes |\n|-|-|-|-|\n| relu | fp16, NF4 | Kim | See [this](https://example.org)<br>tensor<float> |"
    row = rows(tmp_path, "a.md", page)["relu"]
    assert row.supported == ("float16",)
    assert row.note == "Also: NF4. Owner: Kim. See this <https://example.org>; tensor<float>"
    assert rows(tmp_path, "a.csv", "Op,Owner\nrelu,Kim")["relu"].note == ""


def test_sections(tmp_path):
    table = "| Op |\n|-|\n| {} |\n\n"
    page = f"# Supported\n{table.format('relu')}# Not supported\n{table.format('silu')}"
    assert {n: row.status for n, row in rows(tmp_path, "a.md", page).items()} == {
        "relu": "native",
        "silu": "unsupported",
    }
    page = "# Old chip\n| Op | fp16 |\n|-|-|\n| relu | no |\n\n# New chip\n| Op | fp16 |\n|-|-|\n| relu | yes |"
    with pytest.raises(OpdocsError, match=r"a.md:7: .* line 2.*'section': 'Old chip'"):
        rows(tmp_path, "a.md", page)
    assert rows(tmp_path, "a.md", page, section="new chip")["relu"].supported == ("float16",)


def test_rows_that_have_fallen_out_of_a_table_are_reported(tmp_path):
    [problem] = overlays_of(tmp_path, "a.md", "| Op |\n|-|\n| relu |\n\n| silu |").problems
    assert (problem.code, problem.location.line) == ("unread-table", 5)


def test_a_key_without_an_overload_is_the_default_one_where_others_have_one(tmp_path):
    assert rows(tmp_path, "a.yaml", "div:\nrelu:\n").keys() == {"div", "div.Scalar", "relu"}
    assert rows(tmp_path, "a.yaml", "div:\nrelu.default:\n").keys() == {"div", "relu"}


def test_the_settings_may_give_the_dtypes_that_the_rows_do_not(tmp_path):
    found = rows(tmp_path, "a.csv", "Op,Dtypes\nrelu,\nsilu,int8", dtypes=("float16",))
    assert (found["relu"].supported, found["silu"].supported) == (("float16",), ("int8",))
    assert [one.origin for one in found["relu"].amendments] == ["the project's settings"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.md", "Nothing but prose.", r"a.md:1: no row has an operator column"),
        ("a.md", "| Op | CPU |\n|-|-|\n| relu | no |", r"a.md:1: .*'status': 'CPU'"),
        ("a.rst", "==  ===\nOp  N\n==  ===\nrelu  x\n==  ===", r"a.rst:4: the table is malformed"),
        ("a.yaml", "colour: red\nsize: 3", r"lists no operators"),
    ],
)
def test_faults(tmp_path, name, text, message):
    with pytest.raises(OpdocsError, match=message):
        rows(tmp_path, name, text)


def test_a_column_without_a_heading_is_not_the_status(tmp_path):
    text = "operator,device,status,\nrelu,npu,Y,\nsilu,npu,N,\n"
    found = rows(tmp_path, "a.csv", text, device="")
    assert (found["relu"].status, found["silu"].status) == ("native", "unsupported")
