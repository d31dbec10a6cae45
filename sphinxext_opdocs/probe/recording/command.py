"""Running a command with a listener in each of its Python processes."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from sphinxext_opdocs.model import Overload
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.probe.recording.calls_file import RecordedCall
from sphinxext_opdocs.support.errors import OpdocsError

_COPY_OF_PACKAGE = "_opdocs_recording"
# Python runs this at its start. It waits for torch, so a process without torch pays nothing.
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


def run(
    command: Sequence[str], namespace: str
) -> tuple[int, list[RecordedCall], dict[str, Overload]]:
    """The command's exit status, the calls that it made, and the schemas of their overloads."""
    with tempfile.TemporaryDirectory(prefix="opdocs-") as folder:
        shutil.copytree(Path(__file__).parent, Path(folder, _COPY_OF_PACKAGE))
        script = _SITECUSTOMIZE.format(package=_COPY_OF_PACKAGE, namespace=namespace, folder=folder)
        Path(folder, "sitecustomize.py").write_text(script, "utf-8")
        search_path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
        try:
            process = subprocess.Popen(command, env={**os.environ, "PYTHONPATH": search_path})
        except OSError as error:
            raise OpdocsError(
                f"cannot run {command[0]!r}: {error.strerror}. Correct the command."
            ) from None
        status = _status_of(process)
        texts = (file.read_text("utf-8") for file in sorted(Path(folder).glob("*.jsonl")))
        # What follows the last line end was cut off by the death of its process.
        items = [json.loads(line) for text in texts for line in text.split("\n")[:-1]]
    entries = [RecordedCall(i["name"].partition("::")[2], i["call"]) for i in items]
    schemas = {
        e.name: parse_schema(i["schema"]).to_overload() for e, i in zip(entries, items, strict=True)
    }
    return status, entries, schemas


def _status_of(process: subprocess.Popen[bytes]) -> int:
    """As a shell gives it. Ctrl-C reaches the command too, and what it has called is kept."""
    while True:
        try:
            status = process.wait()
        except KeyboardInterrupt:
            continue
        return status if status >= 0 else 128 - status
