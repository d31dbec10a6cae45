"""Count the examples of a snapshot that teach less than they could.

    python benchmarks/example_flaws.py SNAPSHOT.json     # Linux

An example has *repeated sizes* if two axes of one input have the same size above 1, which some
operators demand. It has a *needless option* if it still runs without an argument that has a
default, and an *invented string* if it still runs with nonsense in that string's place.
"""

import argparse
import ast
import copy
import json
import warnings
from collections.abc import Iterator
from pathlib import Path

import torch
from forking import succeeds_in_fork


def has_repeated_sizes(tree: ast.Module) -> bool:
    variables: dict[str, object] = {}
    exec(ast.unparse(ast.Module(tree.body[:-1], [])), variables)
    for value in variables.values():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, torch.Tensor):
                sizes = [size for size in item.shape if size > 1]
                if len(set(sizes)) < len(sizes):
                    return True
    return False


def keywords_of(tree: ast.Module) -> list[ast.keyword]:
    """The named arguments of the operator's call, which is the last statement."""
    return next(node for node in ast.walk(tree.body[-1]) if isinstance(node, ast.Call)).keywords


def without_each_option(tree: ast.Module, defaults: set[str]) -> Iterator[ast.Module]:
    for number, keyword in enumerate(keywords_of(tree)):
        if keyword.arg in defaults:
            changed = copy.deepcopy(tree)
            del keywords_of(changed)[number]
            yield changed


def with_nonsense_for_each_string(tree: ast.Module) -> Iterator[ast.Module]:
    for number, keyword in enumerate(keywords_of(tree)):
        if isinstance(keyword.value, ast.Constant) and isinstance(keyword.value.value, str):
            changed = copy.deepcopy(tree)
            keywords_of(changed)[number].value = ast.Constant("qzx")
            yield changed


def run_quietly(tree: ast.Module) -> None:
    try:
        exec(ast.unparse(tree), {})
    except Exception:
        raise SystemExit(1) from None


def runs(tree: ast.Module) -> bool:
    return succeeds_in_fork(run_quietly, tree)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshot", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    total = 0
    repeated, needless, invented = [], [], []
    for operator in json.loads(options.snapshot.read_text("utf-8"))["operators"]:
        for overload in operator["overloads"]:
            name = f"{operator['name']}.{overload['name']}".rstrip(".")
            defaults = {a["name"] for a in overload["arguments"] if a.get("default") is not None}
            for row in overload["availability"].values():
                if "example" not in row:
                    continue
                total += 1
                tree = ast.parse(row["example"])
                if has_repeated_sizes(tree):
                    repeated.append(name)
                if any(map(runs, without_each_option(tree, defaults))):
                    needless.append(name)
                if any(map(runs, with_nonsense_for_each_string(tree))):
                    invented.append(name)
    print(f"{len(repeated)} of {total} examples have repeated sizes:", *repeated)
    print(f"{len(needless)} have a needless option:", *needless)
    print(f"{len(invented)} have an invented string:", *invented)


if __name__ == "__main__":
    main()
