"""Telling from a function's code which of its parameters are tensors.

A parameter is one if the code asks it what only a tensor has, such as ``.shape``, gives it to one
of torch's operators, or passes it on to a parameter of which the same holds. In a Triton kernel,
it is one if the kernel loads from it or stores to it.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sphinxext_opdocs.analysis.kernels import torch_table
from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.symbols import Symbols
from sphinxext_opdocs.analysis.python.syntax import Chain
from sphinxext_opdocs.model import Overload
from sphinxext_opdocs.model.argument_types import parse_type

_ONLY_OF_TENSORS = frozenset(
    "shape dtype ndim size stride numel dim contiguous is_contiguous data_ptr element_size is_cuda "
    "view reshape unsqueeze squeeze transpose permute flatten expand float half long detach clone "
    "is_floating_point requires_grad new_empty new_zeros view_as type_as".split()
)
_TAKE_A_POINTER = frozenset(
    "load store make_block_ptr make_tensor_descriptor atomic_add atomic_max atomic_min".split()
)
#: These also take numbers or lists as their first argument.
_TAKE_OTHERS = frozenset(["cat", "concat", "stack", "hstack", "vstack", "pow", "add", "mul"])
_TELLING_TYPES = frozenset(["Tensor", "int", "float", "Number", "tuple", "list"])
_MAX_NESTED_CALLS = 12


class _Callee(NamedTuple):
    file: str
    node: ast.FunctionDef
    #: How many of its first parameters the caller does not pass, such as ``ctx``.
    skipped: int = 0


class TensorParameters:
    def __init__(self, symbols: Symbols, overloads_of: Callable[[Chain], Sequence[Overload]]):
        """*overloads_of* gives the signatures of an operator or a bound function, by its name."""
        self._symbols = symbols
        self._overloads_of = overloads_of
        self._known: dict[tuple[ast.FunctionDef, str], bool] = {}

    def is_tensor(self, file: str, function: ast.FunctionDef, name: str, depth: int = 0) -> bool:
        key = (function, name)
        if key not in self._known and depth < _MAX_NESTED_CALLS:
            self._known[key] = False  # for a function that calls itself
            self._known[key] = self._is_tensor(file, function, name, depth)
        return self._known.get(key, False)

    def _is_tensor(self, file: str, function: ast.FunctionDef, name: str, depth: int) -> bool:
        parameter = next(one for one in syntax.parameters_of(function) if one.arg == name)
        if parameter.annotation:
            parsed = parse_type(ast.unparse(parameter.annotation))
            if parsed.is_tensor or parsed.base in ("int", "float", "bool", "str"):
                return parsed.is_tensor and not parsed.is_list
        nodes = list(_before_it_changes(function, name))
        if any(_tests_type_of(node, name) for node in nodes):
            return False  # it may be a tensor or something else
        pointers = _computed_from(function, name)
        for node in nodes:
            if isinstance(node, ast.Attribute) and syntax.chain_of(node.value) == (name,):
                if node.attr in _ONLY_OF_TENSORS:
                    return True
            elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
                if (name,) in map(syntax.chain_of, (node.left, node.right)):
                    return True
            elif isinstance(node, ast.Call):
                given = [*node.args[:1], *(one.value for one in node.keywords if one.arg == "base")]
                if given and _base_of(given[0]) in pointers and self._takes_pointer(file, node):
                    return True
                if self._takes_as_tensor(file, node, name, depth):
                    return True
        return False

    def _takes_pointer(self, file: str, call: ast.Call) -> bool:
        """Whether the call is one of Triton's that read or write memory, such as ``tl.load``."""
        chain = syntax.chain_of(call.func)
        if chain[-1] not in _TAKE_A_POINTER:
            return False
        # A project may import Triton through a module of its own, but it keeps the usual name.
        meanings = self._symbols.meanings(file, chain)
        return chain[0] == "tl" or any(rest[:1] == ("triton",) for _, rest in meanings)

    def _takes_as_tensor(self, file: str, call: ast.Call, name: str, depth: int) -> bool:
        positions = []
        for position, argument in enumerate(call.args):
            if isinstance(argument, ast.Starred):
                break
            if syntax.chain_of(argument) == (name,):
                positions.append(position)
        keywords = [one.arg for one in call.keywords if syntax.chain_of(one.value) == (name,)]
        if not positions and not keywords:
            return False
        launched = call.func.value if isinstance(call.func, ast.Subscript) else call.func
        for symbol, rest in self._symbols.meanings(file, syntax.chain_of(launched)):
            if symbol is None:
                if 0 in positions and _is_operator_on_tensors(rest):
                    return True
                if any(
                    _is_given_to_tensor(one, positions, keywords)
                    for one in self._overloads_of(rest)
                ):
                    return True
                continue
            for statement in self._symbols.bindings(symbol):
                if callee := _callee_in(symbol.file, statement, rest):
                    declared = callee.node.args
                    names = [one.arg for one in (*declared.posonlyargs, *declared.args)]
                    names = names[callee.skipped :]
                    reached = [names[position] for position in positions if position < len(names)]
                    reached += [
                        one.arg
                        for one in (*declared.args, *declared.kwonlyargs)
                        if one.arg in keywords
                    ]
                    if any(
                        self.is_tensor(callee.file, callee.node, one, depth + 1) for one in reached
                    ):
                        return True
        return False


def _callee_in(file: str, statement: ast.stmt, attributes: Chain) -> _Callee | None:
    if isinstance(statement, ast.FunctionDef) and not attributes:
        return _Callee(file, statement)
    if isinstance(statement, ast.ClassDef) and attributes == ("apply",):
        methods = {one.name: one for one in statement.body if isinstance(one, ast.FunctionDef)}
        if "forward" in methods:
            return _Callee(file, methods["forward"], int("setup_context" not in methods))
    return None


def _is_given_to_tensor(
    overload: Overload, positions: list[int], keywords: list[str | None]
) -> bool:
    return any(
        argument.parsed_type.is_tensor and not argument.parsed_type.is_list
        for position, argument in enumerate(overload.arguments)
        if position in positions or argument.name in keywords
    )


def _is_operator_on_tensors(chain: Chain) -> bool:
    name = chain[-1]
    is_listed = name in torch_table.CALLS or name.endswith("_like")
    return chain[0] == "torch" and is_listed and name not in _TAKE_OTHERS


def _before_it_changes(function: ast.FunctionDef, name: str) -> Iterator[ast.AST]:
    """The nodes that come before every call has assigned to the parameter, with that assignment."""
    nodes = list(syntax.own_nodes(*function.body))
    ends = [
        node.end_lineno or node.lineno
        for node in function.body
        if isinstance(node, ast.Assign)
        if any(name in syntax.names_bound_by(one) for one in syntax.own_nodes(*node.targets))
        if not _is_moved_pointer(node, name)
    ]
    last = min(ends, default=function.end_lineno or 0)
    return (node for node in nodes if getattr(node, "lineno", 0) <= last)


def _is_moved_pointer(assignment: ast.Assign, name: str) -> bool:
    return isinstance(assignment.value, ast.BinOp) and _base_of(assignment.value) == name


def _tests_type_of(node: ast.AST, name: str) -> bool:
    """Whether *node* is a branch on whether the parameter is a tensor. A check of it is none."""
    if not isinstance(node, (ast.If, ast.IfExp)):
        return False
    if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise):
        return False
    for call in ast.walk(node.test):
        match call:
            case ast.Call(func=function, args=[ast.Name(id=tested), *types]) if tested == name:
                words = {syntax.chain_of(one)[-1] for one in syntax.own_nodes(function, *types)}
                if "is_tensor" in words or ("isinstance" in words and words & _TELLING_TYPES):
                    return True
    return False


def _computed_from(function: ast.FunctionDef, name: str) -> set[str]:
    """*name*, and the variables that are it plus an offset."""
    names = {name}
    for node in ast.walk(function):
        match node:
            case ast.Assign(targets=[ast.Name(id=target)], value=value) if _base_of(value) in names:
                names.add(target)
    return names


def _base_of(node: ast.expr) -> str:
    """The ``pointer`` in ``pointer + row * stride + columns``."""
    while isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Sub)):
        node = node.left
    return node.id if isinstance(node, ast.Name) else ""
