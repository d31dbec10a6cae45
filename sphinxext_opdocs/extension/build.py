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
from sphinxext_opdocs.extension.second_reading import SecondReading
from sphinxext_opdocs.plan.coverage import coverage_of
from sphinxext_opdocs.plan.requests import PageRecord

#: Priorities of event handlers. Sphinx's default is 500, and the lowest runs first.
_EARLY, _LATE = 100, 900


class Build:
    """Connects the phases to Sphinx's events, and keeps their results from one event to the next.

    The methods stand in the order in which they run. The events keep the object alive.
    """

    def __init__(self, app: Sphinx) -> None:
        self._folder = Path(app.doctreedir, "opdocs")
        self._specs = config.source_specs(app)
        descriptions = {spec.descriptions for spec in self._specs.values() if spec.descriptions}
        self._pages = GeneratedPages(app, self._folder, descriptions)
        self._second_reading = SecondReading(app, self._folder, self._pages)
        readers = [spec.reader for spec in self._specs.values()]
        if any(reader.kind in ("source", "python") and reader.paths for reader in readers):
            stand_ins.enable(app)
        self._repeats = RepeatFilter()
        self._handovers = contextlib.ExitStack()
        app.connect("env-before-read-docs", self._before_reading, _LATE)
        app.connect("env-updated", self._after_first_reading, _EARLY)
        app.connect("env-get-updated", self._report)
        app.connect("env-get-updated", self._before_writing, _LATE)
        app.connect("html-page-context", self._pages.hide_source, _LATE)
        app.connect("build-finished", self._finish)

    def _before_reading(self, app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
        """Prepare the first reading, which leaves out the generated pages."""
        self._handovers.close()  # an application can build more than once
        self._outputs = Outputs(app.builder, self._folder)
        self._pages.hold_back(docnames)
        tocs.restore_root_doctree(env)

    @reporting.stopping_on_error()
    def _after_first_reading(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """Load, plan, measure and read again. Return the pages read, so that Sphinx writes them."""
        # Without a way to show progress, the phases measure nothing. The gate needs no dtypes.
        progress = None if isinstance(app, GateOnly) else reporting.progress
        pages = phases.written_pages(app, self._pages.names)
        cache = cache_folder(self._folder)
        loaded = phases.load_sources(app, self._specs, pages, cache, progress)
        self._plan = phases.make_plan(app, self._specs, pages, loaded, self._pages.names)
        placement = self._plan.placement
        stand_ins.repeat_warnings(pages, placement)
        contents = phases.measure(self._plan, loaded, cache, progress)
        self._handovers.enter_context(PLAN.offering(app, self._plan))
        read = self._second_reading.run(placement, contents)
        self._pages.use_origins(placement.pages, placement.catalog)
        # A page that a person wrote may have been read twice now, and has then warned twice.
        if any(docname not in placement.pages for docname in read):
            self._repeats.start()
        return read

    @reporting.stopping_on_error()
    def _report(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """Warn of the gate's findings, and return the further pages that have to be written.

        This event fires on every build. So the warnings are repeated even if no page was read.
        """
        self._repeats.stop()
        self._verdict = phases.judge(app, self._plan, config.known_gaps(app))
        for finding in self._verdict.findings:
            reporting.warn(app, finding)
        return self._outputs.outdated(_output_fingerprints(env, self._plan))

    def _before_writing(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """Make the sidebar cheap to build, if the root page has our tables.

        This is the last event before writing that every build fires on every Sphinx.
        """
        if app.config.root_doc in domain_of(env).records:
            tocs.slim_root_doctree(env)
        return []

    def _finish(self, app: Sphinx, error: Exception | None) -> None:
        """Remove the output of pages that are gone, and log how many operators are documented."""
        self._pages.use_stubs()
        if error is not None:
            return
        placement = self._plan.placement
        self._second_reading.finish()
        self._outputs.finish(placement.pages)
        sources = placement.catalog.sources.values()
        addresses = [address for source in sources for address in source.addresses]
        reporting.closing_line(coverage_of(addresses, placement), len(self._verdict.known))


def _output_fingerprints(env: BuildEnvironment, plan: Plan) -> dict[str, str]:
    """Return a digest for each page that changes when the page has to be written again.

    That is when its directives show something else, or when its navigation or its references to
    operators lead somewhere else.
    """
    contents = last_build(env).fingerprints
    records = domain_of(env).records
    navigation = tocs.navigation(env, plan.placement.pages.keys())
    fingerprints = {}
    for docname in sorted(env.found_docs):
        references = records.get(docname, PageRecord()).references
        targets = [plan.links.resolve(mention.text) for mention in references]
        fingerprints[docname] = digest(contents.get(docname), navigation.get(docname), targets)
    return fingerprints
