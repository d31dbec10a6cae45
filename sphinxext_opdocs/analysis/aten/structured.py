"""Running a structured kernel as the code that torchgen writes for it does."""

from __future__ import annotations

from sphinxext_opdocs.analysis.aten import iterators, macro_index
from sphinxext_opdocs.analysis.aten.aten_walk import DONE, AtenWalk
from sphinxext_opdocs.analysis.aten.build_macros import PRECOMPUTED
from sphinxext_opdocs.analysis.aten.entries import Entry, Structured
from sphinxext_opdocs.analysis.cpp.kernel_walk import unknown_code
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Argument,
    Call,
    FunctionName,
    NamedType,
    Place,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context, Found
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels.values import CHOSEN_BY_CALLER, DtypeOf, Items, Value
from sphinxext_opdocs.model import Location

PRECOMPUTED_TYPE = NamedType(PRECOMPUTED)


def run(walk: AtenWalk, entry: Entry, kernel: Structured, values: list[Value]) -> Value:
    """*entry* is the form with ``out`` arguments. For the other forms, those are undefined."""
    given = list(zip(entry.overload.arguments, values, strict=True))
    inputs = {argument.name: value for argument, value in given if not argument.is_out}
    outputs = [value for argument, value in given if argument.is_out]
    this = walk.new_variable(iterators.with_outputs(outputs))
    metas = [f"{name}::meta" for name in kernel.meta_names]
    meta = next(filter(walk.operators.macros.structured_part, metas), metas[0])
    precomputed = _call_part(walk, entry, meta, this, list(inputs.values()))
    if not walk.paths.alive:
        return None

    if kernel.loop:
        walk.paths.place = walk.operators.location_of(entry.full_name)
        run_loop(walk, walk.read(this), kernel.loop)
    else:
        replaced = dict(kernel.precomputed)
        arguments: list[Value] = []
        for name, value in [*inputs.items(), ("", None)]:
            if name in replaced:
                arguments += [walk.part(precomputed, field) for field in replaced[name]]
            elif name:
                arguments.append(value)
        arguments += _outputs(walk, this, len(outputs))
        _call_part(walk, entry, f"{kernel.impl_name}::impl", this, arguments)
    results = _outputs(walk, this, len(outputs)) if walk.paths.alive else [None]
    return results[0] if len(results) == 1 else Items(tuple(results))


def _outputs(walk: AtenWalk, this: Place, count: int) -> list[Value]:
    tensors = walk.part(walk.read(this), "outputs")
    return [walk.one_tensor(walk.part(tensors, index)) for index in range(count)]


def _call_part(walk: AtenWalk, entry: Entry, name: str, this: Place, values: list[Value]) -> Value:
    definitions = []
    fault = None
    for span in walk.operators.macros.structured_part(name):
        nodes, fault = walk.declarations.parsed(span)
        for node in nodes:
            if isinstance(node, tree.Function) and macro_index.is_part(
                node.qualifier, node.name, name
            ):
                scopes = walk.declarations.scopes_at(Location(span.file, node.place.line))
                definitions.append(Found(node, Context(span.file, scopes, iterators.ITERATOR)))
    call = Call(name, (), list(map(Argument, values)), this)
    if not definitions:
        walk.paths.place = walk.operators.location_of(entry.full_name)
        doubt = fault or walk.paths.doubt("no-definition", name)
        return unknown_code.call_unknown(walk, call, doubt)
    walk.paths.place = walk.kernel_place = definitions[0].node.place  # type: ignore[attr-defined]
    return walk.call(FunctionName(tuple(definitions)), call)


def run_loop(walk: AtenWalk, iterator: Value, dtypes: tuple[str, ...]) -> Value:
    """The switch that torchgen writes for ``ufunc_inner_loop``."""
    paths = walk.paths
    common = paths.single(walk.part(iterator, "common_dtype_"))
    paths.keep(paths.where(common, frozenset(dtypes)))
    if isinstance(common, DtypeOf):
        paths.mark("switch", common.argument)
    return DONE


def new_precomputed(walk: AtenWalk, call: Call) -> Value:
    return Record(PRECOMPUTED_TYPE, (), CHOSEN_BY_CALLER)


def with_precomputed(values: Record, call: Call) -> Value:
    """``values.set_dim(dim)`` returns a copy that has ``dim`` too."""
    field = (call.name.removeprefix("set_"), call.values[0])
    return Record(values.type, (*values.fields, field), values.rest)
