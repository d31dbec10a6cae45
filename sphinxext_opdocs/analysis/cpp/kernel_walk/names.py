"""What a name stands for: a variable, a member, one of the project's declarations, or torch's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from sphinxext_opdocs.analysis.cpp.kernel_walk import classes, library_types, templates
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Argument,
    FunctionName,
    Modelled,
    NamedType,
    Pack,
    Place,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context, nearest
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Frame, Walk, constant
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels.values import Choice, Unknown, Value, alternatives_of

#: The namespaces of libraries whose names say nothing about dtypes, unless we know them.
FOREIGN_NAMESPACES = library_types.LIBRARY_NAMESPACES | {"cub", "thrust", "cuda", "hipcub", "sycl"}
#: The functions, types and constants of C, the compiler and the GPU vendors' libraries.
SYSTEM_NAME = re.compile(
    r"(cuda|hip|cu|cublas|cusparse|cusolver|cufft|curand|cudnn|nccl|nvtx|roc)[A-Z]\w+|(CUDA|CUBLAS|HIP)_\w+"
    r"|_\w+|omp_\w+|U?INT\d*_M(AX|IN)|dim3|mem(cpy|set|move|cmp)|[fs]?n?printf|[mc]alloc|free"
    r"|INFINITY|NAN"
)
_KEYWORD_TYPES = frozenset(["void", "bool", "char", "short", "int", "long", "float", "double"])


def place_of(walk: Walk, name: tree.Name) -> Place | None:
    """The local variable, or the field of ``this``, that a name stands for."""
    if not name.plain:
        return None
    variables = walk.frame.variables
    place = variables.get(name.plain)
    if place is None and (this := variables.get("this")):
        return field_of(walk, this, name.plain)
    return place


def field_of(walk: Walk, owner: Place, name: str) -> Place | None:
    """The place of a field, or of the variable that a reference field stands for."""
    record = alternatives_of(walk.read(owner))[0]
    if not isinstance(record, Record):
        return None
    declared = classes.field_named(record.type, name)
    if declared is None and all(field != name for field, _ in record.fields):
        return None
    place = Place(owner.cell, (*owner.path, name), owner.is_const)
    if declared and declared.type.is_reference:
        return walk.pointed_to(Argument(walk.read(place), place)).place
    return place


def value_of(walk: Walk, name: tree.Name, *, is_type: bool = False) -> Value:
    """The value or the type. It is unknown if the name is declared nowhere that we can see."""
    value = resolved(walk, name)
    if value is not None:
        return value
    if walk.declarations.is_gpu_kernel(name.last):
        return walk.paths.unknown("run-time")
    # The template arguments of an unknown name are not worked out, as they can be very long.
    variables = walk.frame.variables
    mentioned = [walk.read(variables[word]) for word in variables.keys() & name.words]
    subjects = walk.paths.subjects(
        *mentioned, walk.frame.context.owner if name.has_arguments else None
    )
    is_foreign = name.parts[0].text in FOREIGN_NAMESPACES or SYSTEM_NAME.fullmatch(name.last)
    if is_foreign and is_type:
        arguments = (Unknown(walk.paths.doubt("unknown-name", name.text), subjects),)
        return NamedType(name.last, arguments if name.has_arguments else ())
    is_harmless = is_foreign and not subjects
    doubt = walk.paths.doubt("run-time" if is_harmless else "unknown-name", name.text)
    return Unknown(doubt, subjects)


def resolved(walk: Walk, name: tree.Name) -> Value:
    """Like ``value_of``, but None for a name that is not known."""
    if place := place_of(walk, name):
        return walk.read(place)
    known = walk.frame.resolved_names
    if known is None:
        known = walk.known.setdefault(("names", walk.frame.context, walk.frame.unit), {})
        walk.frame.resolved_names = known
    if name in known:
        return known[name]
    value = _resolved_anew(walk, name)
    if walk.frame.variables.keys().isdisjoint(name.words) and not _depends_on_runs(walk, value):
        known[name] = value
    return value


def _depends_on_runs(walk: Walk, value: Value) -> bool:
    """A class's members can, if a dtype is among its template arguments."""
    if isinstance(value, FunctionName) and value.candidates[0].context.owner is not None:
        return True  # a method may be virtual
    return isinstance(value, Choice) or (
        value is not None and bool(walk.paths.subjects(walk.frame.context.owner))
    )


def _resolved_anew(walk: Walk, name: tree.Name) -> Value:
    modelled = walk.modelled_name(name)
    return declared(walk, name) if modelled is None else modelled


def declared(walk: Walk, name: tree.Name) -> Value:
    """What the project's files or the libraries make of a name that is no variable, or None."""
    parts = name.parts
    # The first parts may be namespaces. The first that is anything else has the rest as members.
    for index, part in enumerate(parts):
        qualifier = name.qualifier[:index]
        is_namespace = part.text in FOREIGN_NAMESPACES or part.text in walk.known_namespaces
        if is_namespace and index < len(parts) - 1:
            continue
        if name.is_global and not qualifier and part.arguments is None:
            with walk.inside(Frame(Context(walk.frame.context.file), walk.frame.unit)):
                value = _outer_name(walk, part, ())
        else:
            value = _outer_name(walk, part, qualifier)
        if value is not None:
            return member_chain(walk, value, parts[index + 1 :])
    return None


def member_chain(walk: Walk, value: Value, members: Sequence[tree.NamePart]) -> Value:
    """``value::a::b``"""
    for part in members:
        value = walk.paths.each(value, partial(_member, walk, part))
    return value


def _member(walk: Walk, part: tree.NamePart, type_: Value) -> Value:
    if isinstance(type_, Modelled):
        return type_
    arguments = template_arguments(walk, part)
    member = classes.static_member(walk, type_, part.text, arguments)
    if member is None and part.text == "apply":
        # `torch::autograd::Function::apply` calls `forward`, which is given a context first.
        member = classes.static_member(walk, type_, "forward", arguments)
    if member is None and isinstance(type_, NamedType):
        member = library_types.constant(part.text, (type_.name,))
    if member is not None:
        return member
    if isinstance(type_, Unknown):
        return Unknown(type_.doubt, type_.subjects)
    is_foreign = isinstance(type_, NamedType) and not type_.declarations
    if is_foreign and not walk.paths.subjects(type_, *arguments):
        return walk.paths.unknown("run-time")
    return walk.paths.unknown("unknown-name", part.text, type_, *arguments)


def _outer_name(walk: Walk, part: tree.NamePart, qualifier: tuple[str, ...]) -> Value:
    """A name that is no member of what stands before it, or None if it is not declared."""
    frame = walk.frame
    if not qualifier and (local := frame.variables.get(part.text)):
        return walk.read(local)
    if part.text in _KEYWORD_TYPES:
        return _library_name(walk, part, ())
    is_library = _is_library(qualifier)
    owner = frame.context.owner
    is_member = not qualifier and classes.may_have(owner, part.text)
    is_library_type = is_library and library_types.knows(part.text)
    if not (is_library_type or is_member or walk.declarations.is_declared(part.text)):
        return library_types.constant(part.text, ()) if is_library else None
    arguments = template_arguments(walk, part)
    if is_library and qualifier and (known := _library_name(walk, part, arguments)) is not None:
        return known
    if is_member and isinstance(owner, NamedType):
        if part.text == owner.name and part.arguments is None:
            return owner
        if (member := classes.static_member(walk, owner, part.text, arguments)) is not None:
            return _overriding(walk, member, arguments)
    visible = () if qualifier[:1] == ("std",) else walk.found(part.text, qualifier)
    if any(isinstance(found.node, tree.Function) and not found.fault for found in visible):
        functions = tuple(found for found in visible if isinstance(found.node, tree.Function))
        if len(functions) == len(visible):
            return FunctionName(functions, qualifier, arguments)
    if visible:
        closest = nearest(visible, qualifier, frame.context)
        if not _is_imported_from_library(closest[0].node):
            return classes.value_of(walk, closest, part.text, arguments)
        if not is_library:
            return _library_name(walk, part, arguments) or NamedType(part.text, arguments)
    return _library_name(walk, part, arguments) if is_library else None


def _overriding(walk: Walk, member: Value, arguments: tuple[Value, ...]) -> Value:
    """A virtual method is that of the object's own class, which may derive from this one."""
    this = walk.frame.variables.get("this")
    node = member.candidates[0].node if isinstance(member, FunctionName) else None
    if this is None or not isinstance(node, tree.Function) or not node.is_virtual:
        return member
    own = classes.static_member(
        walk, templates.type_of(walk, walk.read(this)), node.name, arguments
    )
    return own or walk.paths.unknown("unknown-call", node.name)


def _is_imported_from_library(node: tree.Declaration) -> bool:
    """True of ``using at::Tensor`` and ``using Tensor = at::Tensor``."""
    if not isinstance(node, tree.Alias) or not isinstance(node.target, tree.Type):
        return False
    base = node.target.base
    return isinstance(base, tree.Name) and base.last == node.name and _is_foreign(base)


def _is_foreign(name: tree.Name) -> bool:
    return name.parts[0].text in FOREIGN_NAMESPACES


def _is_library(qualifier: tuple[str, ...]) -> bool:
    """A name without a qualifier may be torch's too, after ``using namespace at``."""
    return library_types.LIBRARY_NAMESPACES.issuperset(qualifier)


def _library_name(walk: Walk, part: tree.NamePart, arguments: tuple[Value, ...]) -> Value:
    known = library_types.named(walk, part.text, arguments)
    return library_types.constant(part.text, ()) if known is None else known


def template_arguments(walk: Walk, part: tree.NamePart) -> tuple[Value, ...]:
    values: list[Value] = []
    for node in part.arguments or ():
        if isinstance(node, tree.Expansion):
            values += expanded(walk, node.pattern, node.words)
        elif isinstance(node, tree.Unreadable):  # a type, such as that of a function
            values.append(walk.paths.unknown("unreadable"))
        else:
            values.append(walk.value(node))
    return tuple(values)


def pack_bindings(walk: Walk, words: frozenset[str]) -> list[dict[str, Value]] | None:
    """For each position in the packs among *words*, their items. None if there is no pack."""
    variables = walk.frame.variables
    values = {name: variables[name].cell.value for name in sorted(variables.keys() & words)}
    packs = {name: value.values for name, value in values.items() if isinstance(value, Pack)}
    if not packs:
        return None
    return [dict(zip(packs, items, strict=True)) for items in zip(*packs.values(), strict=False)]


def with_items(walk: Walk, items: dict[str, Value], pattern: tree.Node) -> Value:
    """Evaluate *pattern* with each pack standing for one of its items."""
    with walk.block():
        for name, item in items.items():
            walk.bind(name, constant(item))
        return walk.value(pattern)


def expanded(walk: Walk, pattern: tree.Node, words: frozenset[str]) -> list[Value]:
    positions = pack_bindings(walk, words)
    if positions is None:
        return [walk.value(pattern)]
    return [with_items(walk, items, pattern) for items in positions]
