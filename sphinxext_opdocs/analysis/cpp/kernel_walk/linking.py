"""From a function's declaration to the bodies that a device's build has for it."""

from __future__ import annotations

from collections.abc import Sequence

from sphinxext_opdocs.analysis.cpp.kernel_walk import templates
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    FunctionName,
    NamedType,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Found
from sphinxext_opdocs.analysis.cpp.kernel_walk.overloads import Candidate, fit, is_specialisation
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.cpp.name_index import is_header
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels import kernel_choice
from sphinxext_opdocs.analysis.kernels.runs import Runs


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
                if not is_specialisation(definition):
                    found.setdefault(definition.node, _as_defined_by(candidate, definition))
    return _without_symbolic_twins(for_device(walk, list(found.values())))


def _without_symbolic_twins(bodies: list[Candidate]) -> list[Candidate]:
    """torch's code often has a function twice, for plain sizes and for symbolic ones."""
    plain = [body for body in bodies if not _takes_symbolic_sizes(body.function)]
    return plain or bodies


def _takes_symbolic_sizes(function: tree.Function) -> bool:
    return any(one.type and one.type.name.startswith("SymInt") for one in function.parameters)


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
    in_scope = in_scope or [found for found in defined if found.context.scopes[-1:] == scopes[-1:]]
    # A macro that defines the function may open the innermost namespace itself.
    defined = in_scope or [found for found in defined if found.context.scopes == scopes[:-1]]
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
        if is_specialisation(found) and found.context.scopes[-1:] == scopes[-1:]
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
                fits = walk.sets.both(fits, fit(walk, candidate)[0])
            result.append((fits, candidate))
    return result


def differ_only_in_place(candidates: Sequence[Candidate]) -> bool:
    """Whether they are one function as several files or ``#if`` branches define it."""
    return all(_same_signature(one.function, candidates[0].function) for one in candidates)


def is_only_for_other_devices(walk: Walk, declared: Sequence[Candidate]) -> bool:
    """For a function without a body for this device, whether another device's files have one."""
    return any(one.function.body or _defined_elsewhere(walk, one) for one in declared)
