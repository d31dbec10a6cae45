"""ExecuTorch's ``edge.yaml``: for each overload, the combinations of dtypes that it allows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sphinxext_opdocs.model import Location, ResultDtype, dtypes
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim, one_overload
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record

#: The dtypes that each argument and result may have together.
Combination = dict[str, set[str]]
_RESULT = "__ret"
_SELECTORS = {"bool", "uint8", "int32", "int64"}


def fits(document: Any) -> bool:
    return isinstance(document, list) and any(
        isinstance(entry, Record) and "type_constraint" in entry for entry in document
    )


def read(document: Any, file: OverlayFile, version: str) -> Iterator[SupportClaim]:
    for entry in document:
        location = Location(str(file.path), getattr(entry, "line", 1))
        try:
            if not isinstance(entry, Record) or not entry.text("func"):
                raise OpdocsError("an entry needs 'func'")
            fields = _fields(_combinations(entry))
        except OpdocsError as error:
            raise OpdocsError(error.message, location) from None
        namespace, _, name = entry.text("func").rpartition("::")
        name = one_overload(name)
        yield SupportClaim(name, file.row(status="native", **fields), location, namespace or "aten")


def _combinations(entry: Record) -> list[Combination]:
    aliases = entry.get("type_alias")
    known = aliases if isinstance(aliases, Record) else Record()

    def named(alias: str) -> set[str]:
        if alias not in known:
            raise OpdocsError(f"'type_alias' has no {alias}")
        return {dtypes.from_spelling(word) or word.lower() for word in known.words(alias)}

    constraints = entry.records("type_constraint")
    return [{name: named(record.text(name)) for name in record} for record in constraints]


def _fields(combinations: list[Combination]) -> dict[str, Any]:
    taken: Combination = {}
    for combination in combinations:
        for name, found in combination.items():
            taken.setdefault(name, set()).update(found)
    inputs = [name for name in taken if not name.startswith(_RESULT)]
    data = next((n for n in inputs if taken[n] - _SELECTORS), next(iter(inputs or taken), ""))
    if not data:
        return {}
    results = [_result(name, data, combinations) for name in taken if name.startswith(_RESULT)]
    return {
        "supported": dtypes.ordered(taken[data]),
        "unsupported": tuple(name for name in dtypes.MEASURED if name not in taken[data]),
        "varied": (data,) if inputs else (),
        "arguments": tuple((n, dtypes.ordered(taken[n])) for n in inputs if n != data),
        "results": tuple(results) if all(results) else (),
    }


def _result(name: str, data: str, combinations: list[Combination]) -> ResultDtype:
    """Empty where it depends on more than the data's dtype."""
    if all(found.get(name) == found.get(data) for found in combinations):
        return "T"
    made = {dtype for found in combinations for dtype in found.get(name, ())}
    return made.pop() if len(made) == 1 else ""
