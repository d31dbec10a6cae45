"""One build: running each phase from the Sphinx event at which it is due."""

from __future__ import annotations

import contextlib
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinxext_opdocs.catalog.cache import cache_folder, digest
from sphinxext_opdocs.extension import config, phases, reporting, stand_ins
from sphinxext_opdocs.extension.domain import domain_of
from sphinxext_opdocs.extension.gate_only import GateOnly
from sphinxext_opdocs.extension.generated_pages import GeneratedPages
from sphinxext_opdocs.extension.handover import PLAN, Plan
from sphinxext_opdocs.extension.internals import tocs
from sphinxext_opdocs.extension.internals.warnings import RepeatFilter
from sphinxext_opdocs.extension.last_build import last_build
from sphinxext_opdocs.extension.outputs import Outputs
from sphinxext_opdocs.extension.second_reading import Filler
from sphinxext_opdocs.plan.coverage import coverage_of
from sphinxext_opdocs.plan.requests import PageRecord

_EARLY, _LATE = 100, 900


class Build:
    def __init__(self, app: Sphinx) -> None:
        self._folder = Path(app.doctreedir, "opdocs")
        self._specs = config.source_specs(app)
        descriptions = {spec.descriptions for spec in self._specs.values() if spec.descriptions}
        self._pages = GeneratedPages(app, self._folder, descriptions)
        self._filler = Filler(app, self._folder, self._pages)
        if any(spec.reader.kind == "source" for spec in self._specs.values()):
            stand_ins.enable(app)
        self._repeats = RepeatFilter()
        self._offers = contextlib.ExitStack()
        app.connect("env-before-read-docs", self._before_reading, _LATE)
        app.connect("env-updated", self._after_first_reading, _EARLY)
        app.connect("env-get-updated", self._report)
        app.connect("env-get-updated", self._before_writing, _LATE)
        app.connect("html-page-context", self._pages.hide_source, _LATE)
        app.connect("build-finished", self._finish)

    def _before_reading(self, app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
        self._offers.close()  # an application can build more than once
        self._outputs = Outputs(app.builder, self._folder)
        self._pages.hold_back(docnames)
        tocs.restore_root_doctree(env)

    @reporting.stopping_on_error()
    def _after_first_reading(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        progress = None if isinstance(app, GateOnly) else reporting.progress
        pages = phases.written_pages(app, self._pages.names)
        loaded = phases.load_sources(app, self._specs, pages, cache_folder(self._folder), progress)
        self._plan = phases.make_plan(app, self._specs, pages, loaded, self._pages.names)
        stand_ins.repeat_warnings(pages, self._plan.placement)
        contents = phases.measure(self._plan, loaded, progress)
        self._offers.enter_context(PLAN.offering(app, self._plan))
        read = self._filler.fill(self._plan.placement, contents)
        self._pages.use_origins(self._plan.placement.pages, self._plan.placement.catalog)
        if set(read) - self._plan.placement.pages.keys():
            self._repeats.start()
        return read

    @reporting.stopping_on_error()
    def _report(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """This event fires on every build, whether or not anything was read."""
        self._repeats.stop()
        self._verdict = phases.judge(app, self._plan, config.known_gaps(app))
        for finding in self._verdict.findings:
            reporting.warn(app, finding)
        return self._outputs.outdated(_written_states(env, self._plan))

    def _before_writing(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """This is the last event before writing that every build fires on every Sphinx."""
        if app.config.root_doc in domain_of(env).records:
            tocs.slim_root_doctree(env)
        return []

    def _finish(self, app: Sphinx, error: Exception | None) -> None:
        self._pages.use_stubs()
        if error is not None:
            return
        placement = self._plan.placement
        self._filler.finish()
        self._outputs.settle(placement.pages)
        everything = [a for source in placement.catalog.sources.values() for a in source.addresses]
        reporting.closing_line(coverage_of(everything, placement), len(self._verdict.known))


def _written_states(env: BuildEnvironment, plan: Plan) -> dict[str, str]:
    """A page is written again when what it shows changes, or where its links lead."""
    fingerprints, records = last_build(env).fingerprints, domain_of(env).records
    navigation = tocs.navigation(env, plan.placement.pages.keys())
    return {
        docname: digest(
            fingerprints.get(docname),
            navigation.get(docname),
            [plan.links.resolve(m.text) for m in records.get(docname, PageRecord()).references],
        )
        for docname in sorted(env.found_docs)
    }
