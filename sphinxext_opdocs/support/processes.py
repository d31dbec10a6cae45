"""Starting child processes that see our ``sys.path`` and never outlive us."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO

# Options of Linux's prctl.
_PR_SET_PDEATHSIG = 1
_PR_SET_DUMPABLE = 4
#: What the child runs. It drops the current folder from its path before it imports anything, since
#: a file there could hide a standard module.
_BOOTSTRAP = """\
import sys
sys.path.pop(0)
import importlib, json
sys.path[:] = json.loads(sys.argv[1])
module, folder = sys.argv[2:]
del sys.argv[1:]
importlib.import_module(module).main(folder)
"""


def search_path() -> list[str]:
    """``sys.path`` as absolute paths, without repeats."""
    return list(dict.fromkeys(os.path.abspath(entry) for entry in sys.path))


def start(
    module: str, folder: Path, log: IO[bytes], *, piped: bool = False, **environment: str
) -> subprocess.Popen[bytes]:
    """Run ``module.main(folder)``. Its temporary files go to *folder* too."""
    # An editable install may be found by a hook that the child does not have.
    path = [*search_path(), str(Path(__file__).parents[2])]
    return subprocess.Popen(
        [sys.executable, "-c", _BOOTSTRAP, json.dumps(path), module, str(folder)],
        stdin=subprocess.PIPE if piped else subprocess.DEVNULL,
        stdout=subprocess.PIPE if piped else log,
        stderr=log,
        env={**os.environ, "TMPDIR": str(folder), "PYTHONHASHSEED": "0", **environment},
        start_new_session=True,
    )


def stop(process: subprocess.Popen[bytes]) -> None:
    """Kill *process* and whatever it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def die_cleanly() -> None:
    """In a child: leave no core file, and on Linux end when the parent does."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        # The size limit does not apply where cores are piped to a collector.
        libc.prctl(_PR_SET_DUMPABLE, 0)


def in_fork(action: Callable[[], None]) -> int:
    """Run *action* in a copy of this process, and return that one's exit status."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    die_cleanly()
    action()
    os._exit(0)


def describe_exit(status: int) -> str:
    """The name of the signal that ended a process, or else its exit status."""
    with contextlib.suppress(ValueError):
        return signal.Signals(-status).name
    return f"exit status {status}"


def last_line(log: Path) -> str:
    """What a process printed last, cut to a length that suits a message."""
    lines = log.read_text("utf-8", "replace").strip().splitlines()
    return lines[-1].strip()[:300] if lines else ""
