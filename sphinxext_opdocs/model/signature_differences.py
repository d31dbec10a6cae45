"""What differs between the arguments and results of two overloads."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from sphinxext_opdocs.model.records import Argument, Overload

_Arguments = tuple[Argument, ...]
#: For each type, the others that take all that it does.
_WIDER_TYPES = {
    "int": ("Scalar", "float"),
    "float": ("Scalar",),
    "bool": ("Scalar",),
}
_OPTIONAL = re.compile(r"(?P<inner>.+)\?|Optional\[(?P<inside>.+)\]|(?P<left>.+?) ?\| ?None")


@dataclass(frozen=True)
class Difference:
    #: Such as "k: default 1 → 2" or "cpu gains float16".
    text: str
    #: Whether a call that worked before could fail now, or do something else.
    is_breaking: bool = False
    #: The device that runs it and did not before, or else that takes the ``dtypes`` as well.
    gained_on: str = ""
    dtypes: tuple[str, ...] = ()
    #: The labels of the overloads that differ so, unless all do.
    overloads: tuple[str, ...] = ()


def breaking(text: str) -> Difference:
    return Difference(text, is_breaking=True)


def signature_differences(old: Overload, new: Overload) -> Iterator[Difference]:
    if old.signature_unknown or new.signature_unknown:
        return
    if old.arguments != new.arguments:
        yield from _of_arguments(old.arguments, new.arguments)
    if _results(old) != _results(new):
        text = f"returns {_results(new)} instead of {_results(old)}"
        yield Difference(text, is_breaking=not _has_same_results(old.returns, new.returns))


def _results(overload: Overload) -> str:
    return ", ".join(f"{r.type} {r.name}".strip() for r in overload.returns) or "nothing"


def _has_same_results(old: _Arguments, new: _Arguments) -> bool:
    """A result may get a name, or a type that it did not state. A caller may use its old name."""
    if not old or len(old) != len(new):
        return not old
    return all(
        was.name in ("", now.name) and (not was.type or _takes_all(was.type, now.type))
        for was, now in zip(old, new, strict=True)
    )


def _of_arguments(old: _Arguments, new: _Arguments) -> Iterator[Difference]:
    before = {argument.name: argument for argument in old}
    after = {argument.name: argument for argument in new}
    yield from (breaking(f"{name} removed") for name in before if name not in after)
    old_positions, new_positions = _positional_names(old), _positional_names(new)
    for name, argument in after.items():
        if name in before:
            for change in _of_one(before[name], argument):
                yield Difference(f"{name}: {change.text}", change.is_breaking)
            continue
        need = "required" if argument.required else "optional"
        detail = need if argument.default is None else f"default {argument.default}"
        later = new_positions[new_positions.index(name) :] if name in new_positions else []
        displaced = next((other for other in later if other in old_positions), None)
        place = f" before {displaced}" if displaced else ""
        text = f"{name} added{place} ({argument.type}, {detail})"
        yield Difference(text, is_breaking=argument.required or bool(displaced))

    # An argument that was keyword-only may now stand before others, and so move them.
    in_both = [name for name in new_positions if name in before]
    kept = [name for name in old_positions if name in new_positions]
    if in_both[: len(kept)] != kept:
        yield breaking(f"arguments reordered to {', '.join(in_both)}")


def _of_one(was: Argument, now: Argument) -> Iterator[Difference]:
    if was.type != now.type:
        yield Difference(f"type {was.type} → {now.type}", not _takes_all(now.type, was.type))
    if was.default != now.default:
        text = f"default {was.default or 'absent'} → {now.default or 'absent'}"
        yield Difference(text, was.default is not None and _value(was) != _value(now))
    elif was.required != now.required:
        yield breaking("now required") if now.required else Difference("now optional")
    if _access(was) != _access(now):
        yield breaking(f"{_access(was)} → {_access(now)}")
    if was.keyword_only != now.keyword_only:
        yield (
            breaking("now keyword-only")
            if now.keyword_only
            else Difference("no longer keyword-only")
        )
    if now.positional_only and not was.positional_only:
        yield breaking("now positional-only")


def _takes_all(wide: str, narrow: str) -> bool:
    """Whether the type *wide* takes every value of *narrow*. No type at all takes anything."""
    (wide, is_wide_optional), (narrow, is_narrow_optional) = map(_without_optional, (wide, narrow))
    if not wide or not narrow:  # Python's annotations are not enforced
        return True
    if is_narrow_optional and not is_wide_optional:
        return False
    # A list of a stated length also takes a single number, which a plain list does not.
    is_wider_list = narrow.endswith("[]") and re.sub(r"\[\d+\]$", "[]", wide) == narrow
    return wide == narrow or is_wider_list or wide in _WIDER_TYPES.get(narrow, ())


def _without_optional(type_: str) -> tuple[str, bool]:
    """``SymInt`` is read as ``int``, which is the same to a caller."""
    plain = re.sub(r"\bSym(Int|Float|Bool)\b", lambda match: match[1].lower(), type_)
    optional = _OPTIONAL.fullmatch(plain)
    return (optional[optional.lastgroup or 0], True) if optional else (plain, False)


def _value(argument: Argument) -> object:
    """The default, so that ``1``, ``1.0`` and for a list ``[1, 1]`` are the same."""
    try:
        value = ast.literal_eval(argument.default or "")
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return (argument.default,)
    is_repeated = isinstance(value, list) and value and all(item == value[0] for item in value)
    return value[0] if is_repeated and re.search(r"\[\d+\]", argument.type) else value


def _access(argument: Argument) -> str:
    if argument.mutated:
        return "mutated"
    return "viewed" if argument.aliased else "only read"


def _positional_names(arguments: _Arguments) -> list[str]:
    return [argument.name for argument in arguments if not argument.keyword_only]
