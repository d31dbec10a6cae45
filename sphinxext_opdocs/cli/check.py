"""``opdocs check``: running the gate without building any page."""

from __future__ import annotations

import argparse
import json
import sys

from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.cli.annotations import annotation
from sphinxext_opdocs.cli.options import add_project_arguments
from sphinxext_opdocs.cli.projects import run_gate

HELP = "run the gate alone, ignoring other warnings"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["text", "json", "github"], default="text")
    add_project_arguments(parser)


def run(options: argparse.Namespace) -> int:
    result = run_gate(options)
    findings = result.shown(result.verdict.findings)
    if options.format == "json":
        print(json.dumps(list(map(_as_json, findings)), indent=1, ensure_ascii=False))
    else:
        for finding in findings:
            print(annotation(finding) if options.format == "github" else finding)
    print(f"{len(findings)} findings, {len(result.verdict.known)} in the baseline", file=sys.stderr)
    return 1 if findings else 0


def _as_json(finding: Finding) -> dict[str, object]:
    return {
        "subtype": finding.subtype,
        "address": finding.address,
        "file": finding.location and finding.location.file,
        "line": finding.location and finding.location.line,
        "message": finding.message,
    }
