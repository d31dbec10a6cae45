"""Findings as the workflow commands with which GitHub puts a remark on a line of a pull request."""

from __future__ import annotations

import os
from pathlib import Path

from sphinxext_opdocs.checks.findings import Finding

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(finding: Finding) -> str:
    properties = {}
    if finding.location:
        properties["file"] = _from_top_of_repository(Path(finding.location.file))
        properties["line"] = str(finding.location.line)
    properties["title"] = f"opdocs.{finding.subtype}"
    listed = ",".join(f"{key}={value.translate(_IN_PROPERTY)}" for key, value in properties.items())
    return f"::error {listed}::{finding.message.translate(_IN_MESSAGE)}"


def _from_top_of_repository(file: Path) -> str:
    """GitHub finds a file only by that path, wherever the command was run."""
    file, here = file.resolve(), Path.cwd().resolve()
    tops = (folder for folder in (here, *here.parents) if (folder / ".git").exists())
    top = next(tops, Path(os.environ.get("GITHUB_WORKSPACE") or here).resolve())
    return (file.relative_to(top) if file.is_relative_to(top) else file).as_posix()
