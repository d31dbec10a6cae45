"""File names and anchors that are safe, distinct after lower-casing, and stable."""

from __future__ import annotations

import hashlib
import re
from functools import cache

_PLAIN = re.compile(r"[A-Za-z0-9_]{1,80}")
#: Windows cannot have a file such as ``aux.blur.html``.
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)\.")


def page_name(source: str, name: str) -> str:
    """The name of an operator's generated page, such as ``aten.add``."""
    stem = ".".join([*map(_slug, source.split(".")), _slug(name)])
    return f"op-{stem}" if _WINDOWS_DEVICE.match(stem) else stem


def anchor(source: str, name: str, overload: str | None = None) -> str:
    """The id of an entry, such as ``op-aten.add``, or of an overload: ``op-aten.add..out``."""
    suffix = "" if overload is None else f"..{_slug(overload or 'default')}"
    return f"op-{page_name(source, name)}{suffix}"


@cache
def _slug(name: str) -> str:
    """*name* in a form that is safe in a path, and that differs from others in any letter case.

    Capitals are recorded as a bit mask, so ``Add`` becomes ``Add-1`` and cannot collide with
    ``add``. A name with other characters gets a hash. The result depends on this name alone, so a
    link never moves when other operators come and go.
    """
    if not _PLAIN.fullmatch(name):
        code = hashlib.sha256(name.encode("utf-8", "replace")).hexdigest()[:10]
        return f"{re.sub(r'[^A-Za-z0-9_]+', '_', name)[:60]}--{code}"
    capitals = sum(1 << position for position, letter in enumerate(name) if letter.isupper())
    return f"{name}-{capitals:x}" if capitals else name
