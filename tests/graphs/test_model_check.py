"""``opdocs support --model`` and ``opsupport :model:``, on real exported programs and on lists."""

import json
import re
import subprocess
import sys
import zipfile

import pytest
from sites import DATA, needs, text_of

EXPORT = """
import sys, torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4, bias=False), nn.ReLU(inplace=True), nn.Dropout())
        self.head = nn.Linear(4, 2)

    def forward(self, x):
        with torch.no_grad():
            x = x.neg()
        return self.head(self.body(x).softmax(-1)).reshape(x.shape[0] * 2)

class Wave(nn.Module):
    def forward(self, x):
        return x.neg().sin().cos()

for name, model, dtype in ("net", Net(), torch.float32), ("wave32", Wave(), torch.float32), ("wave16", Wave(), torch.float16):
    example, dynamic = torch.rand(3, 4, dtype=dtype), {"x": {0: torch.export.Dim.AUTO}}
    program = torch.export.export(model.eval(), (example,), dynamic_shapes=dynamic)
    torch.export.save(program, f"{sys.argv[1]}/{name}.pt2")
"""


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    subprocess.run([sys.executable, "-c", EXPORT, folder], check=True)
    return folder


def verdicts(run):
    """The cells of the table's lines, by operator."""
    table = run.out.partition("\n---")[2].partition("\n\n")[0]
    lines = (re.split(r"  +", line) for line in table.splitlines()[1:])
    return {operator: cells for operator, *cells in lines}


def with_lists(site):
    site.write(
        "npu.csv",
        "Operator,Dtypes,Constraints\nmm,fp32,even sizes\npermute,fp32\nt,fp32\nrelu,fp32\nneg,fp16\n_softmax,fp32\nview_copy,fp32",
    )
    site.write("gpu.csv", "Operator\nlinear\nrelu\nneg\nsoftmax\nreshape")
    files = [
        {"path": "npu.csv", "device": "npu", "unlisted": "unsupported"},
        {"path": "gpu.csv", "device": "gpu", "dtypes": ["fp32"]},
    ]
    site.configure(
        {"aten": {"kind": "native_functions", "python": [], "check": "none", "availability": files}}
    )


@needs("torch")
def test_each_node_is_judged_by_what_it_lowers_to(site, models):
    with_lists(site)
    command = "support", "aten", "-c", site.docs, "--model", models / "net.pt2"
    run = site.opdocs(*command)
    assert run.status == 1, run.err
    assert (
        "npu: net.pt2 does not run. Of its 7 nodes, 1 is blocked, 1 is unknown, 5 run." in run.out
    )
    assert "gpu: net.pt2 runs. Of its 7 nodes, 7 run." in run.out
    first, second, *_ = run.out.partition("\n---")[2].splitlines()[1:]
    assert first.split() == ["linear", "float32", "1", "blocked", "runs", "head"]
    assert second.split()[:4] == ["neg", "float32", "1", "unknown"]
    assert "It calls addmm: npu.csv does not list it." in run.out
    assert "linear, npu: mm: even sizes" in run.out
    assert site.opdocs(*command, "--device", "gpu").status == 0


@needs("torch")
def test_the_same_on_a_page(site, models):
    with_lists(site)
    (site.docs / "net.pt2").write_bytes((models / "net.pt2").read_bytes())
    site.page("index", ".. opsupport::\n   :model: net.pt2\n   :devices: npu")
    site.build().passed()
    assert "net.pt2 does not run" in site.text()
    first = [text_of(cell) for cell in site.html().select("table tbody tr")[0].select("td")]
    assert first == [
        "linear float32",
        "blocked It calls addmm: npu.csv does not list it.",
        "1 in head",
    ]
    (site.docs / "net.pt2").write_bytes((models / "wave32.pt2").read_bytes())
    site.build().passed()
    assert "Of its 3 nodes" in site.text()


@needs("torch")
def test_on_a_measured_device(site, models):
    site.write("tiny_device.py", (DATA / "tiny_device.py").read_text())
    site.configure({"aten": {"kind": "torch", "python": [], "import": ["tiny_device"]}})
    command = "support", "aten", "-c", site.docs, "--device", "tiny", "--model"
    assert site.opdocs(*command, models / "wave32.pt2").status == 0
    half = site.opdocs(*command, models / "wave16.pt2")
    assert half.status == 1 and "It gives wrong numbers in float16" in half.out
    assert [cells[2] for cells in verdicts(half).values()] == ["blocked", "runs", "runs"]
    found = verdicts(site.opdocs(*command, models / "net.pt2"))
    assert (found["softmax.int"][2], found["dropout"][2]) == ("falls back", "runs")


def small_source(site):
    site.write(
        "ops.yaml",
        "".join(
            f"- func: {name}(Tensor x) -> Tensor\n  dispatch: {{CPU: f}}\n"
            for name in ("abs", "neg", "_relu")
        ),
    )
    site.write("npu.csv", "Operator,fp16,fp32\nabs,no,yes\n_relu,,\nllama::sdpa,yes,yes")
    files = [{"path": "npu.csv", "device": "npu", "unlisted": "fallback"}]
    site.configure(
        {"aten": {"kind": "native_functions", "path": "ops.yaml", "availability": files}}
    )
    return lambda path: site.opdocs("support", "aten", "-c", site.docs, "--model", path)


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("aten::abs\r\n\r\n# a comment\r\ntorch.ops.aten._relu.default", 0, "names.txt runs."),
        ("['torch.abs', 'llama::sdpa']", 0, "2 run"),
        ("- neg: 12", 0, "runs, partly on another device"),
        ("abs, FP16\nabs float32", 1, "npu.csv rules out float16"),
        ("abs int8", 3, "int8 is not settled by npu.csv"),
        ("_relu half", 3, "It has a kernel, but npu.csv states no dtypes"),
        ("abs\nabss", 3, "may or may not run"),
    ],
)
def test_a_list_of_names(site, text, status, words):
    run = small_source(site)(site.write("names.txt", text))
    assert (run.status, words in run.out) == (status, True), run.out + run.err


def program(nodes=(), major=8):
    graph = {
        "nodes": nodes,
        "tensor_values": {"x": {"dtype": 7, "sizes": [], "strides": [], "layout": 7}},
    }
    return json.dumps({"schema_version": {"major": major}, "graph_module": {"graph": graph}})


def node(target, made_by=""):
    x = {"as_tensor": {"name": "x"}}
    return {
        "target": target,
        "inputs": [{"name": "x", "arg": x}],
        "outputs": [x],
        "metadata": {"torch_fn": made_by},
    }


def zipped(site, **members):
    with zipfile.ZipFile(site.root / "m.pt2", "w") as archive:
        for name, text in members.items():
            archive.writestr({"model": "m/models/model.json"}.get(name, name), text)
    return site.root / "m.pt2"


def test_a_modules_path_as_torch_2_6_spells_it(site):
    path = "getattr(L['self'].body, '0')"
    nodes = [
        node("torch.ops.aten.abs.default") | {"metadata": {"nn_module_stack": f"{path},{path},a.B"}}
    ]
    run = small_source(site)(zipped(site, **{"serialized_exported_program.json": program(nodes)}))
    assert verdicts(run)["abs"][-1] == "body.0"


def test_a_node_that_was_decomposed_from_a_listed_function_is_unknown(site):
    nodes = [node("torch.ops.aten.neg.default", "abs_1;builtin_function_or_method.abs")]
    run = small_source(site)(zipped(site, model=program(nodes)))
    assert run.status == 3 and "It was decomposed from abs" in run.out


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"data.pkl": "not to be unpickled"}, "has no exported program"),
        ({"model": "{"}, "is damaged"),
        ({"model": program(major=9)}, "upgrade sphinxext-opdocs"),
        ({"model": program([{"target": 3}])}, "not as torch.export writes"),
        ({"model": program([node("torch.ops.other.f.default")])}, "uses no operator of 'aten'"),
    ],
)
def test_a_bad_program_is_refused(site, members, words):
    small_source(site)(zipped(site, **members)).refused("m.pt2", words)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("m.pt2", b"PK\x03\x04 and no more", "is damaged"),
        ("m.pt2", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("m.tflite", b"\x1c\x00\x00\x00TFL3", "Give a .pt2 or .onnx file"),
        ("m.txt", b"", "names no operator"),
    ],
)
def test_another_file_is_refused(site, name, content, words):
    (site.root / name).write_bytes(content)
    small_source(site)(name).refused(name, words)
