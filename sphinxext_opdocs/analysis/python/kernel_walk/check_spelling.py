"""Noting a check for the entry's requirements, in terms of the operator's arguments."""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Iterator
from contextlib import suppress

from sphinxext_opdocs.analysis.kernels import check_texts, requirements
from sphinxext_opdocs.analysis.kernels.check_texts import ArgumentName, Text
from sphinxext_opdocs.analysis.kernels.dtype_properties import OTHER
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    Choice,
    Dtype,
    Items,
    Unknown,
    Value,
    is_constant,
)
from sphinxext_opdocs.analysis.python.kernel_walk import top_level
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Class,
    Function,
    Imported,
    Member,
    Mutable,
    Table,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk

_OPPOSITES = {
    ast.Eq: ast.NotEq,
    ast.Lt: ast.GtE,
    ast.Gt: ast.LtE,
    ast.Is: ast.IsNot,
    ast.In: ast.NotIn,
    ast.NotEq: ast.Eq,
    ast.GtE: ast.Lt,
    ast.LtE: ast.Gt,
    ast.IsNot: ast.Is,
    ast.NotIn: ast.In,
}
#: While the text is put together, a variable is its number between two of these.
_MARKER = "\N{OBJECT REPLACEMENT CHARACTER}"
_PLACEHOLDER = re.compile(r"%[-#\d.]*[dsrfg]|\{[^{}]*\}")
#: A longer table is shown by its name.
_MAX_SPELLED_ITEMS = 12


class _NotAboutArguments(Exception):
    """The expression has a variable that a caller knows nothing of."""


def note(walk: Walk, test: ast.expr, message: ast.expr | None, *, expected: bool) -> None:
    """Note a check, unless its condition cannot be put in terms of the arguments."""
    speller = _Speller(walk)
    with suppress(_NotAboutArguments):
        condition = speller.text(test if expected else _negated(test))
        parts = list(_message_parts(walk, message)) if message else []
        requirements.note(walk.paths, condition, check_texts.message_of(parts, speller.variables))


def remember(walk: Walk, value: Unknown, computed_from: ast.expr) -> None:
    """Let a later check of a variable such as ``head_size`` show what it was computed from."""
    with suppress(_NotAboutArguments):
        text = _Speller(walk).text(computed_from)
        is_simple = isinstance(computed_from, (ast.Call, ast.Attribute, ast.Subscript))
        requirements.remember(walk.paths, value, text if is_simple else ("(", *text, ")"))


def _negated(node: ast.expr) -> ast.expr:
    """The opposite of a condition, in the form that a person would write."""
    match node:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return operand
        case ast.Compare(left=left, ops=[operator], comparators=right):
            return ast.Compare(left, [_OPPOSITES[type(operator)]()], right)
        case ast.BoolOp(op=operator, values=values):
            other = ast.And() if isinstance(operator, ast.Or) else ast.Or()
            return ast.BoolOp(other, list(map(_negated, values)))
    return ast.UnaryOp(ast.Not(), node)


class _Speller(ast.NodeTransformer):
    """It only reads variables, so the runs that are alive stay as they are."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._texts: list[Text] = []
        self._own_names: set[str] = set()
        #: Whether the name that is being visited stands behind ``in``.
        self._is_tested = False
        #: What each variable that was met stands for.
        self.variables: dict[str, Text] = {}

    def text(self, node: ast.expr) -> Text:
        for inner in ast.walk(node):
            if isinstance(inner, ast.Name) and not isinstance(inner.ctx, ast.Load):
                self._own_names.add(inner.id)  # the variable of a comprehension
            elif isinstance(inner, (ast.NamedExpr, ast.Lambda)):
                raise _NotAboutArguments
        pieces = ast.unparse(self.visit(copy.deepcopy(node))).split(_MARKER)
        parts: list[str | ArgumentName] = []
        for index, piece in enumerate(pieces):
            parts += self._texts[int(piece)] if index % 2 else [piece]
        return tuple(filter(None, parts))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name):
            node.value = self.visit_Name(node.value, node.attr)
            return node
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name, attribute: str = "") -> ast.Name:
        if node.id in self._own_names:
            return node
        value = top_level.looked_up(self._walk, node.id)
        if isinstance(value, (Imported, Function, Class)):
            return node
        text = self._of_value(value, attribute)
        if text is None and top_level.is_local(self._walk, node.id):
            raise _NotAboutArguments
        if text is None or (attribute and not check_texts.arguments_in(text)):
            return node
        self.variables[node.id] = text
        self._texts.append(text)
        return ast.Name(f"{_MARKER}{len(self._texts) - 1}{_MARKER}")

    def _of_value(self, value: Value, attribute: str = "") -> Text | None:
        if is_constant(value) or value == NOTHING:
            return ("None" if value == NOTHING else repr(value),)
        if isinstance(value, (Dtype, Member)):
            name = f"torch.{value.name}" if isinstance(value, Dtype) else value.label
            return None if value == Dtype(OTHER) else (name,)
        if isinstance(value, Choice):
            # An optional that is None in some runs, or a copy that only some make.
            texts = {
                self._of_value(one, attribute) for _, one in value.alternatives if one != NOTHING
            }
            text = texts.pop() if len(texts) == 1 else None
            return text if text and check_texts.arguments_in(text) else None
        content = self._walk.read(value.cell) if isinstance(value, Mutable) else value
        if isinstance(content, Table) and self._is_tested:
            content = Items(content.keys)
        if isinstance(content, Items) and content.is_exact:
            items = [self._of_value(one) for one in content.values]
            if len(items) > _MAX_SPELLED_ITEMS or None in items:
                return None
            is_list = isinstance(value, Mutable)
            opening, closing = "[]" if is_list else ("(", ",)" if len(items) == 1 else ")")
            return (opening, *check_texts.joined(", ", filter(None, items)), closing)
        return self._of_argument(value, attribute)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """A table stands for its keys only behind ``in``."""
        node.left = self.visit(node.left)
        for index, (operator, side) in enumerate(zip(node.ops, node.comparators, strict=True)):
            self._is_tested = isinstance(operator, (ast.In, ast.NotIn)) and isinstance(
                side, ast.Name
            )
            node.comparators[index] = self.visit(side)
            self._is_tested = False
        return node

    def _of_argument(self, value: Value, attribute: str) -> Text | None:
        """Sizes are written as in Python."""
        match getattr(value, "identity", None):
            case (str(owner), "sizes", ()):
                return (ArgumentName(owner), ".shape")
            case (str(owner), "size", (index,)):
                return (ArgumentName(owner), f".shape[{index}]")
            case (str(owner), str(name), ()) if isinstance(value, Unknown) and value.doubt:
                return (ArgumentName(owner), f".{name}")
        return requirements.text_of(self._walk.paths, value, attribute)


def _message_parts(walk: Walk, node: ast.expr) -> Iterator[str | None]:
    """The texts that a message is joined from, with None for what only run time knows."""
    match node:
        case ast.Constant(value=str(text)):
            yield text
        case ast.Lambda(body=inner) | ast.FormattedValue(value=inner):
            yield from _message_parts(walk, inner)
        case ast.JoinedStr(values=parts):
            for part in parts:
                yield from _message_parts(walk, part)
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            yield from _message_parts(walk, left)
            yield from _message_parts(walk, right)
        case (
            ast.BinOp(left=ast.Constant(value=str(text)), op=ast.Mod())
            | ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format"))
        ):
            yield from (_PLACEHOLDER.split(text)[0], None)
        case ast.Name(id=name) if is_constant(value := top_level.looked_up(walk, name)):
            yield str(value)
        case _:
            yield None
