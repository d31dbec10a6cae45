"""A backend's own files, and the page and the gate that they give."""

import json

import pytest
from sites import text_of

OPS = """
    - func: add.Tensor(Tensor self, Tensor other) -> Tensor
      dispatch: {CPU: add}
      tags: core
    - func: add.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
      dispatch: {CPU: add_out}
    - func: add.Scalar(Tensor self, Scalar other) -> Tensor
      dispatch: {CPU: add}
    - func: gather(Tensor self, Tensor index) -> Tensor
      dispatch: {CPU: gather}
      tags: core
    - func: square(Tensor self) -> Tensor
      tags: core
"""
FILES = {
    "list.csv": 'Operator,Compute DType,Quantization,Constraints\naten.add.Tensor,"fp16, fp32",static int8,alpha=1\nllama.sdpa.default,fp16,,\n',
    "spaces.csv": "Namespace,Operator,Notes\naten,add.Tensor,<b>fast</b>\noperator,gather,\n",
    "xla.yaml": "backend: XLA\nsupported:\n  - add.Tensor\nsymint:\n  - gather\n",
    "edge.yaml": """
        - func: aten::add.Tensor
          type_alias: {T0: [Half, Float], T1: [Long]}
          type_constraint:
          - {self: T0, other: T1, __ret_0: T0}
    """,
    "ascend.yaml": """
        all_version: [v2.1, v2.2, v2.10]
        official:
          - func: add.Tensor(Tensor self, Tensor other) -> Tensor
            op_api: [v2.2, newest]
          - func: gather(Tensor self, Tensor index) -> Tensor
            acl_op: v2.1, v2.2
        custom:
          - func: npu_fuse(Tensor x) -> Tensor
            op_api: all_version
    """,
}


def configure(site, *items, ops=OPS):
    site.write("ops.yaml", ops)
    for name, text in FILES.items():
        site.write(name, text)
    source = {"kind": "native_functions", "path": "ops.yaml", "check": "none"}
    site.configure({"aten": {**source, "availability": list(items)}})


def rows(site, name="aten", *flags):
    run = site.opdocs("show", name, "--format", "json", *(flags or ("-c", site.docs))).passed()
    return {
        f"{op['name']}.{o['name']}": next(iter(o["availability"].values()))
        for op in json.loads(run.out)["operators"]
        for o in op["overloads"]
    }


@pytest.mark.parametrize(
    ("file", "details"),
    [
        ("list.csv", {"supported": ["float16", "float32"], "unsupported": [], "constraints": "alpha=1", "note": "Quantization: static int8."}),
        ("spaces.csv", {"note": "<b>fast</b>"}),
        ("xla.yaml", {}),
        ("edge.yaml", {"supported": ["float16", "float32"], "arguments": {"other": ["int64"]}, "results": ["T"]}),
        ("ascend.yaml", {"constraints": "torch v2.2 to v2.10"}),
    ],
)  # fmt: skip
def test_each_dialect(site, file, details):
    configure(site, {"path": file, "device": "NPU"})
    found = rows(site)
    assert {name: row.get("status") for name, row in found.items()} == {
        "add.Tensor": "native", "add.out": "native", "add.Scalar": None, "gather.": None, "square.": None,
    }  # fmt: skip
    assert details.items() <= found["add.Tensor"].items()


def test_a_functional_name_finds_the_only_out_form(site):
    configure(
        site, {"path": "list.csv", "device": "npu"}, ops="- op: add.out\n- op: add.Scalar_out"
    )
    assert {n: row.get("status") for n, row in rows(site).items()}["add.out"] == "native"


def test_the_yaml_files_are_sources_too(site):
    configure(site)

    def read(name, file):
        return set(rows(site, name, "--kind", "native_functions", "--path", site.docs / file))

    assert read("aten", "xla.yaml") == read("aten", "edge.yaml") == {"add.Tensor"}
    assert (read("aten", "ascend.yaml"), read("npu", "ascend.yaml")) == (
        {"add.Tensor", "gather."},
        {"npu_fuse."},
    )


def test_the_page_and_the_gate(site):
    site.write("own.csv", "Kernel;Where;State\ngather;dsp;Fallback\n")
    own = {
        "path": "own.csv",
        "columns": {"operator": "Kernel", "device": "Where", "status": "State"},
    }
    configure(
        site,
        {"path": "spaces.csv", "device": "gpu"},
        {"path": "xla.yaml", "unlisted": "fallback"},
        own,
    )
    site.page("index", ".. opsupport::\n   :tag: core\n   :devices: xla, gpu, dsp\n\n   aten::*")
    site.build().passed()
    assert [
        [text_of(cell) for cell in row.select("th, td")]
        for row in site.html().select(".op-support tr")
    ] == [
        ["Operator", "xla", "gpu", "dsp"],
        ["add", "native", "native <b>fast</b>", "unknown"],
        ["gather", "fallback", "unknown", "fallback"],
        ["square", "unknown", "unknown", "unknown"],
    ]
    share = "xla: 1 of 3 core overloads native, 1 fallback, 1 unknown"
    assert share in site.text()
    site.build(builder="text", out=site.root / "text").passed()
    assert "fallback" in (site.root / "text/index.txt").read_text().partition("Operator")[2]
    command = "support", "aten", "-c", site.docs, "--device", "xla", "--tag", "core", "--fail-under"
    assert share in site.opdocs(*command, "33").passed().out
    assert site.opdocs(*command, "34").status == 1


def test_the_matrix_takes_devices_and_dtypes_and_keeps_notes(site):
    configure(site, {"path": "list.csv", "device": "npu"}, "xla.yaml")
    site.page(
        "index", ".. opmatrix::\n   :devices: npu\n   :dtypes: fp16 int8\n\n   aten::add.Tensor"
    )
    site.build().passed()
    assert [
        [text_of(cell) for cell in row.select("th, td")]
        for row in site.html().select(".op-dtypes tr")
    ] == [
        ["Operator", "Device", "float16", "int8", "Status", "Notes"],
        ["add", "npu", "✓", "?", "native", "alpha=1 · Quantization: static int8."],
    ]


def test_lost_support_is_a_change(site):
    configure(site, "xla.yaml")
    site.opdocs("snapshot", "aten", "-c", site.docs, "-o", "old.json").passed()
    site.write("xla.yaml", "backend: XLA\nsupported: [gather]")
    site.opdocs("snapshot", "aten", "-c", site.docs, "-o", "new.json").passed()
    assert "xla: native → no longer listed" in site.opdocs("diff", "old.json", "new.json").out


@pytest.mark.parametrize(
    ("item", "words"),
    [("list.csv", "'device': ..."), ("edge.yaml", "names no device"), ({"path": "ops.yaml", "device": "a"}, "lists no operators"), ({"path": "list.csv", "devise": "a"}, "Did you mean 'device'")],
)  # fmt: skip
def test_mistakes(site, item, words):
    configure(site, item)
    run = site.opdocs("show", "aten", "-c", site.docs)
    assert run.status == 2
    assert words in run.err
