"""Calling the project's own functions, methods and lambdas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from sphinxext_opdocs.analysis.cpp.kernel_walk import (
    builds,
    classes,
    invocation,
    linking,
    overloads,
    templates,
    types,
    unknown_code,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    ELEMENTS,
    Address,
    Argument,
    Call,
    Cell,
    Closure,
    Element,
    FunctionName,
    NamedType,
    Pack,
    Place,
    Pointer,
    Record,
    is_constructor,
    is_pointer,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context, Found
from sphinxext_opdocs.analysis.cpp.kernel_walk.device_tables import TableEntry
from sphinxext_opdocs.analysis.cpp.kernel_walk.dtype_spellings import CPP_TYPES
from sphinxext_opdocs.analysis.cpp.kernel_walk.overloads import Candidate
from sphinxext_opdocs.analysis.cpp.kernel_walk.unknown_code import is_plain_data
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Frame, Walk, constant
from sphinxext_opdocs.analysis.cpp.name_index import is_header
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.expression_parser import arguments_of
from sphinxext_opdocs.analysis.cpp.syntax.groups import assigned_names
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    Doubt,
    Items,
    Unknown,
    Value,
    alternatives_of,
)


def call_closure(walk: Walk, closure: Closure, call: Call) -> Value:
    function = closure.function
    found = Found(function, closure.context)
    bound = overloads.bound_templates(walk, function, call.templates, call.arguments)
    candidate = Candidate(found, templates.completed(walk, found, bound), call.arguments)
    if _is_blind(walk, candidate, [closure, *call.values], closure.captured):
        return _skip(walk, candidate, call, closure.captured)
    frame = Frame(closure.context, walk.frame.unit, dict(closure.captured))
    return _enter(walk, candidate, [candidate], frame)


def call_function(walk: Walk, name: FunctionName, call: Call) -> Value:
    return walk.paths.fork(
        [
            (runs, partial(_call_chosen, walk, name, call, candidates))
            for runs, candidates in overloads.chosen(walk, name, call)
        ]
    )


def _call_chosen(walk: Walk, name: FunctionName, call: Call, chosen: list[Candidate]) -> Value:
    """A specialisation comes before the body of the template itself."""
    branches = []
    remaining = ALL_RUNS
    for runs, special in linking.specialised(walk, chosen[0], name) if chosen else ():
        run_it = partial(_call_body, walk, special, chosen, call)
        branches.append((walk.sets.both(remaining, runs), run_it))
        remaining = walk.sets.without(remaining, runs)
    return walk.paths.fork([*branches, (remaining, partial(_call_general, walk, chosen, call))])


def _call_general(walk: Walk, chosen: list[Candidate], call: Call) -> Value:
    paths = walk.paths
    bodies = linking.definitions(walk, chosen)
    faults = [one.found.fault for one in (*chosen, *bodies) if one.found.fault]
    if faults or not bodies:
        return _call_without_body(walk, chosen, call, faults[0] if faults else None)
    if len(bodies) == 1:
        return _call_body(walk, bodies[0], chosen, call)
    variants = [
        (one.function.guards, partial(_call_body, walk, one, chosen, call)) for one in bodies
    ]
    given = [templates.type_of(walk, value) for value in call.values]
    are_overloads = not linking.differ_only_in_place(bodies)
    subjects = (
        paths.subjects(*given, *call.templates, *walk.element_types())
        if are_overloads
        else frozenset()
    )
    unknown = Unknown(paths.doubt("ambiguous-call", call.name), subjects)
    return builds.one_of(paths, variants, unknown)


def _call_without_body(
    walk: Walk, declared: list[Candidate], call: Call, fault: Doubt | None
) -> Value:
    """The declaration still tells which arguments the function can change."""
    paths = walk.paths
    if declared and all(one.function.never_returns for one in declared):
        walk.foreign_throws += 1
        paths.keep(0)
        return None
    if declared and is_constructor(declared[0].found) and not call.arguments:
        return None  # `= default`
    is_elsewhere = linking.is_only_for_other_devices(walk, declared)
    doubt = fault or paths.doubt("other-device" if is_elsewhere else "unknown-call", call.name)
    arguments = list(call.arguments)
    if len(declared) == 1 and not fault:
        for position, parameter in enumerate(declared[0].function.parameters[: len(arguments)]):
            if parameter.type and not _is_alias(parameter.type):
                arguments[position] = Argument(arguments[position].value)
    if call.this is not None:
        arguments.append(Argument(walk.read(call.this), call.this))
    if is_elsewhere or fault:
        paths.may_fail(doubt, frozenset(paths.dtype_variables) if is_elsewhere else frozenset())
    return unknown_code.call_unknown(walk, call._replace(arguments=arguments), doubt)


def _call_body(walk: Walk, body: Candidate, declared: list[Candidate], call: Call) -> Value:
    this = [walk.read(call.this)] if call.this and body.found.context.owner else []
    if _only_computes(walk, body, call) or _is_blind(walk, body, [*this, *call.values], {}):
        return _skip(walk, body, call, {})
    context = body.found.context
    if entries := walk.declarations.table_entries(body.function, context.file):
        return _call_through_table(walk, entries, call._replace(arguments=body.arguments))
    unit = walk.frame.unit if is_header(context.file) else context.file
    frame = Frame(context, unit, {name: constant(value) for name, value in context.bindings})
    if context.owner is not None and call.this is not None:
        frame.variables["this"] = call.this
    return _enter(walk, body, [*declared, body], frame)


def _call_through_table(walk: Walk, entries: list[TableEntry], call: Call) -> Value:
    paths = walk.paths
    paths.mentioned_devices |= {entry.device.lower() for entry in entries}
    own = {entry.function: entry for entry in entries if entry.device == walk.device}
    if not own:
        doubt = paths.doubt("other-device", call.name)
        paths.may_fail(doubt, frozenset(paths.dtype_variables))
        return unknown_code.call_unknown(walk, call, doubt)

    def call_entry(entry: TableEntry) -> Value:
        walk.dispatcher.has_reached_device_kernel = True
        context = Context(entry.place.file, walk.declarations.scopes_at(entry.place))
        with walk.inside(Frame(context, context.file, is_registration=True)):
            function = walk.value(tree.Name((tree.NamePart(entry.function),)))
            return walk.call(function, call._replace(name=entry.function))

    options = [partial(call_entry, entry) for entry in own.values()]
    return paths.one_of(options, paths.unknown("ambiguous-call", call.name))


def _only_computes(walk: Walk, body: Candidate, call: Call) -> bool:
    """Whether a function works on pointers, cannot fail, and returns nothing that we follow."""
    result = body.function.result
    returns_nothing = result is not None and result.name == "void" and not result.is_pointer
    is_free_function = body.found.context.owner is None
    if not is_constructor(body.found) and not (is_free_function and returns_nothing):
        return False
    if not any(map(_may_be_pointer, call.values)):
        return False
    is_given_numbers = all(is_plain_data(walk, value) for value in call.values)
    return is_given_numbers and walk.is_plain(body.function, body.found.context)


def _is_blind(
    walk: Walk, body: Candidate, values: list[Value], captured: Mapping[str, Place]
) -> bool:
    """Whether a function refuses no dtype, and neither returns nor stores what we follow."""
    function = body.function
    assert function.body is not None
    result = function.result
    is_void = result is not None and result.name == "void" and not result.is_pointer
    is_void |= not function.name and "return" not in function.body.words
    # What a loop has computed would be unknown anyway.
    is_computed = "for" in function.body.words and _is_number_type(result)
    is_computed |= _is_arithmetic(function, values)
    if not (is_void or is_computed) or not walk.is_blind(function, body.found.context.file, values):
        return False
    variables = {name: walk.stored(place) for name, place in captured.items()}
    for parameter, argument in zip(function.parameters, body.arguments, strict=False):
        variables[parameter.name] = argument.value
    assigned = variables.keys() & assigned_names(function.body.items)
    changes_object = body.found.context.owner is not None and bool(function.name)
    return not changes_object and all(unknown_code.is_number(variables[name]) for name in assigned)


def _is_arithmetic(function: tree.Function, values: list[Value]) -> bool:
    """Whether a function makes a number from elements of a tensor."""
    numbers = [one for value in values for one in alternatives_of(value)]
    kind = (Pointer, Unknown if function.template else Element)
    has_element = any(isinstance(one, kind) for one in numbers)
    is_of_numbers = has_element and all(map(unknown_code.is_number, values))
    result = function.result
    is_flag_or_tensor = result is None or result.name == "bool" or "Tensor" in result.name
    return is_of_numbers and not (is_flag_or_tensor or (result and result.is_pointer))


def _is_number_type(type_: tree.Type | None) -> bool:
    """True of a number, a flag and a list of sizes."""
    if type_ is None or not isinstance(type_.base, tree.Name):
        return False
    is_list = type_.name in ("vector", "SmallVector", "array") and "int64_t" in type_.base.words
    return is_list or type_.name in CPP_TYPES or type_.name.endswith("DimVector")


def _may_be_pointer(value: Value) -> bool:
    return any(map(is_pointer, alternatives_of(value)))


def _skip(walk: Walk, body: Candidate, call: Call, captured: Mapping[str, Place]) -> Value:
    function = body.function
    numbers = [one for one in call.arguments if not unknown_code.holds_tensors(one.value)]
    result = unknown_code.call_harmless(walk, call._replace(arguments=numbers))
    for parameter, argument in zip(function.parameters, call.arguments, strict=False):
        if parameter.type and _is_alias(parameter.type) and argument in numbers:
            unknown_code.forget(walk, argument.place, result)
    for name in captured.keys() & assigned_names(function.body.items if function.body else []):
        unknown_code.forget(walk, captured[name], result)
    if is_constructor(body.found) and call.this:
        pointer = next(one for one in call.values if _may_be_pointer(one))
        walk.write(call.this, Record(body.found.context.owner, ((ELEMENTS, pointer),), result))
    return None if function.result is None or function.result.name == "void" else CHOSEN_BY_CALLER


def _enter(walk: Walk, callee: Candidate, declared: Sequence[Candidate], frame: Frame) -> Value:
    function, arguments = callee.function, callee.arguments
    for name, value in callee.bound.items():
        frame.variables[name] = constant(value)
    parameters = {}
    for position, parameter in enumerate(function.parameters):
        if parameter.is_pack:
            argument = Argument(Pack(tuple(rest.value for rest in arguments[position:])))
        elif position < len(arguments):
            argument = arguments[position]
        else:
            argument = Argument(overloads.default_of(walk, declared, position))
        if parameter.name:
            parameters[parameter.name] = _parameter_place(walk, frame, parameter, argument)
    frame.variables.update(parameters)
    return invocation.invoke(walk, function, frame, partial(_initialise_fields, walk, function))


def _parameter_place(
    walk: Walk, frame: Frame, parameter: tree.Parameter, argument: Argument
) -> Place:
    type_ = None if parameter.is_pack else parameter.type
    if type_ and _is_alias(type_) and argument.place:
        return argument.place
    value = argument.value
    is_deduced = type_ is not None and type_.name in frame.variables
    if not is_deduced or isinstance(value, (int, float, Items)):
        with walk.inside(frame):
            value = types.converted(walk, value, type_)
    return Place(Cell(value, frame), (), is_const=bool(type_ and type_.is_const))


def _is_alias(type_: tree.Type) -> bool:
    return type_.is_reference and not type_.is_const


def _initialise_fields(walk: Walk, constructor: tree.Function) -> None:
    """Run the list behind a constructor's colon, such as ``: tensor(tensor_)``."""
    this = walk.frame.variables.get("this")
    owner = walk.frame.context.owner
    if this is None or not isinstance(owner, NamedType):
        return
    for name, given in constructor.initialisers:
        walk.paths.place = given.place
        arguments = [walk.argument(node) for node in given.parsed(arguments_of)]
        field = classes.field_named(owner, name.last)
        if field is None:  # a base class, or another constructor
            base = walk.value(tree.Type(name))
            constructors = classes.static_member(walk, base, name.last) or base
            call = Call(name.last, (), arguments, this)
            if isinstance(constructors, FunctionName):
                call_function(walk, constructors, call)
            else:
                walk.call(
                    base if isinstance(base, Unknown) else walk.paths.unknown("run-time"), call
                )
            continue
        if len(arguments) == 1 and _is_alias(field.type) and arguments[0].place:
            value: Value = Address(arguments[0].place)
        elif len(arguments) == 1:
            value = types.converted(walk, arguments[0].value, field.type)
        else:
            braces = given.bracket == "{"
            value = types.construct(walk, walk.value(field.type), arguments, braces=braces)
        walk.write(Place(this.cell, (*this.path, name.last)), value)
