"""Evaluating expressions, as far as the text of the files allows."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sphinxext_opdocs.analysis.python import builtin_operations, comparisons, containers, variables
from sphinxext_opdocs.analysis.python.attributes import attribute
from sphinxext_opdocs.analysis.python.classes import super_of
from sphinxext_opdocs.analysis.python.forgetting import escape, forget_code
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.signatures import new_function
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Container,
    Content,
    Either,
    ExternalName,
    LocatedString,
    Method,
    PythonCall,
    Scope,
    is_plain,
    one_of,
    with_origin_of,
)
from sphinxext_opdocs.model import Location

#: The hidden variable in which a call of a generator function collects what it yields.
YIELDED = "<yielded>"
_CONVERSIONS = {ord("s"): "!s", ord("r"): "!r", ord("a"): "!a"}
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def evaluate(machine: Machine, node: ast.AST | None, scope: Scope) -> Any:
    """Return the value of the expression *node*, which may be ``UNKNOWN``."""
    machine.spend()
    if node is None:
        return None
    if isinstance(node, ast.Constant):
        if isinstance(node.value, str):
            return LocatedString.at(node.value, Location(scope.file, node.lineno))
        return node.value if is_plain(node.value) else UNKNOWN
    result = _evaluate(machine, node, scope)
    if isinstance(result, (ExternalName, Either, Method)):
        machine.paths.may_raise()
        if isinstance(result, Either):
            machine.spend(len(result.choices))
    return result


def choose(
    machine: Machine,
    test: ast.expr,
    scope: Scope,
    arms: tuple[Sequence[ast.AST], Sequence[ast.AST]],
    follow: Callable[[Any], Any],
) -> Any:
    """Follow the first of two *arms* if *test* holds, the second if not, and both if unknown."""
    holds = comparisons.truth(machine.value(test, scope))
    if holds is None:
        machine.paths.may_raise()
        return machine.paths.either(partial(follow, arm) for arm in arms)
    taken, left_out = arms if holds else reversed(arms)
    machine.trace.skipped.update(left_out)
    return follow(taken)


def _evaluate(machine: Machine, node: ast.AST, scope: Scope) -> Any:
    value = partial(machine.value, scope=scope)
    match node:
        case ast.Name(id=name):
            return variables.look_up(machine, name, scope)
        case ast.Attribute(value=owner, attr=name):
            return attribute(machine, value(owner), name)
        case ast.Call():
            return _call(machine, node, scope)
        case ast.JoinedStr(values=parts):
            texts = [value(part) for part in parts]
            if not all(isinstance(text, str) for text in texts):
                return UNKNOWN
            return with_origin_of("".join(texts), texts)
        case ast.FormattedValue():
            return _formatted(machine, node, scope)
        case ast.Tuple(elts=items):
            return containers.new_tuple(machine, _items(machine, items, scope))
        case ast.List(elts=items):
            return containers.new_list(_items(machine, items, scope))
        case ast.Set(elts=items):
            return containers.new_set(machine, _items(machine, items, scope))
        case ast.Dict():
            return _dict(machine, node, scope)
        case ast.Subscript(value=owner_node, slice=index_node):
            container, index = value(owner_node), value(index_node)
            if isinstance(container, Scope) and isinstance(index, str):
                return variables.look_up(machine, index, container)
            return builtin_operations.item(machine, container, index)
        case ast.Slice(lower=lower, upper=upper, step=step):
            return slice(value(lower), value(upper), value(step))
        case ast.Lambda():
            return new_function(machine, node, scope)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return _comprehension(machine, node, scope)
        case ast.BinOp(left=left, op=op, right=right):
            return builtin_operations.binary_operation(machine, op, value(left), value(right))
        case ast.UnaryOp(op=unary, operand=operand):
            return builtin_operations.unary_operation(machine, unary, value(operand))
        case ast.Compare():
            return _comparison(machine, node, scope)
        case ast.IfExp(test=test, body=body, orelse=orelse):
            return choose(machine, test, scope, ([body], [orelse]), lambda arm: value(arm[0]))
        case ast.BoolOp(op=junction, values=operands):
            return _short_circuit(machine, operands, scope, stops_at=isinstance(junction, ast.Or))
        case ast.NamedExpr(target=target, value=inner):
            result = value(inner)
            while scope.kind == "comprehension" and scope.parent:
                scope = scope.parent
            machine.assign(target, result, scope)
            return result
        case ast.Yield(value=given) | ast.YieldFrom(value=given) if YIELDED in scope.slots:
            yielded = (value(given),) if isinstance(node, ast.Yield) else value(given)
            containers.extend(machine, scope.slots[YIELDED], yielded)
            return UNKNOWN
    forget_code(machine, node, scope)
    return UNKNOWN


def _call(machine: Machine, node: ast.Call, scope: Scope) -> Any:
    callee = machine.value(node.func, scope)
    if isinstance(node.func, ast.Attribute):
        # Keep the name of a method of something unknown, since `.define` still tells a lot.
        named = Method(UNKNOWN, node.func.attr)
        choices = callee.choices if isinstance(callee, Either) else [callee]
        callee = one_of(named if choice is UNKNOWN else choice for choice in choices)
    match callee:
        case ExternalName(dotted="super"):
            return super_of(machine, scope, has_arguments=bool(node.args))
        case ExternalName(dotted="globals"):
            return scope.module
        case ExternalName(dotted="exec" | "eval"):
            escape(machine, scope, scope.module)
        case ExternalName(dotted="locals" | "vars") if not node.args:
            escape(machine, scope)
    call = _arguments(machine, node, scope)
    with machine.trace.following(node):
        return machine.call(callee, call)


def _arguments(machine: Machine, node: ast.Call, scope: Scope) -> PythonCall:
    """Evaluate the arguments of a call. Those whose place is not known escape."""
    arguments: list[Any] = []
    keywords: dict[Any, Any] = {}
    for argument in node.args:
        content = _items(machine, [argument], scope)
        if content.is_exact and not keywords:
            arguments += content.items
        else:
            keywords[UNKNOWN] = UNKNOWN
            escape(machine, *content.items)
    for keyword in node.keywords:
        value = machine.value(keyword.value, scope)
        if keyword.arg:
            keywords[keyword.arg] = value
        elif isinstance(value, Container) and value.kind is dict and value.content.is_exact:
            keywords.update(value.content.items)
        else:
            keywords[UNKNOWN] = UNKNOWN
            escape(machine, value)
    return PythonCall(tuple(arguments), keywords, Location(scope.file, node.lineno))


def _items(machine: Machine, nodes: list[ast.expr], scope: Scope) -> Content:
    """Evaluate the items of a list or the arguments of a call, and unpack ``*items``."""
    items, is_exact = [], True
    for node in nodes:
        if isinstance(node, ast.Starred):
            content = containers.contents_of(machine, machine.value(node.value, scope))
            items += content.items
            is_exact = is_exact and content.is_exact
        else:
            items.append(machine.value(node, scope))
    return Content(items, is_exact)


def _dict(machine: Machine, node: ast.Dict, scope: Scope) -> Container:
    table = Container.of(dict, {})
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key, value = machine.value(key_node, scope), machine.value(value_node, scope)
        if key_node:
            containers.set_entry(machine, table, key, value)
        else:
            containers.extend(machine, table, value)
    return table


def _formatted(machine: Machine, node: ast.FormattedValue, scope: Scope) -> Any:
    """Evaluate one pair of braces in an f-string."""
    value = machine.value(node.value, scope)
    if isinstance(value, str) and node.conversion == -1 and not node.format_spec:
        return value
    spec = machine.value(node.format_spec, scope) or ""
    if not isinstance(spec, str) or builtin_operations.has_huge_width(f":{spec}"):
        return UNKNOWN
    template = "{0" + _CONVERSIONS.get(node.conversion, "") + ":{1}}"
    call = PythonCall((value, spec), {}, Location(scope.file, node.lineno))
    return builtin_operations.computed(machine, template.format, call)


def _comprehension(machine: Machine, node: _Comprehension, scope: Scope) -> Container:
    inner = Scope(scope.file, scope, "comprehension")
    if isinstance(node, (ast.ListComp, ast.GeneratorExp)):
        result = containers.new_list(Content([]), is_lazy=isinstance(node, ast.GeneratorExp))
    else:
        result = Container.of(dict if isinstance(node, ast.DictComp) else set, {})
    if result.is_lazy:
        result.sources = containers.sources_of_code(machine, node, scope)
    # Each clause is a `for`, or the condition of an `if`.
    clauses = [clause for loop in node.generators for clause in (loop, *loop.ifs)]
    elements = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]

    def add_element() -> None:
        values = [machine.value(element, inner) for element in elements]
        if result.kind is list:
            containers.change_list(machine, result, "append", values[0])
        else:
            containers.set_entry(machine, result, values[0], values[1] if values[1:] else None)

    def follow(rest: Sequence[Any]) -> None:
        """Follow the clauses in *rest*, which ends with the element's own nodes."""
        if not rest:
            return
        if rest[0] is elements[0]:
            add_element()
        elif isinstance(rest[0], ast.comprehension):
            machine.trace.skipped.update(elements)  # unless the loop reaches them
            machine.for_each(machine.value(rest[0].iter, inner), partial(visit, rest))
        else:
            choose(machine, rest[0], inner, (rest[1:], []), follow)

    def visit(rest: Sequence[Any], item: Any) -> None:
        machine.assign(rest[0].target, item, inner)
        follow(rest[1:])

    follow([*clauses, *elements])
    return result


def _comparison(machine: Machine, node: ast.Compare, scope: Scope) -> Any:
    left = machine.value(node.left, scope)
    answers = []
    for op, comparator in zip(node.ops, node.comparators, strict=True):
        right = machine.value(comparator, scope)
        answers.append(
            comparisons.truth(builtin_operations.binary_operation(machine, op, left, right))
        )
        if answers[-1] is False:
            break
        left = right
    return comparisons.as_value(comparisons.all_hold(answers))


def _short_circuit(
    machine: Machine, operands: list[ast.expr], scope: Scope, *, stops_at: bool
) -> Any:
    """Evaluate ``or``, which stops at a true operand, or ``and``, which stops at a false one."""
    value = machine.value(operands[0], scope)
    holds = comparisons.truth(value)
    if len(operands) == 1 or holds == stops_at:
        machine.trace.skipped.update(operands[1:])
        return value
    go_on = partial(_short_circuit, machine, operands[1:], scope, stops_at=stops_at)
    if holds is not None:
        return go_on()
    choices = value.choices if isinstance(value, Either) else [value]
    stopping = one_of(one for one in choices if comparisons.truth(one) in (None, stops_at))
    return machine.paths.either([lambda: stopping, go_on])
