"""The public callables of a Python module or class."""

from __future__ import annotations

import inspect
import re
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import (
    Argument,
    Library,
    Location,
    Operator,
    Overload,
    Problem,
    Prose,
    Wrapper,
)
from sphinxext_opdocs.prose.docstrings import from_docstring
from sphinxext_opdocs.sources.common import aten_wrapper_modules, callables
from sphinxext_opdocs.sources.common.collector import with_distinct_names
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.sources.python import def_statements
from sphinxext_opdocs.sources.python.signatures import PythonSignature, signatures_of
from sphinxext_opdocs.support import importing
from sphinxext_opdocs.support.errors import OpdocsError

_IN_PLACE = re.compile(r"(?i)\bin[- _]?place\b|\bmutat|\boverwrit")


def read(spec: ReaderSpec) -> Library:
    namespace = spec.wanted_namespace
    for module in spec.imports or ():
        importing.import_object(module, "import")
    holder = importing.import_object(namespace, "namespace")
    if not inspect.ismodule(holder) and not inspect.isclass(holder):
        raise OpdocsError(f"{namespace!r} is no module or class. Correct 'namespace'.")
    file = getattr(holder, "__file__", None)
    place = Location(file) if file else callables.location_of(holder)
    package = _package(holder.__name__ if inspect.ismodule(holder) else holder.__module__)
    exported = getattr(holder, "__all__", None) if inspect.ismodule(holder) else None

    operators, problems = [], []
    for name in sorted(set(dir(holder) if exported is None else exported)):
        try:
            member = getattr(holder, name)
        except Exception as error:  # a lazy attribute can fail in any way
            if exported is not None:
                cause = importing.describe(error)
                message = f"__all__ names {name!r}, which gives {cause}"
                location = place or Location(namespace)
                problems.append(Problem(location, message, "bad-export", name, cause))
            continue
        member = callables.authored(member)
        if _is_symbol(member) and (exported is not None or _is_own(holder, name, member, package)):
            operator = _operator(holder, name, member, spec)
            operators.append(replace(operator, stands_alone=_stands_alone(operator, namespace)))
    if not operators:
        raise OpdocsError(
            f"{namespace!r} has no callable of its own. "
            "Correct 'namespace', or list them in __all__.",
            place,
        )
    return Library(namespace, tuple(operators), problems=tuple(problems))


def _package(module: object) -> str:
    """``_mylib``, the compiled half of ``mylib``, counts as the same package."""
    return str(module).partition(".")[0].lstrip("_")


def _is_symbol(member: Any) -> bool:
    is_type_alias = type(member).__module__ == "typing" or type(member).__name__ == "GenericAlias"
    return callable(member) and not inspect.ismodule(member) and not is_type_alias


def _is_own(holder: Any, name: str, member: Any, package: str) -> bool:
    if inspect.isclass(holder):
        owner = next((base for base in holder.__mro__ if name in vars(base)), object)
        return _package(owner.__module__) == package
    module = getattr(member, "__module__", None)
    if _package(module) != package and "<locals>" in getattr(member, "__qualname__", ""):
        return bool(def_statements.definitions(holder, name, member))  # another package's decorator
    # An instance, such as a partial, only shows the module of its type.
    is_instance = not (inspect.isroutine(member) or inspect.isclass(member))
    says_nothing = module is None or (is_instance and module == type(member).__module__)
    return says_nothing or _package(module) == package


def _operator(holder: Any, name: str, member: Any, spec: ReaderSpec) -> Operator:
    is_class, is_method = inspect.isclass(member), inspect.isclass(holder)
    definitions = def_statements.definitions(holder, name, member)
    location = callables.location_of(member)
    prose = callables.prose_of(callables.documenting(holder, name, member), name, spec.napoleon)
    if definitions and not is_class:
        location = definitions[-1].location
        if not prose or location != callables.location_of(member):  # a decorator stands between
            prose = (
                from_docstring(definitions[-1].docstring, name, location, spec.napoleon) or prose
            )

    variant = "class" if is_class else "method" if is_method else "function"
    overloads = []
    for signature in signatures_of(member, name, definitions):
        if is_class or is_method:
            signature = signature.without_receiver()
        if is_class:
            signature = replace(signature, result="")
        overloads.append(replace(_overload(name, signature, prose), variants=(variant,)))
    # The first stays the default, so that its links hold when it gets siblings.
    named = (overloads[0], *with_distinct_names(overloads)[1:])
    call = Wrapper(f"{spec.wanted_namespace}.{name}", callables.parameters_of(member, name))
    return Operator(name, named, prose, (call,), location=location)


def _overload(name: str, signature: PythonSignature, prose: Prose | None) -> Overload:
    # A docstring's type may hold roles and a default; only the type's text is wanted.
    noise = r":[\w:]+:|[`~]|,? *\(?\b(optional|default)\b.*"
    types = {a.name: re.sub(noise, "", a.type) for a in (prose.arguments if prose else ())}
    return Overload(
        "",
        signature.text(name),
        tuple(replace(p, type=p.type or types.get(p.name, "")) for p in signature.parameters or ()),
        (Argument("", signature.result),) if signature.result else (),
        signature_unknown=signature.parameters is None,
    )


def _stands_alone(operator: Operator, namespace: str) -> bool:
    """Outside PyTorch, ``min_`` may only be keeping clear of the built-in ``min``."""
    if not operator.name.endswith("_") or aten_wrapper_modules.is_pytorchs(namespace):
        return False
    return not (operator.prose and _IN_PLACE.search(operator.prose.text))
