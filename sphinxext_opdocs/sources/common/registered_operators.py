"""Turning what source files register into the library of one namespace."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.guards import disjunction
from sphinxext_opdocs.analysis.registry import OperatorDefinition, Registry
from sphinxext_opdocs.model import Library, Problem, Wrapper
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec

#: A dispatch key whose kernel computes the result, such as ``SparseCUDA``. Not ``AutogradCUDA``.
_BACKEND_KEY = re.compile(
    r"(?!Auto)\w*(CPU|CUDA|HIP|XPU|MPS|MTIA|MAIA|HPU|IPU|XLA|VE|Lazy|Vulkan|Metal|PrivateUse\d)"
    r"|Composite\w+"
)

Completion = Callable[[list[OperatorDefinition]], Iterable[OperatorDefinition]]


def library_of(
    registry: Registry,
    spec: ReaderSpec,
    complete: Completion = iter,
    *,
    names_torch_ops: bool = True,
    finished: Sequence[OperatorDefinition] = (),
) -> Library:
    """The library of the namespace that *spec* asks for, with that namespace's problems.

    *complete* gets the definitions after repeats are merged, and may add facts to them. Those that
    are *finished* come from elsewhere than the registry, and are taken as they are.
    Each operator's only wrapper is the name that Python calls it by, if that is known.
    """
    collector = Collector()
    for problem in _likeliest_causes(registry, spec.wanted_namespace):
        collector.report(problem)  # it quotes the first ones if the namespace has no operator
    namespaces = registry.namespaces | {definition.namespace for definition in finished}
    namespace = collector.choose_namespace(namespaces, spec)
    for definition in finished:
        collector.add(namespace, definition.name, definition.overload)
    kernels = registry.kernels_by_name(namespace)
    definitions = [found for found in registry.definitions if found.namespace == namespace]
    for definition in complete(_without_repeats(definitions)):
        keys = {kernel.key for kernel in kernels.get(definition.full_name, ())}
        backends = tuple(sorted(key for key in keys if _BACKEND_KEY.fullmatch(key)))
        overload = replace(definition.overload, backends=() if definition.is_bound else backends)
        collector.add(namespace, definition.name, overload, definition.prose)
    problems = [problem for about, problem in registry.problems if about in ("", namespace)]
    library = collector.library(spec, namespace)
    call_names = {
        found.name: (Wrapper(name),)
        for found in (*finished, *definitions)
        if (found.is_bound or names_torch_ops) and (name := _call_name(found))
    }
    operators = (replace(one, wrappers=call_names.get(one.name, ())) for one in library.operators)
    return replace(library, operators=tuple(operators), problems=tuple(dict.fromkeys(problems)))


def _call_name(definition: OperatorDefinition) -> str:
    name = f"{definition.namespace}.{definition.name}"
    if definition.is_bound:
        return name
    return "" if definition.has_guessed_namespace else f"torch.ops.{name}"


def _likeliest_causes(registry: Registry, wanted: str) -> list[Problem]:
    """The problems that may have cost *wanted* its operators, with those that name it first."""
    own = [problem for about, problem in registry.problems if about == wanted]
    # A namespace without any operator may be the one that the user means under another name.
    ruled_out = registry.namespaces | {wanted}
    others = [problem for about, problem in registry.problems if about not in ruled_out]
    return own + sorted(others, key=lambda problem: problem.code != "unread-registration")


def _without_repeats(definitions: list[OperatorDefinition]) -> list[OperatorDefinition]:
    """Merge the definitions of one overload, which several files or ``#if`` branches may have."""
    by_signature: dict[str, OperatorDefinition] = {}
    first_signatures: dict[tuple[str, ...], str] = {}
    for definition in definitions:
        overload = definition.overload
        signature = overload.signature
        if not overload.condition:
            # A fallback in Python may spell the types otherwise, so only the names are compared.
            names = (definition.full_name, *(argument.name for argument in overload.arguments))
            signature = first_signatures.setdefault(names, signature)
        first = by_signature.get(signature, definition)
        by_signature[signature] = _merged(first, definition)
    return list(by_signature.values())


def _merged(first: OperatorDefinition, second: OperatorDefinition) -> OperatorDefinition:
    overload = replace(
        first.overload,
        condition=disjunction(first.overload.condition, second.overload.condition),
        tags=tuple(sorted({*first.overload.tags, *second.overload.tags})),
    )
    return replace(first, overload=overload, prose=first.prose or second.prose)
