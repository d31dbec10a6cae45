"""Which of the authors' words go beside each argument of an overload."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sphinxext_opdocs.model import Argument, ArgumentText, Operator, Overload, Prose, Wrapper
from sphinxext_opdocs.plan.directive_contents import Subject
from sphinxext_opdocs.prose import rst, summaries
from sphinxext_opdocs.prose.matching import by_position, receiver_names
from sphinxext_opdocs.render.views.phrases import Passage

_SPEAKS_OF_A_DEFAULT = re.compile(
    r"(?i)\bdefault|\boptional\b|\bomitted|\bnot (given|specified|provided)"
)
_SORTS = {
    "tensor": r"Tensor",
    "switch": r"\b(bool|True|False)\b",
    "text": r"\bstr\b|^['\"]",
    "number": r"\b(int|float|SymInt|Scalar)\b|^-?\d",
}


@dataclass(frozen=True)
class ArgumentDescription:
    original: ArgumentText
    passage: Passage
    wrapper: Wrapper | None


def texts_for(
    overload: Overload, subject: Subject, lead: Prose | None
) -> dict[str, ArgumentDescription]:
    """By argument name. *lead* is the prose that the entry shows as its description."""
    texts: dict[str, ArgumentDescription] = {}
    for prose, operator, wrapper in _authors(subject):
        written = {a.name.lstrip("*"): a for a in _part_for(overload, prose, operator) if a.text}
        receivers = dict.fromkeys(receiver_names(prose, operator), operator.conventions.receiver)
        renamed = _renamed_by(wrapper, overload) if wrapper else {}
        names = {name: used for used, name in (renamed | receivers).items() if used in written}
        for argument in overload.arguments:
            name = argument.name.lstrip("*")
            original = written.get(name) or written.get(names.get(name, ""))
            if original is None or name in texts:
                continue
            passage = shown(subject, prose, original.text, is_whole=prose is lead)
            is_renamed = original.name in renamed and name != operator.conventions.receiver
            if wrapper and (is_renamed or _contradicts(original, wrapper, argument)):
                passage = _attributed(passage, wrapper, original.name if is_renamed else "")
            texts[name] = ArgumentDescription(original, passage, wrapper)
    return texts


def shown(subject: Subject, prose: Prose, text: str, *, is_whole: bool = True) -> Passage:
    """*text* is a piece of *prose*, the rest of which is on the page only if *is_whole*."""
    if subject.is_abridged(prose):
        return Passage(rst.detached(summaries.first_paragraph(text), prose.text), is_excerpt=True)
    return Passage(text if is_whole else rst.detached(text, prose.text))


def _authors(subject: Subject) -> Iterator[tuple[Prose, Operator, Wrapper | None]]:
    """The most authoritative first."""
    if subject.body:
        yield subject.body, subject.operators[0], None
    for operator in subject.operators:
        if operator.prose:
            yield operator.prose, operator, None
        yield from ((w.prose, operator, w) for w in operator.wrappers if w.prose)


def _part_for(overload: Overload, prose: Prose, operator: Operator) -> Sequence[ArgumentText]:
    """Where prose describes several signatures, only one of them is this overload's."""
    parts: dict[str, list[ArgumentText]] = {}
    for text in prose.arguments:
        parts.setdefault(text.part, []).append(text)
    for candidate in filter(None, [overload, operator.functional_sibling(overload)]):
        if candidate.label in parts:
            return parts[candidate.label]
    declared = {argument.name for argument in overload.arguments}
    everywhere = {*operator.conventions.implied_arguments, *receiver_names(prose, operator)}

    def fit(texts: list[ArgumentText]) -> int:
        names = {text.name for text in texts} - everywhere
        return len(names & declared) - len(names - declared)

    unclaimed = (texts for part, texts in parts.items() if not part or part.startswith("#"))
    return max(unclaimed, key=fit, default=())


def _renamed_by(wrapper: Wrapper, overload: Overload) -> dict[str, str]:
    """The wrapper's name to the overload's, where position leaves no doubt."""
    parameters, arguments = (
        {a.name: a for a in side if not a.keyword_only and not a.name.startswith("*")}
        for side in (wrapper.parameters or (), overload.arguments)
    )
    pairs = by_position(list(parameters), list(arguments))
    fit = all(_may_be_same(parameters[used], arguments[name]) for used, name in pairs.items())
    return pairs if fit else {}


def _may_be_same(first: Argument, second: Argument) -> bool:
    one, other = (
        {sort for sort, sign in _SORTS.items() if re.search(sign, a.type or a.default or "")}
        for a in (first, second)
    )
    return not one or not other or bool(one & other)


def _contradicts(text: ArgumentText, wrapper: Wrapper, argument: Argument) -> bool:
    if argument.is_out or not _SPEAKS_OF_A_DEFAULT.search(text.text):
        return False
    defaults = (a.default for a in wrapper.parameters or () if a.name == text.name)
    theirs = next(defaults, argument.default)
    return argument.required or _plain(theirs) != _plain(argument.default)


def _plain(default: str | None) -> str | float:
    text = (default or "").strip("'\"").lower()
    return float(text) if re.fullmatch(r"-?\d+\.?\d*(e[-+]?\d+)?", text) else text


def _attributed(passage: Passage, wrapper: Wrapper, other_name: str) -> Passage:
    opening = f"As {rst.literal(other_name)} in" if other_name else "In"
    return passage.led_by(f"{opening} {rst.literal(wrapper.name)}:")
