"""Choosing between the project's functions of one name, and finding the chosen one's body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk import library_types, templates
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    AUTOGRAD_CONTEXT,
    Argument,
    Call,
    Closure,
    Element,
    ElementType,
    FunctionName,
    NamedType,
    Pack,
    Pointer,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Found, nearest
from sphinxext_opdocs.analysis.cpp.kernel_walk.templates import Bound
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.cpp.name_index import is_header
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels import kernel_choice
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    NOTHING,
    Items,
    Options,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_dtype,
)

#: How well an argument fits a parameter. Anything above ``_NO_FIT`` can be called.
_NO_FIT, _CONVERTED, _DEDUCED, _EXACT = range(4)
#: The kinds of parameter that an argument of each kind fits, besides its own.
_CONVERSIONS = {
    "tensor": ("optional", "list", "class"),
    "dtype": ("optional", "options", "class"),
    "number": ("optional", "list", "class", "pointer"),
    "text": ("optional", "class", "pointer"),
    "list": ("optional", "class", "tensor", "options", "number", "pointer"),
    "options": ("class",),
    "optional": ("class",),
    "pointer": ("class", "number"),
    "function": ("class", "optional", "pointer"),
    "class": ("optional", "number"),
}
_KINDS_OF_TYPES = {
    **dict.fromkeys(library_types.TENSOR_TYPES, "tensor"),
    **dict.fromkeys(library_types.LIST_TYPES, "list"),
    **dict.fromkeys(["ScalarType", "Dtype", "TypeMeta"], "dtype"),
    **dict.fromkeys(["string", "string_view"], "text"),
    **dict.fromkeys(["Scalar", "SymInt"], "number"),
    **{"optional": "optional", "TensorOptions": "options", "function": "function", "*": "pointer"},
}
_FILLED_IN_BY_TORCH = {"AutogradContext": AUTOGRAD_CONTEXT, "DispatchKeySet": CHOSEN_BY_CALLER}


class Candidate(NamedTuple):
    """A function that a call may mean."""

    found: Found
    #: Its template arguments.
    bound: Bound
    #: The call's arguments, after any that torch puts in front.
    arguments: list[Argument]

    @property
    def function(self) -> tree.Function:
        assert isinstance(self.found.node, tree.Function)
        return self.found.node


def chosen(walk: Walk, name: FunctionName, call: Call) -> list[tuple[Runs, list[Candidate]]]:
    """Which functions the call means in which runs. Several mean that we cannot tell."""
    general = [found for found in name.candidates if not _is_specialisation(found)]
    candidates = [
        candidate
        for found in general or name.candidates
        if (candidate := _candidate(walk, found, name, call, name.candidates))
    ]
    if len(candidates) < 2:
        return [(ALL_RUNS, candidates)]

    # The runs are split until each candidate fits all of a part equally well.
    parts: list[tuple[Runs, list[tuple[tuple[int, ...], Candidate]]]] = [(ALL_RUNS, [])]
    for candidate in candidates:
        fits, scores = _fit(walk, candidate)
        divided = []
        for runs, fitting in parts:
            divided.append((walk.sets.both(runs, fits), [*fitting, (scores, candidate)]))
            divided.append((walk.sets.without(runs, fits), fitting))
        parts = [part for part in divided if walk.sets.both(walk.paths.alive, part[0])]
    return [(runs, _best(walk, fitting, name) or candidates) for runs, fitting in parts]


def _is_specialisation(found: Found) -> bool:
    return found.node.template == [] or found.node.specialised_for is not None


def _candidate(
    walk: Walk, found: Found, name: FunctionName, call: Call, all_found: Sequence[Found]
) -> Candidate | None:
    """The function with its template arguments, or None if it takes other numbers of them."""
    function = found.node
    assert isinstance(function, tree.Function)
    parameters = function.parameters
    arguments = call.arguments
    first_type = parameters[0].type if parameters else None
    if first_type and first_type.name in _FILLED_IN_BY_TORCH:
        filled_in = _FILLED_IN_BY_TORCH[first_type.name]
        if not arguments or arguments[0].value != filled_in:
            arguments = [Argument(filled_in), *arguments]

    has_pack = any(parameter.is_pack for parameter in parameters)
    if len(arguments) > len(parameters) and not has_pack:
        return None
    # A definition does not repeat the defaults of its declaration, which is a candidate too.
    lacks_values = any(not (one.default or one.is_pack) for one in parameters[len(arguments) :])
    if lacks_values and len(all_found) > 1:
        return None
    given = name.template_arguments or call.templates
    if given and function.template is None and len(all_found) > 1:
        return None
    bound = bound_templates(walk, function, given, arguments)
    return Candidate(found, templates.completed(walk, found, bound), arguments)


def bound_templates(
    walk: Walk, function: tree.Function, given: Sequence[Value], arguments: list[Argument]
) -> Bound:
    if not function.template:
        return {}
    bound = templates.given_arguments(function.template, given)
    deduced = {parameter.name for parameter in function.template} - bound.keys()
    for position, parameter in enumerate(function.parameters[: len(arguments)]):
        if parameter.type and parameter.is_pack and parameter.type.name in deduced:
            types = [templates.type_of(walk, rest.value) for rest in arguments[position:]]
            bound[parameter.type.name] = Pack(tuple(types))
        elif parameter.type and deduced:
            templates.deduce(walk, parameter.type, arguments[position].value, deduced, bound)
    return bound


def _fit(walk: Walk, candidate: Candidate) -> tuple[Runs, tuple[int, ...]]:
    """The runs in which it can be called, and how well each argument fits there."""
    function, context = candidate.function, candidate.found.context
    own_templates = {parameter.name for parameter in function.template or ()}
    fits = ALL_RUNS
    scores = []
    for position, argument in enumerate(candidate.arguments):
        parameter = function.parameters[min(position, len(function.parameters) - 1)]
        if parameter.type is None or parameter.type.name in (*own_templates, "auto"):
            score = _DEDUCED
        else:
            type_ = walk.value_in(context, parameter.type, candidate.bound)
            runs, score = _fit_of_argument(walk, alternatives_of(argument.value)[0], type_)
            fits = walk.sets.both(fits, runs)
        scores.append(score)
    for constraint in function.constraints:
        holds = walk.operations.truth(walk.value_in(context, constraint, candidate.bound))
        fits = walk.sets.both(fits, holds)
    return fits, tuple(scores)


def _fit_of_argument(walk: Walk, value: Value, type_: Value) -> tuple[Runs, int]:
    given, wanted = _kind_of_value(value), _kind_of_type(type_)
    if not given or not wanted:
        return ALL_RUNS, _CONVERTED
    if given != wanted:
        return (ALL_RUNS, _CONVERTED) if wanted in _CONVERSIONS[given] else (NO_RUNS, _NO_FIT)
    is_void_pointer = isinstance(type_, NamedType) and type_.arguments == (NamedType("void"),)
    if is_void_pointer or (given == "number" and not isinstance(value, Element)):
        return ALL_RUNS, _CONVERTED
    if isinstance(value, (Pointer, Record, Element)):
        return library_types.same_type(walk, templates.type_of(walk, value), type_), _EXACT
    return ALL_RUNS, _EXACT


def _kind_of_value(value: Value) -> str:
    match value:
        case Tensor():
            return "optional" if value.is_optional else "tensor"
        case Items():
            return "list"
        case Options():
            return "options"
        case str():
            return "text"
        case int() | float() | Element():
            return "number"
        case Pointer():
            return "pointer"
        case Closure() | FunctionName():
            return "function"
        case Record() if value.type is not None:
            return "class"
        case Unknown() if value.is_positive:
            return "number"
    return "dtype" if is_dtype(value) else ""


def _kind_of_type(type_: Value) -> str:
    if isinstance(type_, ElementType):
        return "number"
    if not isinstance(type_, NamedType):
        return ""
    if type_.declarations:
        return "class" if isinstance(type_.declarations[0].node, tree.Class) else "number"
    return "class" if type_.name == "integral_constant" else _KINDS_OF_TYPES.get(type_.name, "")


def _best(
    walk: Walk, fitting: list[tuple[tuple[int, ...], Candidate]], name: FunctionName
) -> list[Candidate]:
    """Those in the nearest namespace that no other fits better in every argument."""
    near = nearest([one.found for _, one in fitting], name.qualifier, walk.frame.context)
    fitting = [(scores, one) for scores, one in fitting if one.found in near]

    def is_beaten(scores: tuple[int, ...]) -> bool:
        return any(_is_surely_better(other, scores) for other, _ in fitting)

    return [candidate for scores, candidate in fitting if not is_beaten(scores)]


def _is_surely_better(scores: tuple[int, ...], others: tuple[int, ...]) -> bool:
    """The type of a plain number is not tracked, so only an exact fit is known to win."""
    pairs = list(zip(scores, others, strict=False))
    is_never_worse = all(own >= other for own, other in pairs)
    return is_never_worse and any(own == _EXACT > other for own, other in pairs)


# From a declaration to its definitions


def definitions(walk: Walk, candidates: list[Candidate]) -> list[Candidate]:
    """The bodies that the build for this device may have for *candidates*."""
    found: dict[tree.Declaration, Candidate] = {}
    for candidate in candidates:
        if candidate.function.body is not None:
            found.setdefault(candidate.found.node, candidate)
    for candidate in candidates:
        is_defined = any(
            _same_signature(candidate.function, one.function) for one in found.values()
        )
        if candidate.function.body is None and not is_defined:
            for definition in _defined_elsewhere(walk, candidate):
                if not _is_specialisation(definition):
                    found.setdefault(definition.node, _as_defined_by(candidate, definition))
    return for_device(walk, list(found.values()))


def for_device(walk: Walk, candidates: list[Candidate]) -> list[Candidate]:
    """Of functions that differ only in their file, each device's build has its own."""
    unit = walk.frame.unit
    built = [candidate for candidate in candidates if _is_built(walk, candidate)]
    if len(built) < 2:
        return built

    def named_devices(candidate: Candidate) -> tuple[str, ...]:
        return kernel_choice.devices_named_by(candidate.found.context.file)

    in_unit = [one for one in built if one.found.context.file in (unit, walk.frame.context.file)]
    for_this = [one for one in built if walk.device in named_devices(one)]
    for_any = [one for one in built if not named_devices(one)]
    return in_unit or for_this or for_any or built


def _is_built(walk: Walk, candidate: Candidate) -> bool:
    """Whether the build for this device may have the function."""
    file = candidate.found.context.file
    is_at_hand = file == walk.frame.unit or is_header(file)
    if not kernel_choice.can_be_built_for(file, walk.device):
        return walk.device == "CPU" and file == walk.frame.unit
    devices = kernel_choice.devices_named_by(file)
    if is_at_hand or not devices or walk.device in devices:
        return True
    # Every build has the code for the CPU, but it is no other device's kernel unless it says so.
    is_kernel = walk.frame.is_registration and "cpu" not in candidate.function.name.lower()
    return devices == ("CPU",) and not is_kernel


def _defined_elsewhere(walk: Walk, candidate: Candidate) -> list[Found]:
    context = candidate.found.context
    scopes = context.scopes
    if isinstance(context.owner, NamedType):
        scopes += (context.owner.name,)
    others = walk.declarations.anywhere(candidate.function.name, scopes[-1:])
    defined = [
        found
        for found in others
        if isinstance(found.node, tree.Function) and (found.node.body or found.fault)
        if found.fault or len(found.node.parameters) == len(candidate.function.parameters)
    ]
    in_scope = [found for found in defined if found.context.scopes == scopes]
    # Behind `using namespace`, a definition names only its innermost scope.
    defined = in_scope or [found for found in defined if found.context.scopes[-1:] == scopes[-1:]]
    alike = [found for found in defined if _same_signature(found.node, candidate.function)]
    return alike or defined


def _same_signature(one: tree.Declaration, other: tree.Function) -> bool:
    assert isinstance(one, tree.Function)
    return _signature(one) == _signature(other)


def _signature(function: tree.Function) -> list[object]:
    types = [parameter.type for parameter in function.parameters]
    return [type_ and (type_.name, type_.is_pointer) for type_ in types]


def _as_defined_by(declared: Candidate, definition: Found) -> Candidate:
    """The definition may name its template parameters otherwise, and lacks the defaults."""
    own = declared.found.context
    values = [declared.bound.get(one.name) for one in declared.function.template or ()]
    if own.owner is not None:
        context = own._replace(file=definition.context.file)
        definition = definition._replace(context=context)
        values = values or [value for _, value in own.bindings]
    bound = templates.given_arguments(definition.node.template or (), values)
    return Candidate(definition, bound, declared.arguments)


def specialised(walk: Walk, general: Candidate, name: FunctionName) -> list[tuple[Runs, Candidate]]:
    """The explicit specialisations that take some runs from a function template."""
    function = general.function
    if not function.template:
        return []
    scopes = general.found.context.scopes
    elsewhere = walk.declarations.anywhere(function.name, scopes[-1:])
    by_node = {found.node: found for found in (*name.candidates, *elsewhere)}
    special = [
        Candidate(found, {}, general.arguments)
        for found in by_node.values()
        if _is_specialisation(found) and found.context.scopes[-1:] == scopes[-1:]
        if isinstance(found.node, tree.Function) and found.node.body
        if len(found.node.parameters) == len(function.parameters)
    ]
    values = [general.bound.get(parameter.name) for parameter in function.template]
    result = []
    for candidate in special:
        if for_device(walk, [candidate]):
            patterns = candidate.function.specialised_for or ()
            fits = templates.matches(walk, candidate.found, patterns, values, {})
            if len(patterns) < len(values):  # the rest follow from the parameters' types
                fits = walk.sets.both(fits, _fit(walk, candidate)[0])
            result.append((fits, candidate))
    return result


def default_of(walk: Walk, candidates: Sequence[Candidate], position: int) -> Value:
    """The default of a parameter, which any declaration of the function may give."""
    for candidate in candidates:
        parameters = candidate.function.parameters
        if position < len(parameters) and (default := parameters[position].default):
            value = walk.value_in(candidate.found.context, default, candidate.bound)
            return NOTHING if value is None else value
    return walk.paths.unknown("unknown-value")


def differ_only_in_place(candidates: Sequence[Candidate]) -> bool:
    """Whether they are one function as several files or ``#if`` branches define it."""
    return all(_same_signature(one.function, candidates[0].function) for one in candidates)


def is_only_for_other_devices(walk: Walk, declared: Sequence[Candidate]) -> bool:
    """For a function without a body for this device, whether another device's files have one."""
    return any(one.function.body or _defined_elsewhere(walk, one) for one in declared)
