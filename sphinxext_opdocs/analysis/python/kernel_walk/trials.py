"""Finding out, once for all operators, which of the code that they share is too long to follow.

A wrapper may compile its kernel on first use, search the machine for a toolkit, or compare each
argument with a type hint. Each walk would use up its steps there and learn nothing. So two kinds of
function are first tried by themselves, with made-up arguments:

- An *errand* is given nothing that comes from the operator's caller. If it is long, and returns no
  dtype or function, the walks treat it as code that they cannot look into, and go on behind it.
- A *wrapper* gets the caller's values only as ``*args`` and ``**kwargs``, so it does much the same
  for every operator. If its trial runs out of steps in some statement, the walks end there at once.

Either way a cell can only become unknown. A trial depends on no walk, so the order of the operators
does not matter.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping

from sphinxext_opdocs.analysis.kernels.dispatcher import Dispatcher
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.kernels.runs import TooManyRuns
from sphinxext_opdocs.analysis.kernels.values import (
    RUN_TIME,
    DtypeOf,
    Items,
    Tensor,
    Unknown,
    Value,
)
from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.kernel_walk import invocation, top_level, unknown_code
from sphinxext_opdocs.analysis.python.kernel_walk.project import Project
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Call,
    Function,
    Table,
    reachable,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import MAX_STEPS, Foresight, Walk
from sphinxext_opdocs.analysis.python.values import FunctionNode
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.memo import Memo

#: An errand is followed if it needs no more expressions than this, and no more steps in the sets.
_EXPRESSIONS_OF_ERRAND = 600
_SET_STEPS_OF_ERRAND = 1_000
#: The tensors that a wrapper is tried with.
_TENSORS = ("first", "second", "third")

StartWalk = Callable[[Project, Dispatcher, Foresight], Walk]


class Trials(Foresight):
    """The foresight of the walks of one project."""

    def __init__(self, project: Project, memo: Memo, start_walk: StartWalk) -> None:
        self._project = project
        self._start_walk = start_walk
        self._is_long = memo.cached(self._try_errand)
        self._may_return_much = memo.cached(self._try_for_result)
        self._end_of = memo.cached(self._try_wrapper)

    def is_left_out(self, walk: Walk, function: Function, call: Call) -> bool:
        if not self._is_long_errand(walk, function, call):
            return False
        return call.is_statement or not self._may_return_much(function.scope.file, function.node)

    def hopeless_statement(
        self, walk: Walk, function: Function, given: Mapping[str, Value]
    ) -> ast.stmt | None:
        declared = function.node.args
        named = (*declared.posonlyargs, *declared.args, *declared.kwonlyargs)
        if not declared.vararg or _concerns_caller(walk, *(given[one.arg] for one in named)):
            return None
        found: ast.stmt | None = self._end_of(function.scope.file, function.node)
        return found

    def _is_long_errand(self, walk: Walk, function: Function, call: Call) -> bool:
        if _concerns_caller(walk, *call.values, *function.held()):
            return False
        return bool(self._is_long(function.scope.file, function.node))

    def _try_errand(self, file: str, node: FunctionNode) -> bool:
        walk = self._short_walk(file, node, Foresight())
        _call_alone(walk, file, node, {})
        return walk.steps > MAX_STEPS

    def _try_for_result(self, file: str, node: FunctionNode) -> bool:
        """Whether a long errand may return a dtype or a function, which makes it worth following.

        It may only be long because of the errands that it calls, so the trial leaves those out.
        """
        inner = (part for part in ast.walk(node) if part is not node)
        if any(isinstance(part, (ast.FunctionDef, ast.ClassDef)) for part in inner):
            return True
        walk = self._short_walk(file, node, _LeavingOut(self._is_long_errand))
        result = _call_alone(walk, file, node, {})
        return walk.steps <= MAX_STEPS and unknown_code.concerns_dtypes(walk, result)

    def _try_wrapper(self, file: str, node: FunctionNode) -> ast.stmt | None:
        def is_left_out(walk: Walk, function: Function, call: Call) -> bool:
            # A wrapper that this one calls has its own trial.
            return bool(function.node.args.vararg) or self.is_left_out(walk, function, call)

        walk = self._walk(Paths(_TENSORS, Location(file, node.lineno)), _LeavingOut(is_left_out))
        tensors = (Tensor(DtypeOf(name), walk.device, frozenset([name])) for name in _TENSORS)
        given: dict[str, Value] = {}
        if node.args.vararg:
            given[node.args.vararg.arg] = Items(tuple(tensors))
        if node.args.kwarg:
            given[node.args.kwarg.arg] = walk.new_mutable("dict", Table())
        _call_alone(walk, file, node, given)
        return walk.last_statements.get(node) if walk.steps > MAX_STEPS else None

    def _short_walk(self, file: str, node: FunctionNode, foresight: Foresight) -> Walk:
        walk = self._walk(Paths((), Location(file, node.lineno)), foresight)
        walk.sets.limit_steps(_SET_STEPS_OF_ERRAND)
        walk.steps = MAX_STEPS - _EXPRESSIONS_OF_ERRAND
        return walk

    def _walk(self, paths: Paths, foresight: Foresight) -> Walk:
        dispatcher = Dispatcher(paths, "CUDA", kernels_of=lambda name: (), languages=())
        return self._start_walk(self._project, dispatcher, foresight)


class _LeavingOut(Foresight):
    """The foresight of a trial, which only leaves out some calls."""

    def __init__(self, test: Callable[[Walk, Function, Call], bool]) -> None:
        self._test = test

    def is_left_out(self, walk: Walk, function: Function, call: Call) -> bool:
        return self._test(walk, function, call)


def _call_alone(walk: Walk, file: str, node: FunctionNode, given: Mapping[str, Value]) -> Value:
    """Walk a function by itself. The machine decides all parameters that are not *given*."""
    around = top_level.functions_around(top_level.module_of(walk, file), node.lineno)
    scope = next(scope for found, scope in around if found is node)
    variables = {
        parameter.arg: given.get(parameter.arg, Unknown(RUN_TIME, identity=(object(),)))
        for parameter in syntax.parameters_of(node)
    }
    try:
        result = invocation.invoke(walk, Function(node, scope, {}), variables)
    except TooManyRuns:
        walk.steps, result = MAX_STEPS + 1, None
    walk.sets.allow_more_steps()
    return result


def _concerns_caller(walk: Walk, *values: Value) -> bool:
    """Whether a function could learn a dtype from *values*, or check a size or a flag."""
    for value in reachable(*values):
        is_chosen_by_caller = isinstance(value, Unknown) and value.doubt is None
        is_callers_list = isinstance(value, Items) and value.identity is not None
        if is_chosen_by_caller or is_callers_list:
            return True
    return unknown_code.concerns_dtypes(walk, *values) or bool(walk.paths.subjects(*values))
