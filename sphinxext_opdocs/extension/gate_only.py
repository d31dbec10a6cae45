"""Running the gate without a build: the project is read, nothing is measured or written."""

from __future__ import annotations

import contextlib
import io
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from sphinx.application import Sphinx
from sphinx.errors import SphinxError

from sphinxext_opdocs.catalog.cache import cache_folder
from sphinxext_opdocs.catalog.source_settings import line_of
from sphinxext_opdocs.checks.findings import Subtype
from sphinxext_opdocs.extension import config, phases
from sphinxext_opdocs.extension.handover import PLAN
from sphinxext_opdocs.extension.internals import application, warnings
from sphinxext_opdocs.plan.gate import GateResult
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.garbage import rare_full_collections


class GateOnly(Sphinx):
    """A Sphinx application that only runs the gate. ``Build`` measures no dtypes for it."""


@dataclass(frozen=True)
class SphinxProject:
    """What ``sphinx-build`` would be told about a project."""

    #: The path of ``conf.py``.
    conf: Path
    #: The folder of the pages.
    pages: Path
    tags: tuple[str, ...] = ()


def run_gate(project: SphinxProject, *, baseline_may_be_missing: bool = False) -> GateResult:
    """Read the project's pages in a temporary folder, and return what the gate finds."""
    # By default a build keeps its cache beside its doctrees, which are thrown away here.
    os.environ["OPDOCS_CACHE_DIR"] = str(cache_folder())
    with (
        tempfile.TemporaryDirectory(prefix="opdocs-") as scratch,
        application.docutils_prepared(project.conf.parent),
        contextlib.redirect_stdout(sys.stderr),
        _raising_our_errors(project.conf),
        rare_full_collections(),
    ):
        app = _application(project, Path(scratch))
        app.builder.read()
        plan = PLAN.take(app.env)
        assert plan is not None
        file = config.baseline_path(app)
        is_missing = baseline_may_be_missing and file is not None and not file.exists()
        verdict = phases.judge(app, plan, [] if is_missing else config.known_gaps(app))
        return GateResult(
            project.conf, plan.placement.catalog, verdict, file, _suppressed_subtypes(app)
        )


def _application(project: SphinxProject, scratch: Path) -> GateOnly:
    """Start Sphinx on *project*, and check that it is one that the gate can run on."""
    conf = project.conf
    app = GateOnly(
        project.pages,
        conf.parent,
        scratch / "out",
        scratch / "doctrees",
        "dummy",
        status=None,
        warning=io.StringIO(),
        tags=project.tags,
    )
    if "sphinxext_opdocs" not in app.extensions:
        raise OpdocsError(
            "the extension is not enabled. Add 'sphinxext_opdocs' to extensions.",
            line_of(conf, "extensions"),
        )
    if app.config.root_doc not in app.env.found_docs:
        raise OpdocsError(
            f"{project.pages} has no page {app.config.root_doc!r}. Name the folder of the "
            f"pages, and that of conf.py with '-c {conf.parent}'."
        )
    return app


def _suppressed_subtypes(app: Sphinx) -> frozenset[Subtype]:
    """Return the kinds of finding that the project's ``suppress_warnings`` turns off."""
    setting = list(app.config.suppress_warnings)
    return frozenset(name for name in get_args(Subtype) if warnings.is_suppressed(name, setting))


@contextlib.contextmanager
def _raising_our_errors(conf: Path) -> Iterator[None]:
    """Give the command line an ``OpdocsError`` or an ``OSError`` where a build would stop.

    Inside a build, ``reporting.stopping_on_error`` turns those into ``SystemExit``.
    """
    try:
        yield
    except SystemExit as stop:
        if isinstance(stop.__cause__, (OpdocsError, OSError)):
            raise stop.__cause__ from None
        raise
    except SphinxError as error:
        raise config.conf_error(error, conf) from None
