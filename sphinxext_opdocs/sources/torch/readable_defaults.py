"""Spelling the defaults of a schema from the dispatcher as their author did.

The dispatcher prints ``reduction=Mean`` as ``reduction=1``, a dtype as its number, and ``1e-05``
as ``1.0000000000000001e-05``.
"""

from __future__ import annotations

import linecache
import re
from dataclasses import replace

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.model.schema import Parameter, Schema, SchemaError, parse_schema
from sphinxext_opdocs.probe.recording.private_scalars import Redactor
from sphinxext_opdocs.support import torch_internals

#: How the dispatcher prints the constant ``Mean``.
_MEAN = "1"
_FLOAT = re.compile(r"\d+\.\d*(e[+-]?\d+)?")
_ESCAPED_CHARACTER = re.compile(r"\\(.)")


def with_readable_defaults(
    live: Schema, written: str | None, location: Location | None, redactor: Redactor
) -> Schema:
    """Return the dispatcher's schema *live* with its defaults respelled.

    *written* is the schema as the library passed it to torch, if that was recorded. *location*
    is where the overload is defined.
    """
    written_defaults = _defaults_in(written or "")
    parameters = []
    for parameter in live.parameters:
        default = written_defaults.get(parameter.name) or parameter.default
        if default is not None:
            is_mean = parameter.name == "reduction" and default == _MEAN
            if is_mean and not written and _uses_the_name_mean(live, location):
                default = "Mean"
            else:
                default = _readable(default, parameter, redactor, is_as_written=bool(written))
        parameters.append(replace(parameter, default=default))
    return replace(live, parameters=tuple(parameters))


def _defaults_in(schema: str) -> dict[str, str | None]:
    try:
        return {parameter.name: parameter.default for parameter in parse_schema(schema).parameters}
    except SchemaError:
        return {}


def _uses_the_name_mean(schema: Schema, location: Location | None) -> bool:
    """Whether the author wrote ``reduction=Mean``. Outside aten, ``1`` may mean anything."""
    if schema.namespace == "aten":
        return True
    return location is not None and "reduction=Mean" in "".join(linecache.getlines(location.file))


def _readable(
    default: str, parameter: Parameter, redactor: Redactor, *, is_as_written: bool
) -> str:
    if default.isdigit():
        enum = parameter.to_argument().parsed_type.base
        return torch_internals.enum_name(enum, int(default)) or default
    if default.startswith(('"', "'")):
        # It may have come from this machine's environment when the library was imported.
        default = redactor.redact(default)
    if default.startswith('"'):
        return _ESCAPED_CHARACTER.sub(_unescape_apostrophe, default)
    if is_as_written:
        return default
    return _FLOAT.sub(lambda number: repr(float(number[0])), default)


def _unescape_apostrophe(escape: re.Match[str]) -> str:
    """The dispatcher escapes an apostrophe, which is needless between double quotes."""
    return "'" if escape[1] == "'" else escape[0]
