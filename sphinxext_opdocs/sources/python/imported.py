"""Importing a Python module or class, and making an operator of each of its callables."""

from __future__ import annotations

import functools
import inspect
import types
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import (
    Library,
    Location,
    Operator,
    Problem,
    Wrapper,
)
from sphinxext_opdocs.prose.docstrings import from_docstring
from sphinxext_opdocs.sources.common import callables
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.sources.python import def_statements
from sphinxext_opdocs.sources.python.operators import operator_of, overload_of, property_overload
from sphinxext_opdocs.sources.python.signatures import signatures_of
from sphinxext_opdocs.support import importing
from sphinxext_opdocs.support.errors import OpdocsError

_PROPERTIES = (property, functools.cached_property, types.GetSetDescriptorType)


def read(spec: ReaderSpec) -> Library:
    namespace = spec.wanted_namespace
    for module in spec.imports or ():
        importing.import_object(module, "import")
    holder = importing.import_object(namespace, "namespace")
    if not inspect.ismodule(holder) and not inspect.isclass(holder):
        raise OpdocsError(f"{namespace!r} is no module or class. Correct 'namespace'.")
    file = getattr(holder, "__file__", None)
    holder_location = Location(file) if file else callables.location_of(holder)
    exported = set(getattr(holder, "__all__", ())) if inspect.ismodule(holder) else set()
    # Users call a public name whether or not `__all__` has it. A private one counts only without.
    others = (name for name in dir(holder) if not (exported and name.startswith("_")))

    operators = []
    problems = []
    for name in sorted(exported.union(others)):
        try:
            member = getattr(holder, name)
        except Exception as error:  # a lazy attribute can fail in any way
            if name in exported:
                cause = importing.describe(error)
                message = f"__all__ names {name!r}, which gives {cause}"
                location = holder_location or Location(namespace)
                problems.append(Problem(location, message, "bad-export", name, cause))
            continue
        member = callables.original_function(member)
        is_property = inspect.isclass(holder) and isinstance(member, _PROPERTIES)
        if not is_property and not _is_function_or_class(member):
            continue
        # Leave out what was only imported or inherited from another package.
        if name not in exported and not _is_from_same_package(holder, name, member):
            continue
        operators.append((_property if is_property else _operator)(holder, name, member, spec))
    if not operators:
        raise OpdocsError(
            f"{namespace!r} has no callable of its own. "
            "Correct 'namespace', or list them in __all__.",
            holder_location,
        )
    return Library(namespace, tuple(operators), problems=tuple(problems))


def _package(module_name: object) -> str:
    """Return a module's top-level package. ``_mylib``, the compiled part, counts as ``mylib``."""
    return str(module_name).partition(".")[0].lstrip("_")


def _is_function_or_class(member: Any) -> bool:
    """Whether *member* is callable, and no type alias such as ``list[int]``."""
    is_type_alias = type(member).__module__ == "typing" or type(member).__name__ == "GenericAlias"
    return callable(member) and not inspect.ismodule(member) and not is_type_alias


def _is_from_same_package(holder: Any, name: str, member: Any) -> bool:
    """Whether *member* was defined in the package of *holder*, or at least may have been."""
    if inspect.isclass(holder):
        owner = def_statements.defining_class(holder, name) or object
        return _package(owner.__module__) == _package(holder.__module__)
    module = getattr(member, "__module__", None)
    if _package(module) == _package(holder.__name__):
        return True
    if "<locals>" in getattr(member, "__qualname__", ""):
        # Another package's decorator made it. It counts if this package has the `def` under it.
        return bool(def_statements.definitions(holder, name, member))
    # An instance, such as a partial, only shows the module of its type, which tells nothing.
    is_instance = not (inspect.isroutine(member) or inspect.isclass(member))
    return module is None or (is_instance and module == type(member).__module__)


def _property(holder: Any, name: str, member: Any, spec: ReaderSpec) -> Operator:
    getter = getattr(member, "fget", None) or getattr(member, "func", member)
    location = callables.location_of(getter)
    prose = from_docstring(callables.own_docstring(member), name, location, spec.napoleon)
    result = callables.annotation_text(getattr(getter, "__annotations__", {}).get("return", ""))
    itself = Wrapper(f"{spec.wanted_namespace}.{name}")
    return operator_of(name, [property_overload(name, result)], prose, itself, location)


def _operator(holder: Any, name: str, member: Any, spec: ReaderSpec) -> Operator:
    definitions = def_statements.definitions(holder, name, member)
    location = callables.location_of(member)
    prose = callables.prose_of(callables.docstring_owner(holder, name, member), name, spec.napoleon)
    if definitions and not inspect.isclass(member):
        definition = definitions[-1]
        is_hidden_by_decorator = definition.location != location
        location = definition.location
        if not prose or is_hidden_by_decorator:
            prose = from_docstring(definition.docstring, name, location, spec.napoleon) or prose

    overloads = []
    for signature in signatures_of(member, name, definitions):
        variant = "function"
        if inspect.isclass(member):
            variant = "class"
            signature = replace(signature.without_receiver(), result="")
        elif inspect.isclass(holder):
            variant = "method"
            signature = signature.without_receiver()
        overloads.append(overload_of(name, signature, prose, variant))
    itself = Wrapper(f"{spec.wanted_namespace}.{name}", callables.parameters_of(member, name))
    return operator_of(name, overloads, prose, itself, location)
