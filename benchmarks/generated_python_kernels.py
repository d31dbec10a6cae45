"""Write random Python kernels, call them in every dtype, and judge what is read from their source.

    python benchmarks/generated_python_kernels.py --seed 1 --count 500     # needs torch

The status is 1 if a declared cell or a requirement is wrong. A kernel that fails in every call does
not count, because the reader takes for granted that an operator works at all.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from kernel_generator.comparison import score
from python_kernel_generator import comparison


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=500, help="how many kernels to write")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="store the source here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = comparison.verdicts(options.keep or Path(scratch), options.seed, options.count)
    working = [verdict for verdict in verdicts if verdict.takes]
    for verdict in working:
        if verdict.wrong:
            print(verdict)
    wrong = sum(bool(verdict.wrong) for verdict in working)
    broken_with_yes = sum(bool(verdict.wrong) for verdict in verdicts) - wrong
    print(
        f"Seed {options.seed}: {len(verdicts) - len(working)} kernels fail in every call, and "
        f"{broken_with_yes} of them have a yes. Of the other {len(working)}, {wrong} are wrong."
    )
    print(score(working))
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
