"""Evaluating expressions, as far as the text of the files allows."""

from __future__ import annotations

import abc
import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.analysis.python import builtin_operations
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Either,
    ExternalName,
    LazyImport,
    LocatedString,
    PythonCall,
    PythonFunction,
    PythonObject,
    Scope,
    choices_of,
    is_plain,
    one_of,
    with_origin_of,
)
from sphinxext_opdocs.model import Location

#: The key and the value of an entry in a dict. ``**other`` has no key.
_DictEntry = tuple[ast.expr | None, ast.expr]


class Evaluator(abc.ABC):
    """The half of the interpreter that handles expressions. ``Interpreter`` adds statements."""

    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        #: The imports that are being resolved now, each with its file. This stops import cycles.
        self._resolving: set[tuple[str, LazyImport]] = set()

    @abc.abstractmethod
    def call(self, callee: Any, call: PythonCall) -> Any:
        """Return the result of calling *callee*."""

    @abc.abstractmethod
    def module(self, file: str) -> Scope:
        """Return the global variables of *file*."""

    @abc.abstractmethod
    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        """Bind *value* to the left side of an assignment."""

    def value(self, node: ast.AST | None, scope: Scope) -> Any:
        """Return the value of the expression *node*, which may be ``UNKNOWN``."""
        match node:
            case None:
                return None
            case ast.Constant(value=str(text)):
                return LocatedString.at(text, Location(scope.file, node.lineno))
            case ast.Constant(value=constant):
                return constant if is_plain(constant) else UNKNOWN
            case ast.Name(id=name):
                return self.look_up(name, scope)
            case ast.Attribute(value=owner, attr=name):
                return self.attribute(self.value(owner, scope), name)
            case ast.Call():
                return self._call_result(node, scope)
            case ast.JoinedStr():
                return self._f_string(node, scope)
            case ast.FormattedValue(value=inner, format_spec=None, conversion=-1):
                return self.value(inner, scope)
            case ast.Tuple(elts=items) | ast.Set(elts=items):
                return tuple(self._items(items, scope))
            case ast.List(elts=items):
                return list(self._items(items, scope))
            case ast.Dict(keys=keys, values=values):
                return self._dict(zip(keys, values, strict=True), scope)
            case ast.Subscript(value=owner, slice=index):
                return builtin_operations.item(self.value(owner, scope), self.value(index, scope))
            case ast.Slice(lower=lower, upper=upper, step=step):
                return slice(*(self.value(part, scope) for part in (lower, upper, step)))
            case ast.Lambda():
                return PythonFunction(node, scope)
            case ast.ListComp(generators=[loop]) | ast.GeneratorExp(generators=[loop]):
                return self._comprehension(node.elt, loop, scope)
        return self._operation(node, scope)

    def truth(self, test: ast.expr, scope: Scope) -> bool | None:
        """Return whether the condition *test* holds, or None if that is not known."""
        return builtin_operations.truth(self.value(test, scope))

    def look_up(self, name: str, scope: Scope) -> Any:
        """Return the value of a variable. One that the files do not define is an external name."""
        while name not in scope.names and scope.parent:
            scope = scope.parent
        if name in scope.names:
            choices = choices_of(scope.names[name])
            return one_of(self._resolve_import(choice, scope.file) for choice in choices)
        for star in scope.star_imports:
            found = self._resolve_import(replace(star, attribute=name), scope.file)
            # A module that lacks the name answers with just `module.name`.
            is_missing = isinstance(found, ExternalName) and found.dotted.endswith(
                f"{star.module}.{name}"
            )
            if not is_missing:
                return found
        return ExternalName(name)

    def attribute(self, owner: Any, name: str) -> Any:
        """Return the value of ``owner.name``."""
        match owner:
            case ExternalName(dotted=dotted) if dotted:
                return self._module_member(dotted, name)
            case Either(choices=choices):
                return one_of(self.attribute(choice, name) for choice in choices)
            case PythonFunction() if name in ("__name__", "__doc__"):
                text = owner.name if name == "__name__" else owner.docstring
                return LocatedString.at(text, owner.location, owner)
            case PythonObject() if name in owner.attributes:
                return owner.attributes[name]
            case PythonObject():
                inherited = self._inherited(owner, name)
                return inherited if owner.is_class else self._bind_method(inherited, owner)
        return builtin_operations.method(owner, name)

    def items_of(self, node: ast.expr, scope: Scope) -> list[Any]:
        """Return what iterating over *node* gives. An unknown collection has one unknown item."""
        collection = self.value(node, scope)
        return list(collection) if isinstance(collection, (list, tuple, dict)) else [UNKNOWN]

    def _inherited(self, owner: PythonObject, name: str) -> Any:
        for base in owner.bases:
            member = self.attribute(base, name)
            if member is not UNKNOWN:
                return member
        return UNKNOWN

    def _bind_method(self, member: Any, instance: PythonObject) -> Any:
        """If *member* is a function, make *instance* its first argument."""
        if not isinstance(member, PythonFunction):
            return member
        return lambda call: self.call(member, replace(call, arguments=(instance, *call.arguments)))

    def _module_member(self, module: str, name: str) -> Any:
        """Return the value of ``module.name``, or that name itself if the files do not set it."""
        # torch is known by its names alone, even if its own files are among those that are read.
        file = None if module.partition(".")[0] == "torch" else self.modules.find(module)
        scope = self.module(file) if file else Scope("")
        found = self.look_up(name, scope)
        full_name = f"{module}.{name}"
        is_undefined = found == ExternalName(name)
        is_submodule = found is UNKNOWN and self.modules.find(full_name)
        return ExternalName(full_name) if is_undefined or is_submodule else found

    def _resolve_import(self, value: Any, file: str) -> Any:
        """Return what an import in *file* refers to. Any other value is returned as it is."""
        if not isinstance(value, LazyImport):
            return value
        module = self.modules.absolute(value.module, value.level, file)
        if not value.attribute or (file, value) in self._resolving:
            return ExternalName(".".join(part for part in (module, value.attribute) if part))
        self._resolving.add((file, value))
        try:
            return self._module_member(module, value.attribute)
        finally:
            self._resolving.remove((file, value))

    def _f_string(self, node: ast.JoinedStr, scope: Scope) -> Any:
        parts = [self.value(part, scope) for part in node.values]
        if not all(map(is_plain, parts)):
            return UNKNOWN
        return with_origin_of("".join(map(str, parts)), parts)

    def _call_result(self, node: ast.Call, scope: Scope) -> Any:
        callee = self.value(node.func, scope)
        if isinstance(node.func, ast.Attribute) and callee is UNKNOWN:
            # Keep the name of a method of something unknown, since `.define` still tells a lot.
            callee = ExternalName(f".{node.func.attr}")
        keywords = self._dict(map(_as_dict_entry, node.keywords), scope)
        arguments = tuple(self._items(node.args, scope))
        location = Location(scope.file, node.lineno)
        return self.call(callee, PythonCall(arguments, keywords, location))

    def _items(self, nodes: list[ast.expr], scope: Scope) -> Iterator[Any]:
        """Evaluate the items of a list or the arguments of a call, and unpack ``*items``."""
        for node in nodes:
            if isinstance(node, ast.Starred):
                yield from self.items_of(node.value, scope)
            else:
                yield self.value(node, scope)

    def _dict(self, pairs: Iterable[_DictEntry], scope: Scope) -> dict[Any, Any]:
        """Evaluate the entries of a dict. All keys that are not known become one, ``UNKNOWN``."""
        entries = {}
        for key_node, value_node in pairs:
            key = self.value(key_node, scope)
            value = self.value(value_node, scope)
            if key_node:
                entries[key if is_plain(key) else UNKNOWN] = value
            elif isinstance(value, dict):
                entries.update(value)
            else:
                entries[UNKNOWN] = UNKNOWN
        return entries

    def _comprehension(self, element: ast.expr, loop: ast.comprehension, scope: Scope) -> list[Any]:
        """Evaluate a comprehension. An item whose condition cannot be decided is ``UNKNOWN``."""
        inner = Scope(scope.file, scope)
        results = []
        for item in self.items_of(loop.iter, scope):
            self.assign(loop.target, item, inner)
            conditions = [self.truth(test, inner) for test in loop.ifs]
            if False not in conditions:
                value = self.value(element, inner)
                results.append(value if all(conditions) else UNKNOWN)
        return results

    def _operation(self, node: ast.AST, scope: Scope) -> Any:
        """Evaluate an expression with an operator. Any other expression is ``UNKNOWN``."""
        match node:
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ):
                return builtin_operations.binary_operation(
                    op, self.value(left, scope), self.value(right, scope)
                )
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                number = self.value(operand, scope)
                return -number if isinstance(number, (int, float)) else UNKNOWN
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                holds = self.truth(operand, scope)
                return UNKNOWN if holds is None else not holds
            case ast.IfExp(test=test, body=body, orelse=orelse):
                holds = self.truth(test, scope)
                if holds is None:
                    return one_of([self.value(body, scope), self.value(orelse, scope)])
                return self.value(body if holds else orelse, scope)
            case ast.BoolOp(op=op, values=operands):
                return self._short_circuit(operands, scope, stops_at=isinstance(op, ast.Or))
        return UNKNOWN

    def _short_circuit(self, operands: list[ast.expr], scope: Scope, *, stops_at: bool) -> Any:
        """Evaluate ``or``, which stops at a true operand, or ``and``, which stops at a false."""
        possible = []
        for operand in operands:
            value = self.value(operand, scope)
            holds = builtin_operations.truth(value)
            if holds in (None, stops_at) or operand is operands[-1]:
                possible.append(value)
            if holds == stops_at:
                break
        return one_of(possible)


def _as_dict_entry(keyword: ast.keyword) -> _DictEntry:
    """Turn ``name=value`` in a call into the entry ``"name": value`` of a dict."""
    if keyword.arg is None:
        return None, keyword.value
    return ast.Constant(keyword.arg, lineno=keyword.lineno), keyword.value
