"""Saying what the numbers mean that an argument takes in place of words."""

from __future__ import annotations

from collections.abc import Iterable

from sphinxext_opdocs.model import Argument, Choice, Operator
from sphinxext_opdocs.prose import rst

#: ATen's ``Reduction``. A schema has it as an ``int``, and names only the default ``Mean``.
_REDUCTIONS = (Choice("0", "none"), Choice("1", "mean"), Choice("2", "sum"))


def known_choices(operator: Operator, argument: Argument) -> tuple[Choice, ...]:
    """Return what a wrapper's code says of the numbers, or else what ATen does. It may be empty."""
    for wrapper in operator.wrappers:
        for passing in wrapper.passings:
            if passing.argument == argument.name and passing.choices:
                return passing.choices
    is_in_aten = any(one.name == f"torch.ops.aten.{operator.name}" for one in operator.wrappers)
    is_reduction = is_in_aten and (argument.name, argument.type) == ("reduction", "int")
    return _REDUCTIONS if is_reduction or argument.default == "Mean" else ()


def choices_in_words(choices: Iterable[Choice]) -> str:
    """Return rst such as "``0`` for sum, ``1`` for mean." A number's first word stands for it."""
    words: dict[str, str] = {}
    for choice in choices:
        words.setdefault(choice.value, choice.word)
    meanings = (f"{rst.literal(value)} for {rst.escape_inline(words[value])}" for value in words)
    return f"{rst.one_line(', '.join(meanings))}." if words else ""
