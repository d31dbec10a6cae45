"""Ascend's list of operators: ``func`` entries in sections, each for some versions of torch.

A file looks like this::

    all_version: [v2.1, v2.2, v2.3]
    official:
      - func: abs(Tensor self) -> Tensor
        op_api: [v2.2, newest]
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.overlay_file import (
    ANY_NAMESPACE,
    OverlayFile,
    SupportClaim,
    one_overload,
)
from sphinxext_opdocs.support.yaml_text import Record, Value

#: The namespace of the operators in each section. Other sections may have those of either.
_NAMESPACES = {"official": "aten", "custom": "npu"}
_QUANTIZED_SECTION = "quant"
#: The keys that list the versions for which an entry has a kernel on dense tensors.
_KERNEL_KEYS = ("op_api", "acl_op")


def fits(document: Value) -> bool:
    return isinstance(document, Record) and any(_entries(document))


def read(document: Any, file: OverlayFile, version: str) -> Iterator[SupportClaim]:
    """Yield a claim for each entry. One without a kernel for torch *version* has no status."""
    all_versions = document.words("all_version")
    wanted = _wanted_version(version, all_versions)
    for section, entry in _entries(document):
        versions = _versions_with_kernel(entry, all_versions)
        if section == _QUANTIZED_SECTION:
            has_kernel = False
        elif any(key in entry for key in _KERNEL_KEYS):
            has_kernel = wanted in versions or not all_versions
        else:
            # An entry without versions is for all of them, unless it is only for sparse tensors.
            has_kernel = "sparse" not in entry
        row = file.row(
            status="native" if has_kernel else "",
            constraints=_version_constraint(versions, all_versions),
        )
        schema = entry.text("func")
        name = schema.partition("(")[0].strip()
        location = Location(str(file.path), entry.line)
        namespace = _NAMESPACES.get(section, ANY_NAMESPACE)
        yield SupportClaim(one_overload(name), row, location, namespace, schema)


def _entries(document: Record) -> Iterator[tuple[str, Record]]:
    """Yield each ``func`` entry with the name of its section."""
    for section, items in document.items():
        if isinstance(items, list):
            for item in items:
                if isinstance(item, Record) and "func" in item:
                    yield section, item


def _wanted_version(torch_version: str, all_versions: list[str]) -> str:
    """Return the file's name for *torch_version*, as ``v2.1`` for 2.1.0, or else its newest."""
    major_and_minor = torch_version.removeprefix("v").split(".")[:2]
    wanted = "v" + ".".join(major_and_minor)
    if wanted in all_versions:
        return wanted
    return all_versions[-1] if all_versions else ""


def _versions_with_kernel(entry: Record, all_versions: list[str]) -> list[str]:
    """Return those of *all_versions* that one of the entry's kernel keys names."""
    if not all_versions:
        return []
    named: set[str] = set()
    for key in _KERNEL_KEYS:
        if key in entry:
            named.update(_versions_under(entry, key, all_versions))
    return [version for version in all_versions if version in named]


def _versions_under(entry: Record, key: str, all_versions: list[str]) -> list[str]:
    """Read one key: ``all_version``, single versions, or a range such as ``[v2.1, newest]``."""
    words = entry.words(key)
    if words == ["all_version"]:
        return all_versions
    is_range = isinstance(entry[key], list) and len(words) == 2
    if not is_range:
        return words
    first, last = (_numbers(all_versions[-1] if word == "newest" else word) for word in words)
    return [version for version in all_versions if first <= _numbers(version) <= last]


def _version_constraint(versions: list[str], all_versions: list[str]) -> str:
    """Return words such as ``torch v2.1 to v2.3`` for a kernel that only some versions have."""
    if not versions or versions == all_versions:
        return ""
    first, last = versions[0], versions[-1]
    return f"torch {first}" if first == last else f"torch {first} to {last}"


def _numbers(version: str) -> list[int]:
    """Return the numbers in *version*, so that v2.10 sorts after v2.9."""
    return list(map(int, re.findall(r"\d+", version)))
