"""Compare the verdicts of ``opdocs support --model`` with what running the models shows.

    python benchmarks/model_check.py onnx FOLDER [MODEL ...]
    python benchmarks/model_check.py device FOLDER MODULE DEVICE [MODEL ...]

The models are real architectures at a small size, with random weights. They need the packages
transformers and onnxscript, and are exported to FOLDER once. MODULE registers DEVICE, and appends
to its list ``FELL_BACK`` whenever an operator falls back. On it, each node is run on its own.
"""

import copy
import importlib
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.utils._pytree import tree_leaves, tree_map

from sphinxext_opdocs.catalog import loading, model_files, model_operators
from sphinxext_opdocs.catalog.cache import cache_folder
from sphinxext_opdocs.catalog.source_settings import parse_sources
from sphinxext_opdocs.cli.terminal_progress import show_progress
from sphinxext_opdocs.plan.model_verdicts import grounds_for, verdict_of, worst

LAYERS = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
TEXT = {**LAYERS, "intermediate_size": 32, "vocab_size": 50}
IMAGE = {**LAYERS, "intermediate_size": 32, "image_size": 32, "patch_size": 8}
STAGES = {"hidden_sizes": [8, 16], "depths": [1, 1]}
#: By the name that transformers has for an architecture, its configuration.
TEXT_MODELS = {
    "bert": TEXT,
    "distilbert": {"dim": 16, "n_layers": 1, "n_heads": 2, "hidden_dim": 32, "vocab_size": 50},
    "gpt2": {"n_embd": 16, "n_layer": 1, "n_head": 2, "vocab_size": 50, "use_cache": False},
    "llama": {**TEXT, "use_cache": False},
}
IMAGE_MODELS = {
    "vit": IMAGE,
    "resnet": {**STAGES, "embedding_size": 8},
    "convnext": {**STAGES, "num_stages": 2},
    "mobilenet_v2": {"depth_multiplier": 0.1},
    "poolformer": {**STAGES, "num_encoder_blocks": 2},
}
NAMES = (*TEXT_MODELS, *IMAGE_MODELS, "mlp", "lstm", "encoder_layer")
EXIT_STATUSES = {0: "runs", 1: "blocked", 3: "unknown"}


class FirstResult(nn.Module):
    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        result = self.inner(x)
        return result if isinstance(result, torch.Tensor) else result[0]


def model_and_input(name: str) -> tuple[nn.Module, torch.Tensor]:
    if name == "mlp":
        layers = nn.Linear(8, 8, bias=False), nn.ReLU(), nn.Linear(8, 2, bias=False)
        return nn.Sequential(*layers), torch.rand(3, 8)
    if name == "lstm":
        return nn.LSTM(8, 4), torch.rand(3, 2, 8)
    if name == "encoder_layer":
        return nn.TransformerEncoderLayer(8, 2, 16), torch.rand(3, 2, 8)
    transformers = importlib.import_module("transformers")
    config = transformers.AutoConfig.for_model(name, **(TEXT_MODELS | IMAGE_MODELS)[name])
    example = torch.randint(50, (2, 5)) if name in TEXT_MODELS else torch.rand(1, 3, 32, 32)
    return transformers.AutoModel.from_config(config), example


def exported(folder: Path, names: list[str], dtypes: list[torch.dtype]) -> Iterator[Path]:
    for name in names or NAMES:
        for dtype in dtypes:
            path = folder / f"{name}-{str(dtype).removeprefix('torch.')}.pt2"
            if not path.exists():
                torch.manual_seed(0)
                model, example = model_and_input(name)
                example = example.to(dtype) if example.is_floating_point() else example
                program = torch.export.export(FirstResult(model).eval().to(dtype), (example,))
                torch.export.save(program, path)
            yield path


def compare_with_onnxruntime(folder: Path, names: list[str]) -> None:
    """float64 is there so that some models do not run."""
    onnxruntime = importlib.import_module("onnxruntime")
    tally: Counter[tuple[str, str]] = Counter()
    for path in exported(folder, names, [torch.float32, torch.float16, torch.float64]):
        program, file = torch.export.load(path), path.with_suffix(".onnx")
        if not file.exists():
            torch.onnx.export(program, f=file, verbose=False)
        try:
            session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
            session.run(None, {session.get_inputs()[0].name: program.example_inputs[0][0].numpy()})
            truth = "runs"
        except Exception:
            truth = "blocked"
        arguments = ["support", "onnx", "--device", "cpu", "--model", file]
        command = [sys.executable, "-m", "sphinxext_opdocs", *arguments]
        said = EXIT_STATUSES[subprocess.run(command, capture_output=True).returncode]
        print(f"{file.name}: {truth}, said {said}", flush=True)
        tally[truth, said] += 1
    print_tally("models", tally)


class NodeByNode(torch.fx.Interpreter):
    """Runs a graph on the CPU, and notes how each node fares with its inputs on the device."""

    def __init__(self, module: Any, backend: Any, device: str, truths: list[str]) -> None:
        super().__init__(module)
        self.backend, self.device, self.truths = backend, device, truths

    def call_function(self, target: Any, args: Any, kwargs: Any) -> Any:
        if isinstance(target, torch._ops.HigherOrderOperator):
            position = next(n for n, one in enumerate(args) if isinstance(one, nn.Module))
            inner = NodeByNode(args[position], self.backend, self.device, self.truths)
            return inner.run(*args[position + 1 :])
        if isinstance(target, torch._ops.OpOverload) and "assert" not in target.name():
            self.truths.append(self.on_device(target, args, kwargs))
        return super().call_function(target, args, kwargs)

    def on_device(self, target: Any, args: Any, kwargs: Any) -> str:
        def moved(value: Any) -> Any:
            if isinstance(value, torch.device):
                return torch.device(self.device)
            return value.detach().to(self.device) if isinstance(value, torch.Tensor) else value

        on_device = tree_map(moved, (args, kwargs))
        self.backend.FELL_BACK.clear()
        try:
            got = target(*on_device[0], **on_device[1])
        except Exception:
            return "blocked"
        verdict = "falls back" if self.backend.FELL_BACK else "runs"
        copies = copy.deepcopy(tree_map(lambda v: v.detach() if torch.is_tensor(v) else v, args))
        for result, expected in zip(
            *map(tree_leaves, (got, target(*copies, **kwargs))), strict=True
        ):
            tolerance = 0.02 * float(expected.double().nan_to_num(0, 0, 0).abs().max())
            if not torch.allclose(result.cpu(), expected, atol=tolerance):
                return "blocked"  # as a call that gives wrong numbers is
        return verdict


def compare_with_device(folder: Path, module: str, device: str, names: list[str]) -> None:
    paths = list(exported(folder, names, [torch.float32, torch.float16]))
    backend, cache = importlib.import_module(module), cache_folder()
    settings = {"kind": "torch", "import": [module], "probe": {"devices": [device]}}
    source = loading.load(parse_sources({"aten": settings}, folder, None)["aten"], cache)
    models: Counter[tuple[str, str]] = Counter()
    nodes: Counter[tuple[str, str]] = Counter()
    for path in paths:
        program = torch.export.load(path)
        truths: list[str] = []
        inputs = program._graph_module_flat_inputs(*program.example_inputs)
        with torch.no_grad():
            NodeByNode(program.graph_module, backend, device, truths).run(*inputs)
        graph = model_files.read(path, cache)
        model = model_operators.gather(path, graph, [source], [device], cache, show_progress)
        calls = [node.call for node in model.graph.nodes]
        said = [verdict_of(grounds_for(call, device, model.targets)) for call in calls]
        pairs = list(zip(truths, said, strict=True))
        differing = Counter(
            (c.full_name, *p) for c, p in zip(calls, pairs, strict=True) if p[0] != p[1]
        )
        print(f"{path.name}: {worst(truths)}, said {worst(said)}", dict(differing), flush=True)
        models[worst(truths), worst(said)] += 1
        nodes.update(pairs)
    print_tally("models", models)
    print_tally("nodes", nodes)


def print_tally(things: str, tally: Counter[tuple[str, str]]) -> None:
    for (truth, said), count in sorted(tally.items()):
        print(f"{count} {things}: {truth}, said {said}")


if __name__ == "__main__":
    kind, folder_name, *rest = sys.argv[1:]
    Path(folder_name).mkdir(exist_ok=True)
    if kind == "onnx":
        compare_with_onnxruntime(Path(folder_name), rest)
    else:
        compare_with_device(Path(folder_name), rest[0], rest[1], rest[2:])
