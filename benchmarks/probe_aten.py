"""Measure all public aten operators, and judge the cells against files of known answers.

    python benchmarks/probe_aten.py TRUTH.json [MORE.json ...]     # Linux

Each file maps ``aten::name.overload`` to dtype to true or false; ``opinfo_truth.py`` makes one.
An overload is judged by the first file that has it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

POLL_SECONDS = 0.2


def worker_megabytes(pid: int) -> float:
    """The largest peak among the descendants of *pid*, which come and go."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[:1]
    except OSError:
        return 0
    return max([int(peak[0]) / 1024 if peak else 0, *(worker_megabytes(int(c)) for c in children)])


def snapshot(output: Path, cache: Path, *flags: str) -> str:
    command = [sys.executable, "-m", "sphinxext_opdocs", "snapshot", "aten", "-o", output, *flags]
    environment = {**os.environ, "OPDOCS_CACHE_DIR": str(cache)}
    started, peak = time.perf_counter(), 0.0
    process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
    while process.poll() is None:
        peak = max(peak, worker_megabytes(process.pid))
        time.sleep(POLL_SECONDS)
    log = process.communicate()[1]
    if process.returncode:
        sys.exit(log)
    work = "measured" if "measuring" in log else "measured nothing"
    return f"{time.perf_counter() - started:.1f} s, {work}, largest process {peak:.0f} MB"


def rows_of(path: Path) -> dict[str, Any]:
    return {
        f"aten::{operator['name']}.{overload['name']}".rstrip("."): overload["availability"]["cpu"]
        for operator in json.loads(path.read_text())["operators"]
        for overload in operator["overloads"]
    }


def judge(rows: dict[str, Any], truth: dict[str, dict[str, bool]]) -> str:
    tally: Counter[str] = Counter()
    for name, cells in truth.items():
        for dtype, runs in cells.items():
            if dtype in rows[name]["supported" if runs else "unsupported"]:
                verdict = "right"
            elif dtype in rows[name]["unsupported" if runs else "supported"]:
                verdict = "false no" if runs else "false yes"
                print(f"  {verdict}: {name} {dtype}")
            else:
                verdict = "unknown"
            tally[verdict] += 1
    counts = ", ".join(f"{tally[key]} {key}" for key in ("false yes", "false no", "unknown"))
    return f"{tally['right'] / tally.total():.2%} of {tally.total()} cells right, {counts}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first, second, private = (folder / f"{n}.json" for n in ("first", "second", "private"))
        print("first run:", snapshot(first, folder / "a"), flush=True)
        print("with its cache:", snapshot(first, folder / "a"), flush=True)
        print("from nothing again:", snapshot(second, folder / "b"), flush=True)
        print("identical bytes:", first.read_bytes() == second.read_bytes())
        print("private:", snapshot(private, folder / "a", "--private", "--include", "_*"))
        public = rows_of(first)
        for overload, row in rows_of(second).items():
            if row != public[overload]:
                print("  differs:", overload)
        rows = public | rows_of(private)
    working = sum(bool(row.get("call")) for row in public.values())
    print(f"a working call: {working} of {len(public)}, {working / len(public):.1%}")
    for file in sys.argv[1:]:
        truth = {k: v for k, v in json.loads(Path(file).read_text()).items() if k in rows}
        print(f"{Path(file).name}, {len(truth)} overloads:", judge(rows, truth))
        rows = {key: row for key, row in rows.items() if key not in truth}


if __name__ == "__main__":
    main()
