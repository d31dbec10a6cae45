"""The words of a check, with the operator's own names in place of a helper's.

A helper may check ``t.dim() == 2``, where the reader of the page needs ``weight.dim() == 2``. So a
language spells each condition anew, and asks ``of_value`` what each of its variables stands for.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from sphinxext_opdocs.analysis.kernels.values import DtypeOf, Items, Tensor, Unknown, Value


class ArgumentName(NamedTuple):
    """One of the operator's arguments, where it is mentioned in a text."""

    name: str


#: Code or a message, such as ``(ArgumentName("x"), ".dim() == 2")``.
Text = tuple[str | ArgumentName, ...]

#: What a converted or contiguous copy of an argument still has in common with it.
_ABOUT_SHAPE = re.compile(r"(sym_)?(sizes?|numel)|dim|ndim|ndimension|shape")
_ABOUT_DTYPE = ("dtype", "scalar_type", "is_floating_point", "element_size")
_READS_DTYPE = (".dtype", ".scalar_type")
_ORDINARY_WORD = re.compile(r"[aA]|[A-Za-z][a-z]+")
_QUOTES = ("'", '"', "`")
#: Where the last clause of a message starts.
_CLAUSE = re.compile(r"[,;:]\s|\.\s|\s\(|\s-\s|\s(?=but\b|got\b|instead\b)")
#: A clause that tells what was given, and not what is wanted.
_ABOUT_THIS_CALL = re.compile(
    r"(?i)\s*(but|got|found|received|given|actual|instead|while|however|current(ly)?)\b"
)


def of_value(value: Value, attribute: str = "") -> Text | None:
    """How a caller would write *value*, or None if it is no argument and no size of one.

    *attribute* is the method or attribute that the code takes from it, if any.
    """
    if isinstance(value, Tensor):
        has_own_dtype = value.dtype == DtypeOf(value.shape) and attribute in _ABOUT_DTYPE
        is_alike = value.is_argument or has_own_dtype or _ABOUT_SHAPE.fullmatch(attribute)
        return (ArgumentName(value.shape),) if value.shape and is_alike else None
    if isinstance(value, DtypeOf):
        return (ArgumentName(value.argument), ".dtype")
    identity = value.identity if isinstance(value, (Unknown, Items)) else None
    match identity:
        case str():
            return (ArgumentName(identity),)
        case (str(owner), str(method), tuple(given)):
            return (ArgumentName(owner), f".{method}({', '.join(map(str, given))})")
    return None


def joined(separator: str, texts: Iterable[Text]) -> Text:
    parts: list[str | ArgumentName] = []
    for text in texts:
        parts += [separator, *text] if parts else text
    return tuple(parts)


def as_string(text: Text) -> str:
    return "".join(part if isinstance(part, str) else part.name for part in text)


def arguments_in(text: Text) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part.name for part in text if isinstance(part, ArgumentName)))


def with_plain_dtypes(text: Text, dtype_arguments: Container[str]) -> Text:
    """An argument that is a dtype itself is written as ``dtype``, and not as ``dtype.dtype``."""
    kept: list[str | ArgumentName] = []
    for before, part in pairwise(["", *text]):
        follows_dtype = isinstance(before, ArgumentName) and before.name in dtype_arguments
        if not (follows_dtype and part in (".dtype", ".dtype()")):
            kept.append(part)
    return tuple(kept)


def is_only_about_dtypes(condition: Text) -> bool:
    following = [
        after for part, after in pairwise([*condition, ""]) if isinstance(part, ArgumentName)
    ]
    return all(isinstance(after, str) and after.startswith(_READS_DTYPE) for after in following)


def message_of(parts: Sequence[str | None], variables: Mapping[str, Text]) -> Text:
    """The part of an error message that is the same in every call. It may be empty.

    A part that is only known at run time is None. So the parts ``"x must be 2D, but got "`` and
    None give "x must be 2D". *variables* says what the names in the check's condition stand for.
    """
    message = ""
    for part in parts:
        if part is None:
            message = _without_last_clause(message)
            break
        message += part
    return _renamed(" ".join(message.split()).rstrip(",;: "), variables)


def _without_last_clause(message: str) -> str:
    """Cut an unfinished message back to its last whole clause that says what is wanted."""
    message = " ".join(message.split()) + " "
    for start in reversed(list(_CLAUSE.finditer(message))):
        kept = message[: start.start()]
        last_clause = _CLAUSE.split(kept)[-1]
        is_dangling = not message[start.end() :] and start[0].startswith(":")
        if not is_dangling and not _ABOUT_THIS_CALL.match(last_clause):
            return kept
    return ""


def _renamed(message: str, variables: Mapping[str, Text]) -> Text:
    """Replace a name only where it is clearly one. It may also be a word, such as "tensor"."""
    pieces = re.split(r"(\w+)", message)
    text: list[str | ArgumentName] = list(pieces)
    for index in range(1, len(pieces), 2):
        word, before, after = pieces[index], pieces[index - 1], pieces[index + 1]
        is_name = index == 1 or not _ORDINARY_WORD.fullmatch(word) or before.endswith(_QUOTES)
        has_method = after == "." and index + 2 < len(pieces)
        meaning = variables.get(word, ())
        if (is_name or has_method) and len(meaning) == 1 and arguments_in(meaning):
            text[index] = meaning[0]
    return tuple(filter(None, text))
