"""A folder of kernels, with what they do when they are compiled and called."""

from __future__ import annotations

import importlib.util
import json
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from kernel_generator.kernels import HEADER, NAMESPACE, Kernel
from sphinxext_opdocs.model import dtypes

#: The only file that the reader is given.
SOURCE = "kernels.cpp"
_TRUTH = "truth.json"
_CALLER = Path(__file__).with_name("caller.py")


@dataclass(frozen=True)
class Batch:
    folder: Path
    kernels: list[Kernel]
    #: By kernel and tensor argument, the dtypes with which some call ran.
    truth: dict[str, dict[str, list[str]]]


def is_kept_in(folder: Path) -> bool:
    return (folder / _TRUTH).exists()


def load(folder: Path) -> Batch:
    stored = json.loads((folder / _TRUTH).read_text())
    return Batch(folder, [Kernel(**fields) for fields in stored["kernels"]], stored["truth"])


def build(folder: Path, kernels: list[Kernel]) -> Batch:
    """Compiles and calls *kernels*, and keeps their source and the outcome in *folder*."""
    source = "\n".join([HEADER, *(kernel.source for kernel in kernels)])
    with tempfile.TemporaryDirectory() as scratch:
        library = _compile(source + "".join(kernel.hidden for kernel in kernels), Path(scratch))
        truth = _call(library, kernels)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SOURCE).write_text(source)
    stored = {"kernels": [asdict(kernel) for kernel in kernels], "truth": truth}
    (folder / _TRUTH).write_text(json.dumps(stored, indent=1))
    return Batch(folder, kernels, truth)


def _compile(code: str, folder: Path) -> Path:
    torch = importlib.util.find_spec("torch")
    if torch is None or torch.origin is None:
        raise RuntimeError("The kernels are compiled against torch. Install it.")
    home, source, library = Path(torch.origin).parent, folder / "all.cpp", folder / "all.so"
    source.write_text(code)
    options = [
        "-std=c++20",
        "-O0",
        "-w",
        "-ftrack-macro-expansion=0",
        "-shared",
        "-fPIC",
        "-fmax-errors=10",
    ]
    headers = [f"-I{home}/include", f"-I{home}/include/torch/csrc/api/include"]
    linking = [f"-L{home}/lib", "-lc10", "-ltorch_cpu"]
    _run(["g++", *options, *headers, str(source), "-o", str(library), *linking])
    return library


def _call(library: Path, kernels: list[Kernel]) -> dict[str, dict[str, list[str]]]:
    request = {
        "library": str(library),
        "namespace": NAMESPACE,
        "dtypes": dtypes.MEASURED,
        "kernels": [(kernel.name, kernel.arguments, kernel.sizes) for kernel in kernels],
    }
    return json.loads(_run([sys.executable, str(_CALLER)], json.dumps(request)))


def _run(command: list[str], given: str = "") -> str:
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout
