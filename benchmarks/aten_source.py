"""Read PyTorch's own operators from its source, and compare their cells with known answers.

    python benchmarks/aten_source.py PYTORCH/aten/src/ATen [--truth FILE] [--measured FILE]  # Linux

``--truth`` is JSON with the keys ``cpu`` and ``cuda``. Each maps an overload to its ``supported``
and ``unsupported`` dtypes, and ``own_cuda_kernel`` lists the overloads that are no composites.
``--measured`` is a snapshot of the same release, measured on the CPU. The tree is copied, so that
one of its kernels can be edited.
"""

import argparse
import hashlib
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from sphinxext_opdocs.model import Availability, dotted, dtypes, snapshot_format

EDITED_KERNEL = "native/cuda/UnaryGeometricSinKernel.cu"
#: By overload and device.
Rows = dict[tuple[str, str], Availability]


def snapshot(label: str, tree: Path, work: Path) -> None:
    command = [sys.executable, "-m", "sphinxext_opdocs", "snapshot", "aten", "--kind", "source"]
    command += ["--private", "--path", str(tree), "-o", str(work / "aten.json")]
    environment = {**os.environ, "OPDOCS_CACHE_DIR": str(work / "cache")}
    start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, env=environment, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{label}: {time.monotonic() - start:.1f} s, {cpu:.1f} processor seconds", flush=True)


def rows_in(file: Path) -> Rows:
    return {
        (dotted(operator.name, overload.name), row.device): row
        for operator in snapshot_format.read(file).operators
        for overload in operator.overloads
        for row in overload.availability
    }


def is_set_aside(full_name: str) -> bool:
    """A quarter of the operators, whose answers were not looked at while the reader was written."""
    operator = full_name.partition(".")[0].rstrip("_")
    return hashlib.sha256(operator.encode()).digest()[0] % 4 == 0


def compare(label: str, rows: Rows, known: Rows, columns: Iterable[str] = dtypes.COMMON) -> None:
    counts: Counter[str] = Counter()
    disagreeing = []
    for key, answers in known.items():
        for dtype in set(columns) & {*answers.supported, *answers.unsupported}:
            answer = rows[key].answer(dtype) if key in rows else "unknown"
            is_right = answer == answers.answer(dtype)
            counts["right" if is_right else "unknown" if answer == "unknown" else "disagree"] += 1
            if not is_right and answer != "unknown":
                disagreeing.append(key[0])
    answered = counts["right"] + counts["disagree"]
    print(
        f"{label}: {counts.total()} cells, {counts['right'] / counts.total():.1%} right, "
        f"{counts['disagree']} disagree ({counts['disagree'] / answered:.2%} of those answered)",
        *list(dict.fromkeys(disagreeing))[:20],
    )


def compare_with_truth(rows: Rows, truth: Mapping[str, dict[str, dict[str, list[str]]]]) -> None:
    for device in ("cpu", "cuda"):
        known = {
            (name, device): Availability(
                device, "stated", tuple(cells["supported"]), tuple(cells["unsupported"])
            )
            for name, cells in truth[device].items()
        }
        aside = {key: row for key, row in known.items() if is_set_aside(key[0])}
        for part, label in ((known, "all"), (aside, "set aside")):
            own = {key: row for key, row in part.items() if key[0] in truth["own_cuda_kernel"]}
            compare(f"{device}, {label}", rows, part)
            compare(f"{device}, {label}, own kernel", rows, own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tree", type=Path)
    parser.add_argument("--truth", type=Path)
    parser.add_argument("--measured", type=Path)
    parser.add_argument("--keep", type=Path, help="a new folder for the copy and the snapshot")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.keep or Path(scratch)
        tree = shutil.copytree(options.tree, work / "ATen")
        snapshot("empty cache", tree, work)
        largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        print(f"largest process: {largest // 1024} MB")
        snapshot("nothing changed", tree, work)
        with (tree / EDITED_KERNEL).open("a") as kernel:
            kernel.write("// edited\n")
        snapshot("one kernel edited", tree, work)
        rows = rows_in(work / "aten.json")
    if options.truth:
        compare_with_truth(rows, json.loads(options.truth.read_text()))
    if options.measured:
        measured = {key: row for key, row in rows_in(options.measured).items() if row.call}
        compare("measured", rows, measured)
        compare("measured, rare dtypes", rows, measured, dtypes.RARE)


if __name__ == "__main__":
    main()
