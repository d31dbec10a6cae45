"""The functions of pybind11 and nanobind modules, from single calls of ``def`` to a registry."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sphinxext_opdocs.analysis.registry import (
    Kernel,
    OperatorDefinition,
    Registry,
    with_distinct_names,
)
from sphinxext_opdocs.model import Location, Overload


class BoundFunction(NamedTuple):
    """One overload. Its namespace is its module, with any submodule and class behind a dot."""

    definition: OperatorDefinition
    #: None for a method or a constructor, whose dtypes depend on an object that is not known.
    kernel: Kernel | None
    #: The file that opens its module. Modules that the build names differ only in this.
    module_file: str
    #: The full name of the class that it belongs to, if any.
    owner: str = ""

    def as_alias(self, namespace: str, name: str, location: Location) -> BoundFunction:
        """The same function under another name, which it gets at *location*."""
        overload = self.definition.overload
        signature = name + overload.signature.removeprefix(self.definition.name)
        overload = replace(overload, signature=signature, location=location)
        return self._replace(
            definition=replace(self.definition, namespace=namespace, name=name, overload=overload),
            kernel=self.kernel and replace(self.kernel, namespace=namespace, full_name=name),
        )


def has_tensor(overload: Overload) -> bool:
    """Whether it takes or returns a tensor or an array, of torch or of another library."""
    types = " ".join(value.type for value in (*overload.arguments, *overload.returns)).lower()
    return bool(re.search(r"tensor|\b(nd)?array\b", types))


def registry_of(functions: Sequence[BoundFunction]) -> Registry:
    """The functions, and the methods of each class that has to do with tensors.

    The overloads of one name get distinct names, which tie each to its own kernel.
    """
    classes = {one.owner for one in functions if has_tensor(one.definition.overload)}
    functions = [one for one in functions if not one.owner or one.owner in classes]

    by_name: dict[tuple[str, str], dict[str, Overload]] = {}
    for definition in (one.definition for one in functions):
        overloads = by_name.setdefault((definition.namespace, definition.name), {})
        overloads.setdefault(definition.overload.signature, definition.overload)
    names = {
        (key, overload.signature): overload.name
        for key, overloads in by_name.items()
        for overload in with_distinct_names(list(overloads.values()))
    }

    registry = Registry()
    for definition, kernel, _, _ in functions:
        name = names[(definition.namespace, definition.name), definition.overload.signature]
        named = replace(definition, overload=replace(definition.overload, name=name))
        registry.define(named)
        if kernel:
            registry.kernels.append(replace(kernel, full_name=named.full_name))
    return registry
