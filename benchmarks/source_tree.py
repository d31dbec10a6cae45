"""Read a library from its source, and compare the result with a snapshot of the installed one.

    python benchmarks/source_tree.py NAMESPACE LIVE.json PATH...     # Linux

Make LIVE.json with ``opdocs snapshot NAMESPACE --private``. If it was measured, CPU cells are
compared too, for each argument that both rows speak of.
"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scoring import snapshot


def operators_in(path: Path) -> dict[str, Any]:
    return {op["name"]: op for op in json.loads(path.read_text())["operators"]}


def overloads_of(operators: dict[str, Any]) -> dict[str, Any]:
    pairs = ((name, overload) for name, op in operators.items() for overload in op["overloads"])
    return {f"{name}.{overload['name']}".rstrip("."): overload for name, overload in pairs}


def schema_of(overload: dict[str, Any]) -> list[Any]:
    keys = "name", "type", "default", "mutated", "keyword_only"
    return [
        [a.get(key) for key in keys] for a in overload["arguments"] + overload.get("returns", [])
    ]


def cells(row: dict[str, Any]) -> Iterator[tuple[tuple[str, str], bool]]:
    """A suspect dtype runs, which is all that a switch says."""
    answers = dict.fromkeys([*row["supported"], *row.get("suspect", ())], True)
    answers |= dict.fromkeys(row["unsupported"], False)
    for argument in row.get("varied", ()):
        yield from (((argument, dtype), answer) for dtype, answer in answers.items())


def compare_cells(declared: dict[str, Any], live: dict[str, Any]) -> Counter[str]:
    tally: Counter[str] = Counter()
    for name, overload in declared.items():
        ours = overload["availability"].get("cpu")
        theirs = live.get(name, {}).get("availability", {}).get("cpu")
        if not ours or not theirs or not ours.get("varied"):
            continue
        measured, data = dict(cells(theirs)), ours["varied"][0]
        for (argument, dtype), answer in cells(ours):
            if argument == data and (data, dtype) in measured:
                tally["agree" if answer == measured[data, dtype] else "disagree"] += 1
                if answer != measured[data, dtype]:
                    print(f"  {name} {data} {dtype}: declared {answer} by {ours['origin']}")
            elif argument == data:
                tally["not measured"] += 1
    return tally


def main(namespace: str, live_file: str, *paths: str) -> None:
    flags = [namespace, "--kind", "source", "--private", *(f"--path={path}" for path in paths)]
    with tempfile.TemporaryDirectory() as name:
        output, cache = Path(name, "source.json"), Path(name, "cache")
        print("cold:", snapshot(output, cache, *flags))
        print("unchanged:", snapshot(output, cache, *flags))
        operators = operators_in(output)
    declared, live = overloads_of(operators), overloads_of(operators_in(Path(live_file)))
    with_prose = sum(
        any("prose" in holder for holder in (op, *op["wrappers"])) for op in operators.values()
    )
    with_dtypes = sum(
        any(row["supported"] for o in op["overloads"] for row in o["availability"].values())
        for op in operators.values()
    )
    print(f"{len(operators)} operators, {with_prose} with prose, {with_dtypes} with dtypes")
    print(f"{len(live)} live overloads. Not found:", *sorted(live.keys() - declared.keys()))
    known = (n for n in live if n in declared and not declared[n].get("signature_unknown"))
    print("Another schema:", *(n for n in known if schema_of(live[n]) != schema_of(declared[n])))
    print("CPU cells:", dict(compare_cells(declared, live)))


if __name__ == "__main__":
    main(*sys.argv[1:])
