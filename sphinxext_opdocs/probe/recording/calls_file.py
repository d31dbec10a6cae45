"""The file of recorded calls: JSON with one line for each call, and nothing in it that can run."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sphinxext_opdocs.model import Library, Location, Overload, Problem, dotted
from sphinxext_opdocs.probe.recording import privacy
from sphinxext_opdocs.probe.recording.call_data import CallData, kind_of, size_of, tensors_of
from sphinxext_opdocs.probe.recording.call_validation import is_valid_tensor, mismatch
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text

FORMAT = 2
#: Format 1 has the same layout, but nothing private was taken out of it.
_READABLE_FORMATS = (1, 2)
#: So many calls are kept of each overload.
MAX_CALLS = 4
_RECORD_AGAIN = "Record it again with 'opdocs record'."
_NOT_A_CALLS_FILE = f"this is no file of recorded calls. {_RECORD_AGAIN}"

#: Calls, by ``name.overload``.
Recorded = Mapping[str, tuple[CallData, ...]]


@dataclass(frozen=True)
class RecordedCall:
    """One line of the file."""

    #: ``name.overload``
    name: str
    call: CallData
    #: None for a call that has just been recorded.
    location: Location | None = None

    def cleaned(self, overload: Overload | None) -> RecordedCall:
        """The call without what is private. A known schema says which tensors are outputs."""
        written = {a.name for a in overload.arguments if a.mutated} if overload else set()
        return replace(self, call=privacy.cleaned(self.call, written))


def read(path: Path, namespace: str) -> list[RecordedCall]:
    """The calls of a file, which must be for *namespace*. They are not yet checked or cleaned."""
    text = read_text(path)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise OpdocsError(_NOT_A_CALLS_FILE, Location(str(path), line)) from None
    _check_header(data, namespace, Location(str(path)))
    # The JSON parser gives no positions, but we write each call on a line of its own.
    call_lines = (n for n, line in enumerate(text.split("\n"), 1) if '"operator": ' in line)
    return [_entry(item, Location(str(path), next(call_lines, 1))) for item in data["calls"]]


def _check_header(data: Any, namespace: str, location: Location) -> None:
    if not isinstance(data, dict):
        raise OpdocsError(_NOT_A_CALLS_FILE, location)
    version = data.get("format")
    if type(version) is int and version > FORMAT and "calls" in data:
        message = f"these calls have format {version}. Please upgrade sphinxext-opdocs."
        raise OpdocsError(message, location)
    if version not in _READABLE_FORMATS or not isinstance(data.get("calls"), list):
        raise OpdocsError(_NOT_A_CALLS_FILE, location)
    if data.get("namespace") != namespace:
        message = f"these calls are for {data.get('namespace')!r}. Name a file for {namespace!r}."
        raise OpdocsError(message, location)


def _entry(item: Any, location: Location) -> RecordedCall:
    is_complete = (
        isinstance(item, dict)
        and isinstance(item.get("operator"), str)
        and isinstance(item.get("arguments"), dict)
    )
    if not is_complete:
        raise OpdocsError(f"a call needs operator and arguments. {_RECORD_AGAIN}", location)
    return RecordedCall(item["operator"], item["arguments"], location)


def to_text(namespace: str, entries: Iterable[RecordedCall]) -> str:
    head = f'{{"format": {FORMAT}, "namespace": {json.dumps(namespace)}, "calls": [\n'
    lines = (json.dumps({"operator": entry.name, "arguments": entry.call}) for entry in entries)
    return head + ",\n".join(lines) + "\n]}\n"


def merged(
    old: Iterable[RecordedCall], new: Iterable[RecordedCall], schemas: Mapping[str, Overload]
) -> list[RecordedCall]:
    """Choose a few different calls of each overload. *schemas* are those of the calls in *new*.

    An old call stays unless a smaller one of its kind has come, so recording again changes little.
    """
    entries = []
    for entry in old:
        overload = schemas.get(entry.name)
        if may_stay(entry, overload):
            entries.append(entry.cleaned(overload))
    # The order in which processes made their calls must not matter.
    entries += sorted(new, key=lambda entry: json.dumps(entry.call))

    smallest_by_name_and_kind: dict[str, dict[str, RecordedCall]] = {}
    for entry in sorted(entries, key=lambda entry: size_of(entry.call)):
        by_kind = smallest_by_name_and_kind.setdefault(entry.name, {})
        by_kind.setdefault(kind_of(entry.call), entry)
    chosen = []
    for name in sorted(smallest_by_name_and_kind):
        chosen += _most_different(smallest_by_name_and_kind[name].values())
    return chosen


def may_stay(entry: RecordedCall, overload: Overload | None) -> bool:
    """Whether an old call is still of use. Without a schema, only its tensors can be checked."""
    if overload:
        return not mismatch(entry.call, overload)
    return all(map(is_valid_tensor, tensors_of(entry.call)))


def _most_different(entries: Iterable[RecordedCall]) -> list[RecordedCall]:
    """The first call, and then each time the one with the most traits that are new."""
    remaining = list(entries)
    chosen: list[RecordedCall] = []
    seen: set[str] = set()
    while remaining and len(chosen) < MAX_CALLS:
        entry = remaining[0]
        if seen:
            entry = max(remaining, key=lambda other: len(_traits(other) - seen))
        remaining.remove(entry)
        chosen.append(entry)
        seen.update(_traits(entry))
    return chosen


def _traits(entry: RecordedCall) -> set[str]:
    """One text for each argument, such as ``x=float32/2`` or ``mode=nearest``."""
    return set(kind_of(entry.call).split())


def read_fitting_calls(
    paths: Iterable[Path], live: Library
) -> tuple[Recorded, list[tuple[str, Problem]]]:
    """Read the files, and return the cleaned calls that fit their schemas in *live*.

    The second value has the overload's name and a problem for each call that does not fit.
    """
    overloads = {}
    for operator in live.operators:
        for overload in operator.overloads:
            overloads[dotted(operator.name, overload.name)] = overload
    entries = []
    for path in paths:
        entries += read(path, live.namespace)

    recorded: dict[str, tuple[CallData, ...]] = {}
    problems = []
    for entry in entries:
        schema = overloads.get(entry.name)
        fault = mismatch(entry.call, schema) if schema else "the library has no such overload"
        if fault:
            assert entry.location is not None
            problems.append((entry.name, Problem(entry.location, fault)))
        else:
            recorded[entry.name] = (*recorded.get(entry.name, ()), entry.cleaned(schema).call)
    return recorded, problems
