"""Making an operator of each public callable of a module, without importing it."""

from __future__ import annotations

import ast
import gc
from collections.abc import Sequence
from dataclasses import replace

from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.public_api.constants import NotConstant
from sphinxext_opdocs.analysis.python.public_api.decorated import Decorators, decorated_members
from sphinxext_opdocs.analysis.python.public_api.layout import Layout
from sphinxext_opdocs.analysis.python.public_api.members import Member, Members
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
from sphinxext_opdocs.model import Library, Location, Operator, Overload, Problem, Prose, Wrapper
from sphinxext_opdocs.sources.common import callables
from sphinxext_opdocs.sources.python import PythonSpec
from sphinxext_opdocs.sources.python.operators import operator_of, overload_of
from sphinxext_opdocs.sources.python.written_prose import WrittenProse
from sphinxext_opdocs.sources.python.written_signatures import WrittenSignatures
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.recursion import deep_recursion

_CUSTOM_OPS = {"torch.library.custom_op", "torch.library.triton_op"}
_PROBLEMS_IN_MESSAGE = 3
#: Syntax trees stay alive, and at the usual rates the collector would walk them again and again.
_COLLECTOR_THRESHOLDS = (100_000, 1000, 1000)


@deep_recursion()
def read(spec: PythonSpec) -> Library:
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    namespace = spec.wanted_namespace
    modules = Modules((path for path in spec.paths if path.suffix == ".py"), spec.memo)
    if not modules.files:
        raise OpdocsError("'path' has no Python file. Add the package's folder to it.")
    resolver = Resolver(modules, Layout(modules, spec.memo, namespace))
    members, problems = _chosen_members(resolver, spec)
    maker = _OperatorMaker(resolver, spec)
    operators = [maker.operator(member) for member in members]
    problems = list(dict.fromkeys([*resolver.problems, *problems, *maker.problems]))
    if not operators:
        raise _nothing_found(spec, resolver.layout, problems)
    return Library(namespace, tuple(operators), problems=tuple(problems))


def _chosen_members(resolver: Resolver, spec: PythonSpec) -> tuple[list[Member], list[Problem]]:
    finder = Members(resolver)
    namespace = spec.wanted_namespace
    holder = finder.holder(namespace)
    if not spec.decorators:
        if isinstance(holder, Class):
            return list(finder.of_class(holder, namespace)), finder.problems
        return list(finder.of_module(holder, namespace)), finder.problems

    decorators = Decorators(resolver, spec.decorators)
    if isinstance(holder, Class):
        methods = finder.of_class(holder, namespace)
        members = [one for one in methods if any(map(decorators.are_on, one.targets))]
    else:
        members = decorated_members(resolver, decorators, holder)
    if unseen := [name for name in spec.decorators if name not in decorators.seen]:
        causes = _causes(resolver.problems)
        fault = f"nothing in {namespace!r} has the decorator {unseen[0]!r}{causes}"
        raise OpdocsError(f"{fault}. Correct 'decorators'.")
    return members, []


def _nothing_found(spec: PythonSpec, layout: Layout, problems: list[Problem]) -> OpdocsError:
    namespace = spec.wanted_namespace
    remedy = "Correct 'namespace', or list them in __all__, also those of other packages."
    if below := layout.submodules(namespace):
        remedy += f" Its submodules are: {', '.join(below)}."
    return OpdocsError(f"{namespace!r} has no callable of its own{_causes(problems)}. {remedy}")


def _causes(problems: list[Problem]) -> str:
    """The first problems in parentheses. No warning shows them, since the reading fails."""
    texts = [f"{one.location}: {one.message}" for one in problems[:_PROBLEMS_IN_MESSAGE]]
    return f" ({'; '.join(texts)})" if texts else ""


class _OperatorMaker:
    def __init__(self, resolver: Resolver, spec: PythonSpec) -> None:
        self._resolver = resolver
        self._signatures = WrittenSignatures(resolver)
        self._prose = WrittenProse(resolver, self._signatures, spec.napoleon)
        self.problems: list[Problem] = []

    def operator(self, member: Member) -> Operator:
        name = member.dotted.rpartition(".")[2]
        suffix = ".apply" if self._is_autograd_class(member.targets[0]) else ""
        targets = self._distinct([self._as_called(target) for target in member.targets], name)
        prose = next(filter(None, (self._prose.of(target, name) for target in targets)), None)
        overloads = [
            replace(overload, condition=target.condition if len(targets) > 1 else "")
            for target in targets
            for overload in self._overloads(member, target, name + suffix, prose)
        ]
        first = targets[0]
        if isinstance(first, Outside) and overloads[0].signature_unknown:
            self._report_compiled(member, first)
        parameters = self._signatures.of(first, name)[-1].parameters
        itself = Wrapper(member.dotted + suffix, parameters)
        operator = operator_of(member.name, overloads, prose, itself, _location(first))
        return self._with_registration(operator, first)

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
            "is unknown. Declare it in a .pyi file, or name it in 'exclude'"
        )
        self.problems.append(Problem(function.at.location, message, "bad-export", member.name))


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
