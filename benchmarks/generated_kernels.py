"""Compile random C++ kernels, call them in every dtype, and judge what is read from their source.

    python benchmarks/generated_kernels.py --seed 1 --count 500 --keep DIR     # Linux, g++, torch

The status is 1 if a declared cell is wrong, or if less than 85% of the cells are answered.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from kernel_generator import batch, comparison, kernels

from sphinxext_opdocs.model import dtypes

LEAST_ANSWERED = 0.85


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=500, help="how many kernels to write")
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="store the source and the truth here. If DIR has them already, they are used "
        "without a compiler, whatever --seed and --count say",
    )
    parser.add_argument(
        "--unanswered", action="store_true", help="also print kernels with unknown cells"
    )
    return parser.parse_args()


def batch_in(folder: Path, seed: int, count: int) -> batch.Batch:
    if batch.is_kept_in(folder):
        print(f"Using the batch that is kept in {folder}")
        return batch.load(folder)
    started = time.perf_counter()
    built = batch.build(folder, kernels.generate(seed, count))
    print(f"Seed {seed}: compiled and called in {time.perf_counter() - started:.0f} s")
    return built


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        compiled = batch_in(options.keep or Path(scratch), options.seed, options.count)
        started = time.perf_counter()
        verdicts = comparison.verdicts(compiled)
        seconds = time.perf_counter() - started
    for verdict in verdicts:
        if verdict.wrong or (options.unanswered and verdict.unknown):
            print(verdict)

    taken = [len(verdict.takes) for verdict in verdicts]
    print(
        f"{len(verdicts)} kernels, read in {seconds:.1f} s. "
        f"{taken.count(0)} take no dtype, and {taken.count(len(dtypes.MEASURED))} take all. "
        f"{sum(bool(verdict.wrong) for verdict in verdicts)} have a wrong cell, "
        f"and {sum(bool(verdict.unknown) for verdict in verdicts)} an unknown one."
    )
    score = comparison.score(verdicts)
    print(score)
    return int(score.wrong > 0 or score.answered < LEAST_ANSWERED * score.cells)


if __name__ == "__main__":
    sys.exit(main())
