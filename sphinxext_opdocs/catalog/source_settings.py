"""Validating ``opdocs_sources``."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sphinxext_opdocs.catalog.source_spec import KIND, SOURCE_KEYS, SourceSpec, kinds_that_take
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.prose.docstrings import NapoleonSettings
from sphinxext_opdocs.sources.kinds import KINDS
from sphinxext_opdocs.support.errors import OpdocsError, choose_from
from sphinxext_opdocs.support.keys import Given, SettingError, parse_fields, refuse_unknown

DEFAULT_SOURCES = {"aten": {"kind": "torch", "check": "listed"}}
_SOURCE_NAME = re.compile(r"\w[\w.+-]*")


def line_of(file: Path | None, *words: str) -> Location | None:
    """Where a setting stands in *file*, for messages.

    Each of *words* is looked for from the line of the one before, as in "opdocs_sources", "mylib",
    "path". A word that is not found is passed over.
    """
    if file is None or not file.is_file():
        return None
    lines = file.read_text("utf-8", "replace").splitlines()
    found = 0
    for word in words:
        outside_comment = re.compile(rf"^[^#]*(?<!\w){re.escape(word)}(?!\w)")
        for index in range(found, len(lines)):
            if outside_comment.match(lines[index]):
                found = index
                break
    return Location(str(file), found + 1)


def parse_sources(
    raw: object, base: Path, conf: Path | None = None, napoleon: NapoleonSettings | None = None
) -> dict[str, SourceSpec]:
    """Validate the value of ``opdocs_sources``, and return the settings of each source.

    Paths are relative to *base*. Errors give their line in the file *conf*.
    """
    if not isinstance(raw, Mapping):
        raise OpdocsError(
            "opdocs_sources must be a dict, such as {'mylib': {'kind': 'torch'}}.",
            line_of(conf, "opdocs_sources"),
        )
    specs = {}
    for name, values in raw.items():
        place = ("opdocs_sources", str(name))
        try:
            specs[name] = _parse_source(name, values, base, line_of(conf, *place), napoleon or {})
        except SettingError as error:
            location = line_of(conf, *filter(None, (*place, error.key)))
            raise OpdocsError(f"source {name!r}: {error.message}", location) from None
    return specs


def _parse_source(
    name: object, values: Any, base: Path, location: Location | None, napoleon: NapoleonSettings
) -> SourceSpec:
    if not isinstance(name, str) or not _SOURCE_NAME.fullmatch(name):
        raise SettingError("", "a name may hold only letters, digits and '_.+-'. Rename it.")
    if not isinstance(values, Mapping):
        raise SettingError("", "the settings must be a dict, such as {'kind': 'torch'}.")
    refuse_unknown(values, SOURCE_KEYS)
    if values.get(KIND.name) is None:
        raise SettingError("", f"'kind' is missing. {choose_from('', KINDS)}")
    kind_name = KIND.type.parse(Given(KIND.name, values, base))
    kind = KINDS[kind_name]
    _refuse_other_kinds_keys(values, kind_name)

    if values.get("probe") is None:
        is_measured = kind.measured != "on request" and not _lacks_runtime(values, kind_name)
        values = {**values, "probe": is_measured}
    fields = parse_fields(SourceSpec, values, base)
    probe = fields.get("probe")
    _check_keys_for_measuring(values, kind_name, is_measured=bool(probe))
    reader = kind.spec(
        napoleon=napoleon,
        name=name,
        kind=kind_name,
        samples=probe.samples if probe else "",
        **parse_fields(kind.spec, values, base),
    )
    return SourceSpec(reader, location, **fields)


def _refuse_other_kinds_keys(values: Mapping[str, Any], kind: str) -> None:
    for key, value in values.items():
        if not value:
            continue
        kinds = kinds_that_take(key)
        if kind not in kinds:
            message = f"{key!r} is not for the kind {kind!r}, only for {', '.join(kinds)}."
            raise SettingError(key, f"{message} Remove {key!r}.")


def _lacks_runtime(values: Mapping[str, Any], kind: str) -> bool:
    return KINDS[kind].measured == "with a runtime" and not values.get("runtime")


def _check_keys_for_measuring(values: Mapping[str, Any], kind: str, *, is_measured: bool) -> None:
    """Refuse measuring that cannot be done, and a key that would be ignored without it."""
    if is_measured:
        if _lacks_runtime(values, kind):
            message = "there is nothing to measure with. Set 'runtime', or remove 'probe'."
            raise SettingError("probe", message)
        return
    for key in KINDS[kind].only_for_measuring:
        if values.get(key):
            message = f"the kind {kind!r} uses {key!r} only to measure. Remove it, or set 'probe'."
            raise SettingError(key, message)
