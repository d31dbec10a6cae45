"""Keeping an output folder up to date, where Sphinx would leave old files in it."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from sphinx.builders import Builder

from sphinxext_opdocs.catalog.cache import CacheFile, digest
from sphinxext_opdocs.extension.internals import writers

#: A file's modification time in nanoseconds, and its size.
_Stamp = tuple[int, int]
#: A file system's clock is coarse, so a new file may look this much older than it is.
_CLOCK_SLACK_NS = 50_000_000


class Outputs:
    """A record of what one builder has written to one output folder. It is kept in *folder*.

    Sphinx writes a page again only when its source is newer, and never removes one. But our pages
    also change when an operator does, and a generated page goes when its operator does.
    """

    def __init__(self, builder: Builder, folder: Path) -> None:
        self._builder = builder
        self._started = time.time_ns() - _CLOCK_SLACK_NS
        name = digest(str(builder.outdir), builder.name)
        self._file = CacheFile(folder / f"{name}.outputs", versioned=False)
        self._fingerprints: Mapping[str, str] = {}
        #: The files of each generated page, as they were when they had been written.
        self._files: dict[str, dict[str, _Stamp]] = {}
        for record in self._file.read():
            self._fingerprints, self._files = record

    def outdated(self, fingerprints: Mapping[str, str]) -> list[str]:
        """Return the pages that were last written with other *fingerprints* than these."""
        before = self._fingerprints
        self._fingerprints = fingerprints
        outdated = [name for name, value in fingerprints.items() if before.get(name) != value]
        if outdated:
            # If the build dies now, the outdated pages may be old or new. So forget them at once.
            unchanged = {
                name: value for name, value in before.items() if fingerprints.get(name) == value
            }
            self._file.replace((unchanged, self._files))
        return outdated

    def finish(self, generated: Collection[str]) -> None:
        """Delete the files of the pages that are no longer *generated*, and save the record."""
        for docname in self._files.keys() - set(generated):
            self._delete_files_of(docname)
        for docname in generated:
            self._note_files_of(docname)
        self._file.replace((dict(self._fingerprints), self._files))

    def _delete_files_of(self, docname: str) -> None:
        """Delete a page's files, except those that someone else has changed since."""
        for file, as_written in self._files.pop(docname).items():
            if _stamp(file) == as_written:
                Path(file).unlink()
                with contextlib.suppress(OSError):
                    Path(file).parent.rmdir()  # only when it is empty

    def _note_files_of(self, docname: str) -> None:
        """Record the files that this build has written for a page."""
        for file in writers.files_of(self._builder, docname):
            stamp = _stamp(file)
            if stamp is None:
                continue
            modified, _size = stamp
            if modified >= self._started:
                self._files.setdefault(docname, {})[file] = stamp


def _stamp(file: str) -> _Stamp | None:
    try:
        status = Path(file).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
