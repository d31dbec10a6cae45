"""Parsing the statements of a block."""

from __future__ import annotations

from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.conditional_code import stretches_of
from sphinxext_opdocs.analysis.cpp.syntax.cursor import END, ParseError, split
from sphinxext_opdocs.analysis.cpp.syntax.declaration_parser import DeclarationParser
from sphinxext_opdocs.analysis.cpp.syntax.expression_parser import expression_of, is_macro_name
from sphinxext_opdocs.analysis.cpp.syntax.groups import Group, Items, is_group
from sphinxext_opdocs.analysis.cpp.syntax.tree import Node

_NOTHING = tree.Sequence([])
_TRUE = tree.Literal(True)


def statements_in(block: Group) -> list[Node]:
    statements: list[Node] = []
    for stretch in stretches_of(block):
        if not stretch.is_readable:
            statements.append(tree.Unreadable(stretch.items, stretch.place))
            continue
        parser = _StatementParser(stretch.items, stretch.place)
        while parser.peek() != END:
            statement = parser.statement()
            if stretch.guards:
                statement = tree.Guarded(stretch.guards, statement, parser.place)
            statements.append(statement)
    return statements


class _StatementParser(DeclarationParser):
    def statement(self) -> Node:
        start = self.index
        try:
            return self._statement()
        except ParseError:
            self.index = start
            while self.take() not in (END, ";"):
                pass
            return tree.Unreadable(self.items[start : self.index], self.place)

    def _statement(self) -> Node:
        if body := self.accept_group("{"):
            return tree.Block(body)
        start = self.index
        match self.take():
            case ";":
                return _NOTHING
            case "if":
                return self._if()
            case "for":
                return self._for(start)
            case "while":
                return self._while(start)
            case "do":
                return self._do(start)
            case "switch":
                head = self.expect_group("(")
                setup, subject = _head(head)
                return tree.Switch(setup, subject, self.expect_group("{"), head.place)
            case "case":
                label = tree.Label(expression_of(self.take_until(":"), self.place))
                self.expect(":")
                return label
            case "default":
                self.expect(":")
                return tree.Label(None)
            case "@" if self.accept("autoreleasepool"):  # of Objective-C
                return tree.Block(self.expect_group("{"))
            case "try":
                return self._try()
            case "return" | "break" | "continue" as keyword:
                items = self.take_until(";")
                self.accept(";")
                return tree.Jump(str(keyword), expression_of(items, self.place) if items else None)
            case "static_assert" | "namespace":  # neither does anything when the code runs
                self.take_until(";")
                return _NOTHING
        self.index = start
        if self.peek_name() and self.peek(1) == ":":  # the label of a `goto`
            self.index += 2
            return _NOTHING
        return self._ended(self.simple_statement())

    def simple_statement(self) -> Node:
        """A declaration or an expression, without the semicolon."""
        declarations = self.type_declarations()
        if declarations is None:
            if not self.starts_variable():
                return self.expression()
            declarations = list(self.variables())
        return declarations[0] if len(declarations) == 1 else tree.Sequence(list(declarations))

    def _ended(self, statement: Node) -> Node:
        """Take the semicolon, which the use of a macro may lack."""
        if self.accept(";") or self.peek() == END:
            return statement
        name = statement.callee if isinstance(statement, tree.Call) else statement
        if not isinstance(name, tree.Name) or not is_macro_name(name.last):
            raise ParseError
        if is_group(self.peek(), "{") and "CHECK" not in name.last:
            # The macro may be a loop or a condition, which decides whether the block runs.
            return tree.If(None, statement, self.statement(), None, self.place)
        return statement

    def _if(self) -> Node:
        """A chain of ``else if`` is taken in a loop, since it may be hundreds long."""
        chain: list[tree.If] = []
        while True:
            self.accept("constexpr")
            head = self.expect_group("(")
            setup, condition = _head(head)
            link = tree.If(setup, condition, self.statement(), None, head.place)
            if chain:
                chain[-1].if_false = link
            chain.append(link)
            if not self.accept("else"):
                return chain[0]
            if not self.accept("if"):
                link.if_false = self.statement()
                return chain[0]

    def _for(self, start: int) -> Node:
        head = self.expect_group("(")
        body = self.statement()
        items = self.items[start : self.index]
        parts = split(head.items, ";")
        if len(parts) == 3:
            setup, condition, step = parts
            return tree.Loop(
                _simple(setup, head),
                expression_of(condition, head.place) if condition else _TRUE,
                _simple(step, head),
                body,
                tests_first=True,
                items=items,
                place=head.place,
            )
        parser = DeclarationParser(head.items, head.place)
        variable = parser.declarator(parser.type_after_macros())
        parser.expect(":")
        collection = expression_of(head.items[parser.index :], head.place)
        return tree.RangeLoop(variable, collection, body, items, head.place)

    def _while(self, start: int) -> Node:
        head = self.expect_group("(")
        condition, body = expression_of(head.items, head.place), self.statement()
        items = self.items[start : self.index]
        return tree.Loop(None, condition, None, body, True, items, head.place)

    def _do(self, start: int) -> Node:
        body = self.statement()
        self.expect("while")
        head = self.expect_group("(")
        self.accept(";")
        condition, items = expression_of(head.items, head.place), self.items[start : self.index]
        return tree.Loop(None, condition, None, body, False, items, head.place)

    def _try(self) -> Node:
        statement = tree.Try(self.expect_group("{"), [])
        while self.accept("catch"):
            caught = self.expect_group("(")
            parser = DeclarationParser(caught.items, caught.place)
            parameter = None
            if caught.items != ["..."]:
                parameter = tree.Parameter(parser.type(), parser.peek_name())
            statement.handlers.append(tree.Handler(parameter, self.expect_group("{")))
        return statement


def _simple(items: Items, head: Group) -> Node | None:
    if not items:
        return None
    parser = _StatementParser(items, head.place)
    statement = parser.simple_statement()
    if parser.peek() != END:
        raise ParseError
    return statement


def _head(head: Group) -> tuple[Node | None, Node]:
    """The setup and the value in the parentheses of an ``if`` or a ``switch``."""
    *setup, tested = split(head.items, ";") or [[]]
    if setup:
        return _simple(setup[0], head), expression_of(tested, head.place)
    if "=" in tested and isinstance(declared := _simple(tested, head), tree.Variable):
        return declared, tree.Name((tree.NamePart(declared.name),))
    return None, expression_of(tested, head.place)
