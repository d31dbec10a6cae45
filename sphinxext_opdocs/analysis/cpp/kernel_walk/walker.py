"""Which function handles which node of the tree, and how a kernel is entered."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sphinxext_opdocs.analysis.cpp.kernel_walk import (
    calls,
    expressions,
    loops,
    names,
    operators,
    statements,
    types,
    unknown_code,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Argument, Call, FunctionName
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context, Declarations
from sphinxext_opdocs.analysis.cpp.kernel_walk.summaries import Summaries
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Frame, IsPlain, Walk
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.expression_parser import expression_of
from sphinxext_opdocs.analysis.cpp.syntax.groups import grouped
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.analysis.kernels.dispatcher import Dispatcher
from sphinxext_opdocs.analysis.kernels.values import Unknown, Value
from sphinxext_opdocs.analysis.registry import Kernel

_Handler = Callable[[Walk, Any], Value]

_EXPRESSIONS: dict[type, _Handler] = {
    tree.Literal: lambda walk, node: node.value,
    tree.BuildConstant: expressions.build_constant,
    tree.Name: names.value_of,
    tree.Type: types.evaluate,
    tree.Decltype: types.decltype,
    tree.Call: expressions.value_of_place,
    tree.Member: expressions.value_of_place,
    tree.Subscript: expressions.value_of_place,
    tree.Conditional: expressions.value_of_place,
    tree.Unary: expressions.unary,
    tree.Binary: operators.binary,
    tree.Assignment: expressions.assignment,
    tree.Fold: operators.fold,
    tree.Cast: expressions.cast,
    tree.Braces: expressions.braces,
    tree.Lambda: expressions.closure,
    tree.Unreadable: unknown_code.unreadable,
}
_STATEMENTS: dict[type, _Handler] = {
    tree.Variable: statements.variable,
    tree.Alias: statements.alias,
    tree.Class: statements.local_type,
    tree.Enum: statements.local_type,
    tree.Block: lambda walk, node: statements.run_block(walk, node.body),
    tree.Sequence: lambda walk, node: statements.run_all(walk, node.statements),
    tree.Guarded: statements.guarded,
    tree.If: statements.if_chain,
    tree.Switch: statements.switch,
    tree.Jump: statements.jump,
    tree.Try: statements.try_block,
    tree.Loop: loops.loop,
    tree.RangeLoop: loops.range_loop,
}


class Walker(Walk):
    """Walks one operator for one device."""

    def __init__(
        self,
        declarations: Declarations,
        is_plain: IsPlain,
        dispatcher: Dispatcher,
        summaries: Summaries,
    ) -> None:
        super().__init__(declarations, is_plain, dispatcher)
        self._summaries = summaries

    def value(self, expression: tree.Node) -> Value:
        self.steps += 1
        handler = _EXPRESSIONS.get(type(expression), _misplaced)
        return handler(self, expression)

    def argument(self, expression: tree.Node) -> Argument:
        return expressions.argument(self, expression)

    def run(self, statement: tree.Node) -> None:
        self.statement = statement
        if handler := _STATEMENTS.get(type(statement)):
            handler(self, statement)
        elif isinstance(statement, tree.Name) and not names.place_of(self, statement):
            # A macro that could not be expanded.
            calls.call_value(
                self, self.value(statement), Call(statement.last, (), [], is_statement=True)
            )
        else:
            self.value(statement)

    def call(self, callee: Value, call: Call) -> Value:
        return calls.call_value(self, callee, call)

    def call_function(self, function: FunctionName, call: Call) -> Value:
        return self._summaries.call(self, function, call)

    def converted(self, value: Value, type_: tree.Type | None) -> Value:
        return types.converted(self, value, type_)

    def call_operator(self, name: str, arguments: list[Argument]) -> Value:
        namespace, _, short_name = name.partition(".")[0].partition("::")
        call = Call(short_name, (), arguments)
        if namespace == "aten":
            return calls.call_library(self, ("at",), call)
        return self.dispatcher.call(name, call.values)

    def call_kernel(self, kernel: Kernel, values: list[Value]) -> Value:
        return self.call_registered(kernel.function, list(map(Argument, values)))

    def call_registered(self, tokens: list[Token], arguments: list[Argument]) -> Value:
        """Call the function that a registration names, from the line of that registration."""
        paths = self.paths
        paths.place = tokens[0].location
        file = paths.place.file
        context = Context(file, self.declarations.scopes_at(paths.place))
        with self.inside(Frame(context, file, is_registration=True)):
            function = self.value(expression_of(grouped(tokens).items, paths.place))
            name = spelled(tokens) if tokens[0].text != "[" else ""
            if isinstance(function, Unknown):
                function = Unknown(paths.doubt("no-definition", name))
            return calls.call_value(self, function, Call(name, (), arguments))


def _misplaced(walk: Walk, node: tree.Node) -> Value:
    """A node that makes no sense here, such as a ``case`` inside another case's block."""
    paths = walk.paths
    unknown = Unknown(paths.doubt("unreadable"), frozenset(paths.dtype_variables))
    paths.may_fail(paths.doubt("unreadable"), unknown.subjects)
    return unknown
