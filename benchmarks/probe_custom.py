"""Measure a set of custom operators, unaided and with calls recorded from its workload.

python benchmarks/probe_custom.py [blind] [fresh]     # Linux; both sets by default
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from scoring import judge, known_answers, rows_of, share_with_a_call, snapshot

#: Each is a folder with the module ``NAMEops``, a ``workload.py`` and a ``truth.json``.
SETS = ("blind", "fresh")


def measure(set_name: str) -> None:
    library, namespace = Path(__file__).resolve().parent / set_name, f"{set_name}ops"
    truth = known_answers(library / "truth.json", namespace)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        calls, output = str(folder / "ops.calls"), folder / "ops.json"
        record = ["sphinxext_opdocs", "record", namespace, "-o", calls]
        workload = [sys.executable, "workload.py"]
        subprocess.run([sys.executable, "-m", *record, "--", *workload], cwd=library, check=True)
        for label, flags in ("unaided", []), ("recorded", ["--calls", calls]):
            summary = snapshot(output, folder / label, namespace, *flags, folder=library)
            print(f"{set_name}, {label}:", summary)
            print("  a working call:", share_with_a_call(rows_of(output)))
            print(" ", judge(rows_of(output), truth))


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SETS:
        measure(chosen)
