import json
import re
import shutil

import pytest
from sites import dtype_marks, needs, rows, text_of

from sphinxext_opdocs.model import Overload, Prose
from sphinxext_opdocs.sources.onnx import version_changes

pytestmark = needs("onnx")

CUSTOM = """
import onnx
from onnx.defs import OpSchema as S
P = S.FormalParameter
for version, types in (1, ["tensor(float)"]), (3, ["tensor(float)", "tensor(int8)"]):
    onnx.defs.register_schema(S(
        "Mix", "my.domain", version, "",
        inputs=[P("x", "T"), P("bias", "T", param_option=S.FormalParameterOption.Optional),
                P("rest", "T", param_option=S.FormalParameterOption.Variadic, is_homogeneous=False, min_arity=2)],
        outputs=[P("y", "T", "The `result`.")],
        type_constraints=[("T", types, "")],
        attributes=[S.Attribute(n, onnx.helper.make_attribute(n, v)) for n, v in [("eps", 1e-9), ("s", ""), ("zero", 0)]]
        + [S.Attribute("axes", S.AttrType.INTS, required=True)],
    ))
"""


def test_a_custom_domain(site):
    site.write("custom.py", CUSTOM)
    keys = {"kind": "onnx", "import": ["custom"], "namespace": "my.domain"}
    site.configure({"mine": {**keys, "implementation": "https://example.org/{snake_name}.cc"}})
    site.summary("mine::*", options=(), more=":op:`mine::Mix.1`")
    [warning] = site.build("-n").warnings
    assert "index.rst:4: WARNING: mine::Mix is undocumented" in warning
    page = site.html()
    assert rows(page)[:7] == [
        ["x", "T", "required"],
        ["bias", "T", "optional"],
        ["rest variadic (2 or more), heterogeneous", "T", "required"],
        ["axes attribute", "int[] list[int]", "required"],
        ["eps attribute", "float", "1e-09"],
        ["s attribute", "string", '""'],
        ["zero attribute", "int", "0"],
    ]
    [(device, marks), *_] = dtype_marks(page)
    assert (device, [name for name in marks if marks[name] == "yes"]) == (
        "standard",
        ["int8", "float32"],
    )
    assert "T gains tensor(int8)" in site.text()
    assert page.select_one('a[href="https://example.org/mix.cc"]')


def test_an_unknown_domain_lists_the_known_ones(site):
    site.opdocs("show", "nowhere", "--kind", "onnx").refused("ai.onnx.ml", "'runtime'")


@needs("onnxruntime")
def test_the_runtimes_kernels(site):
    run = site.opdocs(
        "show", "onnx", "--runtime", "onnxruntime", "--no-probe", "--format", "json"
    ).passed()
    found = {
        op["name"]: op["overloads"][0]["availability"] for op in json.loads(run.out)["operators"]
    }
    assert found["Conv"]["standard"]["supported"] == ["float16", "bfloat16", "float32", "float64"]
    assert (found["Conv"]["cpu"]["evidence"], found["Conv"]["cpu"]["supported"]) == (
        "registered",
        ["float32"],
    )
    assert "float16" not in found["Conv"]["cpu"]["unsupported"]
    assert "float32" in found["Gemm"]["cpu"]["supported"]
    assert found["Pow"]["cpu"]["arguments"]["Y"]
    assert "values" in found["OneHot"]["standard"]["note"]
    assert "float32" not in found["CastLike"]["cpu"]["unsupported"]
    assert "float32" in found["Where"]["standard"]["supported"]


@needs("onnxruntime")
def test_everything_builds_with_no_raw_markup(site):
    domains = ["onnx", "ai.onnx.ml", "ai.onnx.preview.training", "com.microsoft"]
    site.configure(
        {
            name: {"kind": "onnx", "runtime": "onnxruntime", "check": "none", "probe": False}
            for name in domains
        }
    )
    site.summary(*(f"{name}::*" for name in domains))
    site.build("-n").passed()
    assert len(site.generated()) > 300
    raw = {}
    for name in site.generated():
        entry = site.html(f"gen/{name}").select_one("dl.operator")
        for code in entry.select("pre, code, .math"):
            code.decompose()
        if found := re.search(
            r"``|\]\(\S+(\.md|://)|</?(br|tt|dl|dd|dt|i|b|a|sub)\b[ >/]|\*\*\w+\*\*|\|-+\||^#+ ",
            text_of(entry),
        ):
            raw[name] = found[0]
    assert raw == {}


@pytest.mark.skipif(not shutil.which("dot"), reason="graphviz is not installed")
def test_a_function_shows_its_body(site):
    site.configure(
        {"onnx": {"kind": "onnx", "check": "listed"}},
        "graphviz_output_format = 'svg'",
        ["sphinx.ext.graphviz"],
    )
    site.summary("Softsign", "Abs", options=())
    site.build().passed()
    [graph] = (site.out / "_images").glob("*.svg")
    assert ">Div<" in graph.read_text()


@needs("onnxruntime")
def test_models_are_run(site):
    flags = "--runtime=onnxruntime", "--include=Conv", "--include=Unsqueeze", "--format=json"
    conv, unsqueeze = json.loads(site.opdocs("show", "onnx", *flags).passed().out)["operators"]
    for overload in conv["overloads"]:
        row = overload["availability"]["cpu"]
        assert (row["evidence"], row["status"]) == ("measured", "native")
        assert row["supported"] == ["float16", "float32"]
        assert "float64" in row["unsupported"]
    # Its axes were an attribute then.
    assert "string" in unsqueeze["overloads"][-1]["availability"]["cpu"]["supported"]


def test_each_version_has_its_own_words(site):
    old, new = "coerced into", "indicates the dimension along which"
    site.configure(
        {
            "onnx": {"kind": "onnx", "check": "listed"},
            "old": {"kind": "onnx", "namespace": "onnx", "opset": 12, "check": "listed"},
        }
    )
    names = {
        "index": "onnx::Softmax",
        "named": "onnx::Softmax.11",
        "chosen": "old::Softmax",
        "resize": "onnx::Resize",
        "norm": "onnx::LayerNormalization",
    }
    for page, name in names.items():
        site.write(f"{page}.rst", f":orphan:\n\nT\n=\n\n.. autoop:: {name}")
    site.build().passed()
    for page in "named", "chosen":
        lead = site.text(page).partition("Softmax.11(")[0]
        assert old in lead
        assert new not in lead
    folded = {text_of(box.summary): text_of(box) for box in site.html().select("details")}
    assert old in folded["Opset 11 in full"]
    assert "onnx.helper.make_node" in folded["softmax"]
    assert "coordinate_transformation_mode loses tf_half_pixel_for_nn" in site.text("resize")
    assert "Mean optional" in site.text("norm")


@pytest.mark.parametrize(
    ("new", "changes"),
    [
        ("Adds *two*\n``tensors``, if:\n\n- x < 0", ()),
        ("Adds `two <https://example.org>`__ 'tensors', if: x < 0", ()),
        ("Adds two tensors, if: x <= 0", ("description changed",)),
    ],
)
def test_a_change_of_markup_is_no_change(new, changes):
    old = Overload("1", prose=Prose("Adds two tensors, if: x < 0"))
    assert version_changes.between(old, Overload("2", prose=Prose(new))) == changes


@needs("onnxruntime")
def test_a_function_that_runs_only_in_its_first_opset_gets_no_no(site):
    def cpu_row(*flags):
        source = "onnx::Swish", "--kind", "onnx", "--runtime", "onnxruntime", *flags
        (swish,) = json.loads(site.opdocs("show", *source, "--format", "json").out)["operators"]
        return swish["overloads"][-1]["availability"]["cpu"]

    assert "float32" in cpu_row("--opset", "24")["supported"]
    assert "float32" not in cpu_row()["unsupported"]
