"""Reading a file as it was in a commit."""

from __future__ import annotations

import subprocess

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import decoded
from sphinxext_opdocs.support.limits import check_size


def read_text(name: str) -> str:
    """*name* is ``REF:path``. The path is from the current folder, or else from the top."""
    ref, _, path = name.partition(":")
    if _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{tree}}") is None:
        raise OpdocsError(
            f"{name} is no file, and git knows no commit {ref!r} here. "
            "Correct it, or fetch it if the clone is shallow."
        )
    for blob in f"{ref}:./{path}", name:
        if size := _git("cat-file", "-s", blob):
            check_size(int(size), Location(name))
            return decoded(_git("cat-file", "blob", blob) or b"", name)
    raise OpdocsError(f"{ref} has no file {path}. Correct the path, or commit the snapshot there.")


def _git(*arguments: str) -> bytes | None:
    """The output, or None if git fails."""
    try:
        result = subprocess.run(["git", *arguments], capture_output=True, check=False)
    except FileNotFoundError:
        raise OpdocsError("REF:path needs git, which is not installed. Name two files.") from None
    return None if result.returncode else result.stdout
