"""Measure the custom operators in ``blind/``, unaided and with calls recorded from their tests.

python benchmarks/probe_custom.py     # Linux
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from scoring import judge, known_answers, rows_of, share_with_a_call, snapshot

LIBRARY = Path(__file__).resolve().parent / "blind"


def main() -> None:
    truth = known_answers(LIBRARY / "truth.json", "blindops")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        calls, output = str(folder / "blindops.calls"), folder / "blindops.json"
        record = ["sphinxext_opdocs", "record", "blindops", "-o", calls]
        workload = [sys.executable, "workload.py"]
        subprocess.run([sys.executable, "-m", *record, "--", *workload], cwd=LIBRARY, check=True)
        for label, flags in ("unaided", []), ("recorded", ["--calls", calls]):
            print(f"{label}:", snapshot(output, folder / label, "blindops", *flags, folder=LIBRARY))
            print("  a working call:", share_with_a_call(rows_of(output)))
            print(" ", judge(rows_of(output), truth))


if __name__ == "__main__":
    main()
