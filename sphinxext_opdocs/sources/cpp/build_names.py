"""Namespaces that are a macro which only the build sets.

In ``TORCH_LIBRARY(TORCH_EXTENSION_NAME, m)``, the macro's value is inferred from the source's
namespace.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from sphinxext_opdocs.analysis.registry import Registry

#: A macro that was left unexpanded: words in capitals, joined by underscores.
BUILD_MACRO = re.compile(r"TORCH_EXTENSION_NAME|\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")


def build_value(namespaces: Iterable[str], wanted: str) -> str:
    """The value of the build's macro that makes one of *namespaces* *wanted*, if there is one.

    The shortest such value wins. With the namespaces ``EXT_NAME`` and ``EXT_NAME_cache``, the
    source ``_C_cache`` makes the macro ``_C``, and so means the second.
    """
    values = []
    for namespace in set(namespaces) - {wanted}:
        pattern, has_macro = BUILD_MACRO.subn("(.+)", namespace, count=1)
        match = re.fullmatch(pattern, wanted) if has_macro else None
        if match:
            values.append(match[1])
    return min(values, key=len, default="")


def with_build_name(registry: Registry, wanted: str) -> Registry:
    """Replace the build's macro in each namespace by the value that makes one of them *wanted*."""
    namespaces = registry.namespaces | {kernel.namespace for kernel in registry.kernels}
    value = build_value(namespaces, wanted) or wanted

    def expanded(namespace: str) -> str:
        return namespace if namespace == wanted else BUILD_MACRO.sub(value, namespace, count=1)

    definitions = [
        replace(found, has_guessed_namespace=expanded(found.namespace) != found.namespace)
        for found in registry.definitions
    ]
    return replace(registry, definitions=definitions).renamed(expanded)
