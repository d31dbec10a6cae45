"""Finding a project's settings, in ``conf.py`` or ``pyproject.toml``, and running its gate.

Sphinx takes longer to import than an unchanged source takes to load, so it is imported late.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from sphinxext_opdocs.catalog import loading, pyproject
from sphinxext_opdocs.catalog.cache import cache_folder
from sphinxext_opdocs.catalog.lookup import Catalog
from sphinxext_opdocs.catalog.source_settings import line_of, parse_sources
from sphinxext_opdocs.checks import baseline
from sphinxext_opdocs.cli.terminal_progress import show_progress
from sphinxext_opdocs.plan import gate
from sphinxext_opdocs.plan.gate import GateResult
from sphinxext_opdocs.prose.docstrings import NapoleonSettings
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text


def conf_file(given: str) -> Path:
    """The ``conf.py`` or ``pyproject.toml`` that *given*, a folder or a TOML file, stands for."""
    if toml := _toml_file(Path(given).resolve()):
        return toml
    conf = Path(given, "conf.py").resolve()
    if not conf.is_file():
        raise OpdocsError(
            f"there is no {conf}. Name the folder that holds conf.py, or a pyproject.toml."
        )
    return conf


def default_conf(source: str) -> Path | None:
    """The ``pyproject.toml`` of the current folder, if it has *source*."""
    file = Path(pyproject.FILE_NAME).resolve()
    if pyproject.is_configured(file) and source in pyproject.read(file).sources:
        return file
    return None


def settings_in(conf: Path) -> tuple[Any, NapoleonSettings]:
    """The sources as they are written, and napoleon's settings."""
    if is_toml(conf):
        return _read_pyproject(conf).sources, {}
    from sphinxext_opdocs.extension import config

    return config.settings_in(conf)


def is_toml(conf: Path) -> bool:
    return conf.suffix.lower() == ".toml"


def conf_of_project(options: argparse.Namespace) -> Path:
    """The settings of the project that the arguments name.

    Without ``-c``, its ``conf.py`` is beside the pages or in the folder above them.
    """
    pages = Path(options.docs).resolve()
    if toml := _toml_file(Path(options.conf or pages).resolve()):
        return toml
    if not pages.is_dir():
        raise OpdocsError(
            f"there is no folder {pages}. Name the one that holds conf.py and the pages."
        )
    is_above = not (pages / "conf.py").exists() and (pages.parent / "conf.py").exists()
    return conf_file(options.conf or str(pages.parent if is_above else pages))


def run_gate(options: argparse.Namespace, *, baseline_may_be_missing: bool = False) -> GateResult:
    """Run the gate of the project that the arguments name."""
    conf = conf_of_project(options)
    if is_toml(conf):
        return _gate_without_pages(conf, baseline_may_be_missing)
    from sphinxext_opdocs.extension import gate_only

    project = gate_only.SphinxProject(conf, Path(options.docs).resolve(), tuple(options.tags))
    return gate_only.run_gate(project, baseline_may_be_missing=baseline_may_be_missing)


def known_gaps(conf: Path | None) -> list[baseline.Line]:
    """The lines of the baseline that *conf* names, if it is a ``pyproject.toml``."""
    if conf is None or not is_toml(conf):
        return []
    return _baseline_lines(pyproject.read(conf).baseline)


def _toml_file(path: Path) -> Path | None:
    """*path* if it is a TOML file, or the configured one in a folder that has no ``conf.py``."""
    if is_toml(path) and not path.is_dir():
        return path
    inside = path / pyproject.FILE_NAME
    return inside if not (path / "conf.py").exists() and pyproject.is_configured(inside) else None


def _gate_without_pages(toml: Path, baseline_may_be_missing: bool) -> GateResult:
    """The gate of a project that has its settings in a ``pyproject.toml``, and no Sphinx pages."""
    settings = _read_pyproject(toml)
    specs = parse_sources(settings.sources, toml.parent, toml)
    file = settings.baseline
    if file and not file.exists() and not baseline_may_be_missing:
        raise OpdocsError(
            f"there is no {file}. Create it with 'opdocs baseline {toml}'.",
            line_of(toml, "opdocs", "baseline"),
        )
    sources = {
        name: loading.load(spec, cache_folder(), progress=show_progress).source
        for name, spec in specs.items()
    }
    catalog = Catalog(sources)
    return GateResult(
        toml, catalog, gate.verdict_without_pages(catalog, _baseline_lines(file)), file
    )


def _read_pyproject(toml: Path) -> pyproject.Pyproject:
    """The settings in *toml*. Its folder becomes importable, as the settings may name modules."""
    sys.path.append(str(toml.parent))
    return pyproject.read(toml)


def _baseline_lines(file: Path | None) -> list[baseline.Line]:
    if file is None or not file.exists():
        return []
    return baseline.parse(read_text(file), str(file))
