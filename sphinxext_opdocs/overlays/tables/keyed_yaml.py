"""YAML that has an entry for each operator, read as a table with a row for each.

The entries are a mapping or a list, at the top of the file or under one key::

    blur:                              ops:
      dtypes: [Float, Half]              - blur
      constraints: square only           - {name: crop, dtypes: [fp32]}
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.overlay_file import OverlayFile
from sphinxext_opdocs.overlays.tables import cells, columns
from sphinxext_opdocs.overlays.tables.table import Row, Table
from sphinxext_opdocs.support.yaml_text import Record, Value

_ROLES = ("operator", "namespace", "status", "dtypes", "constraints", "quantization", "notes")
#: An entry's schema, from which its namespace is known.
_SCHEMA = re.compile(r"(?P<namespace>\w+)::[\w.]+\(")


def read(document: Value, file: OverlayFile) -> list[Table]:
    """Return a table for each place where the entries may be. The caller picks by their names."""
    places = [("", document)]
    if isinstance(document, Record):
        places += [(key, value) for key, value in document.items() if _may_hold_entries(key, value)]
    tables = []
    for key, entries in places:
        rows = [_row(name, entry, line, file) for name, entry, line in _entries(entries)]
        header = Row(Location(str(file.path)), list(_ROLES))
        tables.append(Table(header, rows, (key,) if key else ()))
    return tables


def _may_hold_entries(key: str, value: Value) -> bool:
    return not isinstance(value, str) and bool(re.search(r"(?i)op|support|kernel|func", key))


def _entries(entries: Value) -> Iterator[tuple[str, Value, int]]:
    """Each operator's name, with what is said of it and its line."""
    if isinstance(entries, Record):
        for name, line in entries.key_lines.items():
            yield name, entries.get(name, ""), line
    elif isinstance(entries, list):
        for item in entries:
            if isinstance(item, str):
                yield item, "", getattr(item, "line", 1)
            elif isinstance(item, Record):
                names = (item[key] for key in item if columns.usual_role(key.lower()) == "operator")
                if isinstance(name_in_entry := next(names, None), str):
                    yield name_in_entry, item, item.line
                elif len(item) == 1:
                    yield from _entries(item)


def _row(name: str, entry: Value, line: int, file: OverlayFile) -> Row:
    texts = dict.fromkeys(_ROLES, "") | {"operator": name, "status": "native"}
    if isinstance(entry, Record):
        texts |= _fields(entry, file)
    elif isinstance(entry, list):
        texts["dtypes"] = _text(entry)
    elif cells.parse_status(entry):
        texts["status"] = entry or "native"
    else:
        texts["notes"] = entry
    return Row.of(Location(str(file.path), line), texts.values())


def _fields(entry: Record, file: OverlayFile) -> Iterator[tuple[str, str]]:
    """The role and the text of each key that has a role. The others are for the vendor's tools."""
    configured = {heading.lower(): role for role, heading in file.columns.items()}
    for key, value in entry.items():
        role = configured.get(key.lower()) or columns.usual_role(key.lower())
        if role == "dtypes" and isinstance(value, Record):
            yield from _dtypes_by_device(value, file.device)
        elif role in _ROLES and role != "operator":
            yield role, _text(value)
        elif isinstance(value, str) and (schema := _SCHEMA.match(value)):
            yield "namespace", schema["namespace"]


def _dtypes_by_device(lists: Record, device: str) -> Iterator[tuple[str, str]]:
    """A mapping may have a list for each generation. If none is the device's, it is only quoted."""
    own = next((value for name, value in lists.items() if name.lower() == device), None)
    if own is not None:
        yield "dtypes", _text(own)
    else:
        yield "notes", f"Dtypes: {_text(lists)}."


def _text(value: Value) -> str:
    if isinstance(value, Record):
        return "; ".join(f"{key}: {_text(item)}" for key, item in value.items())
    return value if isinstance(value, str) else ", ".join(map(_text, value))
