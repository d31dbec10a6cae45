"""Describing a source on the command line, or taking it from a ``conf.py``."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from sphinx.config import eval_config_file
from sphinx.errors import ConfigError
from sphinx.util.tags import Tags

from sphinxext_opdocs.catalog.cache import cache_folder
from sphinxext_opdocs.catalog.selection import Catalog
from sphinxext_opdocs.catalog.settings import (
    DEFAULT_SOURCES,
    PROBE_KEYS,
    SOURCE_KEYS,
    parse_sources,
)
from sphinxext_opdocs.errors import OpdocsError, choose_from
from sphinxext_opdocs.importing import describe, raised_at
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.sources import KINDS


def add_source_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-c", dest="conf", metavar="DOCS_DIR", help="take NAME from this conf.py")
    group = parser.add_argument_group("source", "These mirror the keys of opdocs_sources.")
    add = group.add_argument
    path = os.path.abspath
    add("--kind", choices=list(KINDS), help="default: torch, or snapshot for a .json path")
    add("--path", action="append", type=path, help="the declarations file")
    add("--version", help="shown with each entry; fills {version} in the path")
    add("--namespace", help="default: NAME")
    add("--import", action="append", metavar="MODULE", help="import this first")
    add(
        "--library",
        "--libraries",
        action="append",
        dest="libraries",
        type=path,
        metavar="FILE",
        help="load this shared library first",
    )
    add("--include", action="append", metavar="GLOB", help="keep only these operators")
    add("--exclude", action="append", metavar="GLOB", help="leave these operators out")
    add("--private", action="store_true", default=None, help="keep names that start with _")
    add("--python", action="append", metavar="MODULE", help="has wrappers with docstrings")
    add("--descriptions", type=path, metavar="DIR", help="has NAME.rst or NAME.md files")
    add("--detail", choices=["full", "summary"], help="how much of the prose to show")
    add(
        "--availability", action="append", type=path, metavar="FILE", help="snapshot or CSV overlay"
    )
    add("--runtime", help="onnxruntime, for the kind onnx")
    add("--implementation", metavar="PATTERN", help="link to each operator's code")
    add("--probe", action=argparse.BooleanOptionalAction, help="measure dtypes and autograd")
    add(
        "--device",
        action="append",
        dest="devices",
        metavar="DEVICE",
        help="measure here (default: cpu)",
    )
    add("--samples", metavar="FUNCTION", help="dotted name of a function that supplies calls")
    add("--skip", action="append", metavar="GLOB", help="do not call these operators")
    add("--timeout", type=float, metavar="SECONDS", help="limit for one call")


def catalog_for(name: str, options: argparse.Namespace) -> Catalog:
    """A catalog with the one source. Flags win over what ``conf.py`` says."""
    given = {key: value for key, value in vars(options).items() if value is not None}
    conf = conf_file(options.conf) if options.conf else None
    if conf:
        keys = _configured(name, conf)
    else:
        sys.path.append(os.getcwd())
        paths = given.get("path", [])
        if paths and "kind" not in given and not paths[0].lower().endswith(".json"):
            raise OpdocsError(f"--path needs --kind. {choose_from('', KINDS)}")
        keys = {"kind": "snapshot" if paths else "onnx" if name == "onnx" else "torch"}
    probe = keys.get("probe")
    keys |= {key: given[key] for key in SOURCE_KEYS if key in given}
    probe_keys = {key: given[key] for key in PROBE_KEYS if key in given}
    if options.probe is not False and (probe_keys or isinstance(probe, Mapping)):
        keys["probe"] = {**(probe if isinstance(probe, Mapping) else {}), **probe_keys}
    specs = parse_sources({name: keys}, conf.parent if conf else Path.cwd(), conf)
    return Catalog(specs, cache_folder())


def conf_file(folder: str) -> Path:
    conf = Path(folder, "conf.py").resolve()
    if not conf.is_file():
        raise OpdocsError(f"there is no {conf}. Name the folder that holds conf.py.")
    return conf


def conf_error(error: Exception, conf: Path) -> OpdocsError:
    cause = error.__cause__ or error.__context__ or error
    location = raised_at(cause) if cause is not error else None
    return OpdocsError(f"{describe(cause)}. Correct conf.py.", location or Location(str(conf)))


def _configured(name: str, conf: Path) -> dict[str, Any]:
    try:
        sources = eval_config_file(conf, Tags()).get("opdocs_sources") or DEFAULT_SOURCES
    except ConfigError as error:
        raise conf_error(error, conf) from None
    if name not in parse_sources(sources, conf.parent, conf):
        raise OpdocsError(f"{conf} has no source {name!r}. {choose_from(name, sources)}")
    return dict(sources[name])


def progress(names: Iterable[str], count: int) -> Iterator[str]:
    is_terminal = sys.stderr.isatty()
    for done, name in enumerate(names, 1):
        if is_terminal or done % 100 == 0 or done == count:
            end = "\r" if is_terminal and done < count else "\n"
            print(f"measuring operators: {done}/{count}", end=end, file=sys.stderr, flush=True)
        yield name
