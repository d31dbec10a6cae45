"""The prose of a callable that is known only from its source files."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.public_api.resolver import Resolver
from sphinxext_opdocs.analysis.python.public_api.targets import (
    Apply,
    Class,
    Function,
    Target,
    decorators_of,
    docstring_of,
)
from sphinxext_opdocs.model import Problem, Prose
from sphinxext_opdocs.prose.docstrings import NapoleonSettings
from sphinxext_opdocs.prose.fields import assemble
from sphinxext_opdocs.prose.loose_docstrings import from_loose_docstring
from sphinxext_opdocs.prose.prose_detection import is_prose
from sphinxext_opdocs.sources.python.written_signatures import WrittenSignatures

#: How many wrappers may stand between a function and the docstring that it borrows.
_MAX_WRAPPERS = 4
#: ``%(name)s`` anywhere, or ``{name}`` on a line of its own, where it can be no formula.
_PLACEHOLDER = re.compile(r"%\(\w+\)s|^ *\{\w+\} *$", re.MULTILINE)


class WrittenProse:
    def __init__(
        self, resolver: Resolver, signatures: WrittenSignatures, napoleon: NapoleonSettings
    ) -> None:
        self._resolver = resolver
        self._signatures = signatures
        self._napoleon = napoleon

    def of(self, target: Target, name: str, wrappers: int = 0) -> Prose | None:
        """Return the prose of *target*, which was reached through so many *wrappers*."""
        if isinstance(target, Apply) and not target.docstring:
            return self._of_autograd_function(target, name)
        if isinstance(target, Class) and not target.docstring:
            target = replace(target, docstring=self._resolver.docstring_in_body(target))
        own = self._own(target, name)
        if isinstance(target, Class):
            constructor = self._resolver.classes.method(target, "__init__")
            is_its_own = constructor and constructor.at.scope.outer is target.at
            return _joined(own, self._own(constructor, name) if is_its_own else None, name)
        if own or not isinstance(target, Function):
            return own
        return self._inherited(target, name) or self._borrowed(target, name, wrappers)

    def _own(self, target: Target | None, name: str) -> Prose | None:
        docstring = target and docstring_of(target)
        if not target or not docstring:
            return None
        if docstring.text is None:
            prose = self._own(replace(target, docstring=None), name)
            fault = "this line computes its docstring in a way that is not followed"
        else:
            prose = from_loose_docstring(
                docstring.text,
                name,
                docstring.location,
                self._napoleon,
                self._parameter_names(target),
            )
            placeholder = _PLACEHOLDER.search(docstring.text)
            if not placeholder or not decorators_of(target):
                return prose
            fault = f"a decorator seems to fill in {placeholder[0].strip()} in its docstring"
        prose = prose or Prose("")
        message = f"{fault}. Write the text out, or give it a description file."
        return replace(prose, faults=(*prose.faults, Problem(docstring.location, message)))

    def _parameter_names(self, target: Target) -> set[str]:
        if isinstance(target, Function):
            return {parameter.arg for parameter in syntax.parameters_of(target.node)}
        if isinstance(target, Class) and self._resolver.classes.is_autograd_function(target):
            target = Apply(target)
        signatures = self._signatures.of(target, "")
        return {one.name.lstrip("*") for some in signatures for one in some.parameters or ()}

    def _of_autograd_function(self, apply: Apply, name: str) -> Prose | None:
        forward = self._signatures.running_function(apply)
        prose = _joined(self._own(apply.owner, name), self._own(forward, "forward"), name)
        if not prose or not forward or not forward.is_bound:
            return prose
        context = [parameter.arg for parameter in syntax.parameters_of(forward.node)[:1]]
        arguments = tuple(text for text in prose.arguments if text.name not in context)
        return replace(prose, arguments=arguments)

    def _inherited(self, method: Function, name: str) -> Prose | None:
        """Return the prose of the method that *method* overrides."""
        definition = method.at.scope.outer
        if not definition or not isinstance(definition.statement, ast.ClassDef):
            return None
        for base in self._resolver.classes.lineage(Class(definition.statement, definition))[1:]:
            if isinstance(base, Class):
                for overridden in self._resolver.own(
                    self._resolver.body_scope(base.at), method.at.name
                ):
                    if prose := self._own(overridden, name):
                        return prose
        return None

    def _borrowed(self, wrapper: Function, name: str, wrappers: int) -> Prose | None:
        """Return the prose of the function to which *wrapper* only hands on its parameters."""
        call = _only_call(wrapper)
        if call is None or wrappers == _MAX_WRAPPERS or wrapper.at.how != "defined":
            return None
        inside = self._resolver.call_scope(wrapper.at)
        parameters = {parameter.arg for parameter in syntax.parameters_of(wrapper.node)}
        if syntax.chain_of(call.func)[0] in parameters:
            return None
        callees = self._resolver.values(call.func, inside.returns[0])
        if len(callees) != 1 or not isinstance(callees[0], (Function, Apply)):
            return None
        renamed = self._renaming(wrapper, call, callees[0])
        prose = self.of(callees[0], name, wrappers + 1) if renamed else None
        if not renamed or not prose:
            return None
        arguments = tuple(
            replace(text, name=renamed[text.name])
            for text in prose.arguments
            if text.name in renamed
        )
        return replace(prose, arguments=arguments)

    def _renaming(self, wrapper: Function, call: ast.Call, callee: Target) -> dict[str, str] | None:
        """Map the callee's parameters to the wrapper's, if the two are certainly called alike.

        The wrapper must hand on each of its parameters once and nothing else, and fill all of the
        callee's. A default that it keeps must be the callee's too, since the text may state it.
        """
        inner, outer = self._signatures.of(callee, ""), self._signatures.of(wrapper, "")
        if len(inner) != 1 or len(outer) != 1:
            return None
        taken = {one.name: one for one in inner[0].parameters or ()}
        offered = {one.name: one for one in outer[0].parameters or ()}
        passed = dict(zip(taken, map(ast.unparse, call.args), strict=False))
        for keyword in call.keywords:
            value = ast.unparse(keyword.value)
            passed[keyword.arg or f"**{value}"] = value if keyword.arg else f"**{value}"
        if len(passed) != len(call.args) + len(call.keywords) or passed.keys() != taken.keys():
            return None
        if sorted(passed.values()) != sorted(offered):
            return None
        for inner_name, outer_name in passed.items():
            # A name that moves to another place would make the text say the opposite.
            is_swapped = inner_name != outer_name and outer_name in taken
            default = taken[inner_name].default
            if is_swapped or default not in (None, offered[outer_name].default):
                return None
        return passed


def _only_call(function: Function) -> ast.Call | None:
    """Return the call, if all that *function* does is to return its result."""
    body = syntax.body_of(function.node)
    match [part for part in body if not isinstance(part, (ast.Import, ast.ImportFrom))]:
        case [ast.Return(value=ast.Call() as call)]:
            return call
    return None


def _joined(of_class: Prose | None, of_method: Prose | None, name: str) -> Prose | None:
    """Join the prose of a class and of the method that a call of it runs."""
    if not of_class or not of_method:
        return of_class or of_method
    first, second = of_class, of_method
    if not is_prose(first, name) and is_prose(second, name):
        first, second = second, first
    described = {text.name for text in of_method.arguments if text.text}
    others = (text for text in of_class.arguments if text.name not in described)
    joined = assemble(
        "\n\n".join(dict.fromkeys([first.text, second.text])),
        (*of_method.arguments, *others),
        of_method.returns or of_class.returns,
        first.location,
    )
    return replace(joined or first, faults=(*first.faults, *second.faults))
