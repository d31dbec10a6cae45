"""The public callables of a Python module or class."""

from __future__ import annotations

import contextlib
import inspect
import re
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Argument, Library, Location, Operator, Overload, Problem, Wrapper
from sphinxext_opdocs.prose.docstrings import split_signatures
from sphinxext_opdocs.sources.common import wrappers
from sphinxext_opdocs.sources.common.spec import ReaderSpec
from sphinxext_opdocs.support import importing, torch_internals
from sphinxext_opdocs.support.errors import OpdocsError


def read(spec: ReaderSpec) -> Library:
    namespace = spec.wanted_namespace
    for module in spec.imports or ():
        importing.import_object(module, "import")
    holder = importing.import_object(namespace, "namespace")
    if not inspect.ismodule(holder) and not inspect.isclass(holder):
        raise OpdocsError(f"{namespace!r} is no module or class. Correct 'namespace'.")
    file = getattr(holder, "__file__", None)
    place = Location(file) if file else wrappers.location_of(holder)
    package = _package(holder.__name__ if inspect.ismodule(holder) else holder.__module__)
    exported = getattr(holder, "__all__", None) if inspect.ismodule(holder) else None

    operators, problems = [], []
    for name in sorted(set(dir(holder) if exported is None else exported)):
        try:
            member = getattr(holder, name)
        except Exception as error:  # a lazy attribute can fail in any way
            if exported is not None:
                message = f"__all__ names {name!r}, which gives {importing.describe(error)}"
                problems.append(Problem(place or Location(namespace), message))
            continue
        member = torch_internals.author_function(member) or member
        if _is_symbol(member) and (exported is not None or _is_own(holder, name, member, package)):
            operators.append(_operator(namespace, name, member, inspect.isclass(holder)))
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
    # An instance, such as a partial, only shows the module of its type.
    is_instance = not (inspect.isroutine(member) or inspect.isclass(member))
    says_nothing = module is None or (is_instance and module == type(member).__module__)
    return says_nothing or _package(module) == package


def _operator(namespace: str, name: str, member: Any, is_method: bool) -> Operator:
    wrapper = wrappers.wrap(f"{namespace}.{name}", member)
    parameters = wrapper.parameters
    if is_method and parameters and parameters[0].name == "self":
        parameters = parameters[1:]
    result = _result(member, name)
    shown = "..." if parameters is None else _parameter_list(parameters)
    # A docstring's type may hold roles; only their text is wanted.
    types = (
        {a.name: re.sub(r":[\w:]+:|[`~]|,? *optional", "", a.type) for a in wrapper.prose.arguments}
        if wrapper.prose
        else {}
    )
    overload = Overload(
        "",
        f"{name}({shown}) -> {result}" if result else f"{name}({shown})",
        tuple(replace(p, type=p.type or types.get(p.name, "")) for p in parameters or ()),
        (Argument("", result),) if result else (),
        signature_unknown=parameters is None,
        variants=("class" if inspect.isclass(member) else "method" if is_method else "function",),
    )
    call = Wrapper(wrapper.name, wrapper.parameters)
    return Operator(
        name, (overload,), wrapper.prose, (call,), location=wrappers.location_of(member)
    )


def _result(member: Any, name: str) -> str:
    if inspect.isclass(member):
        return ""
    with contextlib.suppress(TypeError, ValueError):
        if annotated := wrappers.annotation_text(inspect.signature(member).return_annotation):
            return annotated
    lines = split_signatures(wrappers.own_docstring(member), name)[0]
    return lines[0]["result"] or "" if lines else ""


def _parameter_list(parameters: tuple[Argument, ...]) -> str:
    parts: list[str] = []
    for parameter in parameters:
        if parameter.keyword_only and not any(part.startswith("*") for part in parts):
            parts.append("*")
        text = f"{parameter.name}: {parameter.type}" if parameter.type else parameter.name
        equals = " = " if parameter.type else "="
        parts.append(text if parameter.default is None else text + equals + parameter.default)
    return ", ".join(parts)
