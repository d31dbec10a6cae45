"""Availability tables, as people save them."""

import json

import pytest
from sites import dtype_marks

from sphinxext_opdocs.model import Availability, Library, Operator, Overload
from sphinxext_opdocs.overlays.layers import Overlays
from sphinxext_opdocs.overlays.overlay_file import OverlayFile
from sphinxext_opdocs.overlays.tables import csv_text
from sphinxext_opdocs.render.views.overlay_table import overlay_table
from sphinxext_opdocs.support.errors import OpdocsError

MEASURED = Availability("cpu", "measured", ("float16", "float32"), ("int8",), origin="torch 2")
ABS = Operator("abs", (Overload("", availability=(MEASURED,)), Overload("out")))


def overlaid(tmp_path, *contents):
    paths = [tmp_path / f"t{number}.csv" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    overlays = Overlays(map(OverlayFile, paths), "ops", Library("aten", (ABS,)))
    assert not overlays.unmatched and not overlays.problems
    return overlays.applied_to(ABS).overloads


@pytest.mark.parametrize(
    "content",
    [
        "operator,device,float16,int8\nabs,cuda,yes,no\n",
        '\ufeffOur table; float32 is implied;;\r\n\r\nOp;Device;HALF;Int8;Notes\r\naten.abs.default;CUDA;Y;n;"a; b"\r\n',
        "Name\tBackend\ttorch.float16\tchar\tOwner\ntorch.ops.aten.abs\tcuda\t✔️\t❌\tteam\n".encode(
            "utf-16"
        ),
        "#,operator,device,FP16 (half),int8 support\n#12,abs,cuda,1.0,0.0\n# 13,abs,cuda,0,1\n",
        "# operator,device,half,int8,priority\n#abs,cuda,no,yes\nabs,cuda,1,0,1\n",
        'op,device,half,int8,note\nabs,cuda,yes,no,"two lines,\nwith a comma, or two"\n',
        "device, operator, fp16, i8, f64\n cuda , ops::ABS , TRUE, FALSE, ?\n,,,,\nTotal,,,,\n",
    ],
)
def test_spellings(tmp_path, content):
    cuda = overlaid(tmp_path, content)[0].availability[1]
    assert (cuda.device, cuda.evidence, cuda.supported, cuda.unsupported) == (
        "cuda",
        "stated",
        ("float16",),
        ("int8",),
    )


def test_a_later_table_wins_cell_by_cell_and_keeps_its_evidence(tmp_path):
    default, out = overlaid(
        tmp_path,
        "op,device,float16,int8\nabs.default,cpu,no,\nabs,cpu,yes,yes",
        "op,device,int8\nabs.out,cpu,no",
    )
    [row] = default.availability
    assert (row.supported, row.unsupported, row.evidence) == (
        ("int8", "float32"),
        ("float16",),
        "measured",
    )
    assert {dtype for a in row.amendments if a.evidence == "stated" for dtype in a.dtypes} == {
        "int8",
        "float16",
    }
    assert (out.availability[0].supported, out.availability[0].unsupported) == (
        ("float16",),
        ("int8",),
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("op,device,half\nabs,cpu,x", r"t0.csv:2: 'x' under float16 is ambiguous"),
        ("op,device,half\nabs,cpu,yes\nabs,cpu,no", r"t0.csv:3: line 2 says the opposite"),
        ("op,device,half\nabs,,yes", r"t0.csv:2: the row needs an operator and a device"),
        ("op,device,half,flaot32\nabs,cpu,yes,no", r"t0.csv:1: the column 'flaot32'"),
        ("op,device,half,fp16\nabs,cpu,yes,no", r"two columns mean float16"),
        (
            'op,device,half,note\nabs,cpu,yes,"see\nabs,cuda,yes,',
            r"t0.csv:2: a quote is not closed",
        ),
        ("op,half\nabs,yes", r"no 'device' column"),
        ("", r"no row has an operator column"),
        (b"op,device,half\nabs,cpu,\xff", r"t0.csv:2: this is not UTF-8"),
    ],
)
def test_faults_name_the_row(tmp_path, content, message):
    with pytest.raises(OpdocsError, match=message):
        overlaid(tmp_path, content)


def test_devices_as_people_name_them(tmp_path):
    default, _ = overlaid(
        tmp_path, "op,device,fp16/bf16\nabs,CUDA (A100),yes\nabs,ＮＰＵ / XPU.,no"
    )
    assert [(row.device, row.supported) for row in default.availability[1:]] == [
        ("cuda (a100)", ("float16", "bfloat16")),
        ("npu", ()),
        ("xpu", ()),
    ]


@pytest.mark.parametrize(
    ("title", "cells"),
    [("flaot32", ("1", "0")), ("reduced", ("1", "1")), ("low", ("yes", "partly"))],
)
def test_a_column_of_answers_is_not_lost_in_silence(tmp_path, title, cells):
    path = tmp_path / "t.csv"
    path.write_text(f"op,device,half,{title}\nabs,a,1,{cells[0]}\nabs,b,1,{cells[1]}")
    [problem] = Overlays([OverlayFile(path)], "ops", Library("aten", (ABS,))).problems
    assert title in problem.message and problem.location.line == 1


@pytest.mark.parametrize("rows", [(), (Availability("cuda (a100)", "declared", ("posit8",)),)])
def test_every_table_that_we_write_loads_again(tmp_path, rows):
    written = Operator("abs", (Overload("", availability=rows), Overload("out")))
    default, _ = overlaid(tmp_path, csv_text.to_text(overlay_table([written])))
    assert [(r.device, r.supported) for r in default.availability[1:]] == [
        (r.device, r.supported) for r in rows
    ]


def test_in_a_build(site):
    site.write("ops.yaml", "- func: a(Tensor x) -> Tensor\n- func: b(Tensor x) -> Tensor")
    site.write("t.csv", "operator,device,float16\na,cuda,yes\na,cpu,no\ngone,cpu,yes")
    row = {"evidence": "measured", "origin": "a TPU", "supported": ["bfloat16"]}
    operator = {"name": "a", "overloads": [{"name": "", "availability": {"xla": row}}]}
    site.write("xla.json", json.dumps({"format": 1, "namespace": "aten", "operators": [operator]}))
    source = {"kind": "native_functions", "path": "ops.yaml", "check": "none"}
    site.configure({"ops": {**source, "availability": ["t.csv", "xla.json"]}})
    site.summary("*", more=".. opmatrix::\n\n   ops::*")
    [warning] = site.build().warnings
    assert "t.csv:4" in warning and "gone" in warning
    known = {
        (device, dtype): answer
        for device, marks in dtype_marks(site.html("gen/ops.a"))
        for dtype, answer in marks.items()
        if answer != "unknown"
    }
    assert known == {
        ("cuda", "float16"): "yes",
        ("cpu", "float16"): "no",
        ("xla", "bfloat16"): "yes",
    }
    assert "Stated in t.csv" in site.text("gen/ops.a") and "Measured with a TPU" in site.text()
    name, marks = dtype_marks(site.html())[-1]
    assert (name, set(marks.values())) == ("b", {"unknown"})
    assert site.html().select_one(".op-matrix a")["href"] == "gen/ops.a.html#op-ops.a"


def test_the_matrix_is_the_overlay_format(site):
    site.write(
        "ops.yaml", "- func: a(Tensor x) -> Tensor\n- func: a.b() -> Tensor\n- func: c() -> ()"
    )
    site.write("t.csv", "operator,device,half,note\na.default,cuda,yes,=1+1\na.b,cuda,no")
    command = (
        "matrix",
        "ops",
        "--kind",
        "native_functions",
        "--path",
        "docs/ops.yaml",
        "--format",
        "csv",
    )
    first = site.opdocs(*command, "--availability", "docs/t.csv").passed().out
    assert ",'=1+1" in first
    site.write("t.csv", first)
    assert site.opdocs(*command, "--availability", "docs/t.csv").passed().out == first
