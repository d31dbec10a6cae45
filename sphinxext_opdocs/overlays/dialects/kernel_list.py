"""ExecuTorch's ``functions.yaml``, which names the ``out=`` overloads that have kernels.

An entry looks like this, or has ``func`` and a whole schema in place of ``op``::

    - op: add.out
      kernels:
        - kernel_name: torch::executor::add_out
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim, one_overload
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record, Value


def fits(document: Value) -> bool:
    return isinstance(document, list) and any(map(_is_kernel_entry, document))


def _is_kernel_entry(entry: Value) -> bool:
    if not isinstance(entry, Record):
        return False
    return "kernels" in entry or str(entry.get("op")).endswith(("_out", ".out"))


def read(document: Any, file: OverlayFile, version: str) -> Iterator[SupportClaim]:
    for entry in document:
        location = Location(str(file.path), getattr(entry, "line", 1))
        written = (entry.text("op") or entry.text("func")) if isinstance(entry, Record) else ""
        if not written:
            raise OpdocsError("an entry needs 'op' or 'func'", location)
        namespace, _, name = written.partition("(")[0].strip().rpartition("::")
        row = file.row(status="native")
        yield SupportClaim(
            one_overload(name), row, location, namespace or "aten", serves_functional=True
        )
