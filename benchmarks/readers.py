"""Time and memory of each file reader at growing sizes.

    python benchmarks/readers.py     # Linux

The smaller size of each kind is about that of the largest real file of its kind.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sphinxext_opdocs.sources import kinds

ARGUMENT = "  - name: a{}\n    type: const at::Tensor &\n    dynamic_type: at::Tensor\n    is_nullable: false\n"
#: Kind to (bytes, the text around the entries, one entry).
KINDS = {
    "native_functions": (
        600_000,
        "%s",
        "- func: f%d(Tensor self, int[2] k=1, *, bool b=False) -> Tensor\n  dispatch:\n    CPU, CUDA: f\n",
    ),
    "declarations": (
        4_000_000,
        "%s",
        "- name: f%d\n  method_of: [Type, namespace]\n  arguments:\n"
        + "".join(map(ARGUMENT.format, range(15))),
    ),
    "cwrap": (
        90_000,
        "%s",
        "[[\n  name: f%d\n  defined_if: CUDA_FLOAT || !IS_CUDA\n  arguments:\n    - THTensor* self\n]]\n",
    ),
    "cpp": (
        200_000,
        "TORCH_LIBRARY(n, m) {\n%s}",
        '// Does it.\nm.def("f%d(Tensor self, int k=1) -> Tensor");\n',
    ),
}


def measure(kind: str, path: Path) -> None:
    __import__(f"{kinds.KINDS[kind].package}.reader")
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    started = time.process_time()
    spec = kinds.KINDS[kind].spec(name="n", kind=kind, paths=(path,))
    count = len(kinds.read(spec).operators)
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    size = path.stat().st_size / 1e6
    print(
        f"{kind}: {size:.1f} MB, {count} operators, {time.process_time() - started:.2f} s, +{grown:.0f} MB"
    )


def main() -> None:
    for kind, (size, frame, entry) in KINDS.items():
        for factor in 1, 10:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "input")
                head, tail = frame.split("%s")
                with path.open("w") as file:
                    file.write(head)
                    file.writelines(entry % n for n in range(factor * size // len(entry)))
                    file.write(tail)
                subprocess.run([sys.executable, __file__, kind, path], check=True)


if __name__ == "__main__":
    measure(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
