"""Which function handles which node of the tree."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from sphinxext_opdocs.analysis.kernels.runs import NO_RUNS, Runs, TooManyRuns
from sphinxext_opdocs.analysis.kernels.values import Unknown, Value
from sphinxext_opdocs.analysis.python.kernel_walk import (
    attributes,
    calls,
    checks,
    expressions,
    invocation,
    loops,
    operators,
    statements,
    top_level,
    unknown_code,
)
from sphinxext_opdocs.analysis.python.kernel_walk.project import GROUPING
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import Call, Excerpt, Imported
from sphinxext_opdocs.analysis.python.kernel_walk.walk import MAX_STEPS, Walk, quoted

_Handler = Callable[[Walk, Any], Value]


def _call(walk: Walk, node: ast.Call) -> Value:
    match node:
        case ast.Call(func=ast.Name(id="any" | "all" as name), args=[ast.GeneratorExp() as items]):
            if walk.value(node.func) == Imported(f"builtins.{name}"):
                return expressions.any_or_all(walk, items, is_any=name == "any")
    return calls.call_expression(walk, node)


_EXPRESSIONS: dict[type, _Handler] = {
    ast.Constant: expressions.constant,
    ast.Name: lambda walk, node: top_level.value_of(walk, node.id),
    ast.Attribute: expressions.attribute,
    ast.Subscript: expressions.subscript,
    ast.Slice: expressions.slice_,
    ast.Call: _call,
    ast.BinOp: expressions.binary,
    ast.UnaryOp: operators.unary,
    ast.BoolOp: operators.boolean_operation,
    ast.Compare: operators.comparison,
    ast.IfExp: expressions.conditional,
    ast.NamedExpr: expressions.named,
    ast.JoinedStr: expressions.formatted_string,
    ast.Lambda: invocation.define,
    ast.Dict: expressions.dictionary,
    **dict.fromkeys([ast.Tuple, ast.List, ast.Set], expressions.display),
    **dict.fromkeys(
        [ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp], expressions.comprehension
    ),
}
_STATEMENTS: dict[type, _Handler] = {
    ast.Expr: statements.expression_statement,
    ast.AugAssign: statements.augmented_assignment,
    ast.Delete: statements.delete,
    ast.Return: statements.return_statement,
    ast.If: statements.if_chain,
    ast.Match: statements.match_statement,
    ast.For: loops.for_loop,
    ast.While: loops.while_loop,
    ast.Assert: checks.assertion,
    ast.Raise: checks.raise_statement,
    ast.Try: checks.try_statement,
    ast.With: checks.with_statement,
    ast.Global: lambda walk, node: walk.frame.scope.global_names.update(node.names),
    **dict.fromkeys([ast.Assign, ast.AnnAssign], statements.assignment),
    **dict.fromkeys([ast.Break, ast.Continue], loops.jump),
    **dict.fromkeys([ast.Import, ast.ImportFrom], statements.import_statement),
    **dict.fromkeys([ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef], statements.definition),
    **dict.fromkeys([ast.Pass, ast.Nonlocal], lambda walk, node: None),
}


class Walker(Walk):
    """Walks the Python code that one operator reaches on one device."""

    def value(self, expression: ast.expr) -> Value:
        if not self.paths.alive:
            return None
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise TooManyRuns
        value = _EXPRESSIONS.get(type(expression), unknown_code.not_understood)(self, expression)
        if self.raised is not None:
            checks.decide_risks(self)
        return value

    def condition(self, expression: ast.expr) -> Runs:
        was_testing, self.is_testing = self.is_testing, True
        try:
            return operators.condition(self, expression) if self.paths.alive else NO_RUNS
        finally:
            self.is_testing = was_testing

    def run(self, statements: Sequence[ast.stmt]) -> None:
        scope = self.frame.scope
        for statement in statements:
            if not self.paths.alive:
                return
            if isinstance(scope, Excerpt) and scope.wanted is not None:
                self._run_if_wanted(scope, scope.wanted, statement)
            else:
                self._run(statement)

    def _run(self, statement: ast.stmt) -> None:
        self.reach(statement)
        if statement is self.frame.hopeless_statement:
            raise TooManyRuns
        if self.frame.function and self.steps <= MAX_STEPS:
            self.last_statements[self.frame.function.node] = statement
        _STATEMENTS.get(type(statement), unknown_code.not_understood)(self, statement)
        if self.raised is not None:
            checks.decide_risks(self)

    def _run_if_wanted(self, scope: Excerpt, wanted: frozenset[ast.stmt], node: ast.stmt) -> None:
        if node in wanted:
            scope.line = node.lineno
            is_run_whole = not isinstance(node, (*GROUPING, ast.Import, ast.ImportFrom))
            scope.wanted = None if is_run_whole else wanted
            self._run(node)
            scope.wanted = wanted
        elif self.raised is not None:
            # It is left out, but it may still be what sends the code to a handler.
            self.reach(node)
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                statements.may_fail_to_import(self, node)
            elif any(isinstance(one, (ast.Call, ast.Raise, ast.Assert)) for one in ast.walk(node)):
                doubt = self.paths.doubt("unknown-value", quoted(node))
                self.fail(None, self.paths.ask(Unknown(doubt, identity=node)))

    def assign(self, target: ast.expr, value: Value) -> None:
        statements.assign(self, target, value)

    def call(self, callee: Value, call: Call) -> Value:
        return calls.call_value(self, callee, call)

    def attribute(self, owner: Value, name: str) -> Value:
        return attributes.attribute(self, owner, name)

    def binary(self, operator: ast.operator, left: Value, right: Value) -> Value:
        return operators.binary(self, operator, left, right)
