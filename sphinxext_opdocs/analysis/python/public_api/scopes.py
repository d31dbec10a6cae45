"""The statements that bind each name in a module, class or function, and which of them count."""

from __future__ import annotations

import ast
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.model import Location

Definition = ast.FunctionDef | ast.AsyncFunctionDef
#: A name is defined by ``def`` or ``class``, and changed by ``+=`` or a method such as ``extend``.
#: It is declared by an annotation without a value.
How = Literal["defined", "assigned", "imported", "changed", "declared", "deleted"]

_CHANGING_METHODS = ("append", "extend", "insert", "remove", "pop", "clear", "update", "add")
_COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Branch(NamedTuple):
    """One of the two ways through an ``if``, a ``try`` or a loop."""

    statement: ast.AST
    #: The first way is the body. The second is the ``else`` of an ``if``, or the ``except``.
    is_first: bool

    @property
    def other(self) -> Branch:
        return Branch(self.statement, not self.is_first)


@dataclass(frozen=True, eq=False)
class Binding:
    """A statement's effect on one name. It also serves as the place where names are looked up."""

    scope: Scope
    name: str
    how: How
    statement: ast.stmt
    #: Counts up through the scope.
    position: int
    #: The branches that it stands in, the outermost first.
    branches: tuple[Branch, ...]
    #: What is assigned. None for the variable of a ``for`` or a ``with``.
    value: ast.expr | None = None
    #: For an import, the module's full name, and the name taken from it if there is one.
    module: str = ""
    attribute: str = ""
    #: The string that stands directly under an assignment.
    docstring: str = ""

    @property
    def location(self) -> Location:
        return Location(self.scope.file, self.statement.lineno)

    @property
    def condition(self) -> str:
        """The conditions of the ``if`` statements around it, as Python."""
        tests = [
            statement.test if is_first else _negated(statement.test)
            for statement, is_first in self.branches
            if isinstance(statement, ast.If)
        ]
        return ast.unparse(ast.BoolOp(ast.And(), tests)) if tests else ""


@dataclass(eq=False)
class Scope:
    """The body of a module, a class or a function."""

    file: str
    module: str
    #: The package that relative imports start from.
    package: str
    #: For a class or a function, its definition, where the names that it lacks are looked up.
    outer: Binding | None = None
    is_function: bool = False
    #: For a function, what each parameter may be in the call that is being followed.
    arguments: dict[str, Any] = field(default_factory=dict)
    history: dict[str, list[Binding]] = field(default_factory=dict)
    #: The bindings under ``if TYPE_CHECKING``, which never run.
    typing_only: dict[str, list[Binding]] = field(default_factory=dict)
    #: The star imports from modules whose names are not known.
    open_stars: list[Binding] = field(default_factory=list)
    #: For a function, its ``return`` statements.
    returns: list[Binding] = field(default_factory=list)

    def inner(self, definition: Binding, *, is_function: bool) -> Scope:
        return Scope(self.file, self.module, self.package, definition, is_function)

    def visible(self, name: str, at: Binding | None = None) -> list[Binding]:
        """Return the bindings that *name* may have just before *at*, or else at the scope's end.

        They are in the order of the file. A binding is left out if later ones replace it on every
        way through the branches.
        """
        found = []
        replaced: set[tuple[Branch, ...]] = set()
        for binding in self.earlier(name, at):
            if _lies_in(binding.branches, replaced):
                continue
            found.append(binding)
            if binding.how not in ("changed", "declared"):
                _add_branch(replaced, binding.branches)
            if at and _lies_in(at.branches, replaced):
                break
        return [binding for binding in reversed(found) if binding.how != "deleted"]

    def earlier(self, name: str, at: Binding | None) -> Iterator[Binding]:
        """Yield the bindings of *name* that may have run before *at*, the latest first."""
        for binding in reversed(self.history.get(name, ())):
            if at is None or _may_precede(binding, at):
                yield binding


def _may_precede(first: Binding, second: Binding) -> bool:
    is_elsewhere = any(branch.other in second.branches for branch in first.branches)
    return first.position < second.position and not is_elsewhere


def _lies_in(branches: tuple[Branch, ...], outer: set[tuple[Branch, ...]]) -> bool:
    return any(branches[:depth] in outer for depth in range(len(branches) + 1))


def _add_branch(covered: set[tuple[Branch, ...]], branches: tuple[Branch, ...]) -> None:
    """When both ways through a statement are covered, so is the block that it stands in."""
    while branches and (*branches[:-1], branches[-1].other) in covered:
        branches = branches[:-1]
    covered.add(branches)


class ScopeFiller:
    """Records the bindings of a body in its scope.

    *star_names* gives the names that a star import of a module brings, or None if it does not know.
    """

    def __init__(self, scope: Scope, star_names: Callable[[str], Sequence[str] | None]) -> None:
        self._scope = scope
        self._star_names = star_names
        self._position = 0
        self._branches: tuple[Branch, ...] = ()
        self._is_typing_only = False

    def fill(self, body: Sequence[ast.stmt]) -> None:
        for index, statement in enumerate(body):
            self._position += 1
            self._statement(statement, _string_in(body[index + 1 : index + 2]))

    def _statement(self, statement: ast.stmt, docstring: str) -> None:
        match statement:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                self._bind(name, "defined", statement)
            case ast.ClassDef(name=name):
                self._bind(name, "defined", statement)
            case ast.Import(names=aliases):
                for alias in aliases:
                    name = alias.asname or alias.name.partition(".")[0]
                    module = alias.name if alias.asname else name
                    self._bind(name, "imported", statement, module=module)
            case ast.ImportFrom():
                self._import_from(statement)
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    self._assign(target, value, statement, docstring)
            case ast.AnnAssign(target=ast.Name(id=name), value=None):
                self._bind(name, "declared", statement)
            case ast.AnnAssign(target=target, value=value):
                self._assign(target, value, statement, docstring)
            case ast.AugAssign(target=target):
                self._bind(ast.unparse(target), "changed", statement)
            case ast.Expr(value=ast.Call() as call):
                self._call(call, statement)
            case ast.Delete(targets=targets):
                for target in targets:
                    self._bind(ast.unparse(target), "deleted", statement)
            case ast.Return(value=value):
                self._scope.returns.append(self._binding("", "assigned", statement, value=value))
            case _:
                self._compound(statement)

    def _call(self, call: ast.Call, statement: ast.stmt) -> None:
        match syntax.chain_of(call.func), call.args:
            case [name, method], _ if method in _CHANGING_METHODS:
                self._bind(name, "changed", statement)
            case [*_, "update_wrapper"], [ast.Name(id=wrapper), wrapped]:
                docstring = ast.Attribute(wrapped, "__doc__", ast.Load())
                self._bind(f"{wrapper}.__doc__", "assigned", statement, value=docstring)

    def _compound(self, statement: ast.stmt) -> None:
        first, second = Branch(statement, True), Branch(statement, False)
        match statement:
            case ast.If():
                self._if(statement)
            case ast.For(target=target, body=body, orelse=orelse):
                self._assign(target, None, statement)
                self._branch(first, [*body, *orelse])
            case ast.While(body=body, orelse=orelse):
                self._branch(first, [*body, *orelse])
            case ast.With(items=items, body=body):
                for variable in filter(None, (item.optional_vars for item in items)):
                    self._assign(variable, None, statement)
                self.fill(body)
            case ast.Match(cases=cases):
                for case in cases:
                    self._branch(Branch(case, True), case.body)
            case _ if hasattr(statement, "handlers"):  # a `try`, with `except` or `except*`
                attempt: Any = statement
                self._branch(first, [*attempt.body, *attempt.orelse])
                for handler in attempt.handlers:
                    self._branch(second, handler.body)
                self.fill(attempt.finalbody)

    def _if(self, statement: ast.If) -> None:
        test, body, orelse = statement.test, statement.body, statement.orelse
        if _is_type_checking(_negated(test)):
            test, body, orelse = _negated(test), orelse, body
        if _is_type_checking(test):
            was_typing_only, self._is_typing_only = self._is_typing_only, True
            self.fill(body)
            self._is_typing_only = was_typing_only
            self.fill(orelse)
        elif (answer := _decided(test)) is not None:
            self.fill(body if answer else orelse)
        else:
            self._branch(Branch(statement, True), body)
            self._branch(Branch(statement, False), orelse)

    def _branch(self, branch: Branch, body: Sequence[ast.stmt]) -> None:
        self._branches = (*self._branches, branch)
        self.fill(body)
        self._branches = self._branches[:-1]

    def _import_from(self, statement: ast.ImportFrom) -> None:
        module = absolute_name(statement.module or "", statement.level, self._scope.package)
        for alias in statement.names:
            if alias.name != "*":
                name = alias.asname or alias.name
                self._bind(name, "imported", statement, module=module, attribute=alias.name)
                continue
            names = self._star_names(module)
            if names is None:
                star = self._binding("*", "imported", statement, module=module)
                self._scope.open_stars.append(star)
            for name in names or ():
                self._bind(name, "imported", statement, module=module, attribute=name)

    def _assign(
        self, target: ast.expr, value: ast.expr | None, statement: ast.stmt, docstring: str = ""
    ) -> None:
        match target:
            case ast.Name() | ast.Attribute(attr="__doc__"):
                name = ast.unparse(target)
                self._bind(name, "assigned", statement, value=value, docstring=docstring)
            case ast.Subscript(value=ast.Name(id=name)):
                self._bind(name, "changed", statement)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                for index, part in enumerate(parts):
                    self._assign(part, value and _item(value, index, len(parts)), statement)

    def _bind(self, name: str, how: How, statement: ast.stmt, **details: Any) -> None:
        table = self._scope.typing_only if self._is_typing_only else self._scope.history
        table.setdefault(name, []).append(self._binding(name, how, statement, **details))

    def _binding(self, name: str, how: How, statement: ast.stmt, **details: Any) -> Binding:
        return Binding(self._scope, name, how, statement, self._position, self._branches, **details)


def absolute_name(module: str, level: int, package: str) -> str:
    """Return the full name of *module*, which is imported with *level* dots inside *package*."""
    if not level:
        return module
    parts = package.split(".")
    return ".".join(filter(None, [*parts[: max(len(parts) - level + 1, 0)], module]))


def _item(sequence: ast.expr, index: int, count: int) -> ast.expr:
    """Return the expression for one of the *count* values that *sequence* is unpacked into."""
    if isinstance(sequence, (ast.Tuple, ast.List)) and len(sequence.elts) == count:
        return sequence.elts[index]
    return ast.Subscript(sequence, ast.Constant(index), ast.Load())


def _string_in(statements: Sequence[ast.stmt]) -> str:
    match statements:
        case [ast.Expr(value=ast.Constant(value=str(text)))]:
            return text
    return ""


def _is_type_checking(test: ast.expr) -> bool:
    return syntax.chain_of(test)[-1] == "TYPE_CHECKING"


def _decided(test: ast.expr) -> bool | None:
    """Return the value of a condition that is the same whenever this Python imports the module."""
    match test:
        case ast.Constant(value=value):
            return bool(value)
        case ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()], comparators=[other]):
            return False if ast.unparse(other) == "'__main__'" else None
        case ast.Compare(left=left, ops=[comparison], comparators=[ast.Tuple(elts=parts)]):
            numbers = [part.value for part in parts if isinstance(part, ast.Constant)]
            compare = _COMPARISONS.get(type(comparison))
            is_version = len(numbers) == len(parts) <= 3 and all(type(n) is int for n in numbers)
            if compare and is_version and ast.unparse(left) == "sys.version_info":
                return bool(compare(sys.version_info, tuple(numbers)))
    return None


def _negated(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return test.operand
    return ast.UnaryOp(ast.Not(), test)
