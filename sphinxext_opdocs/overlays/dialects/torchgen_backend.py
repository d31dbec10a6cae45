"""torchgen's backend file, as in pytorch/xla: lists of aten's overloads, without schemas."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim, one_overload
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record

#: Its other lists only qualify these.
_WITH_KERNELS = ("supported", "full_codegen", "autograd")


def fits(document: Any) -> bool:
    return isinstance(document, Record) and "backend" in document


def read(document: Any, file: OverlayFile, version: str) -> Iterator[SupportClaim]:
    row = replace(file, device=file.device or document.text("backend").lower()).row(status="native")
    for item in (item for key in _WITH_KERNELS for item in document.sequence(key)):
        location = Location(str(file.path), getattr(item, "line", 1))
        if isinstance(item, Record):  # as torch_npu writes it
            item = item.text("func")
        if not isinstance(item, str) or not item:
            raise OpdocsError("an item must be an operator's name", location)
        name = item.partition("(")[0].strip()
        yield SupportClaim(one_overload(name), row, location, "aten")
