"""Run each example of a snapshot as a reader would, and check what its comments say.

    python benchmarks/run_examples.py SNAPSHOT.json     # Linux

Each runs in a process of its own, with random numbers that the prober never had. Under valgrind
that would take hours, so ``--one-process`` runs them in turn, and prints each name before its run:

    valgrind -q --undef-value-errors=no python benchmarks/run_examples.py --one-process FILE
"""

import argparse
import json
import re
import sys
import warnings
from pathlib import Path

import torch
from forking import succeeds_in_fork

CLAIM = re.compile(r"^# (\S+): (\w+), shape (.*)$", re.MULTILINE)


def run(example: str) -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(1234)
    variables: dict[str, object] = {}
    exec(example, variables)
    for name, dtype, shape in CLAIM.findall(example):
        tensor = eval(name, variables)
        assert (str(tensor.dtype), str(tuple(tensor.shape))) == (f"torch.{dtype}", shape), example


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshot", type=Path)
    parser.add_argument("--one-process", action="store_true")
    options = parser.parse_args()
    operators = json.loads(options.snapshot.read_text("utf-8"))["operators"]
    rows = {
        operator["name"]: [row for o in operator["overloads"] for row in o["availability"].values()]
        for operator in operators
    }
    measured = {name for name in rows if any(row["supported"] for row in rows[name])}
    examples = [(name, row["example"]) for name in rows for row in rows[name] if "example" in row]
    lacking = sorted(measured - {name for name, _ in examples})
    if options.one_process:
        for name, example in examples:
            print(f"example of {name}", file=sys.stderr, flush=True)
            run(example)
        return 0
    failed = [name for name, example in examples if not succeeds_in_fork(run, example)]
    print(f"{len(lacking)} of {len(measured)} measured operators have no example:", *lacking)
    print(f"{len(failed)} of {len(examples)} examples fail:", *failed)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
