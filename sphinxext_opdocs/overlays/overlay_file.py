"""An item of the setting ``availability``, and the record that the rows of its file become."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sphinxext_opdocs.model import STATUSES, Availability, Location, Status, dtypes
from sphinxext_opdocs.support.errors import choose_from
from sphinxext_opdocs.support.keys import (
    PAIRS,
    PATH,
    PATHS,
    TEXT,
    TEXTS,
    Given,
    Key,
    SettingError,
    ValueType,
    keys_of,
    one_of,
    parse_fields,
    refuse_unknown,
)

#: What a column of a table can be for, apart from answering for one dtype.
COLUMN_ROLES = (
    *("operator", "namespace", "overload", "device", "status"),
    *("dtypes", "constraints", "quantization", "opsets", "notes"),
)
_PLURAL_ROLES = {"note": "notes", "dtype": "dtypes", "constraint": "constraints"}
#: The namespace of a claim that is about whichever source has an operator of its name.
ANY_NAMESPACE = "*"


@dataclass(frozen=True)
class SupportClaim:
    """What one row of a file says about one operator or overload on one device."""

    #: As the file writes it, such as ``add``, ``add.Tensor`` or ``aten::add``.
    name: str
    availability: Availability
    location: Location
    #: Set if the file gives a namespace apart from the name. It may be ``ANY_NAMESPACE``.
    namespace: str = ""
    #: The overload's schema, if the file has it.
    schema: str = ""
    #: Whether it is an ``out=`` kernel to which export sends the functional form's calls too.
    serves_functional: bool = False

    @property
    def full_name(self) -> str:
        """The name with its namespace or Python module, for a row that names no known operator."""
        if self.namespace in ("", ANY_NAMESPACE):
            return self.name
        is_module = self.namespace == "torch" or bool(re.match(r"torch\w*\.", self.namespace))
        return f"{self.namespace}{'.' if is_module else '::'}{self.name}"


def one_overload(name: str) -> str:
    """Turn ``add`` into ``add.default``, since a claim about ``add`` is about all its overloads."""
    return name if "." in name else f"{name}.default"


def _columns(given: Given) -> dict[str, str]:
    """Parse the key ``columns``, which maps a role to the heading of its column."""
    headings = {}
    for written_role, heading in PAIRS.parse(given).items():
        role = _PLURAL_ROLES.get(written_role, written_role)
        if role not in COLUMN_ROLES:
            raise given.error(
                f"unknown role {role!r} in 'columns'. {choose_from(role, COLUMN_ROLES)}"
            )
        headings[role] = heading
    return headings


def _dtypes(given: Given) -> tuple[str, ...]:
    names = [dtypes.from_spelling(word) or "" for word in TEXTS.parse(given)]
    if not all(names):
        raise given.should_be("a list of dtypes, such as ['float16', 'float32']")
    return dtypes.ordered(names)


@dataclass(frozen=True)
class OverlayFile:
    """One item of the setting ``availability``: a file, and how to read it."""

    path: Path = Key("path", PATH, "The file.", "required").field()
    device: str = Key(
        "device",
        TEXT,
        "The device whose operators it lists.",
    ).field("")
    columns: Mapping[str, str] = Key(
        "columns",
        ValueType(_columns),
        f"A dict from a column's role to its heading. The roles are {', '.join(COLUMN_ROLES)}.",
    ).field(factory=dict)
    unlisted: Status = Key(
        "unlisted",
        one_of(*STATUSES, "unknown"),
        "The status of an operator that the file does not list and that has no composite kernel.",
        '`"unknown"`',
    ).field("")
    section: str = Key(
        "section", TEXT, "In a page with several tables, the heading above those to read."
    ).field("")
    dtypes: tuple[str, ...] = Key(
        "dtypes",
        ValueType(_dtypes),
        "The dtypes that every listed kernel takes, for rows that give none.",
    ).field(())

    @property
    def is_yaml(self) -> bool:
        return self.path.suffix.lower() in (".yaml", ".yml")

    @property
    def is_backend_list(self) -> bool:
        """Whether it lists what one device has, so that being listed means having a kernel."""
        return self.is_yaml or bool(self.device)

    def row(self, **fields: Any) -> Availability:
        """Return a row of a dtype table that names this file as its evidence."""
        return Availability(self.device, "stated", origin=self.path.name, **fields)


def _file(given: Given, item: Any) -> OverlayFile:
    """Parse one item of ``availability``, which is a path or a dict."""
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
    # Users write "unknown" for the status that is stored as "".
    unlisted = file.unlisted if file.unlisted in STATUSES else ""
    return replace(file, device=file.device.strip().lower(), unlisted=unlisted)


def _files(given: Given) -> tuple[OverlayFile, ...]:
    items = given.value if isinstance(given.value, (list, tuple)) else [given.value]
    return tuple(_file(given, item) for item in items)


#: The type of the setting ``availability``.
OVERLAY_FILES = ValueType(_files, PATHS.argparse_options)
