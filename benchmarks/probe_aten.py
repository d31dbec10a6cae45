"""Measure all public aten operators, and judge the cells against files of known answers.

    python benchmarks/probe_aten.py TRUTH.json [MORE.json ...]     # Linux

``scoring.known_answers`` reads the files, and ``opinfo_truth.py`` makes one. An overload is
judged by the first file that has it.
"""

import sys
import tempfile
from pathlib import Path

from scoring import judge, known_answers, rows_of, share_with_a_call, snapshot


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first, second, private = (folder / f"{n}.json" for n in ("first", "second", "private"))
        print("first run:", snapshot(first, folder / "a", "aten"), flush=True)
        print("with its cache:", snapshot(first, folder / "a", "aten"), flush=True)
        print("from nothing again:", snapshot(second, folder / "b", "aten"), flush=True)
        print("identical bytes:", first.read_bytes() == second.read_bytes())
        print(f"size: {first.stat().st_size / 1e6:.1f} MB")
        print("private:", snapshot(private, folder / "a", "aten", "--private", "--include", "_*"))
        public = rows_of(first)
        for overload, row in rows_of(second).items():
            if row != public[overload]:
                print("  differs:", overload)
        rows = public | rows_of(private)
    print("a working call:", share_with_a_call(public))
    suspects = [f"{name} {d}" for name, row in public.items() for d in row.get("suspect", ())]
    yeses = sum(len(row["supported"]) for row in public.values())
    print(f"{yeses} yeses and {len(suspects)} suspects:", ", ".join(suspects))
    for file in map(Path, sys.argv[1:]):
        truth = {k: v for k, v in known_answers(file, "aten").items() if k in rows}
        print(f"{file.name}, {len(truth)} overloads:", judge(rows, truth))
        rows = {key: row for key, row in rows.items() if key not in truth}


if __name__ == "__main__":
    main()
