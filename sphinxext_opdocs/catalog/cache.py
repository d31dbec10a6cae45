"""The files in which results are cached, and the digests that serve as their keys.

No such file is ever needed: one that is damaged or cannot be written only costs time.
"""

from __future__ import annotations

import contextlib
import gc
import hashlib
import io
import os
import pickle
import struct
import sys
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_dir

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.files import write_atomically

#: The length and the checksum of a record.
_HEADER = struct.Struct("<II")


def digest(*parts: object) -> str:
    """A short text that is the same for equal records, wherever they are declared.

    The records must hold no sets, whose order changes from run to run.
    """
    return _digest(parts, {})


class Digester:
    """Like ``digest``, and faster on values that hold the same records of a *kind* many times."""

    def __init__(self, kind: type) -> None:
        self._kind = kind
        #: By identity. The record is kept so that no other takes its place.
        self._known: dict[int, tuple[object, str]] = {}

    def __call__(self, *parts: object) -> str:
        return _digest(parts, {self._kind: self._reduced})

    def _reduced(self, record: object) -> tuple[type, tuple[str]]:
        """Tell pickle to write the digest of *record* in its place."""
        if id(record) not in self._known:
            self._known[id(record)] = record, self(vars(record))
        return str, (self._known[id(record)][1],)


def _digest(parts: object, reducers: dict[type, Any]) -> str:
    """Hash the pickle of *parts*. *reducers* say what to write for the objects of some types."""
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream, protocol=4)
    # Without this, the bytes would depend on which of the equal objects are the very same object.
    pickler.fast = True
    # A location is written as an empty tuple, so that moving a declaration changes nothing.
    pickler.dispatch_table = {Location: lambda _: (tuple, ()), **reducers}
    pickler.dump(parts)
    return hashlib.sha256(stream.getbuffer()).hexdigest()[:32]


@cache
def code_version() -> str:
    """A digest that changes with the interpreter, and with any file of this package."""
    package = Path(__file__).parent.parent
    files = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".rst"))
    return digest(sys.version, [zlib.crc32(path.read_bytes()) for path in files])


def cache_folder(default: Path | None = None) -> Path:
    """``OPDOCS_CACHE_DIR`` if it is set, else *default*, else a folder in the user's cache."""
    chosen = os.environ.get("OPDOCS_CACHE_DIR") or default
    return Path(chosen or user_cache_dir("sphinxext-opdocs")).absolute()


def unpickled(data: bytes) -> Any:
    """Like ``pickle.loads``, without the collector, which would find no garbage in many passes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return pickle.loads(data)
    finally:
        if was_enabled:
            gc.enable()


def _is_own(path: Path) -> bool:
    """A pickle can run code, so one that another user has put in a shared folder is not loaded."""
    return sys.platform == "win32" or path.stat().st_uid == os.geteuid()


class CacheFile:
    """A file with a list of records that belong to one key. Under another key it is empty.

    Each record is a pickle behind a header with its length and checksum. So records can be appended
    one at a time, and a write that was cut off costs only the last of them.
    """

    def __init__(self, path: Path, *key: object, versioned: bool = True) -> None:
        """Records that are not *versioned* outlive an upgrade, and so must be plain data."""
        self._path = path
        self._key = digest(versioned and code_version(), *key)

    def read(self) -> list[Any]:
        """The records up to the first damaged one. The damage is cut off."""
        try:
            if not _is_own(self._path):
                self._path.unlink()
            data = self._path.read_bytes()
        except OSError:
            return []
        key = self._key.encode()
        records = []
        position = 0
        while position + _HEADER.size <= len(data):
            length, checksum = _HEADER.unpack_from(data, position)
            start = position + _HEADER.size
            body = data[start : start + length]
            if zlib.crc32(body) != checksum or not body.startswith(key):
                break
            records.append(unpickled(body[len(key) :]))
            position = start + length
        if position < len(data):
            with contextlib.suppress(OSError):
                write_atomically(self._path, data[:position])
        return records

    def replace(self, *records: object) -> None:
        with contextlib.suppress(OSError):
            write_atomically(self._path, b"".join(map(self._frame, records)))

    def append(self, record: object) -> None:
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab", buffering=0) as stream:
                stream.write(self._frame(record))

    def _frame(self, record: object) -> bytes:
        body = self._key.encode() + pickle.dumps(record, pickle.HIGHEST_PROTOCOL)
        return _HEADER.pack(len(body), zlib.crc32(body)) + body
