"""The cache of measurements. Each is kept with the contents of all that it depended on."""

from __future__ import annotations

import functools
import glob
import os
import platform
import re
from pathlib import Path

from sphinxext_opdocs.catalog.cache import CacheFile, Digester, digest
from sphinxext_opdocs.catalog.content_hashes import Contents, Need
from sphinxext_opdocs.probe.protocol import Job, Measurement, Reply, Setup
from sphinxext_opdocs.support.dependencies import Dependencies

_DEVICE_FILES = ("/dev/nvidia[0-9]*", "/dev/kfd", "/dev/dri/render*", "/dev/accel*")


class Measurements:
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
        self._digest = Digester(Job)  # many jobs have the same relatives
        self._load()

    def get(self, job: Job) -> Measurement | None:
        return self._known.get(self._key(job))

    def put(self, job: Job, reply: Reply) -> None:
        if reply.loaded is not None:
            needs = [self._save(self._contents.of(found)) for found in (reply.loaded, reply.called)]
            self._file.append(("measurement", self._key(job), needs, reply.measurement))

    def _key(self, job: Job) -> str:
        return self._digest(job, job.device != "cpu" and _accelerators())

    def _save(self, needs: dict[Need, object]) -> str:
        name = digest(needs)
        if name not in self._holding:
            self._holding.add(name)
            self._file.append(("needs", name, needs))
        return name

    def _load(self) -> None:
        records = self._file.read()
        kept = []
        for record in records:
            if record[0] == "needs" and self._contents.hold(record[2]):
                self._holding.add(record[1])
            elif record[0] == "measurement" and self._holding.issuperset(record[2]):
                self._known[record[1]] = record[3]
            else:
                continue
            kept.append(record)
        if len(kept) < len(records):
            self._file.replace(*kept)


@functools.cache
def _accelerators() -> object:
    models = glob.glob("/proc/driver/nvidia/gpus/*/information")
    visible = {name: value for name, value in os.environ.items() if "VISIBLE_DEVICES" in name}
    files = sorted(file for pattern in _DEVICE_FILES for file in glob.glob(pattern))
    return files, sorted(_line_of(file, "Model") for file in models), sorted(visible.items())


def _processor() -> object:
    """Some kernels exist only for some instruction sets."""
    return platform.machine(), _line_of("/proc/cpuinfo", "flags|Features") or platform.node()


def _line_of(file: str, start: str) -> str:
    try:
        found = re.search(rf"^({start}).*", Path(file).read_text(errors="replace"), re.MULTILINE)
    except OSError:
        return ""
    return found[0] if found else ""
