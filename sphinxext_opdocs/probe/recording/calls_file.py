"""The file of recorded calls: JSON with one line for each call, and nothing in it that can run."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sphinxext_opdocs.model import Library, Location, Overload, Problem, dotted
from sphinxext_opdocs.probe.recording import privacy
from sphinxext_opdocs.probe.recording.call_data import (
    CallData,
    is_tensor,
    items_of,
    kind_of,
    size_of,
)
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text

FORMAT = 2
#: Format 1 has the same layout, and every value as it was passed.
_READABLE_FORMATS = (1, 2)
MAX_CALLS = 4
_REMAKE = "Record it again with 'opdocs record'."
_TORCH_NAME = re.compile(r"device|strided|sparse_[a-z]{3}|\w+_format|channels_last(_3d)?")
_PLAIN_TYPES: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "bool": (bool, int),
    **dict.fromkeys(["int", "SymInt"], (int, bool)),
    **dict.fromkeys(["float", "Scalar"], (float, int, bool)),
}

#: Calls, by ``name.overload``.
Recorded = Mapping[str, tuple[CallData, ...]]


@dataclass(frozen=True)
class RecordedCall:
    #: ``name.overload``
    name: str
    call: CallData
    location: Location | None = None

    def cleaned(self, overload: Overload | None) -> RecordedCall:
        """Without what is private. The schema, if it is known, says which tensors are outputs."""
        written = {a.name for a in overload.arguments if a.mutated} if overload else set()
        return replace(self, call=privacy.cleaned(self.call, written))


def read(path: Path, namespace: str) -> list[RecordedCall]:
    text, place = read_text(path), Location(str(path))
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        place = Location(str(path), getattr(error, "lineno", 1))
        raise OpdocsError(f"this is no file of recorded calls. {_REMAKE}", place) from None
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is int and version > FORMAT and "calls" in data:
        raise OpdocsError(
            f"these calls have format {version}. Please upgrade sphinxext-opdocs.", place
        )
    if version not in _READABLE_FORMATS or not isinstance(data.get("calls"), list):
        raise OpdocsError(f"this is no file of recorded calls. {_REMAKE}", place)
    if data.get("namespace") != namespace:
        message = f"these calls are for {data.get('namespace')!r}. Name a file for {namespace!r}."
        raise OpdocsError(message, place)
    lines = (n for n, line in enumerate(text.split("\n"), 1) if '"operator": ' in line)
    return [_entry(item, Location(str(path), next(lines, 1))) for item in data["calls"]]


def _entry(item: Any, location: Location) -> RecordedCall:
    types: dict[str, Any] = {"operator": str, "arguments": dict}
    if not isinstance(item, dict) or not all(isinstance(item.get(k), t) for k, t in types.items()):
        raise OpdocsError(f"a call needs {' and '.join(types)}. {_REMAKE}", location)
    return RecordedCall(item["operator"], item["arguments"], location)


def to_text(namespace: str, entries: Iterable[RecordedCall]) -> str:
    lines = (json.dumps({"operator": e.name, "arguments": e.call}) for e in entries)
    head = json.dumps({"format": FORMAT, "namespace": namespace})[:-1]
    return f'{head}, "calls": [\n' + ",\n".join(lines) + "\n]}\n"


def merged(
    old: Iterable[RecordedCall], new: Iterable[RecordedCall], schemas: Mapping[str, Overload]
) -> list[RecordedCall]:
    """A few different calls of each overload. *schemas* are those of the overloads in *new*."""
    kept = [
        entry.cleaned(schemas.get(entry.name))
        for entry in old
        if _may_stay(entry, schemas.get(entry.name))
    ]
    by_name: dict[str, dict[str, RecordedCall]] = {}
    # An old call stays unless a smaller one has come, so that recording again changes little.
    in_order = sorted(new, key=lambda entry: json.dumps(entry.call))
    for entry in sorted([*kept, *in_order], key=lambda entry: size_of(entry.call)):
        by_name.setdefault(entry.name, {}).setdefault(kind_of(entry.call), entry)
    return [
        entry for name in sorted(by_name) for entry in _most_different(list(by_name[name].values()))
    ]


def _may_stay(entry: RecordedCall, overload: Overload | None) -> bool:
    """Without a schema, only a call with a damaged tensor is known to be of no use."""
    if overload:
        return not misfit(entry.call, overload)
    tensors = filter(is_tensor, items_of(list(entry.call.values())))
    return all(map(_is_valid_tensor, tensors))


def _most_different(entries: list[RecordedCall]) -> Iterator[RecordedCall]:
    seen: set[str] = set()
    for _ in range(min(len(entries), MAX_CALLS)):
        entry = max(entries, key=lambda e: len(_traits(e) - seen) if seen else 0)
        entries.remove(entry)
        seen.update(_traits(entry))
        yield entry


def _traits(entry: RecordedCall) -> set[str]:
    return set(kind_of(entry.call).split())


def usable(paths: Iterable[Path], live: Library) -> tuple[Recorded, list[tuple[str, Problem]]]:
    """The calls that fit their schemas, and the operator and fault of each that does not."""
    overloads = {dotted(op.name, o.name): o for op in live.operators for o in op.overloads}
    recorded: dict[str, tuple[CallData, ...]] = {}
    faults = []
    for entry in (entry for path in paths for entry in read(path, live.namespace)):
        overload = overloads.get(entry.name)
        fault = misfit(entry.call, overload) if overload else "the library has no such overload"
        if fault:
            assert entry.location is not None
            faults.append((entry.name, Problem(entry.location, fault)))
        else:
            recorded[entry.name] = (*recorded.get(entry.name, ()), entry.cleaned(overload).call)
    return recorded, faults


def misfit(call: Mapping[str, Any], overload: Overload) -> str:
    """Why *call* is no call of *overload*, if it is none."""
    arguments = {argument.name: argument for argument in overload.arguments}
    for name, value in call.items():
        if name not in arguments:
            return f"there is no argument {name!r}"
        if not _is_of_type(value, arguments[name].type):
            return f"{name!r} is no {arguments[name].type}"
    missing = (
        name for name, argument in arguments.items() if argument.required and name not in call
    )
    return next((f"it lacks {name!r}" for name in missing), "")


def _is_of_type(value: Any, type_: str) -> bool:
    base = re.split(r"[?\[]", type_)[0]
    if isinstance(value, list):
        item_type = re.sub(r"\[\d*\]\??$", "", type_)
        return item_type != type_ and all(_is_of_type(item, item_type) for item in value)
    if value is None:
        return type_.endswith("?") or base == "Tensor"  # C++ passes undefined tensors
    if isinstance(value, dict):
        return _is_valid_tensor(value) if base == "Tensor" else _is_constant(value, base)
    return type(value) in _PLAIN_TYPES.get(base, (int, float, bool))


def _is_constant(value: dict[str, Any], base: str) -> bool:
    if privacy.is_withheld(value):
        return True
    if value.keys() == {"dtype"}:
        return base == "ScalarType" and _is_dtype(value["dtype"])
    if value.keys() == {"number"}:
        return value["number"] in ("inf", "-inf", "nan")
    return value.keys() == {"torch"} and bool(_TORCH_NAME.fullmatch(str(value["torch"])))


def _is_valid_tensor(value: dict[str, Any]) -> bool:
    shape, values, order = value.get("shape"), value.get("values", []), value.get("order", [])
    limits = value.get("range", [0, 0])
    if not all(isinstance(part, list) for part in (shape, values, order, limits)):
        return False
    assert isinstance(shape, list)
    numbers = (n for n in (*values, *limits) if n not in ("inf", "-inf"))
    return (
        _is_dtype(value.get("dtype"))
        and all(type(side) is int and side >= 0 for side in (*shape, *order))
        and all(type(number) in (int, float) for number in numbers)
        and len(values) in (0, math.prod(shape))
        and len(limits) == 2
        and sorted(order) in ([], list(range(len(shape))))
        and bool(_TORCH_NAME.fullmatch(str(value.get("layout", "strided"))))
    )


def _is_dtype(name: object) -> bool:
    return bool(re.fullmatch(r"bool|(q?u?int|b?float|complex|bits)\d\w*", str(name)))
