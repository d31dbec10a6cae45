"""Prose that documents an argument, or a default, that the operator does not have."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.model import (
    Argument,
    ArgumentText,
    Conventions,
    Location,
    Operator,
    Prose,
    Wrapper,
)
from sphinxext_opdocs.prose.matching import receiver_names

_PLAIN = r"[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?|True|False|None|'[\w -]*'|\"[\w -]*\""
# Only a value that ends its sentence: "Default: 1 / n" and "Default: 0 if ..." are not plain.
_STATED_DEFAULT = re.compile(
    rf"\b[Dd]efault(?:s to|(?: value)?(?: is|:| ?=)) *`*({_PLAIN})`*(?=\)?(?:\.(?:\s|$)|$)|\))"
)
# As NumPy style has it, behind the type.
_DEFAULT_IN_TYPE = re.compile(rf"(?i:\bdefault(?:s to| is)?) *[:=]? *`*({_PLAIN})`*(?=[,)]|\.?$)")
_NOT_PLAIN = object()


def drift(
    address: str, operator: Operator, on_pages: Iterable[Prose], fallback: Location | None
) -> Iterator[Finding]:
    own = [(prose, operator.wrappers, "its description") for prose in (operator.prose, *on_pages)]
    wrapped = [(w.prose, (w,), f"the docstring of {w.name}") for w in operator.wrappers]
    for prose, wrappers, where in (*own, *wrapped):
        if prose:
            location = prose.location or fallback
            for fault in _faults(prose, operator, wrappers):
                yield Finding("signature", address, location, f"{address}: {where} {fault}")


def _faults(prose: Prose, operator: Operator, wrappers: Sequence[Wrapper]) -> Iterator[str]:
    arguments = [a for overload in operator.overloads for a in overload.arguments]
    arguments += [parameter for wrapper in wrappers for parameter in wrapper.parameters or ()]
    takes_anything = (
        any(overload.signature_unknown for overload in operator.overloads)
        or any(argument.name.startswith(("*", "...")) for argument in arguments)
        or any(wrapper.prose is prose and wrapper.parameters is None for wrapper in wrappers)
    )
    documented = [text.name.lstrip("*") for text in prose.arguments]
    allowed = _allowed_names(arguments, operator.conventions) | receiver_names(prose, operator)
    for name, text in zip(documented, prose.arguments, strict=True):
        is_placeholder = "{" in name
        # A name with no text is usually a line of the text above, indented too little.
        is_unknown = name.isidentifier() and text.text and name not in allowed
        if is_placeholder or (is_unknown and not takes_anything):
            choices = ", ".join(dict.fromkeys(a.name for a in arguments)) or "none"
            yield f"documents {name!r}, which is no argument. Use one of: {choices}."
        elif fault := _wrong_default(name, text, operator, arguments):
            yield fault


def _allowed_names(arguments: list[Argument], conventions: Conventions) -> set[str]:
    names = {argument.name.lstrip("*") for argument in arguments}
    synonyms = {conventions.receiver, *conventions.receiver_aliases[:1]}
    return {*names, *conventions.implied_arguments, *(synonyms if names & synonyms else ())}


def _wrong_default(
    name: str, text: ArgumentText, operator: Operator, arguments: list[Argument]
) -> str:
    in_text = _STATED_DEFAULT.findall(" ".join(text.text.split()))
    in_type = _DEFAULT_IN_TYPE.findall(re.sub(r":\w+:(?=`)|\*", "", text.type))
    stated = in_type or in_text
    if len(stated) != 1:
        return ""
    same = [argument for argument in arguments if argument.name == name]
    defaults = dict.fromkeys(a.default for a in same if a.default is not None)
    # Leaving an argument out may pick an overload that lacks it.
    is_avoidable = any(name not in [a.name for a in o.arguments] for o in operator.overloads)
    if (is_avoidable and not defaults) or not _differs(stated[0], same):
        return ""
    fact = f"it is {' or '.join(defaults)}" if defaults else "it has none"
    return f"gives {name!r} the default {stated[0]}, but {fact}. Correct one of the two."


def _differs(stated: str, arguments: list[Argument]) -> bool:
    value = _value(stated)
    if (
        not arguments
        or value is _NOT_PLAIN
        or any(a.omissible and a.default is None for a in arguments)
    ):
        return False
    for default in (_value(a.default) for a in arguments if a.default is not None):
        # For None, prose usually tells what the operator then does.
        is_incomparable = default is None or default is _NOT_PLAIN
        items = default if isinstance(default, (list, tuple)) else [default]
        if is_incomparable or all(item == value for item in items):
            return False
        if isinstance(default, int) and isinstance(value, str):
            return False  # an enum, under its Python name
    return True


def _value(text: str) -> object:
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return _NOT_PLAIN
