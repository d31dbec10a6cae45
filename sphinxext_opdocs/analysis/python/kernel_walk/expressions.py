"""Evaluating literals, displays, comprehensions and the other plain expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sphinxext_opdocs.analysis.kernels.runs import NO_RUNS
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    RUN_TIME,
    Items,
    Unknown,
    Value,
    is_constant,
)
from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.kernel_walk import (
    attributes,
    builtin_functions,
    comparisons,
    containers,
    triton_blocks,
    triton_kernels,
)
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    ELLIPSIS,
    Call,
    Mutable,
    Scope,
    Slice,
    Table,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Frame, Walk

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def constant(walk: Walk, node: ast.Constant) -> Value:
    if node.value is None or node.value is ...:
        return NOTHING if node.value is None else ELLIPSIS
    if is_constant(node.value):
        return node.value
    # A complex number would change the dtype of a tensor that it is added to.
    is_bytes = isinstance(node.value, bytes)
    return Unknown(RUN_TIME) if is_bytes else walk.paths.unknown("unknown-value", repr(node.value))


def attribute(walk: Walk, node: ast.Attribute) -> Value:
    owner = walk.value(node.value)
    walk.reach(node)
    return walk.attribute(owner, node.attr) if walk.paths.alive else None


def subscript(walk: Walk, node: ast.Subscript) -> Value:
    owner, key = walk.value(node.value), walk.value(node.slice)
    walk.reach(node)
    return attributes.item(walk, key, owner) if walk.paths.alive else None


def slice_(walk: Walk, node: ast.Slice) -> Slice:
    parts = (node.lower, node.upper, node.step)
    return Slice(*(walk.value(part) if part else NOTHING for part in parts))


def binary(walk: Walk, node: ast.BinOp) -> Value:
    left, right = walk.value(node.left), walk.value(node.right)
    walk.reach(node)
    return walk.binary(node.op, left, right) if walk.paths.alive else None


def conditional(walk: Walk, node: ast.IfExp) -> Value:
    if not walk.frame.is_triton:
        holds = walk.condition(node.test)
    elif triton_blocks.is_on_device(test := walk.value(node.test)):
        sides = walk.value(node.body), walk.value(node.orelse)
        triton_kernels.keep_dtype(walk, "if", *sides)
        return triton_blocks.call_function(walk, "where", Call("if", (test, *sides), {}))
    else:
        holds = comparisons.truth(walk, test)
    return walk.paths.either_way(
        holds, partial(walk.value, node.body), partial(walk.value, node.orelse)
    )


def named(walk: Walk, node: ast.NamedExpr) -> Value:
    value = walk.value(node.value)
    if isinstance(value, Unknown) and value.identity is None:
        value = Unknown(value.doubt, value.subjects, object(), value.is_positive, value.is_integer)
    walk.assign(node.target, value)
    return value


def formatted_string(walk: Walk, node: ast.JoinedStr) -> Value:
    parts = []
    for part in node.values:
        value = walk.value(part.value if isinstance(part, ast.FormattedValue) else part)
        is_plain = getattr(part, "conversion", -1) == -1 and not getattr(part, "format_spec", None)
        text = builtin_functions.text_of(walk, value)
        parts.append(text if is_plain else builtin_functions.derived(walk, [text]))
    return builtin_functions.computed(walk, lambda *texts: "".join(texts), parts)


def display(walk: Walk, node: ast.Tuple | ast.List | ast.Set) -> Value:
    parts = [
        containers.items_of(walk, walk.value(element.value))
        if isinstance(element, ast.Starred)
        else Items((walk.value(element),))
        for element in node.elts
    ]
    if not walk.paths.alive:
        return None

    def joined(all_items: list[Any]) -> Items:
        items = containers.joined(all_items)
        return containers.as_set(items) if isinstance(node, ast.Set) else items

    items = walk.paths.each_of(parts, joined)
    if isinstance(node, ast.Tuple):
        return items
    return walk.new_mutable("set" if isinstance(node, ast.Set) else "list", items)


def dictionary(walk: Walk, node: ast.Dict) -> Value:
    table: Value = Table()
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            table = containers.updated(walk, table, walk.value(value))
        else:
            table = containers.with_entry(walk, table, walk.value(key), walk.value(value))
    return walk.new_mutable("dict", table)


def comprehension(walk: Walk, node: Comprehension) -> Value:
    """A generator expression is worked out at once, like a list."""
    is_dict = isinstance(node, ast.DictComp)
    kind = "dict" if is_dict else "set" if isinstance(node, ast.SetComp) else "list"
    result = walk.new_mutable(kind, Table() if is_dict else Items(()))  # type: ignore[arg-type]
    for_each_item(walk, node, partial(_add_item, walk, node, result))
    return result


def _add_item(walk: Walk, node: Comprehension, result: Mutable, is_exact: bool) -> None:
    if isinstance(node, ast.DictComp):
        key, value = walk.value(node.key), walk.value(node.value)
        containers.set_item(walk, result, key if is_exact else Items((key,), False), value)
    else:
        containers.extend(walk, result, Items((walk.value(node.elt),), is_exact))


def any_or_all(walk: Walk, node: ast.GeneratorExp, *, is_any: bool) -> Value:
    """``any(...)`` or ``all(...)`` of a generator, which stops at the first item that decides."""
    paths, sets = walk.paths, walk.sets
    decided = NO_RUNS

    def test(is_exact: bool) -> None:
        nonlocal decided
        holds = walk.condition(node.elt)
        decided = sets.either(
            decided, sets.both(paths.alive, holds if is_any else sets.complement(holds))
        )
        paths.alive = sets.without(paths.alive, decided)

    paths.depth += 1
    for_each_item(walk, node, test)
    paths.depth -= 1
    paths.alive = sets.either(paths.alive, decided)
    return paths.boolean(decided if is_any else sets.complement(decided))


def for_each_item(walk: Walk, node: Comprehension, take: Callable[[bool], None]) -> None:
    """Call *take* in each round, with whether the round stands for only one item."""
    outer = walk.frame
    targets = (part for one in node.generators for part in ast.walk(one.target))
    names = frozenset(name for part in targets for name in syntax.names_bound_by(part))
    first = containers.items_of(walk, walk.value(node.generators[0].iter))
    scope = Scope(outer.scope.file, outer.scope, names)
    with walk.inside(Frame(scope, is_triton=outer.is_triton)):
        walk.paths.each(first, partial(_rounds, walk, node.generators, take, True))


def _rounds(
    walk: Walk,
    generators: Sequence[ast.comprehension],
    take: Callable[[bool], None],
    is_exact: bool,
    items: Value,
) -> None:
    paths = walk.paths
    generator, *inner = generators
    if not isinstance(items, Items):
        return  # no run is alive
    is_exact &= items.is_exact

    def filtered(tests: Sequence[ast.expr]) -> None:
        if tests:
            paths.either_way(walk.condition(tests[0]), partial(filtered, tests[1:]), lambda: None)
        elif inner:
            more = containers.items_of(walk, walk.value(inner[0].iter))
            paths.each(more, partial(_rounds, walk, inner, take, is_exact))
        else:
            take(is_exact)

    for item in containers.rounds_of(walk, items):
        if paths.alive:
            walk.assign(generator.target, item)
            filtered(generator.ifs)
