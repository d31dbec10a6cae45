"""Compare the Python reader with really importing generated packages, and print the result as JSON.

    python tests/python_comparison.py FIRST_SEED COUNT

A package is imported many times, each time with other outcomes for what only run time decides.
An operator is *wrong* if it is listed, but no import gives it that schema. It is *lost* if some
import defines it, but it is not listed and there is no warning.
"""

import importlib
import itertools
import json
import sys
import tempfile
import types
from collections import Counter
from pathlib import Path

import python_programs
import torch

from sphinxext_opdocs.analysis.python import entry_points
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.support.memo import Memo

#: A listed operator may need a rare run, so more are tried before it counts as wrong.
USUAL_IMPORTS, MOST_IMPORTS = 8, 300
fresh_names = (f"run{number}" for number in itertools.count())


def write(folder, modules, namespace):
    folder.mkdir()
    for name, text in modules.items():
        (folder / f"{name}.py").write_text(text.replace(python_programs.NAMESPACE, namespace))
    return sorted(folder.iterdir())


def imported_schemas(root, modules, outside, run):
    """Import the package under a new name and namespace, and return what it defines."""
    name = next(fresh_names)
    write(root / name, modules, name)
    outside.coin.seed(run)
    importlib.invalidate_caches()
    importlib.import_module(name)
    defined = [one for one in torch.library._defs if one.startswith(f"{name}::")]
    schemas = (schema for one in defined for schema in torch._C._jit_get_schemas_for_operator(one))
    found = {str(schema).partition("::")[2] for schema in schemas}
    sys.modules[f"{name}.state"].lib._destroy()
    return found


def compare(seed, root, outside, result):
    modules = python_programs.package(seed)
    files = write(root / f"read{seed}", modules, python_programs.NAMESPACE)
    registry, _ = entry_points.read(Modules(files, Memo()))
    listed = {str(torch._C.parse_schema(one.overload.signature)) for one in registry.definitions}
    runs = []
    try:
        for run in range(MOST_IMPORTS):
            runs.append(imported_schemas(root, modules, outside, run))
            if run >= USUAL_IMPORTS - 1 and listed <= set().union(*runs):
                break
    except Exception:  # such as an operator that is defined twice
        result["counts"]["packages that fail to import"] += 1
        return
    real = set().union(*runs)
    # The names that one statement defines start alike. If it never ran, but run time had a say in
    # the package, then it lies in a branch that the reader was right to take.
    statements_run = {schema.partition("_")[0] for schema in real}
    is_open = any("outside." in text for text in modules.values())
    in_branch = {one for one in listed if is_open and one.partition("_")[0] not in statements_run}
    result["wrong"] += [[seed, schema] for schema in sorted(listed - real - in_branch)]
    if not registry.problems:
        result["lost"] += [[seed, schema] for schema in sorted(real - listed)]
    certain = set.intersection(*runs)
    counts = {
        "packages": 1,
        "packages with a warning": int(bool(registry.problems)),
        "operators": len(real),
        "listed": len(real & listed),
        "listed from a statement that never ran": len(in_branch),
        "operators of every import": len(certain),
        "of those, listed": len(certain & listed),
    }
    result["counts"].update(counts)


def compare_all(seeds):
    outside = sys.modules["outside"] = types.ModuleType("outside")
    exec(python_programs.OUTSIDE, vars(outside))
    sys.dont_write_bytecode = True
    result = {"counts": Counter(), "wrong": [], "lost": []}
    for seed in seeds:
        with tempfile.TemporaryDirectory() as root:
            sys.path.append(root)
            compare(seed, Path(root), outside, result)
            sys.path.remove(root)
    return result


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print(json.dumps(compare_all(range(first, first + count))))
