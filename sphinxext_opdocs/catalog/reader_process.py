"""The child process in which a reader runs.

Here the user's library can crash without ending the build, and the mocks that autodoc installs have
no effect on it.
"""

from __future__ import annotations

import gc
import os
import pickle
from dataclasses import replace
from pathlib import Path

from sphinxext_opdocs.sources import kinds
from sphinxext_opdocs.support import importing, processes
from sphinxext_opdocs.support.dependencies import Recorder
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo

REQUEST_FILE = "request.pickle"
REPLY_FILE = "reply.pickle"


def main(folder: str) -> None:
    """Read the request in *folder*, and leave the result or the error there."""
    processes.die_cleanly()
    spec, parts = pickle.loads(Path(folder, REQUEST_FILE).read_bytes())
    spec = replace(spec, memo=Memo(*parts.read()))
    gc.freeze()  # those results stay to the end, so the collector need not visit them
    recorder = Recorder(folder)
    reply: object
    try:
        reply = (kinds.read(spec), recorder.finish())
        if spec.memo.results:
            parts.replace(spec.memo.results)
    except OpdocsError as error:
        reply = error
    except Exception as error:  # the user's objects can raise from any attribute
        reply = OpdocsError(
            f"reading failed with {importing.describe(error)}. Fix that line if it is yours; "
            "otherwise report this to sphinxext-opdocs.",
            importing.raised_at(error),
        )
    Path(folder, REPLY_FILE).write_bytes(pickle.dumps(reply, pickle.HIGHEST_PROTOCOL))
    # A normal exit would run the library's exit handlers, and wait for its threads.
    os._exit(0)
