"""Compare the C++ preprocessor with gcc -E on generated programs.

python benchmarks/preprocessor.py [COUNT [FIRST_SEED]]
"""

import contextlib
import io
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from preprocessor_generator import compare


def main(count: int = 3000, first_seed: int = 0) -> int:
    tally: Counter[str] = Counter()
    token_count = 0
    for seed in range(first_seed, first_seed + count):
        with tempfile.TemporaryDirectory() as name, contextlib.redirect_stdout(io.StringIO()):
            outcome = compare(seed, Path(name, "program"))
        tally[outcome.verdict] += 1
        token_count += outcome.token_count
        if outcome.detail:
            print(outcome.detail)
    print(f"{count} programs: {dict(tally)}. {token_count:,} tokens were equal.")
    return 1 if tally["different"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
