"""The bases of a class, and the members that it inherits from them."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from sphinxext_opdocs.analysis.python.public_api.targets import (
    Class,
    Function,
    Instance,
    Names,
    Outside,
    Target,
    has_decorator,
)

_AUTOGRAD_FUNCTIONS = (
    "torch.autograd.Function",
    "torch.autograd.function.Function",
    "torch.autograd.function.InplaceFunction",
)
_TORCH_MODULES = ("torch.nn.Module", "torch.nn.modules.Module", "torch.nn.modules.module.Module")
#: The bases that give a class no parameters.
_NEUTRAL_BASES = ("builtins.object", "abc.ABC", "typing.Generic", *_TORCH_MODULES)
_ENUM_OR_EXCEPTION = re.compile(r"enum\.\w*(Enum|Flag)|[\w.]*(Error|Exception|Warning)")
_PROPERTIES = ("property", "cached_property", "setter", "getter", "deleter")


class Classes:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._lineages: dict[Class, list[Class | str]] = {}

    def lineage(self, class_: Class) -> list[Class | str]:
        """Return the class and its bases, in the order in which Python searches them.

        A base without source is given by its dotted name, or else by its code.
        """
        if class_ not in self._lineages:
            self._lineages[class_] = [class_]  # in case it inherits from itself
            bases = [self._base(node, class_) for node in class_.node.bases]
            lines: list[list[Class | str]]
            lines = [self.lineage(base) if isinstance(base, Class) else [base] for base in bases]
            self._lineages[class_] = [class_, *_linearized([*lines, bases])]
        return self._lineages[class_]

    def _base(self, node: ast.expr, class_: Class) -> Class | str:
        generic = node.value if isinstance(node, ast.Subscript) else node
        targets = self._names.values(generic, class_.at)
        # A stand-in under `except ImportError` comes after the real base.
        for target in targets:
            if isinstance(target, Class):
                return target
            if isinstance(target, Outside):
                return target.dotted
        return ast.unparse(node)

    def base_names(self, class_: Class) -> list[str]:
        return [
            base if isinstance(base, str) else f"{base.at.scope.module}.{base.node.name}"
            for base in self.lineage(class_)[1:]
        ]

    def is_autograd_function(self, class_: Class) -> bool:
        return any(name in _AUTOGRAD_FUNCTIONS for name in self.base_names(class_))

    def is_enum_or_exception(self, class_: Class) -> bool:
        outside = [base for base in self.lineage(class_) if isinstance(base, str)]
        return any(map(_ENUM_OR_EXCEPTION.fullmatch, outside))

    def member(self, class_: Class, name: str) -> list[Target]:
        """Return ``class_.name``. It is empty if a base without source could have it first."""
        for base in self.lineage(class_):
            if isinstance(base, Class):
                if found := self._names.own(self._names.body_scope(base.at), name):
                    return [_seen_on_class(target) for target in found]
            elif is_opaque(base) and base not in _AUTOGRAD_FUNCTIONS:
                break
        return []

    def method(self, class_: Class, name: str) -> Function | None:
        found = (target for target in self.member(class_, name) if isinstance(target, Function))
        return next(found, None)

    def call_of(self, instance: Instance) -> Function | None:
        """Return the method that runs when *instance* is called."""
        is_module = any(name in _TORCH_MODULES for name in self.base_names(instance.of))
        method = self.method(instance.of, "forward" if is_module else "__call__")
        return method and bound(method)


def bound(method: Function) -> Function:
    """Return *method* as it is seen on an instance."""
    return replace(method, is_bound=not has_decorator(method, "staticmethod"))


def is_property(target: Target) -> bool:
    return has_decorator(target, *_PROPERTIES)


def _seen_on_class(target: Target) -> Target:
    if isinstance(target, Function) and has_decorator(target, "classmethod"):
        return replace(target, is_bound=True)
    return target


def is_opaque(base: Class | str) -> bool:
    """Whether *base* has no source, and may have any members."""
    return isinstance(base, str) and base not in _NEUTRAL_BASES


def _linearized(lines: list[list[Class | str]]) -> list[Class | str]:
    """Merge the lines of descent as Python does, so that no class comes before its subclasses."""
    merged: list[Class | str] = []
    while lines := [line for line in lines if line]:
        heads = (line[0] for line in lines)
        free = (head for head in heads if not any(head in line[1:] for line in lines))
        chosen = next(free, lines[0][0])
        merged.append(chosen)
        lines = [[base for base in line if base != chosen] for line in lines]
    return merged
