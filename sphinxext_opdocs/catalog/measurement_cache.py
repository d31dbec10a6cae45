"""The cache of measurements. Each is kept with the contents of all that it depended on."""

from __future__ import annotations

import functools
import glob
import os
import platform
import re
from pathlib import Path
from typing import NamedTuple

from sphinxext_opdocs.catalog.cache import CacheFile, Digester, digest
from sphinxext_opdocs.catalog.content_hashes import Contents, Need
from sphinxext_opdocs.probe.protocol import Job, Measurement, Reply, Setup
from sphinxext_opdocs.support.dependencies import Dependencies

_DEVICE_FILES = ("/dev/nvidia[0-9]*", "/dev/kfd", "/dev/dri/render*", "/dev/accel*")


class _StoredNeeds(NamedTuple):
    """Dependencies and their states. Many measurements share them, so they are stored once."""

    name: str
    states: dict[Need, object]


class _StoredMeasurement(NamedTuple):
    key: str
    #: The names of the ``_StoredNeeds`` that have to hold, which come earlier in the file.
    needs: list[str]
    measurement: Measurement


class Measurements:
    """The cached measurements of one library, under one set of probe settings."""

    def __init__(self, cache: Path, namespace: str, setup: Setup, read: Dependencies) -> None:
        """*read* is what reading the library's declarations depended on."""
        self._contents = Contents(cache, setup.libraries)
        settings = setup.settings
        loading = setup.imports, [path.name for path in setup.libraries], setup.python
        name = digest(namespace, loading, settings.samples, settings.timeout, settings.compare)
        key = _processor(), self._contents.outside(read)
        self._file = CacheFile(cache / f"{name}.measurements", key)
        #: The digests of the sets of needs that are on file, and that hold.
        self._holding: set[str] = set()
        self._known: dict[str, Measurement] = {}
        # A job holds the jobs of related operators, and many hold the same ones.
        self._digest = Digester(Job)
        self._load()

    def get(self, job: Job) -> Measurement | None:
        return self._known.get(self._key(job))

    def put(self, job: Job, reply: Reply) -> None:
        """Store a measurement, unless the worker died before it could say what it depended on."""
        if reply.loaded is not None:
            needs = [self._save(self._contents.of(found)) for found in (reply.loaded, reply.called)]
            self._file.append(_StoredMeasurement(self._key(job), needs, reply.measurement))

    def _key(self, job: Job) -> str:
        hardware = None if job.device == "cpu" else _accelerators()
        return self._digest(job, hardware)

    def _save(self, needs: dict[Need, object]) -> str:
        """Store *needs* if the file lacks them, and return their name."""
        name = digest(needs)
        if name not in self._holding:
            self._holding.add(name)
            self._file.append(_StoredNeeds(name, needs))
        return name

    def _load(self) -> None:
        """Take the measurements whose dependencies are unchanged, and drop the others."""
        records = self._file.read()
        kept: list[_StoredNeeds | _StoredMeasurement] = []
        for record in records:
            if isinstance(record, _StoredNeeds):
                if self._contents.hold(record.states):
                    self._holding.add(record.name)
                    kept.append(record)
            elif self._holding.issuperset(record.needs):
                self._known[record.key] = record.measurement
                kept.append(record)
        if len(kept) < len(records):
            self._file.replace(*kept)


@functools.cache
def _accelerators() -> object:
    """What tells the accelerators of this machine from others, without starting one."""
    models = glob.glob("/proc/driver/nvidia/gpus/*/information")
    visible = {name: value for name, value in os.environ.items() if "VISIBLE_DEVICES" in name}
    files = sorted(file for pattern in _DEVICE_FILES for file in glob.glob(pattern))
    return files, sorted(_line_of(file, "Model") for file in models), sorted(visible.items())


def _processor() -> object:
    """The instruction sets of the CPU, since some kernels exist only for some of them."""
    return platform.machine(), _line_of("/proc/cpuinfo", "flags|Features") or platform.node()


def _line_of(file: str, start: str) -> str:
    """The first line of *file* that begins with the pattern *start*. Empty if there is none."""
    try:
        found = re.search(rf"^({start}).*", Path(file).read_text(errors="replace"), re.MULTILINE)
    except OSError:
        return ""
    return found[0] if found else ""
