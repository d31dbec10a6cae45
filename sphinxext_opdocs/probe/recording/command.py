"""Running a command with a listener in each of its Python processes."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sphinxext_opdocs.model import Overload
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.probe.recording.call_validation import mismatch
from sphinxext_opdocs.probe.recording.calls_file import RecordedCall
from sphinxext_opdocs.support.errors import OpdocsError

_COPY_OF_PACKAGE = "_opdocs_recording"
# Python runs this at its start. It starts the listener right after torch has been imported, so a
# process without torch pays nothing. Then it runs the user's own sitecustomize, which it hides.
_SITECUSTOMIZE = """\
import importlib, importlib.machinery, importlib.util, sys

class AfterTorch:
    def find_spec(self, name, path=None, target=None):
        if name != "torch":
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        specs = (finder.find_spec(name, path, target) for finder in others)
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_listen(module):
                load(module)
                copy = importlib.machinery.PathFinder.find_spec({package!r}, [{folder!r}])
                sys.modules[copy.name] = importlib.util.module_from_spec(copy)
                importlib.import_module(".listener", copy.name).record({namespace!r}, {folder!r})

            spec.loader.exec_module = load_and_listen
        return spec

sys.meta_path.insert(0, AfterTorch())
others = [entry for entry in sys.path if entry != {folder!r}]
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
if hidden:
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
"""


@dataclass(frozen=True)
class Recording:
    """What came of a command. Overloads go by ``name.overload``."""

    exit_status: int
    calls: list[RecordedCall]
    #: Those of the overloads in ``calls``.
    schemas: dict[str, Overload]
    #: Pairs of an overload, and a cause for which a call of it was not kept.
    left_out: set[tuple[str, str]]


def run(command: Sequence[str], namespace: str) -> Recording:
    """Run *command*, and gather the calls that all its processes make."""
    with tempfile.TemporaryDirectory(prefix="opdocs-") as folder:
        status = _exit_status(_start_with_listener(command, namespace, folder))
        logged = _logged_calls(Path(folder))
    recording = Recording(status, calls=[], schemas={}, left_out=set())
    for item in logged:
        _, _, name = item["name"].partition("::")
        if "cause" in item:
            recording.left_out.add((name, item["cause"]))
            continue
        schema = parse_schema(item["schema"]).to_overload()
        if fault := mismatch(item["call"], schema):
            recording.left_out.add((name, f"the call could not be replayed ({fault})"))
        else:
            recording.calls.append(RecordedCall(name, item["call"]))
            recording.schemas[name] = schema
    return recording


def _start_with_listener(
    command: Sequence[str], namespace: str, folder: str
) -> subprocess.Popen[bytes]:
    shutil.copytree(Path(__file__).parent, Path(folder, _COPY_OF_PACKAGE))
    script = _SITECUSTOMIZE.format(package=_COPY_OF_PACKAGE, namespace=namespace, folder=folder)
    Path(folder, "sitecustomize.py").write_text(script, "utf-8")
    search_path = folder
    if users_path := os.environ.get("PYTHONPATH"):
        search_path += os.pathsep + users_path
    try:
        return subprocess.Popen(command, env={**os.environ, "PYTHONPATH": search_path})
    except OSError as error:
        raise OpdocsError(
            f"cannot run {command[0]!r}: {error.strerror}. Correct the command."
        ) from None


def _logged_calls(folder: Path) -> list[dict[str, Any]]:
    """What the listeners of all processes wrote."""
    items: list[dict[str, Any]] = []
    for file in sorted(folder.glob("*.jsonl")):
        # What follows the last line end was cut off by the death of its process.
        *lines, _unfinished = file.read_text("utf-8").split("\n")
        items += map(json.loads, lines)
    return items


def _exit_status(process: subprocess.Popen[bytes]) -> int:
    """Wait for the process, and return its status as a shell would.

    Ctrl-C reaches the command too, so we go on waiting, and keep the calls that it has made.
    """
    while True:
        try:
            status = process.wait()
        except KeyboardInterrupt:
            continue
        was_killed_by_signal = status < 0
        return 128 + abs(status) if was_killed_by_signal else status
