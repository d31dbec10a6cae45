"""The model check on ONNX files, against what onnxruntime does with them."""

import pytest
from sites import needs

from sphinxext_opdocs.graphs import onnx_model
from sphinxext_opdocs.graphs.onnx_weights import without_weights

onnx = pytest.importorskip("onnx")
np = pytest.importorskip("numpy")
pytestmark = needs("onnxruntime")


def saved(path, text):
    onnx.save(onnx.parser.parse_model(text), path)
    return path


def one_node(path, operator, dtype, opset):
    header = f'<ir_version: 10, opset_import: ["": {opset}]>'
    return saved(path, f"{header} g ({dtype}[2] x) => ({dtype}[2] y) {{ y = {operator}(x) }}")


def runs(path):
    import onnxruntime

    try:
        onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    except Exception:
        return False
    return True


def test_the_verdict_is_for_the_models_dtypes_and_opset(site):
    newest = onnx.defs.onnx_opset_version()
    cases = [
        ("Softplus", "double", 18),
        ("Softplus", "float", 18),
        ("Relu", "int32", 14),
        ("Relu", "int16", 14),
        ("Relu", "float", newest),
    ]
    truths = []
    for case in cases:
        path = one_node(site.root / "m.onnx", *case)
        run = site.opdocs("support", "onnx", "--device", "cpu", "--model", path)
        truths.append(runs(path))
        assert run.status == (0 if truths[-1] else 1), (case, run.out, run.err)
    assert len(set(truths)) == 2


def test_a_function_that_runs_only_with_some_attributes_is_no_pass(site):
    path = one_node(site.root / "m.onnx", "Gelu", "double", 20)
    assert (site.opdocs("support", "onnx", "--model", path).status == 0) == runs(path)


def test_a_yes_that_needs_casts_says_so(site):
    path = one_node(site.root / "m.onnx", "Sinh", "float16", 18)
    run = site.opdocs("support", "onnx", "--model", path).passed()
    assert "cpu: m.onnx runs." in run.out and "casts float16 to float32" in run.out


def test_subgraphs_functions_and_inner_dtypes(tmp_path):
    text = """
        <ir_version: 10, opset_import: ["": 18, "mine": 1]>
        g (float[2] x, bool flag) => (double[2] y) {
            wide = Cast<to = 11>(x)
            y = If(flag) <
                then_branch = a () => (double[2] p) { p = mine.Twice(wide) },
                else_branch = b () => (double[2] q) { r = mine.Strange(wide) q = Neg(r) }
            >
        }
        <domain: "mine", opset_import: ["": 18]>
        Twice (v) => (w) { w = Add(v, v) }
    """
    nodes = onnx_model.read(saved(tmp_path / "m.onnx", text)).nodes
    assert [(n.call.name, n.call.opset, [d for _, d in n.call.inputs]) for n in nodes] == [
        ("Cast", 18, ["float32"]),
        ("If", 18, ["bool"]),
        ("Add", 18, ["float64", "float64"]),
        ("Strange", 1, ["float64"]),
        ("Neg", 18, ["?"]),
    ]
    assert nodes[-1].place == "y/else_branch/q"


def test_weights_are_not_loaded(tmp_path):
    model = onnx.load(one_node(tmp_path / "m.onnx", "Relu", "float", 18))
    large, small = np.ones(100_000, "float16"), np.array([2, 1])
    model.graph.initializer.extend(
        [onnx.numpy_helper.from_array(large, "w"), onnx.numpy_helper.from_array(small, "s")]
    )
    model.graph.node.append(
        onnx.helper.make_node("Constant", [], ["c"], value=onnx.numpy_helper.from_array(large))
    )
    onnx.save(model, tmp_path / "m.onnx")
    data = without_weights(tmp_path / "m.onnx")
    weights, shape = onnx.ModelProto.FromString(data).graph.initializer
    assert (
        len(data) < 1000 and list(weights.dims) == [100_000] and shape == model.graph.initializer[1]
    )
    onnx.save(model, tmp_path / "apart.onnx", save_as_external_data=True, location="weights")
    (tmp_path / "weights").unlink()
    assert onnx_model.read(tmp_path / "apart.onnx").nodes[1].call.results == ("float16",)


def test_damaged_and_newer_files(site):
    path = one_node(site.root / "m.onnx", "Relu", "float", 99)
    command = "support", "onnx", "--model", path
    site.opdocs(*command).refused("m.onnx", "opset 99", "Upgrade onnx")
    for content in path.read_bytes()[:30], b"", b"Relu\nAdd\n":
        path.write_bytes(content)
        site.opdocs(*command).refused("m.onnx", "Export the model again")


def test_a_vendors_range_of_opsets(site):
    site.write("npu.md", "| Op | Opsets | Dtypes |\n|-|-|-|\n| Relu | 11 - 13 | fp32 |")
    site.configure(
        {"onnx": {"kind": "onnx", "availability": [{"path": "npu.md", "device": "npu"}]}}
    )
    for opset, status in (10, 1), (11, 0), (14, 1):
        path = one_node(site.root / "m.onnx", "Relu", "float", opset)
        assert site.opdocs("support", "onnx", "-c", site.docs, "--model", path).status == status
    assert "1 unsupported" in site.opdocs("support", "onnx::Relu", "-c", site.docs).out
