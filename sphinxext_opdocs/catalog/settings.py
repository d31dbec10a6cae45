"""Validating ``opdocs_sources``."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sphinxext_opdocs.availability.probe.jobs import ProbeSettings
from sphinxext_opdocs.errors import OpdocsError, choose_from
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.sources import KINDS
from sphinxext_opdocs.sources.spec import ReaderSpec, SourceSpec

DEFAULT_SOURCES = {"aten": {"kind": "torch", "check": "listed"}}
SOURCE_KEYS = (
    *("kind", "path", "version", "namespace", "import", "libraries", "include", "exclude"),
    *("private", "python", "descriptions", "detail", "probe", "availability", "runtime"),
    *("implementation", "check"),
)
PROBE_KEYS = ("devices", "samples", "skip", "timeout")
_SOURCE_NAME = re.compile(r"\w[\w.+-]*")


def line_of(file: Path | None, *words: str) -> Location | None:
    """The first line of *file* that has the last word, after lines that have the others."""
    if file is None or not file.is_file():
        return None
    lines = file.read_text("utf-8", "replace").splitlines()
    number = 0
    for word in words:
        pattern = re.compile(rf"^[^#]*(?<!\w){re.escape(word)}(?!\w)")
        number = next((n for n in range(number, len(lines)) if pattern.match(lines[n])), number)
    return Location(str(file), number + 1)


def parse_sources(raw: object, base: Path, conf: Path | None = None) -> dict[str, SourceSpec]:
    """Paths are relative to *base*. Errors point into *conf*."""
    if not isinstance(raw, Mapping):
        raise OpdocsError(
            "opdocs_sources must be a dict, such as {'mylib': {'kind': 'torch'}}.",
            line_of(conf, "opdocs_sources"),
        )
    return {name: _parse_source(_Keys(name, keys, conf), base) for name, keys in raw.items()}


class _Keys:
    """Typed access to one dict of settings."""

    def __init__(self, source: str, values: Any, conf: Path | None) -> None:
        self.source = source
        self.conf = conf
        if not isinstance(source, str) or not _SOURCE_NAME.fullmatch(source):
            raise self.error("", "a name may hold only letters, digits and '_.+-'. Rename it.")
        if not isinstance(values, Mapping):
            raise self.error("", "the settings must be a dict, such as {'kind': 'torch'}.")
        self.values = {key: value for key, value in values.items() if value is not None}

    def location(self, key: str = "") -> Location | None:
        return line_of(self.conf, "opdocs_sources", str(self.source), *filter(None, [key]))

    def error(self, key: str, message: str) -> OpdocsError:
        return OpdocsError(f"source {self.source!r}: {message}", self.location(key))

    def wrong_type(self, key: str, expected: str) -> OpdocsError:
        return self.error(key, f"{key!r} is {self.values[key]!r}. Make it {expected}.")

    def allow(self, known: Sequence[str]) -> None:
        for key in self.values:
            if key not in known:
                raise self.error(str(key), f"unknown key {key!r}. {choose_from(key, known)}")

    def text(self, key: str) -> str:
        value = self.values.get(key, "")
        if not isinstance(value, (str, os.PathLike)):
            raise self.wrong_type(key, "a string")
        return str(os.fspath(value))

    def texts(self, key: str) -> tuple[str, ...] | None:
        value = self.values.get(key)
        if value is None:
            return None
        items = value if isinstance(value, (list, tuple)) else [value]
        if not all(isinstance(item, (str, os.PathLike)) and item for item in items):
            raise self.wrong_type(key, "a list of strings")
        return tuple(map(os.fspath, items))

    def flag(self, key: str, default: bool) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            raise self.wrong_type(key, "True or False")
        return value

    def choice(self, key: str, choices: Sequence[str], default: str | None) -> Any:
        value = self.values.get(key, default)
        if value != default and value not in choices:
            raise self.error(key, f"unknown {key} {value!r}. {choose_from(value, choices)}")
        return value


def _parse_source(keys: _Keys, base: Path) -> SourceSpec:
    keys.allow(SOURCE_KEYS)
    kind = keys.choice("kind", list(KINDS), None)
    if kind is None:
        raise keys.error("", f"'kind' is missing. {choose_from('', KINDS)}")
    if "runtime" in keys.values and kind != "onnx":
        raise keys.error("runtime", "'runtime' is for the kind 'onnx' only. Remove it.")
    probe = _parse_probe(keys, default=kind == "torch")
    if probe and kind == "onnx":
        raise keys.error("probe", "only torch operators can be measured. Use 'runtime' instead.")
    reader = ReaderSpec(
        name=keys.source,
        kind=kind,
        paths=_parse_paths(keys, kind, base),
        namespace=keys.text("namespace") if "namespace" in keys.values else None,
        imports=keys.texts("import"),
        libraries=tuple(str(_absolute(base, name)) for name in keys.texts("libraries") or ()),
        python=keys.texts("python"),
        runtime=keys.choice("runtime", ["onnxruntime"], ""),
        samples=probe.samples if probe else "",
    )
    descriptions = keys.text("descriptions")
    return SourceSpec(
        reader=reader,
        location=keys.location(),
        version=keys.text("version"),
        include=keys.texts("include") or ("*",),
        exclude=keys.texts("exclude") or (),
        private=keys.flag("private", False),
        descriptions=_absolute(base, descriptions) if descriptions else None,
        detail=keys.choice("detail", ["full", "summary"], None),
        probe=probe,
        availability=tuple(_absolute(base, name) for name in keys.texts("availability") or ()),
        implementation=keys.text("implementation"),
        check=keys.choice("check", ["all", "listed", "none"], "all"),
    )


def _absolute(base: Path, name: str) -> Path:
    return Path(os.path.abspath(base / name))


def _parse_paths(keys: _Keys, kind: str, base: Path) -> tuple[Path, ...]:
    takes = KINDS[kind].path
    names = keys.texts("path") or ()
    if names and takes == "none":
        raise keys.error("path", f"the kind {kind!r} reads no file. Remove 'path'.")
    if not names and takes in ("one", "many"):
        raise keys.error("", f"the kind {kind!r} needs a 'path'. Add one.")
    if len(names) > 1 and takes != "many":
        raise keys.wrong_type("path", "one file")
    paths: list[Path] = []
    for name in names:
        if "{version}" in name and not keys.text("version"):
            raise keys.error("path", "'path' has {version}. Set 'version' too.")
        name = name.replace("{version}", keys.text("version"))
        found = [name]
        if takes == "many" and not (base / name).is_file():
            matches = glob.glob(name, root_dir=base, recursive=True)
            found = sorted(match for match in matches if (base / match).is_file())
        if not found:
            raise keys.error("path", f"no file matches {base / name}. Correct 'path'.")
        paths += (_absolute(base, match) for match in found)
    return tuple(dict.fromkeys(paths))


def _parse_probe(source: _Keys, *, default: bool) -> ProbeSettings | None:
    value = source.values.get("probe", default)
    if isinstance(value, bool):
        return ProbeSettings() if value else None
    if not isinstance(value, Mapping):
        raise source.wrong_type("probe", f"True, False or a dict with {', '.join(PROBE_KEYS)}")
    keys = _Keys(source.source, value, source.conf)
    keys.allow(PROBE_KEYS)
    timeout = keys.values.get("timeout", ProbeSettings.timeout)
    if isinstance(timeout, bool) or not isinstance(timeout, (int, float)) or not timeout > 0:
        raise keys.wrong_type("timeout", "a positive number of seconds")
    if callable(keys.values.get("samples")):
        raise keys.wrong_type("samples", "the function's dotted name, such as 'mylib.docs.samples'")
    devices = (device.lower() for device in keys.texts("devices") or ProbeSettings.devices)
    return ProbeSettings(
        tuple(dict.fromkeys(devices)), keys.text("samples"), keys.texts("skip") or (), timeout
    )
