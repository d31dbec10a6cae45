"""``opdocs check`` and ``opdocs baseline``."""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import os
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.docutils import docutils_namespace, patch_docutils
from sphinx.util.logging import is_suppressed_warning

from sphinxext_opdocs.catalog.cache import cache_folder
from sphinxext_opdocs.catalog.settings import line_of
from sphinxext_opdocs.checks import baseline
from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.cli.source_options import conf_error, conf_file
from sphinxext_opdocs.errors import OpdocsError
from sphinxext_opdocs.extension.config import baseline_path
from sphinxext_opdocs.extension.domain import domain_of
from sphinxext_opdocs.files import read_text, rewrite_text


def add_to(commands: Any) -> None:
    check = commands.add_parser("check", help="run the gate alone, ignoring other warnings")
    check.add_argument("--format", choices=["text", "json"], default="text")
    known = commands.add_parser("baseline", help="create the baseline, or drop what is mended")
    known.add_argument("--add", action="store_true", help="also take in the gaps that are new")
    for parser, run in (check, _check), (known, _baseline):
        parser.add_argument("docs", metavar="DOCS_DIR", help="the folder with conf.py")
        parser.set_defaults(run=run)


@dataclass(frozen=True)
class _Outcome:
    verdict: baseline.Verdict
    baseline_file: Path | None
    suppressed: list[str]

    def shown(self, findings: Iterable[Finding]) -> list[Finding]:
        return [
            f for f in findings if not is_suppressed_warning("opdocs", f.subtype, self.suppressed)
        ]


def _run_gate(conf: Path, *, creating: bool = False) -> _Outcome:
    """Read the project as a build does, measuring nothing and writing no page."""
    docs = conf.parent
    os.environ["OPDOCS_CACHE_DIR"] = str(cache_folder())  # or it would go with the scratch folder
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="opdocs-")))
        for context in (
            patch_docutils(docs),
            docutils_namespace(),
            contextlib.redirect_stdout(sys.stderr),
        ):
            stack.enter_context(context)
        try:
            app = Sphinx(
                docs,
                docs,
                scratch / "out",
                scratch / "doctrees",
                "dummy",
                status=None,
                warning=io.StringIO(),
            )
            if "sphinxext_opdocs" not in app.extensions:
                raise OpdocsError(
                    "the extension is not enabled. Add 'sphinxext_opdocs' to extensions.",
                    line_of(conf, "extensions"),
                )
            build = domain_of(app.env).build
            build.measures = False
            app.builder.read()
        except SystemExit as stop:
            if isinstance(stop.__cause__, (OpdocsError, OSError)):
                raise stop.__cause__ from None
            raise
        except SphinxError as error:
            raise conf_error(error, conf) from None
        file = baseline_path(app)
        verdict = build.verdict(has_baseline=not (creating and file and not file.exists()))
        return _Outcome(verdict, file, list(app.config.suppress_warnings))


def _check(options: argparse.Namespace) -> int:
    outcome = _run_gate(conf_file(options.docs))
    findings = outcome.shown(outcome.verdict.findings)
    if options.format == "json":
        print(json.dumps(list(map(_as_json, findings)), indent=1, ensure_ascii=False))
    else:
        print("".join(f"{finding}\n" for finding in findings), end="")
    print(
        f"{len(findings)} findings, {len(outcome.verdict.known)} in the baseline", file=sys.stderr
    )
    return int(bool(findings))


def _as_json(finding: Finding) -> dict[str, object]:
    return {
        "subtype": finding.subtype,
        "address": finding.address,
        "file": finding.location and finding.location.file,
        "line": finding.location and finding.location.line,
        "message": finding.message,
    }


def _baseline(options: argparse.Namespace) -> int:
    conf = conf_file(options.docs)
    outcome = _run_gate(conf, creating=True)
    file, verdict = outcome.baseline_file, outcome.verdict
    if file is None:
        raise OpdocsError(f"{conf} names no baseline. Add: opdocs_baseline = 'opdocs-baseline.txt'")
    new = outcome.shown(verdict.new)
    added = new if options.add or not file.exists() else []
    text = read_text(file) if file.exists() else baseline.HEADER
    if added or verdict.needless or not file.exists():
        rewrite_text(file, baseline.updated(text, verdict.needless, added))
    count = len({(finding.subtype, finding.address) for finding in added})
    print(f"{file}: {count} lines added, {len(verdict.needless)} dropped", file=sys.stderr)
    if new and not added:
        print(f"{len(new)} findings are not in it. Mend them, or pass --add.", file=sys.stderr)
    return 0
