"""The project's classes: their members and instances, enums, and autograd functions."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from sphinxext_opdocs.analysis.kernels.values import (
    RUN_TIME,
    Items,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
)
from sphinxext_opdocs.analysis.python.kernel_walk import invocation, top_level, unknown_code
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    HARMLESS,
    UNBOUND,
    Call,
    Cell,
    Class,
    Descriptor,
    Function,
    Imported,
    Instance,
    Member,
    Method,
    Namespace,
    Partial,
    TritonKernel,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk

_AUTOGRAD_FUNCTIONS = ("torch.autograd.Function", "torch.autograd.function.Function")
_AUTOTUNER = re.compile(r"triton\.(runtime\.)?(autotuner\.)?Autotuner")
#: The bases that add nothing to an instance.
_EMPTY_BASES = ("builtins.object", "abc.ABC", "typing.NamedTuple")
_ENUMS_OF_VALUES = ("enum.IntEnum", "enum.StrEnum", "builtins.int", "builtins.str")
#: A class with one of these does more than store its attributes.
_HOOKS = ("__new__", "__getattr__", "__getattribute__", "__setattr__")
_METHODS_OF_CTX = frozenset(
    "save_for_backward save_for_forward mark_dirty mark_non_differentiable "
    "set_materialize_grads".split()
)


def define(walk: Walk, node: ast.ClassDef) -> Value:
    if node.keywords:
        return walk.paths.unknown("unknown-value", node.name)  # a metaclass may do anything
    scope = invocation.enclosing_scope(walk)
    body = Namespace(scope.file, scope, node=node)
    body.owner = Class(node, tuple(walk.value(base) for base in node.bases), body)
    return body.owner


def lineage(type_: Class) -> Iterator[Value]:
    """The class and its bases, in the order in which they are searched."""
    yield type_
    for base in type_.bases:
        yield from lineage(base) if isinstance(base, Class) else [base]


def _foreign_bases(type_: Class) -> list[str]:
    """The dotted names of the bases outside the files. An empty one stands for an unknown base."""
    bases = [base for base in lineage(type_) if not isinstance(base, Class)]
    return [base.dotted if isinstance(base, Imported) else "" for base in bases]


def member_of(walk: Walk, type_: Class, name: str, *, after: Class | None = None) -> Value:
    """What the body of the class or of a base has under *name*, or ``UNBOUND``."""
    classes = [one for one in lineage(type_) if isinstance(one, Class)]
    for one in classes[classes.index(after) + 1 :] if after in classes else classes:
        if (value := top_level.name_in(walk, one.body, name)) != UNBOUND:
            return value
    return UNBOUND


def bound(walk: Walk, member: Value, type_: Class, instance: Instance | None) -> Value:
    """*member* as it is when it is got from the class or from an instance."""
    if isinstance(member, Descriptor) and member.kind == "staticmethod":
        return member.function
    if isinstance(member, Descriptor) and member.kind == "classmethod":
        return Partial(member.function, (type_,))
    if instance is None:
        return member
    if isinstance(member, Descriptor) and member.kind == "property":
        return walk.apply(member.function, instance)
    is_function = isinstance(member, (Function, Descriptor)) or unknown_code.is_doubtful(member)
    return Partial(member, (instance,)) if is_function else member


def attribute_of_class(walk: Walk, type_: Class, name: str) -> Value:
    bases = _foreign_bases(type_)
    member = member_of(walk, type_, name)
    if member == UNBOUND:
        if name == "apply" and any(base in _AUTOGRAD_FUNCTIONS for base in bases):
            return Method(type_, name)
        return walk.paths.unknown("unknown-value", f"{type_.node.name}.{name}")
    if any(base.startswith("enum.") for base in bases) and not isinstance(
        member, (Function, Descriptor)
    ):
        is_its_value = is_constant(member) and any(base in _ENUMS_OF_VALUES for base in bases)
        return Member(f"{type_.node.name}.{name}", member, is_its_value)
    return walk.paths.each(member, lambda one: bound(walk, one, type_, None))


def attribute_of_instance(walk: Walk, instance: Instance, name: str) -> Value:
    def from_class(own: Value) -> Value:
        if own != UNBOUND:
            return own
        if instance.type is None and name in _METHODS_OF_CTX:
            return HARMLESS
        if instance.type is None and name == "needs_input_grad":
            return Items((Unknown(RUN_TIME),), is_exact=False)
        type_ = instance.type
        member = member_of(walk, type_, name) if type_ else UNBOUND
        if type_ is None or member == UNBOUND:
            return walk.doubtful("unknown-value", name, instance)
        return walk.paths.each(member, lambda one: bound(walk, one, type_, instance))

    return walk.paths.each(walk.read(instance.fields.get(name, instance.rest)), from_class)


def set_attribute(walk: Walk, instance: Instance, name: str, value: Value) -> None:
    rest = instance.rest
    if name not in instance.fields:
        instance.fields[name] = Cell(rest.value, rest.runs, rest.serial)
    walk.write(instance.fields[name], value)


def construct(walk: Walk, type_: Class, call: Call) -> Value:
    paths = walk.paths
    bases = _foreign_bases(type_)
    if isinstance(call.get(0), TritonKernel) and any(map(_AUTOTUNER.fullmatch, bases)):
        return call.get(0)  # like `triton.autotune`, it only picks a configuration
    has_hooks = any(member_of(walk, type_, hook) != UNBOUND for hook in _HOOKS)
    if has_hooks or any(base not in _EMPTY_BASES for base in bases) or call.is_incomplete:
        return unknown_code.call_unknown(walk, None, call, paths.doubt("unknown-value", call.name))
    instance = Instance(type_, rest=Cell(UNBOUND, paths.alive))
    initialiser = "__init__"
    has_fields = type_.is_dataclass or "typing.NamedTuple" in bases
    if has_fields and member_of(walk, type_, initialiser) == UNBOUND:
        _fill_fields(walk, type_, instance, call)
        initialiser, call = "__post_init__", Call(call.name, (), {})
    if (function := member_of(walk, type_, initialiser)) != UNBOUND:
        walk.call(function, call.with_first(instance))
    return instance


def _fill_fields(walk: Walk, type_: Class, instance: Instance, call: Call) -> None:
    """A field that is not given is found in the class, which has its default."""
    classes = [one for one in lineage(type_) if isinstance(one, Class)]
    names = dict.fromkeys(
        statement.target.id
        for one in reversed(classes)
        for statement in one.node.body
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
        if "ClassVar" not in ast.unparse(statement.annotation)
    )
    given = {**dict(zip(names, call.arguments, strict=False)), **call.keywords}
    for name, value in given.items():
        set_attribute(walk, instance, name, value)


def apply_autograd_function(walk: Walk, type_: Class, call: Call) -> Value:
    """``forward`` gets a ``ctx`` first, unless the class has ``setup_context``."""
    if member_of(walk, type_, "setup_context") == UNBOUND:
        call = call.with_first(Instance(None, rest=Cell(UNBOUND, walk.paths.alive)))
    return walk.call(attribute_of_class(walk, type_, "forward"), call)


def attribute_of_super(walk: Walk, name: str) -> Value:
    """``super().name``, in a method whose first parameter is still its instance."""
    function, cells = walk.frame.function, list(walk.frame.scope.cells.values())
    instance = cells[0].value if cells else None
    if not function or not isinstance(instance, Instance) or not instance.type:
        held = [one for cell in cells for one in alternatives_of(cell.value)]
        return walk.doubtful("unknown-value", "super()", *held)
    member = member_of(walk, instance.type, name, after=function.owner)
    if member == UNBOUND:
        return HARMLESS if name == "__init__" else walk.doubtful("unknown-value", name, instance)
    return bound(walk, member, instance.type, instance)
