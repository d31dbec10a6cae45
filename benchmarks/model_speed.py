"""Time ``opdocs support --model`` on graphs of 5,000 nodes.

python benchmarks/model_speed.py     # Linux
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import onnx
import torch
from onnx import helper

NODES = 5000


class Chain(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for _ in range(NODES // 4):
            x = torch.softmax(torch.relu(x @ x) + x, -1)
        return x


def write_program(path: Path) -> None:
    torch.export.save(torch.export.export(Chain(), (torch.rand(4, 4),)), path)


def write_onnx_model(path: Path) -> None:
    operators = ["Relu", "Tanh", "Softmax", "Transpose"]
    nodes = [helper.make_node(operators[n % 4], [f"x{n}"], [f"x{n + 1}"]) for n in range(NODES)]
    first, last = (
        helper.make_tensor_value_info(f"x{n}", onnx.TensorProto.FLOAT, [4, 4]) for n in (0, NODES)
    )
    graph = helper.make_graph(nodes, "chain", [first], [last])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), path)


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_check(label: str, source: str, model: Path) -> None:
    command = [sys.executable, "-m", "sphinxext_opdocs", "support", source, "--device", "cpu"]
    environment = {**os.environ, "OPDOCS_CACHE_DIR": str(model.parent / "cache")}
    start, used = time.perf_counter(), processor_seconds()
    subprocess.run([*command, "--model", model], env=environment, capture_output=True, check=True)
    wall, used = time.perf_counter() - start, processor_seconds() - used
    print(f"{model.name}, {label}: {wall:.1f} s wall, {used:.1f} s processor")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        for source, file, write in (
            ("aten", "chain.pt2", write_program),
            ("onnx", "chain.onnx", write_onnx_model),
        ):
            model = Path(name) / file
            write(model)
            time_check("empty cache", source, model)
            # Another file with the same operators must be read, but needs no measuring.
            with_a_new_name = model.rename(model.with_stem("renamed"))
            time_check("operators known", source, with_a_new_name)


if __name__ == "__main__":
    main()
