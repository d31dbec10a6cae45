"""From a source's settings to its operators: read, filtered, described and handed to the hook."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from sphinxext_opdocs.catalog import cached_reading
from sphinxext_opdocs.catalog.configured_links import first_without_link, with_links
from sphinxext_opdocs.catalog.declared_operators import are_other_releases, with_declarations
from sphinxext_opdocs.catalog.lookup import DescriptionFile, Source
from sphinxext_opdocs.catalog.probing import Prober, RuntimeProber, prober_for
from sphinxext_opdocs.catalog.release_history import Past, past_of
from sphinxext_opdocs.catalog.source_spec import SourceSpec
from sphinxext_opdocs.checks import gaps, stale
from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.model import Library, Location, Operator, Prose
from sphinxext_opdocs.model.deprecation import with_written_deprecation
from sphinxext_opdocs.overlays.layers import Overlays
from sphinxext_opdocs.prose.descriptions import description_files, read_description
from sphinxext_opdocs.prose.prose_detection import is_prose
from sphinxext_opdocs.sources.torch import split_import_and_files
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.progress import Progress

#: Given the source's name and an operator, returns its replacement, or None to drop it.
Hook = Callable[[str, Operator], Operator | None]


@dataclass(frozen=True)
class LoadedSource:
    """A source, and what it takes to fill in its dtypes."""

    source: Source
    spec: SourceSpec
    prober: Prober | RuntimeProber | None
    overlays: Overlays
    #: The source's operators, and those that its settings leave out, which a model may use too.
    declared: Mapping[str, Operator]
    past: Past | None

    def completed(self, names: Iterable[str], progress: Progress | None) -> list[Operator]:
        """The named operators with their availability. Without *progress*, nothing is measured."""
        operators = [self.declared[name] for name in names]
        if operators and progress and self.prober:
            with _naming_errors(self.spec):
                operators = self.prober.measured(operators, progress)
        operators = list(map(self.overlays.applied_to, operators))
        return list(map(self.past.added_to, operators)) if self.past else operators


def load(
    spec: SourceSpec, cache: Path, hook: Hook | None = None, progress: Progress | None = None
) -> LoadedSource:
    """Read a source and apply its settings. Nothing is measured until a page needs it."""
    with _naming_errors(spec):
        # A live source with a `path` is read twice: by importing it, and from its files.
        reader, tree = split_import_and_files(spec.reader)
        reading = cached_reading.read(reader, cache, progress)
        declarations = cached_reading.read(tree, cache, progress).library if tree else None
        library, unreached = with_declarations(reading.library, declarations)

        files = description_files(spec.descriptions) if spec.descriptions else {}
        operators = {operator.name: operator for operator in _kept(library, spec, files, hook)}
        if not operators:
            raise OpdocsError(
                f"all {len(library.operators)} of its operators are left out. Change 'include' or "
                "'exclude', or set 'private': True for names that start with '_'."
            )
        declared = {operator.name for operator in library.operators}
        version = spec.version or library.version
        overlays = Overlays(spec.availability, spec.name, replace(library, version=version))
        prober = prober_for(spec.probe, reader, reading, cache) if spec.probe else None
        findings = (
            *_findings(spec, library, overlays),
            *_unfit_calls(spec.name, prober),
            *_mismatches(spec, library, declarations, unreached),
        )
        unused_descriptions = _unused_descriptions(spec, files, declared | operators.keys())
        every_operator = {operator.name: operator for operator in library.operators} | operators
        past = past_of(spec, version, every_operator, cache)
    source = Source(
        name=spec.name,
        namespace=library.namespace,
        operators=operators,
        version=version,
        detail=spec.detail or library.detail,
        check=spec.check,
        location=spec.location,
        left_out=frozenset(declared - operators.keys()),
        descriptions_folder=spec.descriptions,
        unused_descriptions=unused_descriptions,
        findings=findings,
        rows=frozenset(overlays.matched),
        other_rows=tuple(overlays.other_rows(spec.hides_as_private)),
    )
    return LoadedSource(source, spec, prober, overlays, every_operator, past)


def _kept(
    library: Library, spec: SourceSpec, descriptions: dict[str, Path], hook: Hook | None
) -> Iterator[Operator]:
    """The operators that the settings and the hook keep, with their descriptions and links."""
    for operator in library.operators:
        if not spec.keeps(operator.name):
            continue
        if file := descriptions.get(operator.name):
            operator = _described(operator, read_description(file, spec.reader.napoleon))
        operator = with_written_deprecation(with_links(operator, spec))
        handled = hook(spec.name, operator) if hook else operator
        if handled is operator:
            yield operator
        elif handled:
            # A handler may build an operator from nothing, and knows no conventions.
            yield replace(handled, conventions=operator.conventions)


def _described(operator: Operator, description: Prose | None) -> Operator:
    """*operator* with the prose of its description file.

    A file that holds only a picture or an example is added to the operator's own prose.
    """
    own, name = operator.prose, operator.name
    if own and description and is_prose(own, name) and not is_prose(description, name):
        description = replace(own, text=f"{own.text}\n\n{description.text}")
    return replace(operator, prose=description or own)


def _findings(spec: SourceSpec, library: Library, overlays: Overlays) -> Iterator[Finding]:
    """What is wrong with the source's own files and settings, whatever the pages say."""
    source = spec.name
    for name in spec.reader.wrappers.keys() - {operator.name for operator in library.operators}:
        reason = "does not exist, but 'wrappers' names it. Rename or remove it."
        yield stale.unusable_name(f"{source}::{name}", spec.location, reason)
    for problem in library.problems:
        # A name that the settings leave out need not be readable.
        if problem.code != "bad-export" or spec.keeps(problem.subject):
            yield gaps.unreadable(source, problem)
    if place := first_without_link(library.operators, spec):
        yield gaps.unlinked(source, place)
    elif spec.source_url and not any(one.location for one in library.operators):
        yield gaps.unlocated(source, spec.location)
    for problem in overlays.problems:
        yield gaps.unused_part(source, problem)
    for row in overlays.unmatched:
        yield stale.unmatched_row(source, row.name, row.location)


def _unfit_calls(source: str, prober: Prober | RuntimeProber | None) -> Iterator[Finding]:
    if prober is None:
        return
    for name, problem in prober.unfit_calls:
        remedy = "Record it again, or remove the line."
        reason = f"has a recorded call that no longer fits: {problem.message}. {remedy}"
        yield stale.unusable_name(f"{source}::{name}", problem.location, reason)


def _mismatches(
    spec: SourceSpec, live: Library, declared: Library | None, unreached: list[Operator]
) -> Iterator[Finding]:
    """Where the files differ from the imported library. Another version explains all the rest."""
    if declared and are_other_releases(live, declared):
        yield gaps.other_version(spec.name, spec.location, live.version, declared.version)
        return
    for operator in unreached:
        if spec.keeps(operator.name):
            yield gaps.unreached(f"{spec.name}::{operator.name}", operator.location)


def _unused_descriptions(
    spec: SourceSpec, files: dict[str, Path], names: set[str]
) -> dict[str, DescriptionFile]:
    """The description files that are for none of the operators in *names*."""
    return {
        name: DescriptionFile(Location(str(path)), read_description(path, spec.reader.napoleon))
        for name, path in files.items()
        if name not in names
    }


@contextlib.contextmanager
def _naming_errors(spec: SourceSpec) -> Iterator[None]:
    """Put the source's name before any error inside."""
    try:
        yield
    except OpdocsError as error:
        location = error.location or spec.location
        raise OpdocsError(f"source {spec.name!r}: {error.message}", location) from None
