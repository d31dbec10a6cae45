"""The operator definitions and kernels that source files register, in any language."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sphinxext_opdocs.model import Location, Overload, Problem, Prose, dotted
from sphinxext_opdocs.model.fault_reporting import reporting_faults
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_count

#: ``namespace::name.overload``, of which only the name is required.
_NAME = re.compile(r"\s*(?:(?P<namespace>\w+)::)?(?P<name>\w+)(?:\.(?P<overload>\w+))?\s*")
#: The dispatch key of a kernel that is registered without one.
CATCH_ALL = "CompositeImplicitAutograd"
_SIGN_WORDS = {
    "!=": "ne",
    "==": "eq",
    "<=": "le",
    ">=": "ge",
    "<": "lt",
    ">": "gt",
    "!": "not",
    "||": "or",
}
_CONDITION_SIGN = re.compile("|".join(map(re.escape, _SIGN_WORDS)))
_MOST_WORDS_OF_CONDITION = 6


@dataclass(frozen=True)
class OperatorDefinition:
    """One overload, as a call such as ``m.def("blur(Tensor x) -> Tensor")`` defines it."""

    namespace: str
    name: str
    overload: Overload
    prose: Prose | None = None
    #: True for a function of a pybind11 or nanobind module, whose name is then the namespace.
    #: Python calls it as ``namespace.name``, and torch's dispatcher has no part in that.
    is_bound: bool = False
    #: True if the build sets the namespace, and the source's own was put in its place.
    has_guessed_namespace: bool = False
    #: If the signature is that of a C++ function, the ``CppName`` of each of its declarations.
    declarations: tuple[Any, ...] = ()

    @classmethod
    def parse(cls, text: str, namespace: str, location: Location) -> OperatorDefinition:
        """Parse a schema or a bare name. A namespace in *text* wins over *namespace*."""
        if name_only := _NAME.fullmatch(text):
            own_namespace, name, overload_name = name_only.groups("")
            signature = f"{dotted(name, overload_name)}(...)"
            overload = Overload(overload_name, signature, signature_unknown=True, location=location)
        else:
            schema = parse_schema(text)
            own_namespace, name = schema.namespace, schema.name
            overload = schema.to_overload(location)
        if not own_namespace and not namespace:
            raise OpdocsError(
                f"{name!r} is defined outside a library macro, so its namespace is unknown",
                code="no-namespace",
                subject=name,
            )
        return cls(own_namespace or namespace, name, overload)

    @property
    def full_name(self) -> str:
        """``name.overload``, or only the name for the default overload."""
        return dotted(self.name, self.overload.name)


@dataclass(frozen=True)
class Kernel:
    """A function that is registered for one overload and one dispatch key."""

    namespace: str
    #: The same as ``OperatorDefinition.full_name``.
    full_name: str
    #: The dispatch key, such as ``CUDA``.
    key: str
    #: What the reader of its language knows of the function. For C++ it is a list of tokens,
    #: which spell a name or a lambda. For Python it is the docstring, if there is one.
    function: Any = None
    #: Where it is registered.
    location: Location | None = None
    #: True for ``register_autograd``, which adds a gradient and leaves the call itself as it is.
    is_backward_formula: bool = False
    #: For Python, what the reader needs in order to find the function again.
    python_function: Hashable = None
    #: For C++, the undecided conditions around its registration.
    guards: tuple[str, ...] = ()

    @classmethod
    def parse(
        cls, text: str, namespace: str, key: str, function: Any, location: Location | None = None
    ) -> Kernel:
        """Make the kernel of the overload that *text* gives, as a name or as a whole schema."""
        named = _NAME.fullmatch(text.partition("(")[0])
        if not named:
            raise OpdocsError(f"{text!r} is no operator's name", code="bad-kernel", subject=text)
        full_name = dotted(named["name"], named["overload"]).removesuffix(".default")
        if key in ("", "CatchAll"):
            key = CATCH_ALL
        return cls(named["namespace"] or namespace, full_name, key, function, location)


@dataclass
class Registry:
    """All that some files register, in the order of reading, with repeats and every namespace."""

    definitions: list[OperatorDefinition] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    #: Each problem comes after the namespace that it is about, which is empty if unknown.
    problems: list[tuple[str, Problem]] = field(default_factory=list)

    def define(self, definition: OperatorDefinition) -> None:
        self.definitions.append(definition)
        check_count(len(self.definitions), definition.overload.location)

    def report(self, problem: Problem, namespace: str = "") -> None:
        self.problems.append((namespace, problem))

    def declaration(self, location: Location, namespace: str = "") -> AbstractContextManager[None]:
        """A block for reading one declaration. An error in it becomes one of ``problems``."""
        return reporting_faults(location, partial(self.report, namespace=namespace))

    @property
    def namespaces(self) -> set[str]:
        """The namespaces that have a definition."""
        return {definition.namespace for definition in self.definitions}

    def __add__(self, other: Registry) -> Registry:
        return Registry(
            self.definitions + other.definitions,
            self.kernels + other.kernels,
            self.problems + other.problems,
        )

    def renamed(self, rename: Callable[[str], str]) -> Registry:
        """A copy in which each namespace is replaced by ``rename(namespace)``."""
        return Registry(
            [replace(found, namespace=rename(found.namespace)) for found in self.definitions],
            [replace(kernel, namespace=rename(kernel.namespace)) for kernel in self.kernels],
            [(rename(namespace), problem) for namespace, problem in self.problems],
        )

    def kernels_by_name(self, namespace: str) -> dict[str, list[Kernel]]:
        """The kernels of one namespace, by the full name of their overload."""
        by_name: dict[str, list[Kernel]] = {}
        for kernel in self.kernels:
            if kernel.namespace == namespace:
                by_name.setdefault(kernel.full_name, []).append(kernel)
        return by_name


def with_distinct_names(overloads: list[Overload]) -> tuple[Overload, ...]:
    """Rename the overloads that share a name after their arguments, as in ``Tensor_self_int_dim``.

    Unlike a number, such a name stays the same when the declarations are reordered, and so links
    to it keep working. The variants of different builds have nearly the same arguments, so they are
    named after their conditions. A number is added only where the names are still the same.
    """
    declared_count = Counter(overload.name for overload in overloads)
    condition_count = Counter((overload.name, overload.condition) for overload in overloads)
    used_count: Counter[str] = Counter()
    renamed = []
    for overload in overloads:
        name = overload.name
        if declared_count[name] > 1 and condition_count[name, overload.condition] == 1:
            name = _name_from_condition(overload) or _name_from_arguments(overload)
        elif declared_count[name] > 1:
            name = _name_from_arguments(overload)
        used_count[name] += 1
        if used_count[name] > 1:
            name = f"{name}_{used_count[name]}"
        renamed.append(replace(overload, name=name))
    return tuple(renamed)


def _name_from_condition(overload: Overload) -> str:
    """Such as ``not_WITH_CUDA``. It is empty without a condition, and for a long one."""
    spelled = _CONDITION_SIGN.sub(
        lambda sign: f" {_SIGN_WORDS[sign[0]]} ", overload.condition or ""
    )
    words = [word for word in re.findall(r"\w+", spelled) if word != "defined"]
    if not 0 < len(words) <= _MOST_WORDS_OF_CONDITION:
        return ""
    return "_".join(filter(None, [overload.name, *words]))


def _name_from_arguments(overload: Overload) -> str:
    # The name is made from the type's spelling, whichever language that is in.
    arguments = [f"{a.type.replace('[]', 'List')} {a.name}" for a in overload.arguments]
    letters_and_digits = re.findall(r"[^\W_]+", " ".join([overload.name, *arguments]))
    return "_".join(letters_and_digits) or "void"
