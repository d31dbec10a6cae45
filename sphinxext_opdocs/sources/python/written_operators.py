"""Making the operator of a callable that is known only from its source files."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import replace

from sphinxext_opdocs.analysis.python.public_api import classes
from sphinxext_opdocs.analysis.python.public_api.constants import NotConstant
from sphinxext_opdocs.analysis.python.public_api.members import Member
from sphinxext_opdocs.analysis.python.public_api.resolver import Resolver
from sphinxext_opdocs.analysis.python.public_api.targets import (
    Apply,
    Class,
    Function,
    Instance,
    Outside,
    Partial,
    Target,
    decorators_of,
    location_of,
    outside_names,
)
from sphinxext_opdocs.model import Location, Operator, Overload, Problem, Prose, Wrapper
from sphinxext_opdocs.sources.common import callables
from sphinxext_opdocs.sources.python import PythonSpec
from sphinxext_opdocs.sources.python.compiled_functions import CompiledFunctions
from sphinxext_opdocs.sources.python.operators import operator_of, overload_of, property_overload
from sphinxext_opdocs.sources.python.written_prose import WrittenProse
from sphinxext_opdocs.sources.python.written_signatures import WrittenSignatures

_CUSTOM_OPS = {"torch.library.custom_op", "torch.library.triton_op"}


class OperatorMaker:
    def __init__(self, resolver: Resolver, spec: PythonSpec) -> None:
        self._resolver = resolver
        self._signatures = WrittenSignatures(resolver)
        self._prose = WrittenProse(resolver, self._signatures, spec.napoleon)
        self._compiled = CompiledFunctions(spec)
        self.problems: list[Problem] = []

    def operator(self, member: Member) -> Operator:
        name = member.dotted.rpartition(".")[2]
        suffix = ".apply" if self._is_autograd_class(member.targets[0]) else ""
        targets = self._shown_targets(member)
        first = targets[0]
        prose = next(filter(None, (self._prose.of(target, name) for target in targets)), None)
        compiled = self._compiled_function(first, name)
        prose = prose or (compiled.prose if compiled else None)
        overloads = [
            replace(overload, condition=target.condition if len(targets) > 1 else "")
            for target in targets
            for overload in self._overloads(member, target, name + suffix, prose)
        ]
        parameters = self._signatures.of(first, name)[-1].parameters
        itself = Wrapper(member.dotted + suffix, parameters)
        operator = operator_of(member.name, overloads, prose, itself, _location(first))
        if compiled:
            return _completed_by(operator, compiled)
        if isinstance(first, Outside) and parameters is None:
            self._report_compiled(member, first)
        return self._with_registration(operator, first)

    def running_def(self, member: Member) -> tuple[Location, str] | None:
        """Return the ``def`` to follow for dtypes, and the name of its class if it has one.

        There is none if what the ``def`` does depends on more than its own arguments, as for a
        method or a function that another has made.
        """
        target, *others = self._shown_targets(member)
        function = self._signatures.running_function(target)
        if others or not function or function.at.how != "defined":
            return None
        class_ = function.at.scope.outer
        if not function.at.scope.file.endswith(".py") or (class_ and class_.scope.outer):
            return None
        if class_ and not isinstance(target, Apply):
            return None
        return location_of(function), class_.name if class_ else ""

    def _shown_targets(self, member: Member) -> list[Target]:
        targets = [self._as_called(target) for target in member.targets]
        return self._distinct(targets, member.dotted.rpartition(".")[2])

    def _compiled_function(self, target: Target, name: str) -> Operator | None:
        """Return what the other files say of a function that has a stub at most."""
        if isinstance(target, Outside):
            return self._compiled.find(target.dotted, name)
        is_top_level = isinstance(target, Function) and not target.at.scope.outer
        if isinstance(target, Function) and is_top_level and target.at.scope.file.endswith(".pyi"):
            return self._compiled.find(f"{target.at.scope.module}.{target.at.name}", name)
        return None

    def _is_autograd_class(self, target: Target) -> bool:
        return isinstance(target, Class) and self._resolver.classes.is_autograd_function(target)

    def _as_called(self, target: Target) -> Target:
        """Nobody calls an ``autograd.Function`` itself, only its ``apply``."""
        if not isinstance(target, Class) or not self._is_autograd_class(target):
            return target
        apply = self._resolver.attribute(target, "apply", target.at)[0]
        return replace(apply, condition=target.condition)

    def _distinct(self, targets: list[Target], name: str) -> list[Target]:
        """Keep one target for each list of parameters that a condition chooses.

        A stand-in such as ``def blur(*args, **kwargs): raise ImportError`` counts only alone.
        """
        by_parameters: dict[object, Target] = {}
        for target in targets:
            parameters = self._signatures.of(target, name)[0].parameters
            if callables.is_informative(parameters):
                key = tuple((one.name, one.default) for one in parameters or ())
                by_parameters.setdefault(key, target)
        distinct = list(by_parameters.values()) or targets[:1]
        return distinct if any(target.condition for target in distinct) else distinct[:1]

    def _overloads(
        self, member: Member, target: Target, shown_name: str, prose: Prose | None
    ) -> list[Overload]:
        variant = "method" if member.is_method else "function"
        if isinstance(target, Class):
            variant = "class"
        signatures = self._signatures.of(target, shown_name)
        if classes.is_property(target):
            return [property_overload(shown_name, signatures[0].result)]
        overloads = [overload_of(shown_name, one, prose, variant) for one in signatures]
        if isinstance(target, Apply) and self._has_backward(target.owner):
            return [replace(overload, autograd="yes") for overload in overloads]
        return overloads

    def _has_backward(self, function: Class) -> bool:
        """A ``backward`` that only raises says that there is none."""
        backward = self._resolver.classes.method(function, "backward")
        if backward is None or isinstance(backward.node, ast.Lambda):
            return False
        return any(isinstance(node, ast.Return) for node in ast.walk(backward.node))

    def _with_registration(self, operator: Operator, target: Target) -> Operator:
        """Add what ``custom_op`` says of a function: its name in torch, and what it changes."""
        for call, at in decorators_of(target):
            if not isinstance(call, ast.Call) or not call.args:
                continue
            if _CUSTOM_OPS.isdisjoint(outside_names(self._resolver, call.func, at)):
                continue
            changed = [one.value for one in call.keywords if one.arg == "mutates_args"]
            try:
                qualified = str(self._resolver.constants.value(call.args[0], at))
                mutated = [self._resolver.constants.value(node, at) for node in changed]
            except NotConstant:
                continue
            names = mutated[0] if mutated and isinstance(mutated[0], (list, tuple)) else ()
            registered = Wrapper(f"torch.ops.{qualified.replace('::', '.')}")
            overloads = tuple(_with_mutated(overload, names) for overload in operator.overloads)
            return replace(operator, overloads=overloads, wrappers=(*operator.wrappers, registered))
        return operator

    def _report_compiled(self, member: Member, function: Outside) -> None:
        message = (
            f"{member.name!r} is {function.dotted}, which has no Python source, so its signature "
            "is unknown. Add the files that define it to 'path', or declare it in a .pyi file"
        )
        self.problems.append(Problem(function.at.location, message, "bad-export", member.name))


def _completed_by(operator: Operator, compiled: Operator) -> Operator:
    """Take the overloads of *compiled*. Where Python declares its own, take only the dtypes."""
    if operator.overloads[0].signature_unknown:
        return replace(operator, overloads=compiled.overloads, location=compiled.location)
    match operator.overloads, compiled.overloads:
        case [declared], [defined] if _names_of(declared) == _names_of(defined):
            with_rows = replace(declared, availability=defined.availability)
            return replace(operator, overloads=(with_rows,))
    return operator


def _names_of(overload: Overload) -> tuple[str, ...]:
    return tuple(argument.name for argument in overload.arguments)


def _with_mutated(overload: Overload, names: Sequence[str]) -> Overload:
    arguments = tuple(replace(one, mutated=one.name in names) for one in overload.arguments)
    return replace(overload, arguments=arguments)


def _location(target: Target) -> Location | None:
    match target:
        case Function() | Class():
            return location_of(target)
        case Apply(owner=owner):
            return location_of(owner)
        case Instance(at=at) | Partial(at=at) | Outside(at=at):
            return at.location
    return None
