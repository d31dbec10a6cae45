"""Reading the public callables of a module from its files, without importing it."""

from __future__ import annotations

import gc

from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.public_api.decorated import Decorators, decorated_members
from sphinxext_opdocs.analysis.python.public_api.layout import Layout
from sphinxext_opdocs.analysis.python.public_api.members import Member, Members
from sphinxext_opdocs.analysis.python.public_api.resolver import Resolver
from sphinxext_opdocs.analysis.python.public_api.targets import (
    Class,
)
from sphinxext_opdocs.model import Library, Problem
from sphinxext_opdocs.sources.python import PythonSpec
from sphinxext_opdocs.sources.python.kernel_rows import with_rows
from sphinxext_opdocs.sources.python.written_operators import OperatorMaker
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.recursion import deep_recursion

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
    maker = OperatorMaker(resolver, spec)
    operators = [maker.operator(member) for member in members]
    problems = list(dict.fromkeys([*resolver.problems, *problems, *maker.problems]))
    if not operators:
        raise _nothing_found(spec, resolver.layout, problems)
    definitions = [maker.running_def(member) for member in members]
    followed = [(one, *where) for one, where in zip(operators, definitions, strict=True) if where]
    by_name = {operator.name: operator for operator in operators}
    if followed:
        by_name.update((one.name, one) for one in with_rows(spec, modules, followed))
    return Library(namespace, tuple(by_name.values()), problems=tuple(problems))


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
