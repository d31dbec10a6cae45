"""The worker process: loads the library once, then measures one job at a time."""

from __future__ import annotations

import gc
import os
import pickle
import sys
import warnings
from pathlib import Path

from sphinxext_opdocs.probe import protocol
from sphinxext_opdocs.support import importing, processes, torch_internals
from sphinxext_opdocs.support.errors import OpdocsError

# On top of what torch and the library hold at rest.
_MEMORY_ALLOWANCE = 600 * 1024 * 1024


def main(folder_name: str) -> None:
    processes.die_cleanly()
    folder = Path(folder_name)
    # Operators print; the protocol gets descriptors that they do not know of.
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(2, 1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)

    setup: protocol.Setup = pickle.loads((folder / protocol.SETUP_FILE).read_bytes())
    try:
        importing.require("torch")
        torch_internals.load_lazy_modules()
        importing.load_torch_library(setup.imports, setup.libraries)
        for holder in setup.python:
            importing.import_object(holder, "python")
        name = setup.settings.samples
        samples = importing.import_object(name, "samples") if name else None
    except OpdocsError as error:
        sys.exit(str(error))
    from sphinxext_opdocs.probe.worker.procedure import measure, warm_up

    def run() -> None:
        job: protocol.Job = pickle.loads((folder / protocol.JOB_FILE).read_bytes())
        result = measure(job, folder / protocol.JOURNAL_FILE, samples)
        scratch = folder / "result.tmp"
        scratch.write_bytes(pickle.dumps(result))
        scratch.replace(folder / protocol.RESULT_FILE)

    (folder / "cwd").mkdir(exist_ok=True)
    os.chdir(folder / "cwd")
    warnings.simplefilter("ignore")
    forks = setup.forks
    warm_up()
    gc.freeze()  # or each fork would copy every page that the collector touches
    if setup.settings.devices == ("cpu",):  # accelerators map far more than they use
        _limit_memory()
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    replies.write(b"\nopdocs ready\n")
    for _ in requests:
        status = 0
        if not forks:
            run()
        elif child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        else:
            try:
                processes.die_cleanly()
                run()
                os._exit(0)
            finally:
                os._exit(1)
        replies.write(b"opdocs %d\n" % status)
    os._exit(0)


def _limit_memory() -> None:
    if sys.platform != "linux":
        return
    import resource

    data_pages = int(Path("/proc/self/statm").read_text().split()[5])
    limit = data_pages * resource.getpagesize() + _MEMORY_ALLOWANCE
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or limit < soft:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
