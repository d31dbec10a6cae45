"""Making an operator of a Python callable, whether that was imported or read from its file."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.analysis.registry import with_distinct_names
from sphinxext_opdocs.model import Argument, Location, Operator, Overload, Prose, Wrapper
from sphinxext_opdocs.sources.common import aten_wrapper_modules
from sphinxext_opdocs.sources.python.signatures import PythonSignature

#: Words with which a docstring says that its function changes an argument.
_SAYS_IN_PLACE = re.compile(r"(?i)\bin[- _]?place\b|\bmutat|\boverwrit")
#: What a docstring's ``(:class:`~Tensor`, optional)`` has besides the type.
_NOT_THE_TYPE = re.compile(
    r":[\w:]+:|[`~]"  # the markup of a role
    r"|,? *\(?\b(optional|default)\b.*"  # a remark at the end
)


def overload_of(
    name: str, signature: PythonSignature, prose: Prose | None, variant: str
) -> Overload:
    """Make an overload. A parameter without an annotation gets the type that *prose* gives it."""
    described = prose.arguments if prose else ()
    described_types = {text.name: _NOT_THE_TYPE.sub("", text.type) for text in described}
    arguments = tuple(
        replace(parameter, type=parameter.type or described_types.get(parameter.name, ""))
        for parameter in signature.parameters or ()
    )
    return Overload(
        "",
        signature.text(name),
        arguments,
        (Argument("", signature.result),) if signature.result else (),
        signature_unknown=signature.parameters is None,
        variants=(variant,),
    )


def property_overload(name: str, result: str) -> Overload:
    """A property is read and not called, so its signature has no parentheses."""
    returns = (Argument("", result),) if result else ()
    return Overload(
        "", f"{name}: {result}" if result else name, (), returns, variants=("property",)
    )


def operator_of(
    name: str,
    overloads: list[Overload],
    prose: Prose | None,
    itself: Wrapper,
    location: Location | None,
) -> Operator:
    """Make an operator. *itself* has the dotted name by which it is called."""
    # The first overload stays unnamed, so that links to it still work when others are added.
    named = (overloads[0], *with_distinct_names(overloads)[1:])
    operator = Operator(name, named, prose, (itself,), location=location)
    return replace(operator, stands_alone=_only_looks_in_place(operator, itself.name))


def _only_looks_in_place(operator: Operator, dotted: str) -> bool:
    """Whether the underscore at the end of the operator's name does not mean "in place".

    In PyTorch it always does. Elsewhere ``min_`` may only be avoiding the built-in ``min``, so it
    takes the docstring to say that the function works in place.
    """
    if not operator.name.endswith("_") or aten_wrapper_modules.is_pytorchs(
        dotted.rpartition(".")[0]
    ):
        return False
    return not (operator.prose and _SAYS_IN_PLACE.search(operator.prose.text))
