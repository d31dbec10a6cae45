"""An item of ``availability``, and the one record that every dialect's rows become."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sphinxext_opdocs.model import STATUSES, Availability, Location, Status
from sphinxext_opdocs.support.errors import choose_from
from sphinxext_opdocs.support.keys import (
    PAIRS,
    PATH,
    PATHS,
    TEXT,
    Given,
    Key,
    SettingError,
    ValueType,
    keys_of,
    one_of,
    parse_fields,
    refuse_unknown,
)

COLUMN_ROLES = (
    *("operator", "namespace", "overload", "device", "status"),
    *("dtypes", "constraints", "quantization", "notes"),
)


@dataclass(frozen=True)
class SupportClaim:
    """One row. ``name`` is as written."""

    name: str
    availability: Availability
    location: Location
    #: Where the file says it apart from the name. ``*`` is for whichever source has the name.
    namespace: str = ""
    #: The declaration, in a file that has it.
    schema: str = ""


def one_overload(name: str) -> str:
    """For a file that lists overloads, where a bare name does not stand for all of them."""
    return name if "." in name else f"{name}.default"


def _columns(given: Given) -> dict[str, str]:
    headings = {
        re.sub("^(note|dtype|constraint)$", r"\1s", r): h for r, h in PAIRS.parse(given).items()
    }
    for role in headings.keys() - COLUMN_ROLES:
        raise given.error(f"unknown role {role!r} in 'columns'. {choose_from(role, COLUMN_ROLES)}")
    return headings


@dataclass(frozen=True)
class OverlayFile:
    path: Path = Key("path", PATH, "The file.", "required").field()
    device: str = Key(
        "device",
        TEXT,
        "The device whose operators it lists.",
    ).field("")
    columns: Mapping[str, str] = Key(
        "columns",
        ValueType(_columns),
        f"Role to heading. The roles are {', '.join(COLUMN_ROLES)}.",
    ).field(factory=dict)
    unlisted: Status = Key(
        "unlisted",
        one_of(*STATUSES, "unknown"),
        "The status of an operator that is neither listed nor composite.",
        '`"unknown"`',
    ).field("")

    def row(self, **fields: Any) -> Availability:
        return Availability(self.device, "stated", origin=self.path.name, **fields)


def _file(given: Given, item: Any) -> OverlayFile:
    values = item if isinstance(item, Mapping) else {"path": item}
    if not isinstance(values.get("path"), (str, Path)) or not values["path"]:
        raise given.should_be(
            "a list of files, or of dicts such as {'path': 'a.csv', 'device': 'npu'}"
        )
    try:
        refuse_unknown(values, keys_of(OverlayFile))
        file = OverlayFile(**parse_fields(OverlayFile, values, given.base))
    except SettingError as error:
        raise given.error(f"in 'availability', {error.message}") from None
    unlisted = file.unlisted if file.unlisted in STATUSES else ""
    return replace(file, device=file.device.strip().lower(), unlisted=unlisted)


def _files(given: Given) -> tuple[OverlayFile, ...]:
    items = given.value if isinstance(given.value, (list, tuple)) else [given.value]
    return tuple(_file(given, item) for item in items)


OVERLAY_FILES = ValueType(_files, PATHS.argparse_options)
