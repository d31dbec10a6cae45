"""For the commands that work on one source: its flags, and loading what they describe."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sphinxext_opdocs.catalog import device_choice, loading
from sphinxext_opdocs.catalog.cache import cache_folder
from sphinxext_opdocs.catalog.loading import LoadedSource
from sphinxext_opdocs.catalog.lookup import Catalog, Source
from sphinxext_opdocs.catalog.source_settings import parse_sources
from sphinxext_opdocs.catalog.source_spec import PROBE_KEYS, SOURCE_KEYS, SourceSpec
from sphinxext_opdocs.checks import baseline
from sphinxext_opdocs.cli.projects import conf_file, default_conf, settings_in
from sphinxext_opdocs.cli.terminal_progress import show_progress
from sphinxext_opdocs.model import Library, Location
from sphinxext_opdocs.plan.choosing import choose
from sphinxext_opdocs.plan.listed_rows import other_operators
from sphinxext_opdocs.plan.requests import Mention, Query
from sphinxext_opdocs.probe.probe_settings import ProbeSettings
from sphinxext_opdocs.render.views.device_support import also_listed
from sphinxext_opdocs.sources.kinds import KINDS
from sphinxext_opdocs.support.errors import OpdocsError, choose_from
from sphinxext_opdocs.support.keys import keys_of

_DEVICE_HELP = "Only this device. It is measured, unless the source or its files have rows for it."
#: The groups of flags in ``--help``, each with the text under its title.
_GROUPS = {
    "what to read": (
        "The flags from here on mirror the keys of opdocs_sources. Without -c the kind is torch, "
        "or snapshot for a .json path."
    ),
    "what to keep and add": None,
    "devices and measuring": None,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the name of the source, and a flag for each key of its settings."""
    parser.add_argument("name", metavar="NAME[::GLOB]", help="a source, or some of its operators")
    parser.add_argument(
        "-c",
        dest="conf",
        metavar="DOCS_DIR",
        help="take NAME from its conf.py, or from a pyproject.toml",
    )
    groups = {title: parser.add_argument_group(title, text) for title, text in _GROUPS.items()}
    for key in (*SOURCE_KEYS.values(), *PROBE_KEYS.values()):
        group = groups[_group_of(key.name)]
        flags = (f"--{key.name}",) if key.flags is None else key.flags
        options: dict[str, Any] = {**key.type.argparse_options, "dest": key.name, "default": None}
        if key.metavar:
            options["metavar"] = key.metavar
        meaning = _DEVICE_HELP if key.name == "devices" else _as_plain_text(key.meaning)
        if flags:
            group.add_argument(*flags, help=meaning, **options)


def _as_plain_text(markdown: str) -> str:
    """A key's meaning is written for the manual, with links to its pages."""
    return re.sub(r"\[([^]]+)]\([^)]+\)", r"\1", markdown).replace("`", "")


def _group_of(key: str) -> str:
    reading, keeping, measuring = _GROUPS
    if key in (*PROBE_KEYS, "probe", "availability"):
        return measuring
    return keeping if key in keys_of(SourceSpec) else reading


def load(options: argparse.Namespace, tags: Sequence[str] = ()) -> tuple[Source, Library]:
    """The source, and the operators that the arguments choose from it, with their dtypes.

    *tags* keeps only the overloads that have them all.
    """
    name, _, pattern = options.name.partition("::")
    devices = asked_devices(options)
    loaded = loaded_for_devices(spec_of(options), options)
    source = loaded.source
    mention = Mention(f"{name}::{pattern or '*'}", Location(""))
    query = Query((mention,), tags=tuple(tags), is_exact=True)
    found = choose(Catalog({name: source}), query).chosen
    if not found and tags:
        raise OpdocsError(
            f"no overload of {options.name} has the tag {' and '.join(tags)}. Correct --tag."
        )
    if not found:
        raise OpdocsError(
            f"{options.name} matches no operator. Try 'opdocs show {name}::*{pattern}*'."
        )
    narrowed = device_choice.measuring_only(loaded, devices, traces=True)
    with suggesting_devices(loaded, devices):
        completed = narrowed.completed((address.name for address in found), show_progress)
    device_choice.refuse_unknown(devices, loaded, completed)
    operators = (
        device_choice.with_rows_of(operator.narrowed(names), devices)
        for operator, names in zip(completed, found.values(), strict=True)
    )
    if pattern in ("", "*") and not tags:
        for sentence in also_listed(other_operators([source], devices)):
            print(sentence, file=sys.stderr)
    return source, Library(source.namespace, tuple(operators), source.version, source.detail)


def asked_devices(options: argparse.Namespace) -> list[str]:
    return list(dict.fromkeys(device.lower() for device in options.devices or ()))


def loaded_for_devices(spec: SourceSpec, options: argparse.Namespace) -> LoadedSource:
    """Load the source. A ``--device`` that it has no rows for turns measuring on."""
    loaded = loading.load(spec, cache_folder(), progress=show_progress)
    asked = asked_devices(options)
    if asked and not spec.probe and options.probe is not False:
        known = device_choice.known_devices(loaded)
        if lacking := tuple(device for device in asked if device not in known):
            spec = replace(spec, probe=ProbeSettings(devices=lacking))
            return loading.load(spec, cache_folder(), progress=show_progress)
    return loaded


@contextlib.contextmanager
def suggesting_devices(loaded: LoadedSource, devices: Sequence[str]) -> Iterator[None]:
    """If measuring fails for a device, its name may be a misspelling of one in the files."""
    try:
        yield
    except OpdocsError as error:
        known = loaded.overlays.devices
        wrong = next((name for name in devices if repr(name) in error.message), None)
        if wrong is None or wrong in known or not known:
            raise
        message = f"{loaded.source.name} has no device {wrong!r}. {choose_from(wrong, known)}"
        raise OpdocsError(f"{message} Measuring it failed too: {error.message}") from None


def namespace_in(name: str, conf: Path) -> str:
    """The torch namespace of the source *name* in the file *conf*."""
    keys = _configured(name, settings_in(conf)[0], conf)
    return str(keys.get("namespace") or name)


def conf_of(options: argparse.Namespace) -> Path | None:
    """The file that has the source's settings. None if the flags alone describe the source."""
    if options.conf:
        return conf_file(options.conf)
    if options.kind or options.path:
        return None
    return default_conf(options.name.partition("::")[0])


def report(source: Source, known_gaps: Sequence[baseline.Line] = ()) -> int:
    """Print what could not be used of the source, unless it is known. Returns the exit status."""
    findings = baseline.judge(list(source.findings), known_gaps, set()).new
    for finding in findings:
        print(finding, file=sys.stderr)
    return 1 if findings else 0


def spec_of(options: argparse.Namespace, *, needs_devices: bool = False) -> SourceSpec:
    """The settings of the source: those in the project's file, if any, and over them the flags.

    With *needs_devices*, ONNX without any file of devices gets those of onnxruntime.
    """
    name = options.name.partition("::")[0]
    flags = {key: value for key, value in vars(options).items() if value is not None}
    flags.pop("devices", None)  # they choose among the rows, and are no setting
    conf = conf_of(options)
    if conf:
        sources, napoleon = settings_in(conf)
        keys = _configured(name, sources, conf)
    else:
        napoleon = {}
        sys.path.append(os.getcwd())
        keys = {"kind": flags.get("kind") or _implied_kind(name, flags.get("path"))}
        if needs_devices and keys["kind"] == "onnx" and "availability" not in flags:
            keys["runtime"] = "onnxruntime"
    probe_keys = _probe_keys(keys.get("probe"), flags)
    keys |= {key: flags[key] for key in SOURCE_KEYS if key in flags}
    # `--probe` must not discard the probe keys, but `--no-probe` does.
    if probe_keys is not None and options.probe is not False:
        keys["probe"] = probe_keys
    base = conf.parent if conf else Path.cwd()
    return parse_sources({name: keys}, base, conf, napoleon)[name]


def _probe_keys(configured: object, flags: Mapping[str, Any]) -> dict[str, Any] | None:
    """The *configured* probe keys with the flags over them. None if neither gives any."""
    from_flags = {key: flags[key] for key in PROBE_KEYS if key in flags}
    if isinstance(configured, Mapping):
        return {**configured, **from_flags}
    return from_flags or None


def _implied_kind(name: str, paths: list[str] | None) -> str:
    """The kind of a source that was given without ``--kind``."""
    if not paths:
        return "onnx" if name == "onnx" else "torch"
    if not paths[0].lower().endswith(".json"):
        raise OpdocsError(f"--path needs --kind. {choose_from('', KINDS)}")
    return "snapshot"


def _configured(name: str, sources: Any, conf: Path) -> dict[str, Any]:
    if name not in parse_sources(sources, conf.parent, conf):
        raise OpdocsError(f"{conf} has no source {name!r}. {choose_from(name, sources)}")
    return dict(sources[name])
