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

#: A number, a constant or a short string, which can be compared with a declared default.
_PLAIN = r"[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?|True|False|None|'[\w -]*'|\"[\w -]*\""
# Only a value that ends its sentence: "Default: 1 / n" and "Default: 0 if ..." are not plain.
_STATED_DEFAULT = re.compile(
    rf"\b[Dd]efault(?:s to|(?: value)?(?: is|:| ?=)) *`*({_PLAIN})`*(?=\)?(?:\.(?:\s|$)|$)|\))"
)
# NumPy style gives the default behind the type, as in "int, default 3".
_DEFAULT_IN_TYPE = re.compile(rf"(?i:\bdefault(?:s to| is)?) *[:=]? *`*({_PLAIN})`*(?=[,)]|\.?$)")
#: The name of a role, and stars other than those between numbers, as in "2.**16".
_MARKUP = re.compile(r":\w+:(?=`)|(?<![\d.*])\*+|\*+(?![\d*])")
_NOT_PLAIN = object()


def drift(
    address: str, operator: Operator, on_pages: Iterable[Prose], fallback: Location | None
) -> Iterator[Finding]:
    """The ``signature`` findings of one operator.

    *on_pages* is the prose that pages hold for it. *fallback* is the place to report a text at if
    the text has none of its own.
    """
    # Each text comes with the wrappers whose parameters it may describe, and its name in messages.
    texts: list[tuple[Prose | None, Sequence[Wrapper], str]] = []
    for prose in operator.prose, *on_pages:
        texts.append((prose, operator.wrappers, "its description"))
    for wrapper in operator.wrappers:
        texts.append((wrapper.prose, [wrapper], f"the docstring of {wrapper.name}"))
    for prose, wrappers, name in texts:
        if prose:
            location = prose.location or fallback
            for fault in _faults(prose, operator, wrappers):
                yield Finding("signature", address, location, f"{address}: {name} {fault}")


def _faults(prose: Prose, operator: Operator, wrappers: Sequence[Wrapper]) -> Iterator[str]:
    """The rest of a sentence for each argument that *prose* describes wrongly."""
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
    """The names under which prose may describe an argument."""
    names = {argument.name.lstrip("*") for argument in arguments}
    # In torch, `self` and `input` stand for each other.
    synonyms = {conventions.receiver, *conventions.receiver_aliases[:1]}
    if names & synonyms:
        names |= synonyms
    return names | set(conventions.implied_arguments)


def _wrong_default(
    name: str, text: ArgumentText, operator: Operator, arguments: list[Argument]
) -> str:
    """What is wrong with the default that *text* states. Empty if nothing is known to be."""
    in_text = _STATED_DEFAULT.findall(" ".join(text.text.split()))
    type_without_markup = _MARKUP.sub("", text.type)
    in_type = _DEFAULT_IN_TYPE.findall(type_without_markup)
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
    """Whether the *stated* default is certainly that of none of the same-named *arguments*."""
    value = _value(stated)
    if not arguments or value is _NOT_PLAIN:
        return False
    for argument in arguments:
        if argument.default is None:
            if argument.omissible:
                return False
        elif _may_mean(_value(argument.default), value):
            return False
    return True


def _may_mean(declared: object, stated: object) -> bool:
    # For a default of None, prose usually tells what the operator then does.
    if declared is None or declared is _NOT_PLAIN:
        return True
    # A schema has an enum as a number, and prose gives its name in Python.
    if isinstance(declared, int) and isinstance(stated, str):
        return True
    # Prose gives 1 for a default of [1, 1].
    items = declared if isinstance(declared, (list, tuple)) else [declared]
    return all(item == stated for item in items)


def _value(text: str) -> object:
    """The Python value that *text* spells, or ``_NOT_PLAIN``."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return _NOT_PLAIN
