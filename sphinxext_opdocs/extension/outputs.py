"""What was written to an output folder, so that it can be refreshed or taken away again."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from sphinx.builders import Builder

from sphinxext_opdocs.catalog.cache import CacheFile, digest
from sphinxext_opdocs.extension.internals import writers

_Stamp = tuple[int, int]
_CLOCK_SLACK_NS = 50_000_000


class Outputs:
    """Sphinx rewrites a page only when its source is newer, and never removes one."""

    def __init__(self, builder: Builder, folder: Path) -> None:
        self._builder = builder
        self._started = time.time_ns() - _CLOCK_SLACK_NS
        name = digest(str(builder.outdir), builder.name)
        self._file = CacheFile(folder / f"{name}.outputs", versioned=False)
        self._fingerprints: Mapping[str, str] = {}
        self._files: dict[str, dict[str, _Stamp]] = {}
        for record in self._file.read():
            self._fingerprints, self._files = record

    def outdated(self, fingerprints: Mapping[str, str]) -> list[str]:
        """The pages that this folder holds in another state."""
        before, self._fingerprints = self._fingerprints, fingerprints
        outdated = [name for name, value in fingerprints.items() if before.get(name) != value]
        if outdated:  # should the build die now, these are in neither state
            current = {
                name: value for name, value in before.items() if fingerprints.get(name) == value
            }
            self._file.replace((current, self._files))
        return outdated

    def settle(self, generated: Collection[str]) -> None:
        """Delete the files of pages that are gone, where they are still as we wrote them."""
        for docname in self._files.keys() - set(generated):
            for file, as_written in self._files.pop(docname).items():
                if _stamp(file) == as_written:
                    Path(file).unlink()
                    with contextlib.suppress(OSError):
                        Path(file).parent.rmdir()  # only when it is empty
        for docname in generated:
            for file in writers.files_of(self._builder, docname):
                stamp = _stamp(file)
                if stamp and stamp[0] >= self._started:
                    self._files.setdefault(docname, {})[file] = stamp
        self._file.replace((dict(self._fingerprints), self._files))


def _stamp(file: str) -> _Stamp | None:
    try:
        status = Path(file).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
