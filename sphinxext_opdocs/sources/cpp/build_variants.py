"""Giving each build's schema of an operator only the kernels that the same build can have.

``#if`` branches may define one overload with different schemas. Kernels are registered by name, so
each schema would otherwise get the kernels of all the branches.
"""

from __future__ import annotations

from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.guards import disjunction, negated
from sphinxext_opdocs.analysis.registry import (
    Kernel,
    OperatorDefinition,
    Registry,
    with_distinct_names,
)
from sphinxext_opdocs.model import Overload, dotted

#: A namespace, and the full name of an overload.
_Address = tuple[str, str]


def told_apart(registry: Registry) -> Registry:
    """Rename such schemas, and register each kernel under the names of those that it can serve."""
    variants = _variants(registry.definitions)
    definitions = []
    for found in registry.definitions:
        variant = variants.get((found.namespace, found.full_name), {}).get(found.overload.signature)
        overload = replace(found.overload, name=variant.name) if variant else found.overload
        definitions.append(replace(found, overload=overload))
    kernels = []
    for kernel in registry.kernels:
        by_signature = variants.get((kernel.namespace, kernel.full_name))
        if by_signature is None:
            kernels.append(kernel)
            continue
        name = kernel.full_name.partition(".")[0]
        kernels += [
            replace(kernel, full_name=dotted(name, variant.name))
            for variant in by_signature.values()
            if not _exclude_each_other(kernel, variant)
        ]
    return Registry(definitions, kernels, registry.problems)


def _variants(definitions: list[OperatorDefinition]) -> dict[_Address, dict[str, Overload]]:
    """The overloads that have several schemas, each under a condition, renamed and by signature."""
    schemas: dict[_Address, dict[str, Overload]] = {}
    for found in definitions:
        by_signature = schemas.setdefault((found.namespace, found.full_name), {})
        first = by_signature.get(found.overload.signature, found.overload)
        condition = disjunction(first.condition, found.overload.condition)
        by_signature[first.signature] = replace(first, condition=condition)
    return {
        address: {one.signature: one for one in with_distinct_names(list(by_signature.values()))}
        for address, by_signature in schemas.items()
        if len(by_signature) > 1 and all(one.condition for one in by_signature.values())
    }


def _exclude_each_other(kernel: Kernel, variant: Overload) -> bool:
    """Whether the schema needs the very opposite of a condition that the kernel needs."""
    needed = [variant.condition]
    if "||" not in variant.condition and "!(" not in variant.condition:
        needed += variant.condition.split(" && ")
    return any(negated(guard) in needed for guard in kernel.guards)
