"""Python as one of the dispatcher's languages: from a reference to the walk of its function."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels.dispatcher import CallKernel, Dispatcher
from sphinxext_opdocs.analysis.kernels.paths import Risk
from sphinxext_opdocs.analysis.kernels.runs import NO_RUNS
from sphinxext_opdocs.analysis.kernels.values import NOTHING, Unknown, Value
from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.function_reference import (
    FunctionReference,
    ImportedReference,
    PublicReference,
)
from sphinxext_opdocs.analysis.python.kernel_walk import (
    calls,
    comparisons,
    invocation,
    registered_calls,
    top_level,
)
from sphinxext_opdocs.analysis.python.kernel_walk.project import Project
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Call,
    Function,
    Imported,
    Scope,
    TritonKernel,
)
from sphinxext_opdocs.analysis.python.kernel_walk.trials import Trials
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Frame, Walk, quoted
from sphinxext_opdocs.analysis.python.kernel_walk.walker import Walker
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.registry import Kernel, Registry
from sphinxext_opdocs.support.memo import Memo


class PythonLanguage:
    def __init__(self, modules: Modules, memo: Memo, operators: Registry, bound: Registry) -> None:
        """Python code may call the *operators*, and the C++ functions that are *bound*."""
        self._project = Project(modules, memo, operators.definitions, bound.definitions)
        self._trials = Trials(self._project, memo, Walker)
        #: The kernels that the dispatcher needs to have for the calls of bound functions.
        self.bound_kernels = bound.renamed(registered_calls.binding_namespace).kernels

    def knows(self, kernel: Kernel) -> bool:
        return kernel.python_function is not None

    def start(self, dispatcher: Dispatcher) -> CallKernel:
        return partial(_call_kernel, Walker(self._project, dispatcher, self._trials))


def _call_kernel(walk: Walk, kernel: Kernel, values: list[Value]) -> Value:
    paths, reference = walk.paths, kernel.python_function
    paths.place = kernel.location or paths.place
    if isinstance(reference, PublicReference):
        result = _call_public(walk, reference, values)
    else:
        function = _resolved(walk, reference)
        result = walk.call(function, _call_by_dispatcher(walk, kernel, function, values))
    if len(walk.dispatcher.running) == 1 and _is_for_another_device(walk):
        paths.alive = NO_RUNS
    return comparisons.plain(walk, result) if paths.alive else None


def _is_for_another_device(walk: Walk) -> bool:
    """Whether each run has come to code for a GPU, or has got round it only through a doubt."""
    paths, sets = walk.paths, walk.sets
    others = paths.alive
    for mark, runs in paths.marks.items():
        if isinstance(mark, Risk) and mark.doubt.cause == "other-device":
            others = sets.without(others, runs)
    has_met_such_code = walk.has_failed_launch or others != paths.alive
    is_on_cpu = walk.device.name == "cpu"
    return is_on_cpu and has_met_such_code and not sets.for_all(others, paths.doubts, {})


def _call_by_dispatcher(walk: Walk, kernel: Kernel, function: Value, values: list[Value]) -> Call:
    """The dispatcher passes an argument by keyword if the schema makes it keyword-only."""
    name, _, overload_name = kernel.full_name.partition(".")
    overloads = walk.project.overloads_of(f"{kernel.namespace}::{name}")
    arguments = next((one.arguments for one in overloads if one.name == overload_name), ())
    if len(arguments) != len(values):
        return Call(name, tuple(values), {})
    walk.never_none.update(
        one.name
        for one in arguments
        if not one.parsed_type.is_optional and _is_own(one.name, values)
    )
    given = list(zip(arguments, values, strict=True))
    keywords = {argument.name: value for argument, value in given if argument.keyword_only}
    positional = tuple(value for argument, value in given if not argument.keyword_only)
    return Call(name, positional, keywords)


def _is_own(name: str, values: list[Value]) -> bool:
    """Whether the argument is still the one that the operator's caller has passed."""
    return any(isinstance(value, Unknown) and value.identity == name for value in values)


def _resolved(walk: Walk, reference: Hashable) -> Value:
    if isinstance(reference, ImportedReference):
        if not reference.dotted:
            return walk.paths.unknown("unknown-value", "the registered function")
        return Imported(reference.dotted)
    if not isinstance(reference, FunctionReference):
        return NOTHING if reference is None else reference
    for node, scope in top_level.functions_around(
        top_level.module_of(walk, reference.file), reference.line
    ):
        if (node.lineno, node.col_offset) == (reference.line, reference.column):
            captured = {name: _resolved(walk, held) for name, held in reference.captured}
            closure = Scope(scope.file, scope)
            with walk.inside(Frame(closure)):
                closure.names = frozenset(captured)
                for name, value in captured.items():
                    top_level.bind(walk, name, value)
                return _with_safe_defaults(walk, invocation.define(walk, node))
    return walk.paths.unknown("no-definition")


def _with_safe_defaults(walk: Walk, function: Function) -> Function:
    """In ``def kernel(x, dtype=dtype)``, a variable may have changed since the ``def`` ran."""
    for name, default in syntax.default_nodes(function.node).items():
        if function.node.col_offset and any(
            isinstance(one, ast.Name) and one.id != "torch" for one in ast.walk(default)
        ):
            function.defaults[name] = walk.paths.unknown("unknown-value", quoted(default))
    return function


def _call_public(walk: Walk, reference: PublicReference, values: list[Value]) -> Value:
    paths = walk.paths
    module = top_level.module_of(walk, reference.file)
    around = top_level.functions_around(module, reference.line)
    node, scope = next((one for one in around if one[0].lineno == reference.line), (None, module))
    if not isinstance(node, ast.FunctionDef):
        return walk.doubtful("no-definition", "", *values)
    given = dict(zip(reference.parameters, values, strict=True))
    for parameter in syntax.parameters_of(node):
        name = parameter.arg
        takes_none = may_be_none(node, name)
        if name in reference.untyped:
            given[name] = _anything(walk, name, takes_none)
        elif not takes_none and not _is_annotated_optional(parameter):
            walk.never_none.add(name)

    positional = [one.arg for one in (*node.args.posonlyargs, *node.args.args) if one.arg in given]
    keywords = {name: value for name, value in given.items() if name not in positional}
    call = Call(node.name, tuple(given[name] for name in positional), keywords)
    with walk.inside(Frame(Scope(scope.file, scope))):
        walk.reach(node)
        if reference.owner:
            owner = top_level.value_of(walk, reference.owner)
            return walk.call(
                walk.attribute(owner, "apply" if node.name == "forward" else node.name), call
            )
        # What a decorator does on import has worked, so only its result counts.
        with top_level.apart_from_the_kernel(walk):
            function = _decorated_later(walk, node) or calls.decorated(
                walk, node, invocation.define(walk, node)
            )
        if isinstance(function, TritonKernel):
            function = replace(function, has_grid=True)
        return walk.call(function or paths.unknown("unknown-value", node.name), call)


def _decorated_later(walk: Walk, node: ast.FunctionDef) -> TritonKernel | None:
    """The kernel that a statement such as ``blur = triton.jit(blur)`` has made of a function."""
    final = None if node.decorator_list else top_level.looked_up(walk, node.name)
    return final if isinstance(final, TritonKernel) and final.function.node is node else None


def may_be_none(function: ast.FunctionDef, parameter: str) -> bool:
    """Whether the parameter's default is None, or the function asks whether it is None."""
    default = syntax.default_nodes(function).get(parameter)
    if default is not None and quoted(default) == "None":
        return True
    tests = (f"{parameter} is None", f"{parameter} is not None")
    return any(
        isinstance(node, ast.Compare) and quoted(node) in tests for node in ast.walk(function)
    )


def _anything(walk: Walk, name: str, takes_none: bool) -> Value:
    """The value of a parameter that may be a tensor, a number or an object."""
    paths = walk.paths
    walk.never_none.add(name)
    unknown = replace(paths.unknown("unknown-value", name), identity=name)
    is_none = paths.ask(Unknown(identity=("is left out", name))) if takes_none else NO_RUNS
    return paths.either_way(is_none, lambda: NOTHING, lambda: unknown)


def _is_annotated_optional(parameter: ast.arg) -> bool:
    text = ast.unparse(parameter.annotation) if parameter.annotation else ""
    return "None" in text or "Optional" in text
