"""Questions about a syntax tree that need no values."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from sphinxext_opdocs.analysis.python.values import FunctionNode

#: A variable and the attributes after it: ``("a", "b")`` for ``a.b``.
Chain = tuple[str, ...]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
#: Functions and methods that never change the container that they are given or belong to.
_READING_CALLS = {
    *("all", "any", "bool", "copy", "count", "dict", "enumerate", "format", "frozenset", "get"),
    *("index", "isinstance", "items", "join", "keys", "len", "list", "max", "min", "print", "repr"),
    *("reversed", "set", "sorted", "str", "sum", "tuple", "values", "zip"),
}
_LEAVES = (ast.expr_context, ast.operator, ast.cmpop, ast.boolop, ast.unaryop)


def children(node: ast.AST) -> list[ast.AST]:
    """Return the nodes directly under *node*, without those that only name an operator."""
    found: list[ast.AST] = []
    for name in node._fields:
        child = getattr(node, name, None)
        if isinstance(child, list):
            found += [item for item in child if isinstance(item, ast.AST)]
        elif isinstance(child, ast.AST) and not isinstance(child, _LEAVES):
            found.append(child)
    return found


def own_nodes(*roots: ast.AST) -> Iterator[ast.AST]:
    """Yield *roots* and all under them, except the bodies of the functions that they define."""
    pending = list(roots)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            pending += [*node.decorator_list, node.args]
        else:
            pending += children(node)


def scope_nodes(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield *roots* and the nodes under them that belong to the same scope."""
    waiting = list(roots)
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, ast.comprehension):
            waiting += [node.iter, *node.ifs]
        elif not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            waiting += children(node)


def body_of(function: FunctionNode) -> list[ast.AST]:
    return [function.body] if isinstance(function, ast.Lambda) else list(function.body)


def parameters_of(function: FunctionNode) -> list[ast.arg]:
    """Return all parameters, in the order in which they are written."""
    declared = function.args
    written = (*declared.posonlyargs, *declared.args, declared.vararg, *declared.kwonlyargs)
    return [parameter for parameter in (*written, declared.kwarg) if parameter]


def default_nodes(function: FunctionNode) -> dict[str, ast.expr]:
    """Return the expression of each parameter that has a default."""
    declared = function.args
    positional = [*declared.posonlyargs, *declared.args]
    with_default = positional[len(positional) - len(declared.defaults) :]
    pairs = zip(
        (*with_default, *declared.kwonlyargs),
        (*declared.defaults, *declared.kw_defaults),
        strict=True,
    )
    return {parameter.arg: default for parameter, default in pairs if default}


def chain_of(node: ast.AST) -> Chain:
    """Return the names in ``a.b.c``. The first is empty if ``a`` is any other expression."""
    match node:
        case ast.Call(func=ast.Name(id="getattr"), args=[owner, ast.Constant(value=str(name))]):
            return (*chain_of(owner), name)
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return (node.id if isinstance(node, ast.Name) else "", *reversed(attributes))


def names_bound_by(node: ast.AST) -> list[str]:
    """Return the variables that *node* itself sets or deletes."""
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
            return [name]
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.alias(name=original, asname=renamed):
            return [renamed or original.partition(".")[0]]
        case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            return [name]
        case ast.ExceptHandler(name=str(name)) | ast.MatchMapping(rest=str(name)):
            return [name]
    return []


@cache
def local_variables(function: FunctionNode) -> frozenset[str]:
    """Return a function's parameters and the variables that it assigns to."""
    nodes = list(own_nodes(*body_of(function)))
    assigned = {
        name for node in nodes if isinstance(node, ast.Name) for name in names_bound_by(node)
    }
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return frozenset({*assigned, *(one.arg for one in parameters_of(function))} - declared)


@dataclass
class Effects:
    """What a piece of code could do to the variables around it, judging by its text."""

    #: The variables and attributes that it may set.
    assigned: set[Chain] = field(default_factory=set)
    #: The values that it uses. True for those that it may change, call or hand to other code.
    used: dict[Chain, bool] = field(default_factory=dict)
    #: Those among them of which it sets or deletes an item.
    with_item_set: set[Chain] = field(default_factory=set)
    #: For a function, whether it is a generator.
    yields: bool = False


def effects_of(code: ast.AST) -> Effects:
    """Return the effects of running a statement or an expression, or of calling a function."""
    effects = Effects()
    bound: set[str] = set()
    declared: set[str] = set()
    roots = body_of(code) if isinstance(code, FUNCTIONS) else [code]
    pending = [(root, True) for root in roots]
    while pending:
        node, may_change = pending.pop()
        if isinstance(node, (ast.Name, ast.Attribute)) and (chain := chain_of(node))[0]:
            if isinstance(node.ctx, ast.Load):
                effects.used[chain] = may_change or effects.used.get(chain, False)
            elif len(chain) > 1:
                effects.assigned.add(chain)
            else:
                bound.add(chain[0])
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            declared.update(node.names)
        elif not isinstance(node, ast.Constant):
            if not isinstance(node, ast.expr):
                bound.update(names_bound_by(node))
            elif isinstance(node, (ast.Yield, ast.YieldFrom)):
                effects.yields = True
            elif isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
                effects.with_item_set.add(chain_of(node.value))
            if isinstance(node, ast.AugAssign):
                effects.used[chain_of(node.target)] = True
            pending += _uses_in(node)
    if isinstance(code, FUNCTIONS):
        # The `yield` may belong to a function inside this one.
        effects.yields = effects.yields and any(
            isinstance(node, (ast.Yield, ast.YieldFrom)) for node in own_nodes(*roots)
        )
        local = {*bound, *(parameter.arg for parameter in parameters_of(code))} - declared
        bound &= declared
        effects.assigned = {chain for chain in effects.assigned if chain[0] not in local}
        effects.used = {chain: use for chain, use in effects.used.items() if chain[0] not in local}
    effects.assigned.update((name,) for name in bound)
    return effects


def only_reads(call: ast.Call) -> bool:
    """Whether *call* is one of those that never change the containers which they are given."""
    return chain_of(call.func)[-1] in {*_READING_CALLS, "update", "extend", "union"}


def _uses_in(node: ast.AST) -> list[tuple[ast.AST, bool]]:
    """Return the children of *node*, each with whether *node* lets its value be changed."""
    under = children(node)
    match node:
        case ast.Compare() | ast.FormattedValue() | ast.BinOp() | ast.UnaryOp() | ast.Starred():
            return [(child, False) for child in under]
        case ast.Subscript(ctx=ast.Load()):
            return [(child, False) for child in under]
        case ast.Call(func=ast.Name(id=name)) if name in _READING_CALLS:
            return [(child, False) for child in under]
        case ast.Call(func=ast.Attribute(value=receiver, attr=name)) if name in _READING_CALLS:
            return [(receiver, False), *((child, name != "join") for child in under[1:])]
        case ast.For(iter=read) | ast.comprehension(iter=read) | ast.If(test=read):
            return [(child, child is not read) for child in under]
    return [(child, True) for child in under]
