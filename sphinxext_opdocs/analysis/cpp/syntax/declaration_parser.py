"""Parsing declarations: variables, aliases, functions, classes and enums."""

from __future__ import annotations

from collections.abc import Iterator

from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.cursor import END, ParseError, split, template_end
from sphinxext_opdocs.analysis.cpp.syntax.expression_parser import (
    ExpressionParser,
    expression_of,
    is_macro_name,
    parameters_of,
    whole,
)
from sphinxext_opdocs.analysis.cpp.syntax.groups import NO_RETURN, Group, Items, all_words, is_group
from sphinxext_opdocs.analysis.cpp.syntax.tree import Declaration, Node
from sphinxext_opdocs.model import Location

_ACCESS = ("public", "private", "protected")
_CLASS_KEYWORDS = ("struct", "class", "union")
_START_A_DECLARATION = ("template", "using", "namespace", "inline", "static", *_CLASS_KEYWORDS)
_AFTER_VARIABLE = (END, "=", ";", ",")


class DeclarationParser(ExpressionParser):
    def outer_declarations(self) -> list[Declaration]:
        """One declaration in a namespace or a class, where it may be a function or a template."""
        start = self.index
        template = None
        while self.accept("template"):
            end = template_end(self.items, self.index, in_type=True)
            if end is None:
                raise ParseError  # an explicit instantiation, which declares nothing new
            template = parameters_of(self.items[self.index + 1 : end - 1], self.place)
            self.index = end
        declarations = self.type_declarations()
        if declarations is None:
            function = self._function(start)
            declarations = [function] if function else list(self.variables())
        for declaration in declarations:
            declaration.template = template
        return declarations

    def is_at_whole_macro(self) -> bool:
        """Whether a macro comes next that is a statement by itself, without a semicolon."""
        if not is_macro_name(self.peek_name()) or not is_group(self.peek(1), "("):
            return False
        is_before_macro = is_macro_name(self.peek_name(2)) and is_group(self.peek(3), "(")
        return is_before_macro or self.peek(2) in _START_A_DECLARATION

    def type_declarations(self) -> list[Declaration] | None:
        """An alias, a class or an enum, or None if something else comes next."""
        if self.accept("using"):
            return self._using()
        if self.accept("typedef"):
            return self._typedef()
        if self.peek() in (*_CLASS_KEYWORDS, "enum") and self._has_braces_ahead():
            return [self._enum() if self.accept("enum") else self._class()]
        return None

    def _has_braces_ahead(self) -> bool:
        start = self.index
        while isinstance(self.peek(), str) and self.peek() not in (END, ";", "="):
            self.index = template_end(self.items, self.index, in_type=True) or self.index + 1
        has_braces = is_group(self.peek(), "{")
        self.index = start
        return has_braces

    def _using(self) -> list[Declaration]:
        if self.peek() == "namespace":
            self.take_until(";")
            return []
        name = self.name(in_type=True)
        if not self.accept("="):
            return [tree.Alias(name.last, tree.Type(name))]
        items = self.take_until(";")
        target = whole(items, self.place, ExpressionParser.type)
        return [tree.Alias(name.last, target or tree.Unreadable(items, self.place))]

    def _typedef(self) -> list[Declaration]:
        declared = self.type_declarations()
        if declared:  # typedef struct { ... } name;
            declared[0].name = self.expect_name()
            return declared
        target = self.type()
        return [tree.Alias(self.expect_name(), target)]

    def _class(self) -> tree.Class:
        self.take()
        while is_macro_name(self.peek_name()) and self.peek_name(1):
            self.take()
        name = self.name(in_type=True).parts[-1] if self.peek_name() else tree.NamePart("")
        self.accept("final")
        bases = []
        while self.accept(":") or self.accept(","):
            while self.peek() in (*_ACCESS, "virtual"):
                self.take()
            bases.append(self.type())
        return tree.Class(name.text, bases, self.expect_group("{"), specialised_for=name.arguments)

    def _enum(self) -> tree.Enum:
        is_scoped = self.accept("class") or self.accept("struct")
        name = self.expect_name() if self.peek_name() else ""
        if self.accept(":"):
            self.type()
        body = self.expect_group("{")
        if body.guards:
            raise ParseError  # the constants' values depend on the build
        constants = [
            (str(part[0]), expression_of(part[2:], body.place) if part[2:] else None)
            for part in split(body.items)
            if part
        ]
        return tree.Enum(name, constants, is_scoped)

    # Variables

    def starts_variable(self) -> bool:
        """Whether a type and a name come next. As in C++, ``a * b;`` is a declaration."""
        start, place = self.index, self.place
        try:
            type_ = self.type_after_macros()
            if type_.name == "auto" and is_group(self.peek(), "["):
                return True
            if self._function_pointer():
                return self.peek() in ("=", ";")
            self.name_part()
            following = self.peek()
            return following in (*_AFTER_VARIABLE, ":") or isinstance(following, Group)
        except ParseError:
            return False
        finally:
            self.index, self.place = start, place

    def variables(self) -> Iterator[tree.Variable]:
        start = self.index
        type_ = self.type_after_macros()
        is_static = "static" in self.items[start : self.index]
        while True:
            variable = self.declarator(type_)
            variable.is_static = is_static
            if self.accept("="):
                variable.value = self._initialiser()
            else:
                variable.given = self.accept_group("(") or self.accept_group("{")
            yield variable
            if not self.accept(","):
                return
            is_pointer, is_reference = self.accept("*"), self.accept("&")
            type_ = tree.Type(type_.base, type_.is_const, is_pointer, is_reference)

    def declarator(self, type_: tree.Type) -> tree.Variable:
        """A variable's name, without its value."""
        if names := self.accept_group("["):
            unpacked = tuple(str(name) for name in names.items if name != ",")
            return tree.Variable("", type_, unpacked=unpacked)
        if pointer := self._function_pointer():
            return tree.Variable(pointer, tree.Type(tree.Name((tree.NamePart("auto"),))))
        name = self.name(in_type=True).parts[-1]
        variable = tree.Variable(name.text, type_, specialised_for=name.arguments)
        while self.accept_group("["):
            variable.is_array = True
        return variable

    def _function_pointer(self) -> str:
        """Take ``(*name)(parameters)`` and return the name, if that comes next."""
        group = self.peek()
        if not isinstance(group, Group) or len(group.items) != 2 or group.items[0] != "*":
            return ""
        if not is_group(self.peek(1), "("):
            return ""
        self.index += 2
        return str(group.items[1])

    def _initialiser(self) -> Node:
        """If the value cannot be read, the variable is still declared."""
        start = self.index
        try:
            value = self.assignment()
            if self.peek() in _AFTER_VARIABLE:
                return value
        except ParseError:
            pass
        self.index = start
        return tree.Unreadable(self.take_until(";"), self.place)

    # Functions

    def _function(self, start: int) -> tree.Function | None:
        """*start* is the index of its first item, which may be ``template``."""
        after_template = self.index
        found = self._function_name()
        if found is None:
            self.index = after_template
            return None
        name, name_start = found
        declared = self.expect_group("(")
        function = tree.Function(
            name.last,
            parameters_of(declared.items, declared.place),
            declared.place,
            qualifier=name.qualifier,
            specialised_for=name.parts[-1].arguments,
        )
        before_name = self.items[after_template:name_start]
        function.result = whole(before_name, self.place, ExpressionParser.type_after_macros)
        function.never_returns = NO_RETURN in before_name
        function.is_virtual = "virtual" in before_name
        if before_name[-1:] == ["~"]:
            function.name = f"~{function.name}"
        after_parameters = self.index
        while self.peek() not in (END, ";") and not is_group(self.peek(), "{"):
            if self.accept("->"):
                function.result = self.type()
            elif self.accept(":"):
                function.initialisers = list(self._initialisers())
            else:
                self.take()
        function.may_throw = "false" in all_words(self.items[after_parameters : self.index])
        function.constraints = list(_constraints(self.items[start : self.index], self.place))
        function.body = self.accept_group("{")
        return function

    def _function_name(self) -> tuple[tree.Name, int] | None:
        """Go on to the first name before parentheses, unless a value or the end comes first."""
        while self.peek() not in _AFTER_VARIABLE and not is_group(self.peek(), "{"):
            start = self.index
            if not self.peek_name() or self.peek() in ("decltype", "requires"):
                self.take()
                continue
            name = self.name(in_type=True)
            if is_group(self.peek(), "(") and not self._is_macro_before_function(name):
                return name, start
        return None

    def _is_macro_before_function(self, name: tree.Name) -> bool:
        following = self.peek_name(1)
        return is_macro_name(name.last) and following not in ("", "const", "noexcept")

    def _initialisers(self) -> Iterator[tuple[tree.Name, Group]]:
        while True:
            name = self.name(in_type=True)
            yield name, self.accept_group("(") or self.expect_group("{")
            if not self.accept(","):
                return


def _constraints(head: Items, place: Location) -> Iterator[Node]:
    """The conditions of each ``enable_if<...>`` and ``requires (...)`` in a function's head."""
    for index, item in enumerate(head):
        if isinstance(item, Group):
            yield from _constraints(item.items, place)
        elif item in ("enable_if", "enable_if_t"):
            if end := template_end(head, index + 1, in_type=True):
                yield expression_of(split(head[index + 2 : end - 1], in_type=True)[0], place)
        elif item == "requires" and head[index + 1 :] and is_group(head[index + 1], "("):
            yield expression_of(head[index + 1 : index + 2], place)


def declarations_in(group: Group) -> list[Declaration]:
    """What the body of a class or a stretch of a file declares.

    Something that cannot be parsed is left out, and so its name is unknown wherever it is used.
    """
    parser = DeclarationParser(group.items, group.place)
    declarations = []
    while parser.peek() != END:
        start = parser.index
        if parser.peek() in (";", ":", *_ACCESS):
            parser.take()
            continue
        if parser.is_at_whole_macro():
            parser.index += 2
            continue
        try:
            if (
                "namespace" in (parser.peek(), parser.peek(1)) and parser.peek() != "using"
            ):  # a macro has opened it
                while isinstance(parser.peek(), str) and parser.peek() not in (END, "="):
                    parser.take()
                declarations += declarations_in(parser.expect_group("{"))
            else:
                declarations += parser.outer_declarations()
        except ParseError:
            parser.index = start
            while (item := parser.take()) not in (END, ";") and not is_group(item, "{"):
                pass
        parser.index = max(parser.index, start + 1)
    return declarations
