"""Pairing the argument names that a text or a wrapper uses with those that a schema declares."""

from __future__ import annotations

from collections.abc import Sequence

from sphinxext_opdocs.model import Operator, Prose


def by_position(used: Sequence[str], declared: Sequence[str]) -> dict[str, str]:
    """Map each used name that the schema lacks to the declared name in the same position.

    Positions are counted from the names that both lists have. With ``boxes, scores`` used and
    ``dets, scores`` declared, ``boxes`` is ``dets``. With ``boxes, size, scores`` used, there are
    two candidates for ``dets``, so neither is paired.
    """
    shared = [name for name in used if name in declared]
    if shared != [name for name in declared if name in used]:
        return {}  # The shared names are in another order, so positions mean nothing.
    used_runs = _runs_between(used, shared)
    declared_runs = _runs_between(declared, shared)
    pairs: dict[str, str] = {}
    for used_run, declared_run in zip(used_runs, declared_runs, strict=True):
        if len(used_run) == len(declared_run):
            pairs.update(zip(used_run, declared_run, strict=True))
    return pairs


def _runs_between(names: Sequence[str], separators: Sequence[str]) -> list[list[str]]:
    """Split *names* at each of the *separators*, as ``str.split`` does. A run may be empty."""
    runs: list[list[str]] = [[]]
    for name in names:
        if name in separators:
            runs.append([])
        else:
            runs[-1].append(name)
    return runs


def receiver_names(prose: Prose, operator: Operator) -> set[str]:
    """Return the other name that *prose* has for the receiver, as a set of one name or none.

    The receiver is the argument that a method is called on. torch's schemas call it ``self``, and
    its docstrings mostly call it ``input``.
    """
    receiver = operator.conventions.receiver
    declared: set[str] = set()
    for overload in operator.overloads:
        declared.update(argument.name for argument in overload.arguments)
    documented = list(dict.fromkeys(argument.name for argument in prose.arguments))
    if receiver not in declared or receiver in documented:
        return set()

    for alias in operator.conventions.receiver_aliases:
        if alias in documented and alias not in declared:
            return {alias}

    # An unusual name has to come first, and needs its type or its position to confirm it.
    if not documented or documented[0] in declared:
        return set()
    first = prose.arguments[0]
    if "Tensor" in first.type or _first_lines_up_with_receiver(documented, operator):
        return {first.name}
    return set()


def _first_lines_up_with_receiver(documented: Sequence[str], operator: Operator) -> bool:
    """Whether, in some overload, the first documented name has the receiver's position."""
    for overload in operator.overloads:
        positional = [argument.name for argument in overload.arguments if not argument.keyword_only]
        if by_position(documented, positional).get(documented[0]) == operator.conventions.receiver:
            return True
    return False
