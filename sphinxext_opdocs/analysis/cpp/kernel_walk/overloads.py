"""Choosing between the project's functions of one name, by the arguments of a call."""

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
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    NOTHING,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_dtype,
)

#: How well an argument fits a parameter. Anything above ``_NO_FIT`` can be called.
_NO_FIT, _OTHER_KIND, _CONVERTED, _SAME_KIND, _DEDUCED, _EXACT = range(6)
#: The kinds of parameter that an argument of each kind fits, besides its own.
_CONVERSIONS = {
    "tensor": ("optional", "list", "class"),
    "dtype": ("optional", "options", "class"),
    "number": ("optional", "list", "class", "pointer"),
    "text": ("optional", "class", "pointer", "device"),
    "list": ("optional", "class", "tensor", "options", "number", "pointer"),
    "options": ("class",),
    "device": ("optional", "options", "class"),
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
    **dict.fromkeys(["Device", "DeviceType"], "device"),
    "optional": "optional",
    "TensorOptions": "options",
    "function": "function",
    "*": "pointer",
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
    general = [found for found in name.candidates if not is_specialisation(found)]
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
        fits, scores = fit(walk, candidate)
        divided = []
        for runs, fitting in parts:
            divided.append((walk.sets.both(runs, fits), [*fitting, (scores, candidate)]))
            divided.append((walk.sets.without(runs, fits), fitting))
        parts = [part for part in divided if walk.paths.reaches(part[0])]
    return [(runs, _best(walk, fitting, name) or candidates) for runs, fitting in parts]


def is_specialisation(found: Found) -> bool:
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


def fit(walk: Walk, candidate: Candidate) -> tuple[Runs, tuple[int, ...]]:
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
    if wanted == "tensor" and isinstance(value, Unknown) and value.doubt is None:
        return NO_RUNS, _NO_FIT  # what the caller chooses is a number, a flag or a list of those
    if given == "number" and type_ == NamedType("Scalar"):
        return ALL_RUNS, _SAME_KIND
    if not given or not wanted:
        return ALL_RUNS, _CONVERTED
    if given != wanted:
        return (ALL_RUNS, _OTHER_KIND) if wanted in _CONVERSIONS[given] else (NO_RUNS, _NO_FIT)
    is_void_pointer = isinstance(type_, NamedType) and type_.arguments == (NamedType("void"),)
    if is_void_pointer or (given == "number" and not isinstance(value, Element)):
        return ALL_RUNS, _SAME_KIND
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
        case Symbol(family="device"):
            return "device"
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
        case Unknown() if value.is_positive or value.is_integer:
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
    near_nodes = {found.node for found in near}
    fitting = [(scores, one) for scores, one in fitting if one.found.node in near_nodes]

    distinct = {scores for scores, _ in fitting}
    beaten = {own for own in distinct if any(_is_surely_better(other, own) for other in distinct)}
    return [candidate for scores, candidate in fitting if scores not in beaten]


def _is_surely_better(scores: tuple[int, ...], others: tuple[int, ...]) -> bool:
    """A plain number's type is not tracked, so one of the right kind only beats other kinds."""
    pairs = list(zip(scores, others, strict=False))
    is_never_worse = all(own >= other for own, other in pairs)
    is_better = (
        own == _EXACT > other or own >= _SAME_KIND > other == _OTHER_KIND for own, other in pairs
    )
    return is_never_worse and any(is_better)


def default_of(walk: Walk, candidates: Sequence[Candidate], position: int) -> Value:
    """The default of a parameter, which any declaration of the function may give."""
    for candidate in candidates:
        parameters = candidate.function.parameters
        if position < len(parameters) and (default := parameters[position].default):
            value = walk.value_in(candidate.found.context, default, candidate.bound)
            return NOTHING if value is None else value
    return walk.paths.unknown("unknown-value")
