"""Parsing expressions and types, which may each hold the other."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.cursor import END, Cursor, ParseError, split, template_end
from sphinxext_opdocs.analysis.cpp.syntax.groups import (
    ASSIGNMENTS,
    BUILD_FLAG,
    BUILD_NUMBER,
    NO_RETURN,
    Group,
    Items,
    all_words,
    is_group,
    text_of,
)
from sphinxext_opdocs.analysis.cpp.syntax.tree import Node
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.model import Location

R = TypeVar("R")

#: The binary operators, from those that bind least to those that bind most.
_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
_PREFIXES = frozenset(["!", "-", "+", "~", "*", "&"])
_CASTS = frozenset(["static_cast", "const_cast", "reinterpret_cast", "dynamic_cast"])
#: The words of built-in types that may come in any order, as in ``long unsigned``.
_NUMBER_WORDS = frozenset(["unsigned", "signed", "long", "short", "int", "char", "double"])
SPECIFIERS = frozenset(
    [
        *("const", "constexpr", "consteval", "constinit", "static", "inline", "extern", "mutable"),
        *("thread_local", "typename", "struct", "class", "enum", "virtual", "explicit", "friend"),
        *("__host__", "__device__", "__forceinline__", "__inline__", "__shared__", NO_RETURN),
    ]
)
_KEYWORDS = frozenset(
    "if else for while do switch case default return break continue goto try catch throw new "
    "delete sizeof using typedef template namespace true false".split()
)
_INTEGER = re.compile(r"(?P<digits>0[xX][0-9a-fA-F]+|0[bB][01]+|\d+)[uUlLzZ]*")
_FLOAT = re.compile(r"(?P<digits>\d+\.?\d*([eE]\d+)?)[fFlL]?")
#: The start of a number such as ``1e-5``, whose sign and exponent are tokens of their own.
_BEFORE_EXPONENT = re.compile(r"\d+\.?\d*[eE]")
_ONE = tree.Literal(1)


def expression_of(items: Items, place: Location) -> Node:
    """All of *items* as one expression."""
    return whole(items, place, ExpressionParser.expression) or tree.Unreadable(items, place)


def arguments_of(group: Group) -> list[Node]:
    """The expressions between the commas in *group*."""
    return [_argument(part, group.place) for part in split(group.items) if part]


def whole(items: Items, place: Location, parse: Callable[[ExpressionParser], R]) -> R | None:
    """What *parse* makes of *items*, or None if it fails or leaves some over."""
    parser = ExpressionParser(items, place)
    try:
        node = parse(parser)
    except ParseError:
        return None
    return node if parser.peek() == END else None


def parameters_of(items: Items, place: Location) -> list[tree.Parameter]:
    """The parameters of a function or of a template."""
    parts = [part for part in split(items, in_type=True) if part != ["void"]]
    return [_parameter(part, place) for part in parts]


def _argument(items: Items, place: Location) -> Node:
    if items[-1] == "...":
        return tree.Expansion(expression_of(items[:-1], place), all_words(items))
    is_designated = len(items) > 3 and items[0] == "." and items[2] == "="  # `.field = value`
    return expression_of(items[1:] if is_designated else items, place)


def _template_argument(items: Items, place: Location) -> Node:
    if items and items[-1] == "...":
        return tree.Expansion(_template_argument(items[:-1], place), all_words(items))
    node = whole(items, place, ExpressionParser.type) or expression_of(items, place)
    given = node.given.parsed(arguments_of) if isinstance(node, tree.Call) else []
    is_function_type = any(isinstance(argument, tree.Unreadable) for argument in given)
    return tree.Unreadable(items, place) if is_function_type else node


def _parameter(items: Items, place: Location) -> tree.Parameter:
    declared, *defaults = split(items, "=", in_type=True) or [[]]
    default = _template_argument(defaults[0], place) if defaults else None
    is_pack = "..." in declared
    declared = [item for item in declared if item != "..."]
    parser = ExpressionParser(declared, place)
    is_type = parser.peek() in ("typename", "class") and len(declared) < 3
    if not is_type and parser.peek() != "template":
        with suppress(ParseError):
            type_ = parser.type_after_macros()
            name = parser.expect_name() if parser.peek_name() else ""
            if parser.accept_group("["):
                type_.is_pointer = True
            if parser.peek() == END:
                return tree.Parameter(type_, name, default, is_pack)
    # What is left is a type, a template, or a pointer to a function as in `void (*name)(int)`.
    inner = next((item.items for item in declared if isinstance(item, Group)), declared)
    last = inner[-1] if inner else END
    is_name = isinstance(last, str) and last.isidentifier() and last not in SPECIFIERS
    return tree.Parameter(None, str(last) if is_name else "", default, is_pack)


class ExpressionParser(Cursor):
    """Each method takes the construct that it is named after, or raises ``ParseError``."""

    # Names and types

    def name(self, *, in_type: bool = False) -> tree.Name:
        start = self.index
        is_global = self.accept("::")
        parts = [self.name_part(in_type=in_type)]
        while self.peek() == "::" and self.peek_name(1):
            self.take()
            parts.append(self.name_part(in_type=in_type))
        return tree.Name(tuple(parts), all_words(self.items[start : self.index]), is_global)

    def name_part(self, *, in_type: bool = False) -> tree.NamePart:
        is_template = self.accept("template")
        text = self.expect_name()
        if text in _KEYWORDS:
            raise ParseError
        if text == "operator":
            text += self._operator_sign()
        end = template_end(self.items, self.index, in_type=in_type or is_template)
        if end is None:
            return tree.NamePart(text)
        parts = split(self.items[self.index + 1 : end - 1], in_type=True)
        self.index = end
        return tree.NamePart(text, tuple(_template_argument(part, self.place) for part in parts))

    def _operator_sign(self) -> str:
        sign = [self.take()]
        while isinstance(sign[0], str) and self.peek() != END and not is_group(self.peek(), "("):
            sign.append(self.take())
        return text_of(sign)

    def type(self) -> tree.Type:
        is_const = self._specifiers()
        type_ = tree.Type(self._base_type(), is_const)
        while True:
            type_.is_const |= self._specifiers() and not type_.is_pointer
            if self.accept("*"):
                type_.is_pointer = True
            elif self.accept("&") or self.accept("&&"):
                type_.is_reference = True
            else:
                return type_

    def type_after_macros(self) -> tree.Type:
        """A type that may follow macros which could not be expanded, such as ``C10_UNUSED``."""
        start = self.index
        self._specifiers()
        while is_macro_name(self.peek_name()) and self._starts_type_and_name(1):
            self.take()
            start = self.index
        self.index = start
        return self.type()

    def _starts_type_and_name(self, ahead: int) -> bool:
        following = self.peek(ahead + 1)
        return bool(self.peek_name(ahead)) and (
            bool(self.peek_name(ahead + 1)) or following in ("::", "<", "&", "*")
        )

    def _specifiers(self) -> bool:
        """Take words such as ``static``, and tell whether one of them makes a constant."""
        is_const = False
        while self.peek() in SPECIFIERS:
            is_const |= self.take() in ("const", "constexpr")
        return is_const

    def _base_type(self) -> Node:
        if self.accept("decltype"):
            given = self.expect_group("(")
            if given.items == ["auto"]:
                return tree.Name((tree.NamePart("auto"),))
            members = self.name(in_type=True).parts if self.peek() == "::" else ()
            return tree.Decltype(expression_of(given.items, given.place), members)
        words = []
        while self.peek() in _NUMBER_WORDS:
            words.append(str(self.take()))
        if not words:
            return self.name(in_type=True)
        if len(words) > 1 and "int" in words:
            words.remove("int")
        return tree.Name((tree.NamePart(" ".join(sorted(words, reverse=True))),))

    # Expressions, from those that bind least

    def expression(self) -> Node:
        node = self.assignment()
        while self.accept(","):
            node = tree.Binary(",", node, self.assignment())
        return node

    def assignment(self) -> Node:
        if self.accept("throw"):
            has_operand = self.peek() not in (END, ";", ":")
            return tree.Unary("throw", self.assignment() if has_operand else _ONE)
        node = self._binary(0)
        if self.accept("?"):
            if_true = self.expression()
            self.expect(":")
            return tree.Conditional(node, if_true, self.assignment())
        sign, length = self._next_operator()
        if sign in ASSIGNMENTS:
            self.index += length
            return tree.Assignment(sign[:-1], node, self.assignment())
        return node

    def _next_operator(self) -> tuple[str, int]:
        """The operator that comes next, and the number of its items."""
        item = self.peek()
        if item == ">" and self.peek(1) in (">", ">="):
            return f">{self.peek(1)}", 2
        return (item if isinstance(item, str) else END), 1

    def _binary(self, lowest_level: int) -> Node:
        node = self._unary()
        while True:
            sign, length = self._next_operator()
            level = PRECEDENCE.get(sign, -1)
            if level < lowest_level:
                return node
            self.index += length
            node = tree.Binary(sign, node, self._binary(level + 1))

    def _unary(self) -> Node:
        item = self.peek()
        if isinstance(item, Group):
            if cast := self._cast_in_parentheses(item):
                return cast
        elif item in _PREFIXES or item == "new":
            self.take()
            return tree.Unary(item, self._unary())
        elif item in ("++", "--"):
            self.take()
            return tree.Assignment(item[0], self._unary(), _ONE)
        elif item == "delete":
            self.take()
            self.accept_group("[")
            return tree.Unary(item, self._unary())
        elif item == "sizeof":
            self.take()
            operator = "sizeof..." if self.accept("...") else "sizeof"
            given = self.accept_group("(")
            operand = _template_argument(given.items, given.place) if given else self._unary()
            return tree.Unary(operator, operand)
        return self._postfix(self._primary())

    def _cast_in_parentheses(self, group: Group) -> Node | None:
        """``(float)x``. Before ``(`` or ``-``, a lone name could also be a value."""
        following = self.peek(1)
        if group.bracket != "(" or following == END or not group.items:
            return None
        starts_operand = isinstance(following, str) and (
            following[0].isalnum() or following[0] in "_\"'!~"
        )
        last = group.items[-1]
        is_surely_type = isinstance(last, str) and (
            last in ("*", "&", "void", "float", "bool", *_NUMBER_WORDS) or last.endswith("_t")
        )
        may_start_operand = following in ("-", "+", "*", "&", "::") or is_group(following, "(")
        if not starts_operand and not (is_surely_type and may_start_operand):
            return None
        type_ = whole(group.items, group.place, ExpressionParser.type)
        if type_ is None:
            return None
        self.take()
        return tree.Cast(type_, self._unary())

    def _postfix(self, node: Node) -> Node:
        while True:
            item = self.peek()
            if isinstance(item, Group):
                if item.bracket == "{" and not isinstance(node, (tree.Name, tree.Decltype)):
                    return node
                self.take()
                if item.bracket == "[":
                    node = tree.Subscript(node, expression_of(item.items, item.place))
                else:
                    node = tree.Call(node, item)
            elif item in (".", "->"):
                self.take()
                node = tree.Member(node, self.name_part())
            elif item in ("++", "--"):
                self.take()
                node = tree.Assignment(item[0], node, _ONE, gives_old_value=True)
            elif item == "<<<":
                node = tree.Call(node, self._launch_arguments(), is_launch=True)
            else:
                return node

    def _launch_arguments(self) -> Group:
        """Skip ``<<<grid, block>>>``, which holds only sizes, and take the parentheses behind."""
        while [self.peek(ahead) for ahead in range(3)] != [">"] * 3 or self.peek(3) == ">":
            if self.take() == END:
                raise ParseError
        self.index += 3
        return self.expect_group("(")

    def _primary(self) -> Node:
        item = self.peek()
        if isinstance(item, Group):
            self.take()
            if item.bracket == "[":
                return self._lambda(item)
            return tree.Braces(item) if item.bracket == "{" else item.parsed(_in_parentheses)
        if item in (BUILD_FLAG, BUILD_NUMBER):
            return tree.BuildConstant(self.take() == BUILD_FLAG, self.place)
        if item in _CASTS:
            self.take()
            self.expect("<")
            end = template_end(self.items, self.index - 1, in_type=True) or 0
            type_ = whole(self.items[self.index : end - 1], self.place, ExpressionParser.type)
            self.index = max(end, self.index)
            operand = self.expect_group("(").parsed(_in_parentheses)
            return tree.Cast(type_, operand) if type_ else operand
        if (literal := self._literal(item)) is not None:
            return tree.Literal(literal)
        if is_macro_name(self.peek_name()) and self.peek_name(1) and self.peek(2) == "::":
            self.take()  # a macro for a namespace, which could not be expanded
        if item == "decltype" or item in _NUMBER_WORDS:
            return self._base_type()
        return self.name(in_type=self.accept("typename"))

    def _literal(self, word: str) -> int | float | str | None:
        if word in ("true", "false"):
            return self.take() == "true"
        if word == "." and str(self.peek(1))[:1].isdigit():
            self.take()
            return self._number(f"0.{self.take()}")
        if word[:1].isdigit():
            return self._number(str(self.take()))
        if word.startswith("'"):
            self.take()
            return word  # no kernel compares a character with a number
        if not Token(word).is_string:
            return None
        parts = []
        # A macro such as __FILE__ may stand between two literals.
        while isinstance(item := self.peek(), str) and (Token(item).is_string or item[:2] == "__"):
            parts.append(Token(item).value if Token(item).is_string else item)
            self.take()
        return "".join(parts)

    def _number(self, word: str) -> int | float:
        word = word.replace("'", "")
        if integer := _INTEGER.fullmatch(word):
            digits = integer["digits"]
            is_octal = digits[0] == "0" and digits.isdigit()
            with suppress(ValueError):
                return int(digits, 8 if is_octal else 0)
        elif _BEFORE_EXPONENT.fullmatch(word):
            with suppress(ValueError):
                return float(f"{word}{self.take()}{self.take()}".rstrip("fFlL"))
        elif number := _FLOAT.fullmatch(word):
            return float(number["digits"])
        raise ParseError

    def _lambda(self, captured: Group) -> tree.Lambda:
        function = tree.Function("", [], captured.place)
        if end := template_end(self.items, self.index, in_type=True):
            function.template = parameters_of(self.items[self.index + 1 : end - 1], self.place)
            self.index = end
        if declared := self.accept_group("("):
            function.parameters = parameters_of(declared.items, declared.place)
        while not is_group(self.peek(), "{"):
            if self.accept("->"):
                function.result = self.type()
            elif self.take() in (END, ";", ","):
                raise ParseError
        function.body = self.expect_group("{")

        parts = split(captured.items)
        captures = [_capture(part, captured.place) for part in parts if part not in (["&"], ["="])]
        return tree.Lambda(["&"] in parts, captures, function)


def _capture(items: Items, place: Location) -> tree.Capture:
    parser = ExpressionParser([item for item in items if item not in ("*", "...")], place)
    is_reference = parser.accept("&")
    name = parser.expect_name()
    value = parser.assignment() if parser.accept("=") else None
    return tree.Capture(name, is_reference, value)


def _in_parentheses(group: Group) -> Node:
    items = group.items
    if len(items) > 2 and "..." in (items[0], items[-1]):
        operator, pattern = (items[1], items[2:]) if items[0] == "..." else (items[-2], items[:-2])
        return tree.Fold(str(operator), expression_of(pattern, group.place), group.words)
    return expression_of(items, group.place)


def is_macro_name(name: str) -> bool:
    """Whether *name* is in capitals, and too long for a template parameter such as ``T1``."""
    return len(name) > 2 and name.isupper()
