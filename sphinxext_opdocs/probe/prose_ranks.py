"""The ranks that an operator's prose gives its tensors, which its example then uses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinxext_opdocs.model import Operator, Overload, Prose

#: A list in parentheses or brackets. It starts a formula or literal, or follows the word "shape".
_SHAPE = re.compile(r"(?:`|\b(?:shape|size):?\s+)[(\[](?P<axes>[^()\[\]`]*)[)\]]")
_BETWEEN_AXES = re.compile(r",|\\times|×")
#: Stands for any number of axes, which may be none.
_ANY_AXES = re.compile(r"\*.*|\.\.\.|…|\\[lc]?dots")
#: A line of a list of shapes, such as "- Input: :math:`(N, C)`".
_LISTED_SHAPE = re.compile(r"^ *[-*] +(?::\w+:)?`*(?P<name>\w+)`*: +(?P<text>.+)", re.MULTILINE)


def ranks_of(operator: Operator, overload: Overload) -> dict[str, int]:
    """For each tensor argument whose shape the prose spells out, the number of named axes.

    The shape ``(N, ..., L, E)`` gives 3. Of several shapes, the first counts.
    """
    tensors = [argument.name for argument in overload.arguments if argument.parsed_type.is_tensor]
    declared = {name.lower(): name for name in tensors}
    if operator.conventions.receiver in tensors:
        for alias in operator.conventions.receiver_aliases:
            declared.setdefault(alias, operator.conventions.receiver)

    ranks: dict[str, int] = {}
    for prose in operator.proses:
        for name, text in _texts_by_name(prose):
            if name.lower() in declared and (rank := _rank_in(text)):
                ranks.setdefault(declared[name.lower()], rank)
    return ranks


def _texts_by_name(prose: Prose) -> Iterator[tuple[str, str]]:
    for argument in prose.arguments:
        yield argument.name, argument.text
    yield from _LISTED_SHAPE.findall(prose.text)


def _rank_in(text: str) -> int:
    """The number of axes that the first shape in *text* names, or zero if there is none."""
    shape = _SHAPE.search(text)
    if not shape:
        return 0
    axes = [axis.strip() for axis in _BETWEEN_AXES.split(shape["axes"])]
    named = [axis for axis in axes if axis and not _ANY_AXES.fullmatch(axis)]
    if not any(re.search("[A-Za-z]", axis) for axis in named):
        return 0  # `[0, 1]` is a range of values, and no shape
    # With `(*, n)`, a single row would not show that there may be more.
    return max(len(named), 2) if any(map(_ANY_AXES.fullmatch, axes)) else len(named)
