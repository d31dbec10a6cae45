"""The phases between the two readings and after them. Each takes what those before it returned."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from functools import partial
from pathlib import Path

from sphinx.application import Sphinx

from sphinxext_opdocs.catalog import model_files
from sphinxext_opdocs.catalog.loading import LoadedSource, load
from sphinxext_opdocs.catalog.lookup import Address, Catalog, by_source
from sphinxext_opdocs.catalog.model_operators import gather
from sphinxext_opdocs.catalog.source_spec import SourceSpec
from sphinxext_opdocs.checks import baseline
from sphinxext_opdocs.extension import config, only_directives, reporting
from sphinxext_opdocs.extension.domain import domain_of
from sphinxext_opdocs.extension.handover import Plan
from sphinxext_opdocs.extension.internals import other_extensions, tocs
from sphinxext_opdocs.model import Operator
from sphinxext_opdocs.plan import gate
from sphinxext_opdocs.plan.directive_contents import Content, contents_of, shown_operators
from sphinxext_opdocs.plan.link_targets import links_of
from sphinxext_opdocs.plan.model_report import ModelReport, report_on
from sphinxext_opdocs.plan.place_entries import place
from sphinxext_opdocs.plan.requests import (
    ModelRequest,
    Records,
    Request,
    Slot,
    TablesRequest,
    requests_of,
)
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.progress import Progress

Loaded = Mapping[str, LoadedSource]


def written_pages(app: Sphinx, generated: Set[str]) -> Records:
    """Return the records of the pages that people wrote, in the order of their claim to an entry.

    A file that is only there to be included comes after the pages that show it.
    """
    records = domain_of(app.env).records
    fragments = tocs.fragments(app.env)
    docnames = (records.keys() & app.env.found_docs) - generated
    in_order = sorted(docnames, key=lambda docname: (docname in fragments, docname))
    return {docname: records[docname] for docname in in_order}


def load_sources(
    app: Sphinx,
    specs: Mapping[str, SourceSpec],
    pages: Records,
    cache: Path,
    progress: Progress | None,
) -> Loaded:
    """Load each source, from the cache or in a child process.

    A project that sets no sources gets the default one, but only if a page uses it.
    """
    if not app.config.opdocs_sources and not _use_default_source(pages):
        return {}
    hook = partial(config.process_operator, app)
    return {name: load(spec, cache, hook, progress) for name, spec in specs.items()}


def make_plan(
    app: Sphinx,
    specs: Mapping[str, SourceSpec],
    pages: Records,
    loaded: Loaded,
    generated: Set[str],
) -> Plan:
    """Decide where each entry goes, and where each link leads."""
    sources = {name: found.source for name, found in loaded.items()}
    catalog = Catalog(sources, unused=tuple(name for name in specs if name not in loaded))
    placement = place(catalog, pages, app.env.found_docs - generated, only_directives.site_of(app))
    return Plan(placement, links_of(placement, other_extensions.external_operators(app.env)))


def measure(
    plan: Plan, loaded: Loaded, cache: Path, progress: Progress | None
) -> Mapping[Slot, Content]:
    """Measure the operators that some page shows, and return the contents of each directive.

    All operators of one source are measured together, so that the workers can run side by side. If
    *progress* is None, nothing is measured.
    """
    operators: dict[Address, Operator] = {}
    for source, addresses in by_source(shown_operators(plan.placement)).items():
        completed = loaded[source].completed((address.name for address in addresses), progress)
        operators.update(zip(addresses, completed, strict=True))
    reporting.advise(operators)
    contents = contents_of(plan.placement, operators, is_complete=progress is not None)
    for slot, (request, chosen) in plan.placement.models.items():
        if chosen and progress:
            sources = [loaded[name] for name in by_source(chosen)]
            contents[slot] = _model_report(request, sources, cache, progress)
    return contents


def _model_report(
    request: ModelRequest, sources: list[LoadedSource], cache: Path, progress: Progress
) -> ModelReport:
    try:
        graph = model_files.read(request.path, cache)
        return report_on(gather(request.path, graph, sources, request.devices, cache, progress))
    except OpdocsError as error:
        raise OpdocsError(str(error), request.location) from None


def judge(app: Sphinx, plan: Plan, known_gaps: Sequence[baseline.Line]) -> baseline.Verdict:
    """Run the gate. This has to follow the second reading, which finds the links inside entries."""
    records = domain_of(app.env).records.values()
    references = [mention for record in records for mention in record.references]
    return gate.verdict(plan.placement, plan.links, references, known_gaps)


def _use_default_source(pages: Records) -> bool:
    """Whether some page asks for an operator of the default source.

    A link alone does not count, since it may be meant for another project. Neither does the dtype
    table that every Python entry asks for, unless that entry is one of torch's.
    """
    for _, request in requests_of(pages, Request):
        if not isinstance(request, TablesRequest) or request.name.startswith("torch."):
            return True
    return False
