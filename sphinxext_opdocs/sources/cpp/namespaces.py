"""Which of the namespaces in C++ files a source asks for, when the build sets some of them."""

from __future__ import annotations

import re

from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec

_SET_BY_THE_BUILD = re.compile(r"TORCH_EXTENSION_NAME|\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")


def settled(registry: Registry, wanted: str) -> Registry:
    """Of ``NAME`` and ``NAME_cache``, the source ``_C_cache`` means the second."""
    found = registry.namespaces | {kernel.namespace for kernel in registry.kernels}
    patterns = (_SET_BY_THE_BUILD.sub("(.+)", name, count=1) for name in found if name != wanted)
    values = [match[1] for p in patterns if "(" in p and (match := re.fullmatch(p, wanted))]
    value = min(values, key=len, default=wanted)
    return registry.renamed(
        lambda name: name if name == wanted else _SET_BY_THE_BUILD.sub(value, name, count=1)
    )


def asked_for(bindings: Registry, spec: ReaderSpec, operators: set[str]) -> Registry:
    """The pybind11 module that *spec* names. *operators* are the namespaces that have some."""
    wanted = spec.wanted_namespace
    if wanted in operators:
        return Registry()
    # A module that the build names could have any name, so it is not chosen over a library.
    if not operators or spec.namespace is not None:
        bindings = settled(bindings, wanted)
    bindings = bindings.renamed(lambda name: wanted if wanted.endswith(f".{name}") else name)
    return bindings if wanted in bindings.namespaces or not operators else Registry()
