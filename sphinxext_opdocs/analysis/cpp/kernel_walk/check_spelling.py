"""Writing a C++ expression out again, in terms of the operator's arguments."""

from __future__ import annotations

import json

from sphinxext_opdocs.analysis.cpp.kernel_walk import names
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Argument
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.expression_parser import PRECEDENCE, arguments_of
from sphinxext_opdocs.analysis.cpp.syntax.groups import CLOSERS, Group
from sphinxext_opdocs.analysis.kernels import check_texts, requirements
from sphinxext_opdocs.analysis.kernels.check_texts import ArgumentName, Text
from sphinxext_opdocs.analysis.kernels.values import Dtype, DtypeOf, Value, is_constant

#: How tightly an operand must bind to need no parentheses, for none and for all operators.
_LOOSEST = -1
_TIGHTEST = len(PRECEDENCE)
_SIDE_OF_OR = PRECEDENCE["||"]
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
#: A caller in Python cannot make a tensor for which these would tell anything.
_NO_CONCERN_OF_CALLERS = ("unsafeGetTensorImpl", "getIntrusivePtr", "has_storage")


class NotAboutArguments(Exception):
    """The expression has a variable that a caller knows nothing of."""


class _AlwaysHolds(NotAboutArguments):
    """An argument is compared with itself, in the form of a tensor that was made like it."""


def negated(node: tree.Node) -> tree.Node:
    """The opposite of a condition, in the form that a person would write."""
    match node:
        case tree.Unary(operator="!"):
            return node.operand
        case tree.Binary(operator=operator) if operator in _OPPOSITES:
            return tree.Binary(_OPPOSITES[operator], node.left, node.right)
        case tree.Binary(operator="&&" | "||"):
            other = "||" if node.operator == "&&" else "&&"
            return tree.Binary(other, negated(node.left), negated(node.right))
    return tree.Unary("!", node)


class Speller:
    """It only reads variables and constants, so the runs that are alive stay as they are."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        #: What each variable that was met stands for.
        self.variables: dict[str, Text] = {}

    def whole(self, node: tree.Node) -> Text:
        return self._text(node, _LOOSEST)

    def operand(self, node: tree.Node) -> Text:
        """With parentheses, unless it can stand beside any operator without them."""
        return self._text(node, _TIGHTEST)

    def constant(self, node: tree.Node) -> Value:
        """The number or the string that a name stands for in every run, or else None."""
        value = names.resolved(self._walk, node) if isinstance(node, tree.Name) else None
        return value if is_constant(value) else None

    def _text(self, node: tree.Node, level: int, attribute: str = "") -> Text:
        match node:
            case tree.Literal():
                return (json.dumps(node.value, ensure_ascii=False),)
            case tree.Name():
                return self._name(node, attribute)
            case tree.Member():
                return self._of_value(self._stored(node), attribute)
            case tree.Call():
                return self._call(node, attribute)
            case tree.Subscript():
                return self._subscript(node)
            case tree.Unary(operator="*"):  # of an optional
                return self._text(node.operand, level, attribute)
            case tree.Unary(operator="!" | "-" | "~"):
                return (node.operator, *self.operand(node.operand))
            case tree.Cast():
                return self._text(node.operand, level, attribute)
            case tree.Braces():
                return self._list(node.given)
            case tree.Binary() if node.operator in PRECEDENCE:
                return self._binary(node, level)
            case tree.Conditional():
                condition, one, other = map(
                    self.whole, (node.condition, node.if_true, node.if_false)
                )
                return ("(", *condition, " ? ", *one, " : ", *other, ")")
        raise NotAboutArguments

    def _binary(self, node: tree.Binary, level: int) -> Text:
        own = PRECEDENCE[node.operator]
        # Readers need not know that `&&` binds more tightly than `||`.
        is_mixed = node.operator == "&&" and level == _SIDE_OF_OR
        is_logical = node.operator in ("&&", "||")
        sides = []
        for side, side_level in (node.left, own), (node.right, own if is_logical else own + 1):
            try:
                sides.append(self._text(side, side_level))
            except _AlwaysHolds:
                if node.operator != "&&":
                    raise NotAboutArguments from None
        if not sides or (node.operator == "==" and sides[0] == sides[1]):
            raise _AlwaysHolds
        text = check_texts.joined(f" {node.operator} ", sides)
        return ("(", *text, ")") if own < level or is_mixed else text

    def _name(self, name: tree.Name, attribute: str) -> Text:
        if name.has_arguments:
            raise NotAboutArguments
        if place := names.place_of(self._walk, name):
            text = self.variables[name.plain] = self._of_value(self._walk.read(place), attribute)
            return text
        value = self.constant(name)
        return (name.text,) if value is None else self._of_value(value)

    def _of_value(self, value: Value, attribute: str = "") -> Text:
        if is_constant(value):
            return (json.dumps(value, ensure_ascii=False),)
        if isinstance(value, Dtype):
            return (f"torch.{value.name}",)
        if isinstance(value, DtypeOf):
            return (ArgumentName(value.argument), ".dtype()")
        text = requirements.text_of(self._walk.paths, value, attribute)
        if text is None:
            raise NotAboutArguments
        return text

    def _stored(self, node: tree.Node) -> Value:
        """The value of a variable, or of a field such as ``params.rows``."""
        if isinstance(node, tree.Member):
            return self._walk.part(self._stored(node.owner), node.name.text)
        place = names.place_of(self._walk, node) if isinstance(node, tree.Name) else None
        if place is None:
            raise NotAboutArguments
        return self._walk.pointed_to(Argument(self._walk.read(place))).value

    def _subscript(self, node: tree.Subscript) -> Text:
        owner, index = self.operand(node.owner), self.whole(node.index)
        if owner[-1] == ".sizes()":
            return (*owner[:-1], ".size(", *index, ")")
        return (*owner, "[", *index, "]")

    def _call(self, node: tree.Call, attribute: str) -> Text:
        callee = node.callee
        if isinstance(callee, tree.Member) and callee.name.arguments is None:
            method = callee.name.text
            if method in _NO_CONCERN_OF_CALLERS:
                raise NotAboutArguments
            if method == "value":  # of an optional
                return self._text(callee.owner, _TIGHTEST, attribute)
            owner = self._text(callee.owner, _TIGHTEST, method)
            if not node.given.items:
                return (*owner, f".{method}()")
            return (*owner, f".{method}", *self._list(node.given))
        is_function = isinstance(callee, tree.Name) and not names.place_of(self._walk, callee)
        if isinstance(callee, tree.Name) and is_function and not callee.has_arguments:
            given = self._list(node.given)
            if callee.last.endswith("ArrayRef"):  # it only wraps a list
                return given[1:-1] if node.given.bracket == "(" else given
            return (callee.text, *given)
        raise NotAboutArguments

    def _list(self, given: Group) -> Text:
        items = check_texts.joined(", ", map(self.whole, given.parsed(arguments_of)))
        return (given.bracket, *items, CLOSERS[given.bracket])
