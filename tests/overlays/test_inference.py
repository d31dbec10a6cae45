"""The statuses that follow from a backend's list, for the overloads that it does not have."""

import json
import textwrap
from dataclasses import replace

import pytest
from sites import needs, text_of

from sphinxext_opdocs.model import Decomposition, dotted
from sphinxext_opdocs.overlays.layers import Overlays
from sphinxext_opdocs.overlays.overlay_file import OverlayFile
from sphinxext_opdocs.sources.native_functions import KIND, NativeSpec, reader

OPS = """
    - func: sin(Tensor self) -> Tensor
      structured_delegate: sin.out
    - func: sin_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: sin.out
    - func: sin.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: sin_out}
    - func: relu(Tensor self) -> Tensor
      dispatch: {CPU: relu}
    - func: relu_(Tensor(a!) self) -> Tensor(a!)
      dispatch: {CPU: relu_}
    - func: relu.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      dispatch: {CPU: relu_out}
    - func: softmax.int(Tensor self, int dim) -> Tensor
    - func: _softmax(Tensor self, int dim, bool half_to_float) -> Tensor
      dispatch: {CPU: softmax}
      tags: core
    - func: t(Tensor(a) self) -> Tensor(a)
      dispatch: {CompositeExplicitAutograd: t}
    - func: t_copy(Tensor self) -> Tensor
      dispatch: {CompositeExplicitAutogradNonFunctional: t_copy}
      tags: view_copy
    - func: wave(Tensor self) -> Tensor
"""


def inferred(tmp_path, name, text, unlisted="unsupported", traces=()):
    """The rows by overload. *traces* are the decompositions of ``wave``."""
    (tmp_path / "ops.yaml").write_text(textwrap.dedent(OPS))
    (tmp_path / name).write_text(text)
    library = reader.read(
        NativeSpec(name="aten", kind="native_functions", paths=(tmp_path / "ops.yaml",))
    )
    operators = [replace(one, conventions=KIND.conventions) for one in library.operators]
    file = OverlayFile(tmp_path / name, "npu", unlisted=unlisted)
    overlays = Overlays([file], "aten", replace(library, operators=tuple(operators)))
    wave = operators.pop()
    traced = replace(wave.overloads[0], decompositions=tuple(map(Decomposition, traces)))
    return {
        dotted(operator.name, overload.name): overload.availability[0]
        for operator in map(overlays.applied_to, [*operators, replace(wave, overloads=(traced,))])
        for overload in operator.overloads
    }


@pytest.mark.parametrize(
    ("name", "text", "served"),
    [
        ("a.yaml", "backend: npu\nsupported: [relu]", {"relu_": "relu", "relu.out": "relu"}),
        ("a.yaml", "backend: npu\nsupported: [sin.out]", {"sin": "sin.out", "sin_": "sin.out"}),
        ("a.yaml", "backend: npu\nsupported: [relu.out, softmax.int, t]", {}),
        ("a.yaml", "- op: relu.out", {"relu": "relu.out", "relu_": "relu.out"}),
        ("a.csv", "Operator\nsoftmax\nt_copy", {"_softmax": "softmax.int", "t": "t_copy"}),
    ],
)
def test_the_forms_that_a_kernel_serves(tmp_path, name, text, served):
    rows = inferred(tmp_path, name, text)
    assert {name: row.served_by for name, row in rows.items() if row.served_by} == served
    assert all(
        (rows[name].status, rows[name].evidence) == ("native", "inferred") for name in served
    )


def test_a_composite_is_unknown_until_its_parts_are_known(tmp_path):
    rows = inferred(tmp_path, "a.csv", "Operator\n_softmax")
    assert [rows[name].status for name in ("softmax.int", "wave", "t", "relu")] == [
        *("decomposed", "", "", "unsupported")
    ]


@pytest.mark.parametrize(
    ("traces", "unlisted", "status", "needs_"),
    [
        ([(("relu_",),)], "unsupported", "decomposed", ()),
        ([(("relu",), ("sin",))], "unsupported", "unsupported", ("sin",)),
        ([(("relu",), ("sin",))], "fallback", "fallback", ("sin",)),
        ([(("relu",), ("sin",))], "", "", ("sin",)),
        ([(("softmax.int", "sin"),)], "unsupported", "decomposed", ()),
        ([(("relu",),), (("sin",),)], "unsupported", "", ("sin",)),
        ([(("t",),)], "unsupported", "", ("t",)),
        ([()], "unsupported", "", ()),
    ],
)
def test_a_composite_fares_as_its_parts_do(tmp_path, traces, unlisted, status, needs_):
    row = inferred(tmp_path, "a.csv", "Operator\nrelu\nsoftmax", unlisted, traces)["wave"]
    assert (row.status, row.needs) == (status, needs_)


LIST = "Namespace,Operator,Notes\naten,relu,`fast`\naten,_softmax,\nllama,sdpa,no mask\n"


def configure(site):
    site.write("ops.yaml", OPS)
    site.write("npu.csv", LIST)
    availability = [{"path": "npu.csv", "device": "npu", "unlisted": "fallback"}]
    source = {"kind": "native_functions", "path": "ops.yaml", "check": "none"}
    site.configure({"aten": {**source, "availability": availability}})


def test_an_inferred_status_is_not_put_in_the_vendors_mouth(site):
    configure(site)
    for name, words in ("sin", "does not list it"), ("relu_", "lists relu"):
        text = site.opdocs("show", f"aten::{name}", "-c", site.docs).passed().out
        assert f"Inferred from npu.csv, which {words}." in text and "Stated" not in text


def test_only_listed_has_each_row_of_the_file_and_no_other(site):
    configure(site)
    site.page("index", ".. opsupport::\n   :only-listed:\n\n   aten::*")
    site.build().passed()
    rows = site.html().select(".op-support tbody tr")
    assert [[text_of(cell) for cell in row.select("th, td")] for row in rows] == [
        ["relu", "native fast"],
        ["aten::_softmax", "native"],
        ["llama::sdpa", "native no mask"],
    ]


def test_rows_that_a_table_lacks_are_named(site):
    configure(site)
    site.page("index", ".. opsupport::\n\n   aten::*")
    site.build().passed()
    words = "npu.csv also lists 2 private or foreign names: aten::_softmax, llama::sdpa."
    assert words in site.text()
    assert words in site.opdocs("support", "aten", "-c", site.docs).passed().err


@pytest.mark.parametrize("command", ["matrix", "show", "support"])
def test_device_chooses_a_files_rows_in_every_command(site, command):
    configure(site)
    site.write("gpu.csv", "Operator,Device,fp16\nrelu,gpu,yes\nrelu,dsp,no")
    flags = "-c", site.docs, "--availability", "docs/gpu.csv", "--device", "GPU"
    out = site.opdocs(command, "aten::relu", *flags).passed().out
    assert "gpu" in out and "dsp" not in out


@needs("torch")
def test_measuring_finds_the_parts_of_atens_composites(site):
    site.write("npu.csv", "Operator\nhardtanh\nmm\nrelu")
    availability = [{"path": "npu.csv", "device": "npu", "unlisted": "unsupported"}]
    include = ["relu6", "square", "matmul", "is_same_size"]
    site.configure({"aten": {"kind": "torch", "include": include, "availability": availability}})
    run = site.opdocs("show", "aten", "-c", site.docs, "--device", "npu", "--format", "json")
    rows = {
        operator["name"]: operator["overloads"][0]["availability"]["npu"]
        for operator in json.loads(run.passed().out)["operators"]
    }
    assert {name: row.get("status") for name, row in rows.items()} == {
        "relu6": "decomposed",
        "square": "unsupported",
        "matmul": None,
        "is_same_size": None,
    }
    assert rows["square"]["needs"] == ["pow.Tensor_Scalar"] and "bmm" in rows["matmul"]["needs"]
