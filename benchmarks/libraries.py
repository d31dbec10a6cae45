"""Document repositories with the settings that ``opdocs init`` proposes, and count the result.

    python benchmarks/libraries.py [--sources] [--keep FOLDER] REPOSITORY...     # Linux

Nothing is written to a repository. The settings and the page go into a minimal Sphinx project,
since a library's own conf.py needs its own packages. Use an environment without torch, to see what
a documentation server would build. An operator counts as having dtypes if a row has a yes.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from sphinxext_opdocs.catalog import loading
from sphinxext_opdocs.catalog.source_settings import parse_sources
from sphinxext_opdocs.prose.prose_detection import is_prose
from sphinxext_opdocs.survey import docs_folder, settings_file
from sphinxext_opdocs.survey.proposal import named
from sphinxext_opdocs.survey.proposals import survey
from sphinxext_opdocs.survey.repository import Repository

COUNTS = ("sources", "operators", "signature", "prose", "dtypes")
COLUMNS = ("library", *COUNTS, "gaps", "other warnings", "init s (CPU)", "build s (CPU)")
#: The warnings that ask for prose, as opposed to those about code that was not read.
GAP = re.compile(r"\[opdocs\.undocumented")


def timed(*arguments: object, cache: Path) -> tuple[subprocess.CompletedProcess[str], str]:
    """Run a Python module. Return the result, and the seconds on the clock and on the CPU."""
    command = [sys.executable, "-m", *map(str, arguments)]
    environment = {**os.environ, "OPDOCS_CACHE_DIR": str(cache)}
    start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return result, f"{time.monotonic() - start:.1f} ({cpu:.1f})"


def write_project(root: Path, docs: Path) -> dict[str, dict[str, object]]:
    """Write init's settings and page into *docs*, and return the settings."""

    def quietly(label, names, count):
        return names

    proposals = named(survey(Repository(root, quietly), quietly).proposals, ())
    sources = {name: proposal.settings(name, docs) for name, proposal in proposals.items()}
    conf = docs / "conf.py"
    conf.write_text(f"project = {root.name!r}\n")
    page, text = docs_folder.new_page(conf, sources)
    settings_file.append({conf: settings_file.text_to_append(conf, sources), page: text})
    (docs / "index.rst").write_text(f"Home\n====\n\n.. toctree::\n\n   {page.stem}\n")
    return sources


def counts_of(source: loading.LoadedSource) -> Counter[str]:
    counts = Counter(sources=1)
    for operator in source.completed(source.source.operators, None):
        rows = [row for overload in operator.overloads for row in overload.availability]
        counts["operators"] += 1
        counts["signature"] += not any(one.signature_unknown for one in operator.overloads)
        counts["prose"] += any(is_prose(prose, operator.name) for prose in operator.proses)
        counts["dtypes"] += any(row.supported for row in rows)
    return counts


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def measure(root: Path, work: Path, *, each_source: bool) -> None:
    docs, cache = work / "docs", work / "cache"
    docs.mkdir(parents=True)
    init, init_time = timed("sphinxext_opdocs", "init", root, cache=cache)
    if init.returncode:
        print_row(root.name, init.stderr.splitlines()[-1])
        return
    sources = write_project(root, docs)
    build, build_time = timed("sphinx", "-q", docs, work / "html", cache=cache)
    (work / "warnings.txt").write_text(build.stderr)
    if build.returncode:
        print_row(root.name, f"the build failed: {build.stderr[-500:]}")
        return
    warnings = [line for line in build.stderr.splitlines() if re.search("WARNING|ERROR", line)]
    gaps = sum(bool(GAP.search(line)) for line in warnings)
    specs = parse_sources(sources, docs)
    by_source = {name: counts_of(loading.load(spec, cache)) for name, spec in specs.items()}
    total = sum(by_source.values(), Counter())
    counts = (total[name] for name in COUNTS)
    print_row(root.name, *counts, gaps, len(warnings) - gaps, init_time, build_time)
    for name, own in by_source.items() if each_source else ():
        print_row(f"- {name}", *(own[name] for name in COUNTS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("repositories", metavar="REPOSITORY", nargs="+", type=Path)
    parser.add_argument("--sources", action="store_true", help="add a row for each source")
    parser.add_argument("--keep", type=Path, help="a new folder for the pages and the warnings")
    options = parser.parse_args()
    print_row(*COLUMNS)
    print_row(*["---"] * len(COLUMNS))
    with tempfile.TemporaryDirectory() as scratch:
        for root in map(Path.resolve, options.repositories):
            work = (options.keep or Path(scratch)).resolve() / root.name
            measure(root, work, each_source=options.sources)


if __name__ == "__main__":
    main()
