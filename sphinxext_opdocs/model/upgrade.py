"""Migrating the operators of early snapshots, which held some facts only in words.

Those facts have fields now, and no other code reads the words.
"""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.model.deprecation import with_written_deprecation
from sphinxext_opdocs.model.records import Argument, Operator, Overload
from sphinxext_opdocs.model.rows import Availability

_MEASURED_ORIGIN = re.compile(r"(?P<software>torch [^,]+), .*")
_CWRAP_DEVICE = re.compile(r"(?P<layout>\w+)_(cpu|cuda)")


def upgraded(operator: Operator) -> Operator:
    operator = replace(operator, overloads=tuple(map(_overload, operator.overloads)))
    return with_written_deprecation(operator)


def _overload(overload: Overload) -> Overload:
    return replace(
        overload,
        arguments=tuple(map(_argument, overload.arguments)),
        availability=tuple(map(_row, overload.availability)),
    )


def _argument(argument: Argument) -> Argument:
    return replace(argument, attribute=True) if "attribute" in argument.notes else argument


def _row(row: Availability) -> Availability:
    if not row.software and (origin := _MEASURED_ORIGIN.fullmatch(row.origin)):
        row = replace(row, software=origin["software"])
    if row.evidence == "declared" and (device := _CWRAP_DEVICE.fullmatch(row.device)):
        row = replace(row, layout=device["layout"])
    return row
