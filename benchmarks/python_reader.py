"""Check the Python reader against torch on generated packages, and time it at two sizes.

    python benchmarks/python_reader.py [PACKAGES [FIRST_SEED]]

The generator and the comparison are those of the tests, which run a small batch.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sphinxext_opdocs.analysis.python import entry_points
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.support.memo import Memo

START = "import torch, os\nlib = torch.library.Library('mine', 'DEF')\n"
HELPER = START + "def op(f): lib.define(f.__name__ + '() -> ()')\n"
TABLE = "ALL = {}\ndef op(f): ALL[f.__name__] = f\n"
FROM_TABLE = START + "from table import ALL\nfor name in ALL: lib.define(name + '() -> ()')"


def users(module: str, count: int) -> dict[str, str]:
    return {f"m{n}": f"from {module} import op\n@op\ndef f{n}(): ..." for n in range(count)}


def branches(count: int) -> str:
    line = "if os.getenv('X'): v{0} = 1; lib.define('f{0}() -> ()')\n"
    return START + "".join(map(line.format, range(count)))


def helper_chain(count: int) -> str:
    return "".join(f"def h{n}(f): op(f)\n@h{n}\ndef f{n}(): ...\n" for n in range(count))


#: For each shape of project, the modules of one that has so many operators.
SHAPES: dict[str, Callable[[int], dict[str, str]]] = {
    "files that use one decorator": lambda n: {"helper": HELPER, **users("helper", n)},
    "files that fill one table": lambda n: {"table": TABLE, "ops": FROM_TABLE, **users("table", n)},
    "undecided branches": lambda n: {"ops": branches(n)},
    "helpers in one file": lambda n: {"ops": HELPER + helper_chain(n)},
    "rounds of one loop": lambda n: {
        "ops": START + f"for n in range({n}): lib.define(f'f{{n}}() -> ()')"
    },
}


def timed(modules: dict[str, str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in modules.items():
            Path(folder, f"{name}.py").write_text(text)
        start = time.process_time()
        registry, _ = entry_points.read(Modules(sorted(Path(folder).iterdir()), Memo()))
        return f"{len(registry.definitions)} in {time.process_time() - start:.2f} s"


def compare(packages: int, first_seed: int) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from python_comparison import compare_all

    result = compare_all(range(first_seed, first_seed + packages))
    counts = result["counts"]
    for name, count in counts.items():
        print(f"{name}: {count}")
    print(f"listed, not warned of: {counts['listed'] / counts['operators']:.0%}")
    print("listed, but seen in no import:", result["wrong"])
    print("neither listed nor warned of:", result["lost"])


def main(packages: str = "1000", first_seed: str = "0") -> None:
    for name, shape in SHAPES.items():
        print(f"{name}: {timed(shape(200))}, {timed(shape(2000))}", flush=True)
    if int(packages):
        compare(int(packages), int(first_seed))


if __name__ == "__main__":
    main(*sys.argv[1:])
