"""The worker process: loads the library once, then measures one job at a time."""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import traceback
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sphinxext_opdocs.model import Availability, Location
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.probe import protocol
from sphinxext_opdocs.probe.journal import Journal, StandBy
from sphinxext_opdocs.probe.protocol import Job, Measurement, Reply, Setup
from sphinxext_opdocs.probe.running import memory
from sphinxext_opdocs.probe.running.file_guard import FileGuard
from sphinxext_opdocs.probe.worker.serving import Server
from sphinxext_opdocs.support import importing, processes, torch_internals
from sphinxext_opdocs.support.dependencies import Dependencies, Recorder
from sphinxext_opdocs.support.errors import OpdocsError

_STDIN, _STDOUT, _STDERR = 0, 1, 2
#: A search keeps many small objects, which Python would otherwise scan again and again.
_OBJECTS_PER_COLLECTION = 10_000

_Measure = Callable[[Job, Journal], Reply]


def main(folder_name: str) -> None:
    """Serve the pool until it closes the pipe. ``protocol`` describes the exchange."""
    processes.die_cleanly()
    folder = Path(folder_name)
    # Libraries print and may read, so the pipes move to descriptors that they do not know of.
    replies = os.fdopen(os.dup(_STDOUT), "wb", buffering=0)
    requests = os.fdopen(os.dup(_STDIN), "rb", buffering=0)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(_STDERR, _STDOUT)  # what is printed while loading goes to the pool's log
    os.dup2(nowhere, _STDIN)

    setup: Setup = pickle.loads((folder / protocol.SETUP_FILE).read_bytes())
    with _reporting_faults(folder):
        if setup.runtime == "torch":
            measure = _prepare_torch(setup, folder)
        else:
            measure = _prepare_onnxruntime()
    gc.freeze()  # or each fork would copy every page that the collector touches
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    if setup.device == "cpu":  # accelerators map far more than they use
        memory.limit()
    os.dup2(nowhere, _STDOUT)
    os.dup2(nowhere, _STDERR)
    replies.write(b"\n")  # This closes whatever Python's start-up may have printed.

    server = Server(folder, requests, replies)
    server.reply(protocol.READY)
    serve = server.serve_in_forks if setup.forks else server.serve_in_this_process
    serve(partial(_run_job, folder, measure))
    os._exit(0)


def _prepare_onnxruntime() -> _Measure:
    from sphinxext_opdocs.probe.onnx.onnx_procedure import OnnxProcedure

    def measure(job: Job, journal: Journal) -> Reply:
        # The reader has imported the same packages, and the cache goes by what it read.
        return Reply(OnnxProcedure(job, journal).measure(), Dependencies())

    return measure


def _prepare_torch(setup: Setup, folder: Path) -> _Measure:
    """Load torch and the library, start the device, and return the function that runs a job.

    All that is slow happens here, where it does not count towards the timeout of a trial.
    """
    torch = importing.require("torch")
    torch_internals.load_lazy_modules()
    from sphinxext_opdocs.probe.running import devices
    from sphinxext_opdocs.probe.worker.torch_procedure import TorchProcedure

    torch.set_num_threads(1)
    _warm_up(setup, folder)
    recorder = Recorder(str(folder))
    read_by_torch = recorder.finish()
    importing.load_torch_library(setup.imports, setup.libraries)
    for wrapper_module in setup.python:
        importing.import_object(wrapper_module, "python")
    samples_name = setup.settings.samples
    samples = importing.import_object(samples_name, "samples") if samples_name else None
    loaded = recorder.finish()
    code_files = sorted(loaded.without(read_by_torch).files)

    (folder / "cwd").mkdir(exist_ok=True)
    os.chdir(folder / "cwd")
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    is_present = devices.start(setup.device)
    FileGuard(folder)

    def measure(job: Job, journal: Journal) -> Reply:
        if not is_present:
            note = f"Not measured: there was no {job.device} device."
            return Reply(Measurement(Availability(job.device, "measured", note=note)), loaded)
        memory.fill_new_with(0)
        measurement = TorchProcedure(job, journal, setup, code_files).measure(samples)
        called = recorder.finish(with_libraries=False).without(loaded)
        return Reply(measurement, loaded, called)

    return measure


def _warm_up(setup: Setup, folder: Path) -> None:
    """Measure one ordinary overload, to fill the caches that every fork would otherwise fill.

    It is an ``out=`` overload, for which backward is not run. Autograd may not survive a fork.
    """
    from sphinxext_opdocs.probe.worker.torch_procedure import TorchProcedure

    def job_of(qualified: str, sibling: Job | None = None) -> Job:
        schema = parse_schema(torch_internals.schema_text(qualified) or "")
        return Job(qualified, "cpu", schema.to_overload(), sibling)

    job = job_of("aten::addcmul.out", sibling=job_of("aten::addcmul"))
    path = folder / "warm-up.pickle"
    path.write_bytes(b"")
    with warnings.catch_warnings(), contextlib.closing(Journal(path)) as journal:
        warnings.simplefilter("ignore")
        TorchProcedure(job, journal, setup, code_files=()).measure(samples=None)


def _run_job(folder: Path, measure: _Measure, stand_by: StandBy | None) -> None:
    """Measure the job in the folder. The result file appears only once it is complete."""
    with _reporting_faults(folder):
        job = pickle.loads((folder / protocol.JOB_FILE).read_bytes())
        with contextlib.closing(Journal(folder / protocol.JOURNAL_FILE, stand_by)) as journal:
            reply = measure(job, journal)
        scratch = folder / "result.tmp"
        scratch.write_bytes(pickle.dumps(reply))
        scratch.replace(folder / protocol.RESULT_FILE)


@contextlib.contextmanager
def _reporting_faults(folder: Path) -> Iterator[None]:
    """On any exception, leave it in the fault file for the pool, and end the process."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, OpdocsError):
            frame = traceback.extract_tb(error.__traceback__)[-1]
            error = OpdocsError(
                f"the prober failed with {importing.describe(error)}. Report this to "
                "sphinxext-opdocs, and meanwhile name the operator in the 'skip' probe setting.",
                Location(frame.filename, frame.lineno or 1),
            )
        (folder / protocol.FAULT_FILE).write_bytes(pickle.dumps(error))
        os._exit(1)
