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
from sphinxext_opdocs.probe import protocol
from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.protocol import Job, Measurement, Reply, Setup
from sphinxext_opdocs.probe.running import memory
from sphinxext_opdocs.probe.running.file_guard import FileGuard
from sphinxext_opdocs.support import importing, processes, torch_internals
from sphinxext_opdocs.support.dependencies import Dependencies, Recorder
from sphinxext_opdocs.support.errors import OpdocsError


def main(folder_name: str) -> None:
    processes.die_cleanly()
    folder = Path(folder_name)
    # Operators print; the protocol gets descriptors that they do not know of.
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(2, 1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)

    setup: Setup = pickle.loads((folder / protocol.SETUP_FILE).read_bytes())
    with _reporting_faults(folder):
        prepare = _prepare_torch if setup.runtime == "torch" else _prepare_onnxruntime
        run = partial(_run, folder, prepare(setup, folder))
    gc.freeze()  # or each fork would copy every page that the collector touches
    if setup.device == "cpu":  # accelerators map far more than they use
        memory.limit()
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    replies.write(b"\nopdocs ready\n")

    for _ in requests:
        status = 0
        if setup.forks:
            status = processes.in_fork(run)
        else:
            run()
        replies.write(b"opdocs %d\n" % status)
    os._exit(0)


def _prepare_onnxruntime(setup: Setup, folder: Path) -> Callable[[Job], Reply]:
    from sphinxext_opdocs.probe.onnx.onnx_procedure import OnnxProcedure

    def measure(job: Job) -> Reply:
        with contextlib.closing(Journal(folder / protocol.JOURNAL_FILE)) as journal:
            # The reader has imported the same packages, and the cache goes by what it read.
            return Reply(OnnxProcedure(job, journal).measure(), Dependencies())

    return measure


def _prepare_torch(setup: Setup, folder: Path) -> Callable[[Job], Reply]:
    """Starting the device happens here, so that it counts as no call's time."""
    torch = importing.require("torch")
    torch_internals.load_lazy_modules()
    from sphinxext_opdocs.probe.running import devices
    from sphinxext_opdocs.probe.worker import torch_procedure

    _warm_up()
    recorder = Recorder(str(folder))
    of_torch = recorder.finish()
    importing.load_torch_library(setup.imports, setup.libraries)
    for holder in setup.python:
        importing.import_object(holder, "python")
    name = setup.settings.samples
    samples = importing.import_object(name, "samples") if name else None
    loaded = recorder.finish()
    code_files = sorted(loaded.without(of_torch).files)

    (folder / "cwd").mkdir(exist_ok=True)
    os.chdir(folder / "cwd")
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    is_present = devices.start(setup.device)
    FileGuard(folder)

    def measure(job: Job) -> Reply:
        if not is_present:
            note = f"Not measured: there was no {job.device} device."
            return Reply(Measurement(Availability(job.device, "measured", note=note)), loaded)
        memory.fill_new_with(0)
        with contextlib.closing(Journal(folder / protocol.JOURNAL_FILE)) as journal:
            measurement = torch_procedure.TorchProcedure(job, journal, setup, code_files).measure(
                samples
            )
        return Reply(measurement, loaded, recorder.finish(with_libraries=False).without(loaded))

    return measure


def _warm_up() -> None:
    """Do once what every forked worker would repeat."""
    import torch

    from sphinxext_opdocs.probe.running import devices, recipes, tensors
    from sphinxext_opdocs.probe.worker import torch_procedure

    torch.set_num_threads(1)
    torch_internals.has_declared_effect("aten::abs")
    devices.origin("cpu")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for dtype in torch_procedure.DTYPES:
            for position in range(3):
                tensor = tensors.build(recipes.TensorSpec((4, 4), dtype), "cpu", position)
    try:
        torch.ops.aten.mm.default(tensor, tensor)  # the first C++ exception is slow
    except RuntimeError as error:
        importing.raised_at(error)


def _run(folder: Path, measure: Callable[[Job], Reply]) -> None:
    with _reporting_faults(folder):
        reply = measure(pickle.loads((folder / protocol.JOB_FILE).read_bytes()))
        scratch = folder / "result.tmp"
        scratch.write_bytes(pickle.dumps(reply))
        scratch.replace(folder / protocol.RESULT_FILE)


@contextlib.contextmanager
def _reporting_faults(folder: Path) -> Iterator[None]:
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
