"""Making a snapshot under watch, and judging its cells against known answers."""

import json
import os
import subprocess
import sys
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


def snapshot(output: Path, cache: Path, *arguments: str, folder: Path | None = None) -> str:
    command = [sys.executable, "-m", "sphinxext_opdocs", "snapshot", *arguments, "-o", output]
    environment = {**os.environ, "OPDOCS_CACHE_DIR": str(cache)}
    started, peak = time.perf_counter(), 0.0
    process = subprocess.Popen(
        command, env=environment, cwd=folder, stderr=subprocess.PIPE, text=True
    )
    while process.poll() is None:
        peak = max(peak, worker_megabytes(process.pid))
        time.sleep(POLL_SECONDS)
    log = process.communicate()[1]
    if process.returncode > 1:  # 1 is for findings
        sys.exit(log)
    work = "measured" if "measuring" in log else "measured nothing"
    return f"{time.perf_counter() - started:.1f} s, {work}, largest process {peak:.0f} MB"


def rows_of(path: Path) -> dict[str, Any]:
    library = json.loads(path.read_text())
    return {
        f"{library['namespace']}::{operator['name']}.{overload['name']}".rstrip("."): overload[
            "availability"
        ]["cpu"]
        for operator in library["operators"]
        for overload in operator["overloads"]
    }


def judge(rows: dict[str, Any], truth: dict[str, dict[str, bool | str]]) -> str:
    """A known answer may also be ``suspect``. A yes that turns suspect counts as wrong."""
    keys = {"supported": True, "unsupported": False, "suspect": "suspect"}
    tally: Counter[str] = Counter()
    for name, cells in truth.items():
        given = {dtype: answer for key, answer in keys.items() for dtype in rows[name].get(key, ())}
        for dtype, expected in cells.items():
            verdict = "right" if given.get(dtype) == expected else "wrong"
            tally[verdict if dtype in given else "unknown"] += 1
            if dtype in given and verdict == "wrong":
                print(f"  {name} {dtype}: {given[dtype]}, but should be {expected}")
    return f"{tally.total()} cells, " + ", ".join(
        f"{tally[k]} {k}" for k in ("right", "wrong", "unknown")
    )


def known_answers(path: Path, namespace: str) -> dict[str, Any]:
    """An overload has true or false for each dtype, or lists ``supported`` and ``unsupported``."""
    answers = {}
    for name, cells in json.loads(path.read_text()).items():
        if "supported" in cells:
            cells = dict.fromkeys(cells["supported"], True) | dict.fromkeys(
                cells["unsupported"], False
            )
        answers[name if "::" in name else f"{namespace}::{name}"] = cells
    return answers


def share_with_a_call(rows: dict[str, Any]) -> str:
    with_kernel = [row for row in rows.values() if not row.get("no_kernel")]
    working = sum(bool(row.get("call")) for row in with_kernel)
    return f"{working} of {len(with_kernel)} with a CPU kernel, {working / len(with_kernel):.1%}"
