"""One build, step by step: hear the pages, place the entries, read again, report."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinxext_opdocs.catalog.cache import cache_folder, code_version, collector_paused, digest
from sphinxext_opdocs.catalog.selection import Address, Catalog
from sphinxext_opdocs.checks.baseline import Verdict
from sphinxext_opdocs.extension import config, reporting
from sphinxext_opdocs.extension.contents import Content, Contents
from sphinxext_opdocs.extension.coverage import coverage_of
from sphinxext_opdocs.extension.domain import domain_of
from sphinxext_opdocs.extension.gate import Gate
from sphinxext_opdocs.extension.links import Links
from sphinxext_opdocs.extension.markup import SphinxMarkup
from sphinxext_opdocs.extension.outputs import Outputs
from sphinxext_opdocs.extension.pages import Pages
from sphinxext_opdocs.extension.placement import Placement
from sphinxext_opdocs.extension.records import PageRecord
from sphinxext_opdocs.render.templates import Templates

_EARLY, _LATE = 100, 900


class Build:
    def __init__(self, app: Sphinx) -> None:
        self._app = app
        #: The gate alone has no use for dtypes.
        self.measures = True
        self._domain = domain_of(app.env)
        self._domain.writes_html = app.builder.format == "html"
        self._folder = Path(app.doctreedir, "opdocs")
        # Present from the second reading until the environment that describes it is saved.
        self._unfinished = self._folder / "unfinished"
        self._specs = config.source_specs(app)
        descriptions = {spec.descriptions for spec in self._specs.values() if spec.descriptions}
        self._pages = Pages(app, self._folder, descriptions, self._domain.data["generated"])
        app.connect("env-before-read-docs", self._before_reading, _LATE)
        app.connect("env-updated", self._fill_directives, _EARLY)
        app.connect("env-get-updated", self._report)
        app.connect("build-finished", self._finish)

    def verdict(self, *, has_baseline: bool = True) -> Verdict:
        """Available once reading is over."""
        assert self._domain.links is not None
        known_gaps = config.known_gaps(self._app) if has_baseline else []
        return Gate(self._placement, self._domain.links, self._domain.records, known_gaps).verdict()

    def _before_reading(self, app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
        self._outputs = Outputs(app.builder, self._folder)
        self._pages.hold_back(docnames)

    @reporting.stopping_on_error()
    def _fill_directives(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        with collector_paused():
            contents = self._plan(app, env)
        return self._read_outdated(contents)

    def _plan(self, app: Sphinx, env: BuildEnvironment) -> dict[str, dict[int, Content]]:
        """Each page's contents, by the number of the directive."""
        hook = partial(config.process_operator, app)
        catalog = Catalog(self._specs, cache_folder(self._folder), hook)
        written = set(env.found_docs)
        records = {name: record for name, record in self._domain.records.items() if name in written}
        # The default source is loaded only when a page uses it.
        if app.config.opdocs_sources or (app.config.opdocs_autodoc_tables and _has_torch(records)):
            for name in self._specs:
                catalog.source(name)
        self._placement = Placement(catalog, records, written)
        # A page that was filled before has to be read again even if it now has nothing.
        contents: dict[str, dict[int, Content]] = {
            n: {} for n, r in records.items() if r.fingerprint
        }
        found = Contents(self._placement, reporting.progress if self.measures else None).by_slot
        for (docname, number), content in sorted(found.items()):
            contents.setdefault(docname, {})[number] = content
        external = getattr(env, "intersphinx_inventory", {}).get("op:operator", ())
        self._domain.links = Links(self._placement, external)
        return contents

    def _read_outdated(self, contents: dict[str, dict[int, Content]]) -> list[str]:
        app, domain = self._app, self._domain
        markup = SphinxMarkup(graphviz="sphinx.ext.graphviz" in app.extensions)
        templates = Templates(markup, [Path(app.confdir, p) for p in app.config.templates_path])
        common = digest(code_version(), templates.overrides())
        fingerprints = {docname: digest(common, found) for docname, found in contents.items()}
        stubs = {docname: self._stub(docname, templates) for docname in self._placement.pages}
        outdated = self._pages.replace(stubs)
        was_interrupted = self._unfinished.exists()
        for docname, fingerprint in fingerprints.items():
            record = domain.records.get(docname)
            if was_interrupted or not record or record.fingerprint != fingerprint:
                outdated.add(docname)
        if not outdated:
            return []

        domain.pieces = {
            (docname, number): list(content.render(templates))
            for docname in sorted(outdated)
            for number, content in contents[docname].items()
        }
        self._folder.mkdir(parents=True, exist_ok=True)
        self._unfinished.touch()
        self._pages.read_again(outdated)
        domain.pieces = {}
        for docname in outdated & domain.records.keys():
            domain.records[docname].fingerprint = fingerprints[docname]
        return sorted(outdated)

    def _stub(self, docname: str, templates: Templates) -> str:
        chosen = self._placement.pages[docname].chosen
        source, names = next(iter(chosen)).source, [address.name for address in chosen]
        heading = templates.render("opdocs/page.rst", source=source, names=names)
        return f"{heading}\n\n.. opdocs-generated::\n"

    @reporting.stopping_on_error()
    def _report(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """This event fires on every build, whether or not anything was read."""
        self._pages.finish_reading()
        self._verdict = self.verdict()
        for finding in self._verdict.findings:
            reporting.warn(finding)
        links = self._domain.links
        assert links is not None
        return self._outputs.outdated(
            {
                docname: digest(r.fingerprint, [links.resolve(m.text) for m in r.references])
                for docname, r in self._domain.records.items()
                if r.requests or r.references
            }
        )

    def _finish(self, app: Sphinx, error: Exception | None) -> None:
        if error is None:
            self._unfinished.unlink(missing_ok=True)
            self._outputs.settle(self._placement.pages)
            sources = self._placement.catalog.loaded.values()
            everything = (
                Address(source.name, name) for source in sources for name in source.operators
            )
            reporting.closing_line(
                coverage_of(everything, self._placement), len(self._verdict.known)
            )


def _has_torch(records: dict[str, PageRecord]) -> bool:
    return any(e.name.startswith("torch.") for r in records.values() for e in r.python_entries)
