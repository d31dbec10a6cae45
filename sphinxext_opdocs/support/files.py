"""Reading the user's text files, and replacing files without leaving half of one."""

from __future__ import annotations

import os
import shutil
import uuid
from pathlib import Path

import webencodings

from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_FILE_BYTES, check_size
from sphinxext_opdocs.support.location import Location


def read_text(path: Path, errors: str = "strict") -> str:
    """The text of a UTF-8 file, or of a UTF-16 one with a BOM, with ``\\n`` line ends."""
    try:
        check_size(path.stat().st_size, Location(str(path)))
        with path.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES)
    except OSError as error:
        raise OpdocsError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    return decoded(data, str(path), errors)


def decoded(data: bytes, file: str, errors: str = "strict") -> str:
    try:
        text: str = webencodings.decode(data, "utf-8", errors)[0]
    except UnicodeDecodeError as error:
        location = Location(file, error.object.count(b"\n", 0, error.start) + 1)
        raise OpdocsError("this is not UTF-8 text. Save the file as UTF-8.", location) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: bytes) -> None:
    """Write *data* so that *path* always holds either the whole old file or the whole new one."""
    # A symbolic link is written through, and not replaced.
    path = path.resolve()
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
    old_data = path.read_bytes() if path.exists() else b""
    old_text, encoding = webencodings.decode(old_data, "utf-8")
    byte_order_mark = old_data.removesuffix(webencodings.encode(old_text, encoding))
    if "\r\n" in old_text:
        text = text.replace("\n", "\r\n")
    write_atomically(path, byte_order_mark + webencodings.encode(text, encoding))
