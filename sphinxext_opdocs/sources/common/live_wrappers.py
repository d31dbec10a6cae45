"""Finding the Python functions that wrap operators, by importing them."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.analysis.python import forwarding
from sphinxext_opdocs.model import Argument, Library, Operator, Wrapper
from sphinxext_opdocs.sources.common import aten_wrapper_modules, callables, live_code
from sphinxext_opdocs.sources.common.passed_arguments import with_passings
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support import importing, torch_internals
from sphinxext_opdocs.support.errors import OpdocsError

_OBJECT = Argument("self", "")


def with_wrappers(library: Library, spec: ReaderSpec) -> Library:
    """Give each operator its Python wrappers, ahead of those that its reader has found.

    A wrapper is named in the setting ``wrappers``, or has the operator's name in one of the
    holders, which are the modules and classes in the setting ``python``. The name alone is not
    enough: the function's code must not show that it is about something else.
    """
    holder_names = (
        spec.default_wrapper_modules(library.namespace) if spec.python is None else spec.python
    )
    holders = {name: importing.import_object(name, "python") for name in holder_names}
    operators = []
    for operator in library.operators:
        finder = _Finder(operator, library.namespace, spec)
        found = (*finder.configured(), *finder.same_named(holders))
        by_name = {wrapper.name: wrapper for wrapper in found}
        from_reader = (wrapper for wrapper in operator.wrappers if wrapper.name not in by_name)
        operators.append(replace(operator, wrappers=(*by_name.values(), *from_reader)))
    # PyTorch's docstrings point into its own site, so only their first paragraphs stand alone.
    is_pytorch = any(map(aten_wrapper_modules.is_pytorchs, (*holder_names, library.namespace)))
    detail = "summary" if is_pytorch else library.detail
    return replace(library, operators=tuple(operators), detail=detail)


class _Finder:
    """Finds the wrappers of one operator."""

    def __init__(self, operator: Operator, namespace: str, spec: ReaderSpec) -> None:
        self._operator = operator
        self._address = f"{namespace}::{operator.name}"
        self._spec = spec

    def configured(self) -> Iterator[Wrapper]:
        """Yield the wrapper that the setting ``wrappers`` names, if it names one."""
        if name := self._spec.wrappers.get(self._operator.name):
            member = importing.import_object(name, "wrappers")
            if not callable(member):
                raise OpdocsError(f"{name!r} is not callable. Correct the 'wrappers' setting.")
            holder = importing.import_object(name.rpartition(".")[0], "wrappers")
            wrapper, _ = self._traced(name, holder, member)
            yield wrapper

    def same_named(self, holders: Mapping[str, Any]) -> Iterator[Wrapper]:
        """Yield the functions, methods and properties of *holders* that stand for the operator."""
        for holder_name, holder in holders.items():
            name = aten_wrapper_modules.member_name(holder_name, self._operator.name)
            member = getattr(holder, name, None) if name else None
            is_property = inspect.isclass(holder) and inspect.isdatadescriptor(member)
            if is_property or (callable(member) and not inspect.isclass(member)):
                wrapper, is_about_it = self._traced(f"{holder_name}.{name}", holder, member)
                if is_about_it:
                    yield wrapper

    def _traced(self, name: str, holder: Any, member: Any) -> tuple[Wrapper, bool]:
        """Return *member* as a wrapper, and whether its code may stand for the operator."""
        wrapper = _wrapper(name, holder, member, self._spec)
        if behind := torch_internals.operator_behind(member):
            return wrapper, behind == self._address
        function = live_code.function_of(member, self._address)
        if function is None:
            return wrapper, True
        trace = forwarding.trace(function)
        if trace.calls:
            return with_passings(wrapper, self._operator, trace.calls), True
        is_its_code = _is_stub(function.node) or live_code.may_be_a_kernel(member, function)
        is_open = is_its_code or not trace.is_complete
        return wrapper, is_open and _may_take_the_same(wrapper, self._operator)


def _wrapper(name: str, holder: Any, member: Any, spec: ReaderSpec) -> Wrapper:
    function = callables.original_function(member)
    short_name = name.rpartition(".")[2]
    documented = callables.docstring_owner(holder, short_name, function)
    parameters = callables.parameters_of(function, short_name)
    # The signature in the docstring of a compiled method leaves the object out.
    if inspect.ismethoddescriptor(member) and parameters and parameters[0].name != _OBJECT.name:
        parameters = (_OBJECT, *parameters)
    return Wrapper(name, parameters, callables.prose_of(documented, short_name, spec.napoleon))


def _is_stub(node: ast.FunctionDef) -> bool:
    """Whether the function is only there to hold a signature and a docstring."""
    return all(
        isinstance(statement, (ast.Pass, ast.Raise))
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        for statement in node.body
    )


def _may_take_the_same(wrapper: Wrapper, operator: Operator) -> bool:
    """Whether an overload shares a name with the wrapper, or has room for all that it needs."""
    parameters = wrapper.parameters or ()
    if any(parameter.name.startswith("*") for parameter in parameters):
        return True
    names = {parameter.name for parameter in parameters} - {_OBJECT.name}
    needed = sum(parameter.required for parameter in parameters)
    for overload in operator.overloads:
        inputs = [argument for argument in overload.arguments if not argument.is_out]
        shares_a_name = not names.isdisjoint(argument.name for argument in inputs)
        if shares_a_name or needed <= len(inputs) or overload.signature_unknown:
            return True
    return False
