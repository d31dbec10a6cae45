"""Compare what ``opdocs diff`` calls breaking with torch's ``is_backward_compatible_with``.

    python benchmarks/compatibility.py OLD/native_functions.yaml

Each overload that has another schema in the installed torch is judged in both directions, since
few real changes break anything.
"""

import sys
from collections import Counter
from pathlib import Path

import torch

from sphinxext_opdocs.model import Overload, dotted
from sphinxext_opdocs.model.signature_differences import signature_differences
from sphinxext_opdocs.sources.native_functions import NativeSpec, reader


def overloads_in(*paths: Path) -> dict[str, Overload]:
    library = reader.read(NativeSpec(name="aten", kind="native_functions", paths=paths))
    return {dotted(op.name, one.name): one for op in library.operators for one in op.overloads}


def main(old_file: str) -> None:
    old, new = overloads_in(Path(old_file)), overloads_in()
    changed = sorted(
        name for name in old if name in new and old[name].signature != new[name].signature
    )
    print(f"{len(old.keys() & new.keys())} overloads in both, {len(changed)} with another schema")
    for direction, before, after in ("forward", old, new), ("backward", new, old):
        tally: Counter[tuple[bool, bool]] = Counter()
        for name in changed:
            differences = list(signature_differences(before[name], after[name]))
            ours = any(difference.is_breaking for difference in differences)
            was, now = (torch._C.parse_schema(side[name].signature) for side in (before, after))
            torchs = not now.is_backward_compatible_with(was)
            tally[ours, torchs] += 1
            if ours != torchs:
                texts = "; ".join(difference.text for difference in differences)
                print(f"  {name} breaks only for {'us' if ours else 'torch'}: {texts}")
        agreed = tally[True, True] + tally[False, False]
        print(f"{direction}: {agreed} of {tally.total()} agree, {tally[True, True]} as breaking")


if __name__ == "__main__":
    main(*sys.argv[1:])
