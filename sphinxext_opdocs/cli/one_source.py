"""For the commands that work on one source: its flags, and loading what they describe."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sphinxext_opdocs.catalog import loading
from sphinxext_opdocs.catalog.cache import cache_folder
from sphinxext_opdocs.catalog.lookup import Catalog, Source
from sphinxext_opdocs.catalog.source_settings import parse_sources
from sphinxext_opdocs.catalog.source_spec import PROBE_KEYS, SOURCE_KEYS, SourceSpec
from sphinxext_opdocs.checks import baseline
from sphinxext_opdocs.cli.projects import conf_file, default_conf, settings_in
from sphinxext_opdocs.cli.terminal_progress import show_progress
from sphinxext_opdocs.model import Library, Location
from sphinxext_opdocs.plan.choosing import choose
from sphinxext_opdocs.plan.requests import Mention, Query
from sphinxext_opdocs.sources.kinds import KINDS
from sphinxext_opdocs.support.errors import OpdocsError, choose_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME[::GLOB]", help="a source, or some of its operators")
    parser.add_argument(
        "-c",
        dest="conf",
        metavar="DOCS_DIR",
        help="take NAME from its conf.py, or from a pyproject.toml",
    )
    group = parser.add_argument_group(
        "source",
        "These mirror the keys of opdocs_sources. Without -c the kind is torch, or snapshot for "
        "a .json path.",
    )
    for key in (*SOURCE_KEYS.values(), *PROBE_KEYS.values()):
        flags = (f"--{key.name}",) if key.flags is None else key.flags
        options: dict[str, Any] = {**key.type.argparse_options, "dest": key.name, "default": None}
        if key.metavar:
            options["metavar"] = key.metavar
        if flags:
            group.add_argument(*flags, help=key.meaning.replace("`", ""), **options)


def load(
    options: argparse.Namespace, tags: Sequence[str] = (), only_devices: Sequence[str] = ()
) -> tuple[Source, Library]:
    """The source, and the chosen part of it with its dtypes filled in.

    *only_devices* are ``--device`` flags that do not by themselves ask for measuring.
    """
    name, _, pattern = options.name.partition("::")
    if only_devices:
        options = argparse.Namespace(**{**vars(options), "devices": None})
    loaded = loading.load(_spec(name, options), cache_folder(), progress=show_progress)
    if only_devices:
        loaded = loaded.measuring_only(only_devices)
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
    completed = loaded.completed((address.name for address in found), show_progress)
    operators = (op.narrowed(names) for op, names in zip(completed, found.values(), strict=True))
    return source, Library(source.namespace, tuple(operators), source.version, source.detail)


def namespace_in(name: str, conf: Path) -> str:
    keys = _configured(name, settings_in(conf)[0], conf)
    return str(keys.get("namespace") or name)


def conf_of(options: argparse.Namespace) -> Path | None:
    if options.conf:
        return conf_file(options.conf)
    return None if options.kind or options.path else default_conf(options.name.partition("::")[0])


def report(source: Source, known_gaps: Sequence[baseline.Line] = ()) -> int:
    """Whatever the output lacks is a finding. Returns the exit status."""
    findings = baseline.judge(list(source.findings), known_gaps, set()).new
    for finding in findings:
        print(finding, file=sys.stderr)
    return 1 if findings else 0


def _spec(name: str, options: argparse.Namespace) -> SourceSpec:
    """Flags win over what the file says."""
    given = {key: value for key, value in vars(options).items() if value is not None}
    conf = conf_of(options)
    if conf:
        sources, napoleon = settings_in(conf)
        keys = _configured(name, sources, conf)
    else:
        napoleon = {}
        sys.path.append(os.getcwd())
        keys = {"kind": given.get("kind") or _implied_kind(name, given.get("path"))}
    configured_probe = keys.get("probe")
    probe = dict(configured_probe) if isinstance(configured_probe, Mapping) else None
    if probe_flags := {key: given[key] for key in PROBE_KEYS if key in given}:
        probe = (probe or {}) | probe_flags
    keys |= {key: given[key] for key in SOURCE_KEYS if key in given}
    if probe is not None and options.probe is not False:
        keys["probe"] = probe
    return parse_sources({name: keys}, conf.parent if conf else Path.cwd(), conf, napoleon)[name]


def _implied_kind(name: str, paths: list[str] | None) -> str:
    if not paths:
        return "onnx" if name == "onnx" else "torch"
    if not paths[0].lower().endswith(".json"):
        raise OpdocsError(f"--path needs --kind. {choose_from('', KINDS)}")
    return "snapshot"


def _configured(name: str, sources: Any, conf: Path) -> dict[str, Any]:
    if name not in parse_sources(sources, conf.parent, conf):
        raise OpdocsError(f"{conf} has no source {name!r}. {choose_from(name, sources)}")
    return dict(sources[name])
