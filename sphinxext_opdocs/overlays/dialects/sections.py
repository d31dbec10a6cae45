"""Lists of ``func`` entries under headings, each for some versions of torch, as Ascend has them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim, one_overload
from sphinxext_opdocs.support.yaml_text import Record

_NAMESPACES = {"official": "aten", "custom": "npu"}
_FOR_OTHER_TENSORS = ("quant",)
_KERNEL_KEYS = ("op_api", "acl_op")


def fits(document: Any) -> bool:
    return isinstance(document, Record) and any(_entries(document))


def read(document: Any, file: OverlayFile, version: str) -> Iterator[SupportClaim]:
    """An entry that has no kernel for *version*, or else for the newest, has no status."""
    every = document.words("all_version")
    wanted = "v" + ".".join(version.removeprefix("v").split(".")[:2])
    wanted = wanted if wanted in every else "".join(every[-1:])
    for section, entry in _entries(document):
        keys = [key for key in _KERNEL_KEYS if key in entry]
        served = {v for key in keys for v in _versions(entry, key, every)} if every else set()
        versions = [v for v in every if v in served]
        is_dense = section not in _FOR_OTHER_TENSORS and (keys or "sparse" not in entry)
        has_kernel = is_dense and (wanted in versions or not keys or not every)
        is_limited = versions and versions != every
        span = " to ".join(dict.fromkeys([*versions[:1], *versions[-1:]]))
        row = file.row(
            status="native" if has_kernel else "", constraints=f"torch {span}" if is_limited else ""
        )
        schema = entry.text("func")
        name = schema.partition("(")[0].strip()
        location = Location(str(file.path), entry.line)
        namespace = _NAMESPACES.get(section, "*")
        yield SupportClaim(one_overload(name), row, location, namespace, schema)


def _entries(document: Record) -> Iterator[tuple[str, Record]]:
    for section, items in document.items():
        for item in items if isinstance(items, list) else ():
            if isinstance(item, Record) and "func" in item:
                yield section, item


def _versions(entry: Record, key: str, every: list[str]) -> list[str]:
    words = entry.words(key)
    if words == ["all_version"]:
        return every
    if not isinstance(entry[key], list) or len(words) != 2:
        return words
    first, last = (_number(every[-1] if word == "newest" else word) for word in words)
    return [version for version in every if first <= _number(version) <= last]


def _number(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)))
