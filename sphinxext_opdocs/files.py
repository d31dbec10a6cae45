"""Reading the user's text files, and replacing files without leaving half of one."""

from __future__ import annotations

import codecs
import os
import shutil
import uuid
from pathlib import Path

from sphinxext_opdocs.errors import OpdocsError
from sphinxext_opdocs.limits import MAX_FILE_BYTES, check_size
from sphinxext_opdocs.model import Location

_ENCODINGS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "utf-8"),
)


def read_text(path: Path, errors: str = "strict") -> str:
    """The text of a UTF-8 file, or of a UTF-16 one with a BOM, with ``\\n`` line ends."""
    try:
        check_size(path.stat().st_size, Location(str(path)))
        with path.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES)
    except OSError as error:
        raise OpdocsError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if utf16 else "utf-8-sig", errors)
    except UnicodeDecodeError as error:
        location = Location(str(path), data.count(b"\n", 0, error.start) + 1)
        raise OpdocsError("this is not UTF-8 text. Save the file as UTF-8.", location) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: bytes) -> None:
    path = path.resolve()  # write through a symbolic link instead of replacing it
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        scratch.write_bytes(data)
        if path.exists():
            shutil.copymode(path, scratch)
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def rewrite_text(path: Path, text: str) -> None:
    """Replace a person's file, keeping its encoding and its kind of line ends."""
    old = path.read_bytes() if path.exists() else b""
    mark, encoding = next((m, e) for m, e in _ENCODINGS if old.startswith(m))
    newline = "\r\n" if "\r\n".encode(encoding) in old else "\n"
    write_atomically(path, mark + text.replace("\n", newline).encode(encoding))
