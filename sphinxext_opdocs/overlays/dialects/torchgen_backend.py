"""torchgen's backend file, as in pytorch/xla, which lists aten's overloads without schemas.

A file looks like this::

    backend: XLA
    supported:
      - abs
      - add.Tensor
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim, one_overload
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record, Value

#: The lists of overloads that have a kernel. The file's other lists only add details to these.
_WITH_KERNELS = ("supported", "full_codegen", "autograd")


def fits(document: Value) -> bool:
    return isinstance(document, Record) and "backend" in document


def read(document: Any, file: OverlayFile, version: str) -> Iterator[SupportClaim]:
    device = file.device or document.text("backend").lower()
    row = replace(file.row(status="native"), device=device)
    for key in _WITH_KERNELS:
        for item in document.sequence(key):
            location = Location(str(file.path), getattr(item, "line", 1))
            # torch_npu writes `func: SCHEMA` where others write a name.
            text = item.text("func") if isinstance(item, Record) else item
            if not isinstance(text, str) or not text:
                raise OpdocsError("an item must be an operator's name", location)
            name = text.partition("(")[0].strip()
            yield SupportClaim(one_overload(name), row, location, "aten")
