"""ExecuTorch's ``edge.yaml``, which has the combinations of dtypes that each overload allows.

An entry looks like this::

    - func: aten::abs
      type_alias:
        T0: [Float]
        T1: [Int]
      type_constraint:
        - {self: T0, __ret_0: T0}
        - {self: T1, __ret_0: T1}
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Availability, Location, ResultDtype, dtypes
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim, one_overload
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record, Value

#: The dtypes that each argument and result may have together, by its name.
Combination = dict[str, set[str]]
#: How the names of results start.
_RESULT = "__ret"
#: An input that takes only these is probably a mask or an index, and not the data.
_MASK_AND_INDEX_DTYPES = {"bool", "uint8", "int32", "int64"}


def fits(document: Value) -> bool:
    return isinstance(document, list) and any(
        isinstance(entry, Record) and "type_constraint" in entry for entry in document
    )


def read(document: Any, file: OverlayFile, version: str) -> Iterator[SupportClaim]:
    for entry in document:
        location = Location(str(file.path), getattr(entry, "line", 1))
        try:
            if not isinstance(entry, Record) or not entry.text("func"):
                raise OpdocsError("an entry needs 'func'")
            row = _with_dtypes(file.row(status="native"), _combinations(entry))
        except OpdocsError as error:
            raise OpdocsError(error.message, location) from None
        namespace, _, name = entry.text("func").rpartition("::")
        yield SupportClaim(one_overload(name), row, location, namespace or "aten")


def _combinations(entry: Record) -> list[Combination]:
    """Return each item of ``type_constraint``, with its aliases replaced by their dtypes."""
    aliases = entry.get("type_alias")
    if not isinstance(aliases, Record):
        aliases = Record()
    return [
        {name: _dtypes_of(constraint.text(name), aliases) for name in constraint}
        for constraint in entry.records("type_constraint")
    ]


def _dtypes_of(alias: str, aliases: Record) -> set[str]:
    if alias not in aliases:
        raise OpdocsError(f"'type_alias' has no {alias}")
    return {dtypes.from_spelling(word) or word.lower() for word in aliases.words(alias)}


def _with_dtypes(row: Availability, combinations: list[Combination]) -> Availability:
    """Fill in *row* with the dtypes of the data, of the other inputs and of the results."""
    allowed: dict[str, set[str]] = {}
    for combination in combinations:
        for name, names_of_dtypes in combination.items():
            allowed.setdefault(name, set()).update(names_of_dtypes)
    inputs = [name for name in allowed if not name.startswith(_RESULT)]
    outputs = [name for name in allowed if name.startswith(_RESULT)]
    data = _data_name(inputs, outputs, allowed)
    if not data:
        return row
    results = [_result_dtype(name, data, combinations) for name in outputs]
    return replace(
        row,
        supported=dtypes.ordered(allowed[data]),
        unsupported=tuple(dtype for dtype in dtypes.MEASURED if dtype not in allowed[data]),
        varied=(data,) if inputs else (),
        arguments=tuple((name, dtypes.ordered(allowed[name])) for name in inputs if name != data),
        results=tuple(results) if all(results) else (),
    )


def _data_name(inputs: list[str], outputs: list[str], allowed: dict[str, set[str]]) -> str:
    """Return the name of the tensor whose dtypes the table's columns are about.

    That is the first input that is no mask or index, else the first input, else the first result.
    """
    for name in inputs:
        if allowed[name] - _MASK_AND_INDEX_DTYPES:
            return name
    names = [*inputs, *outputs]
    return names[0] if names else ""


def _result_dtype(name: str, data: str, combinations: list[Combination]) -> ResultDtype:
    """Return ``T`` if the result has the data's dtype, its dtype if that is fixed, or nothing."""
    if all(combination.get(name) == combination.get(data) for combination in combinations):
        return "T"
    possible = {dtype for combination in combinations for dtype in combination.get(name, ())}
    return possible.pop() if len(possible) == 1 else ""
