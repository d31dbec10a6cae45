"""Deciding what a call is: a macro, the project's own code, something we know, or unknown."""

from __future__ import annotations

import re
from functools import partial

from sphinxext_opdocs.analysis.cpp.kernel_walk import (
    classes,
    library_types,
    names,
    project_calls,
    standard_library,
    tensor_methods,
    torch_functions,
    torch_macros,
    types,
    unknown_code,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    AUTOGRAD_CONTEXT,
    ELEMENTS,
    Address,
    Argument,
    Call,
    Closure,
    DispatcherHandle,
    Element,
    ElementType,
    FunctionName,
    Modelled,
    NamedType,
    Place,
    Pointer,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.expression_parser import arguments_of
from sphinxext_opdocs.analysis.cpp.syntax.groups import Group
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    SIZE,
    Choice,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
    is_dtype,
)

#: Without a namespace, these are C's functions on numbers, unless they are given a tensor.
_MATHS = frozenset(
    "abs fabs min max fmin fmax sqrt rsqrt pow exp log log2 ceil floor round lrint nearbyint "
    "isnan isinf sin cos tanh erf".split()
)
#: The calls that get a GPU's stream or handle, or hand work to its vendor's libraries.
_DRIVES_GPU = re.compile(
    r"\b(cudnn|cublas|cusparse|cusolver|cufft|nccl|rocblas|hipblas|miopen)(_\w+::|[A-Z])"
    r"|\b(cu|cuda|hip)Launch|\bget(Current)?(CUDA|Cudnn|HIP)\w*(Stream|Handle)"
)
#: A heuristic may pick one of a hundred tuned kernels by size, and each is long to walk.
_MAX_CALLEES = 8
#: The namespaces in which torch has operators. Elsewhere the same name means something else.
_NAMESPACES_OF_OPERATORS = frozenset(["at", "torch", "stable", "native"])


def evaluated_arguments(walk: Walk, given: Group) -> list[Argument]:
    arguments: list[Argument] = []
    for node in given.parsed(arguments_of):
        if isinstance(node, tree.Expansion):
            arguments += map(Argument, names.expanded(walk, node.pattern, node.words))
        else:
            arguments.append(walk.argument(node))
    walk.paths.place = given.place
    return arguments


def evaluate(walk: Walk, node: tree.Call) -> Value:
    callee, given = node.callee, node.given
    walk.paths.place = given.place
    is_statement = node is walk.statement
    if node.is_launch or (isinstance(callee, tree.Name) and _DRIVES_GPU.search(callee.text)):
        walk.paths.drives_gpu = True
    if node.is_launch:
        # Code on the GPU cannot throw, and the typed pointers that it gets were checked on the way.
        evaluated_arguments(walk, given)
        return None
    if isinstance(callee, tree.Member):
        return call_method(walk, walk.argument(callee.owner), callee.name, given)
    if not isinstance(callee, tree.Name):
        function = walk.value(callee)
        return _call_or_construct(walk, function, "", given)
    if torch_macros.is_known(callee.last):
        return torch_macros.run(walk, callee.last, given)
    function = names.resolved(walk, callee)
    is_from_library = (
        isinstance(function, Unknown) and callee.parts[0].text in names.FOREIGN_NAMESPACES
    )
    if (
        function is not None
        and not is_from_library
        and not _is_out_of_reach(walk, function, callee)
    ):
        return _call_or_construct(walk, function, callee.last, given, is_statement=is_statement)
    templates = tuple(one for part in callee.parts for one in names.template_arguments(walk, part))
    call = Call(callee.last, templates, evaluated_arguments(walk, given), None, is_statement)
    return call_library(walk, callee.qualifier, call) if walk.paths.alive else None


def _is_out_of_reach(walk: Walk, function: Value, name: tree.Name) -> bool:
    """A project's ``max`` or ``empty`` in some other namespace does not hide the usual one."""
    if not isinstance(function, FunctionName) or name.qualifier:
        return False
    if name.last not in _MATHS and not walk.torch.knows(name.last):
        return False
    around = walk.frame.context.scopes
    scopes = [found.context.scopes for found in function.candidates]
    return not any(around[: len(own)] == own for own in scopes)


def _call_or_construct(
    walk: Walk, function: Value, name: str, given: Group, *, is_statement: bool = False
) -> Value:
    ignores_arguments = isinstance(function, Modelled) and function.ignores_arguments
    arguments = [] if ignores_arguments else evaluated_arguments(walk, given)
    if not walk.paths.alive:
        return None
    if isinstance(alternatives_of(function)[0], (NamedType, ElementType)):
        return types.construct(walk, function, arguments, braces=given.bracket == "{")
    return call_value(
        walk, function, Call(name, (), arguments, walk.frame.variables.get("this"), is_statement)
    )


def call_value(walk: Walk, callee: Value, call: Call) -> Value:
    paths = walk.paths
    match callee:
        case Choice() if len(callee.alternatives) > _MAX_CALLEES and not paths.subjects(callee):
            unknown = Unknown(paths.doubt("limit", call.name), frozenset(paths.dtype_variables))
            return call_value(walk, unknown, call)
        case Choice():
            return paths.each(callee, lambda alternative: call_value(walk, alternative, call))
        case Closure():
            return project_calls.call_closure(walk, callee, call)
        case FunctionName():
            return walk.call_function(callee, call)
        case Modelled():
            return callee.run(walk, call)
        case Address():
            return call_value(walk, walk.read(callee.place), call)
        case Record():
            return _method_of(walk, call._replace(name="operator()"), None, callee)
        case Symbol(family="library"):  # the constructor of a class that we do not know
            return call_library(walk, ("c10",), call)
    doubt = callee.doubt if isinstance(callee, Unknown) else None
    if doubt and doubt.cause == "run-time":
        return call_library(walk, ("c10",), call)  # a member of some library's class
    arguments = [*call.arguments, Argument(callee)] if paths.subjects(callee) else call.arguments
    call = call._replace(arguments=arguments)
    return unknown_code.call_unknown(walk, call, doubt or paths.doubt("unknown-call", call.name))


def call_library(walk: Walk, qualifier: tuple[str, ...], call: Call) -> Value:
    """A function that the project does not declare."""
    paths = walk.paths
    is_foreign = bool(qualifier) and qualifier[0] in names.FOREIGN_NAMESPACES
    has_tensors = unknown_code.concerns_dtypes(walk, call)
    if is_foreign or not qualifier:
        name = call.name.removesuffix("_symint")
        may_be_operator = _NAMESPACES_OF_OPERATORS.issuperset(qualifier)
        if may_be_operator and walk.torch.knows(name) and (has_tensors or name not in _MATHS):
            return walk.torch.call(name, call.values)
        for known in (standard_library.function, torch_functions.call):
            if (result := known(walk, call)) is not None:
                return result
    is_system = is_foreign or call.name in _MATHS or bool(names.SYSTEM_NAME.fullmatch(call.name))
    has_callback = any(isinstance(value, (Closure, FunctionName)) for value in call.values)
    if names.SYSTEM_NAME.fullmatch(call.name):
        has_tensors = any(isinstance(value, Tensor) or is_dtype(value) for value in call.values)
    if is_system and not has_tensors and not has_callback:
        return unknown_code.call_harmless(walk, call)
    name = "::".join([*qualifier, call.name])
    is_torch = bool(qualifier) and qualifier[0] in ("at", "torch", "c10")
    doubt = paths.doubt("torch-call" if is_torch else "unknown-call", name)
    # torch's functions write to a tensor's elements, but never give a variable another dtype.
    return unknown_code.call_unknown(walk, call, doubt, may_write=not is_torch)


def call_method(walk: Walk, owner: Argument, name: tree.NamePart, given: Group) -> Value:
    owner = walk.pointed_to(owner)
    call = Call(name.text, names.template_arguments(walk, name), evaluated_arguments(walk, given))
    if not walk.paths.alive:
        return None
    return walk.paths.each(owner.value, partial(_method_of, walk, call, owner.place))


def _method_of(walk: Walk, call: Call, place: Place | None, owner: Value) -> Value:
    result = walk.modelled_method(owner, call, place)
    if result is not None:
        return result
    match owner:
        case Address():
            target = walk.read(owner.place)
            return walk.paths.each(target, partial(_method_of, walk, call, owner.place))
        case Tensor():
            return tensor_methods.of_tensor(walk, owner, call, place)
        case Closure() if call.name == "operator()":
            return project_calls.call_closure(walk, owner, call)
        case Record():
            return _method_of_object(walk, owner, call, place)
        case DispatcherHandle():
            if call.name == "typed":
                return owner
            arguments = call.arguments[1:] if call.name == "redispatch" else call.arguments
            return walk.call_operator(owner.name, arguments)
        case Options():
            result = tensor_methods.of_options(walk, owner, call)
        case Items():
            result = standard_library.method_of_list(walk, owner, call, place)
        case Pointer() | Element():
            return _method_of_accessor(owner, call)
        case Symbol() if owner == AUTOGRAD_CONTEXT:
            return walk.paths.unknown("run-time", call.name)
        case Symbol(family="device") if call.name not in ("has_value", "value", "value_or"):
            return tensor_methods.of_device(walk, owner, call)
    if result is None and is_dtype(owner):
        result = tensor_methods.of_dtype(walk, owner, call)
    if result is None:
        result = standard_library.method_of_optional(walk, owner, call)
    return _unknown_method(walk, owner, call, place) if result is None else result


def _method_of_accessor(accessor: Value, call: Call) -> Value:
    if call.name == "data":
        return accessor
    return SIZE if call.name == "size" else CHOSEN_BY_CALLER


def _method_of_object(walk: Walk, record: Record, call: Call, place: Place | None) -> Value:
    if call.name in ("size", "stride", "data") and (pointer := dict(record.fields).get(ELEMENTS)):
        return _method_of_accessor(pointer, call)
    this = place or walk.new_variable(record)
    if field := names.field_of(walk, this, call.name):
        return call_value(walk, walk.read(field), call)
    if (value := library_types.member_of(record.type, "value")) is not None:
        return value  # an integral_constant can be called for its value

    def call_member(method: Value) -> Value:
        if isinstance(method, FunctionName):
            return walk.call_function(method, call._replace(this=this))
        return _unknown_method(walk, record, call, place)

    return walk.paths.each(classes.static_member(walk, record.type, call.name), call_member)


def _unknown_method(walk: Walk, owner: Value, call: Call, place: Place | None) -> Value:
    paths = walk.paths
    values = call.values
    if call.name == "findSchemaOrThrow" and all(isinstance(value, str) for value in values):
        return DispatcherHandle(".".join(map(str, values)).rstrip("."))
    is_internal = (
        isinstance(owner, Unknown) and owner.doubt and owner.doubt.cause == "computed-from-dtype"
    )
    if is_internal and call.name in tensor_methods.HARMLESS_INTERNALS:
        return paths.unknown("run-time")
    if isinstance(owner, Unknown) and tensor_methods.is_tensor_method(call.name):
        return tensor_methods.of_tensor(walk, walk.torch.as_tensor(owner), call, place)
    is_understood = is_constant(owner) or (
        isinstance(owner, Unknown) and (owner.doubt is None or owner.doubt.cause == "run-time")
    )
    has_callback = any(isinstance(value, (Closure, FunctionName)) for value in values)
    if is_understood and not unknown_code.concerns_dtypes(walk, call) and not has_callback:
        if call.name in (
            "toInt",
            "toLong",
            "toDouble",
            "toBool",
            "guard_int",
            "expect_int",
            "c_str",
        ):
            return owner
        if is_constant(owner):
            unknown_code.forget(walk, place, paths.unknown("run-time", call.name))
        return unknown_code.call_harmless(
            walk, call._replace(arguments=[Argument(owner), *call.arguments])
        )
    doubt = owner.doubt if isinstance(owner, Unknown) and not is_understood else None
    call = call._replace(arguments=[Argument(owner, place), *call.arguments])
    result = unknown_code.call_unknown(walk, call, doubt or paths.doubt("unknown-call", call.name))
    if place and not place.is_const and isinstance(owner, Unknown) and paths.subjects(*values):
        walk.write(place, result)  # it may have kept what it was given
    return result


def call_operator_of(walk: Walk, owner: Record, sign: str, arguments: list[Argument]) -> Value:
    return _method_of_object(walk, owner, Call(f"operator{sign}", (), arguments), None)
