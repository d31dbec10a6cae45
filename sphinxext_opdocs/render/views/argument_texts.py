"""Choosing the description that stands beside each argument of an overload.

Several texts may describe an argument: the body of a directive, the operator's own prose, and the
docstrings of its Python wrappers. The first that mentions the argument wins. A wrapper may give the
argument another name or another default, and its text is then labelled as the wrapper's.
"""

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
#: What gives away the broad kind of an argument, in a schema's type, an annotation or a default.
_KINDS_OF_VALUE = {
    "tensor": r"Tensor",
    "switch": r"\b(bool|True|False)\b",
    "text": r"\bstr\b|^['\"]",
    "number": r"\b(int|float|SymInt|Scalar)\b|^-?\d",
}
#: A number in lower case, such as ``-1``, ``0.5`` or ``1e-05``.
_NUMBER = re.compile(r"-?\d+\.?\d*(e[-+]?\d+)?")


@dataclass(frozen=True)
class ArgumentDescription:
    """The description that was chosen for one argument."""

    #: The text as its author wrote it.
    original: ArgumentText
    #: The text as the entry shows it.
    passage: Passage
    #: The wrapper whose docstring has the text, if it comes from one.
    wrapper: Wrapper | None


def texts_for(
    overload: Overload, subject: Subject, main_prose: Prose | None
) -> dict[str, ArgumentDescription]:
    """Return the description of each argument of *overload* that has one, by its name.

    *main_prose* is the prose that the entry shows as its description.
    """
    texts: dict[str, ArgumentDescription] = {}
    for prose, operator, wrapper in _proses_by_rank(subject):
        written = {
            text.name.lstrip("*"): text
            for text in _texts_about(overload, prose, operator)
            if text.text
        }
        # These map a name that the prose uses to the name that the schema declares.
        receivers = dict.fromkeys(receiver_names(prose, operator), operator.conventions.receiver)
        renamed = _renamed_by(wrapper, overload) if wrapper else {}
        name_in_prose = {
            declared: used for used, declared in (renamed | receivers).items() if used in written
        }
        for argument in overload.arguments:
            name = argument.name.lstrip("*")
            original = written.get(name) or written.get(name_in_prose.get(name, ""))
            if original is None or name in texts:
                continue
            passage = passage_of(subject, prose, original.text, is_whole=prose is main_prose)
            if wrapper:
                wrapper_name = rst.literal(wrapper.name)
                if original.name in renamed and name != operator.conventions.receiver:
                    passage = passage.led_by(f"As {rst.literal(original.name)} in {wrapper_name}:")
                elif _describes_another_default(original, wrapper, argument):
                    passage = passage.led_by(f"In {wrapper_name}:")
            texts[name] = ArgumentDescription(original, passage, wrapper)
    return texts


def passage_of(subject: Subject, prose: Prose, text: str, *, is_whole: bool = True) -> Passage:
    """Return *text*, which was taken from *prose*, as the entry of *subject* shows it.

    An abridged entry shows only the first paragraph. *is_whole* says whether the rest of *prose* is
    on the page too. If it is not, *text* cannot use the links and footnotes that the rest defines.
    """
    if subject.is_abridged(prose):
        return Passage(rst.detached(summaries.first_paragraph(text), prose.text), is_excerpt=True)
    return Passage(text if is_whole else rst.detached(text, prose.text))


def _proses_by_rank(subject: Subject) -> Iterator[tuple[Prose, Operator, Wrapper | None]]:
    """Yield each prose with its operator and its wrapper, the most authoritative first."""
    if subject.body:
        yield subject.body, subject.operators[0], None
    for operator in subject.operators:
        if operator.prose:
            yield operator.prose, operator, None
        for wrapper in operator.wrappers:
            if wrapper.prose:
                yield wrapper.prose, operator, wrapper


def _texts_about(overload: Overload, prose: Prose, operator: Operator) -> Sequence[ArgumentText]:
    """Return the argument texts of *prose* that are about *overload*.

    Prose may describe several signatures, each in a part of its own. A part that is labelled with
    the overload's name wins. Otherwise it is the unlabelled part whose arguments fit best.
    """
    parts: dict[str, list[ArgumentText]] = {}
    for text in prose.arguments:
        parts.setdefault(text.part, []).append(text)
    for candidate in overload, operator.functional_sibling(overload):
        if candidate and candidate.label in parts:
            return parts[candidate.label]
    declared = {argument.name for argument in overload.arguments}
    fit_any_overload = {*operator.conventions.implied_arguments, *receiver_names(prose, operator)}

    def fit(texts: list[ArgumentText]) -> int:
        names = {text.name for text in texts} - fit_any_overload
        return len(names & declared) - len(names - declared)

    # A part without an overload's label is called "" if it is the first, and then "#2" and so on.
    unlabelled = (texts for part, texts in parts.items() if not part or part.startswith("#"))
    return max(unlabelled, key=fit, default=())


def _renamed_by(wrapper: Wrapper, overload: Overload) -> dict[str, str]:
    """Map the wrapper's names to the overload's, where they differ and position leaves no doubt."""
    parameters = _positional(wrapper.parameters or ())
    arguments = _positional(overload.arguments)
    pairs = by_position(list(parameters), list(arguments))
    for used, declared in pairs.items():
        if not _may_be_same(parameters[used], arguments[declared]):
            return {}
    return pairs


def _positional(arguments: Sequence[Argument]) -> dict[str, Argument]:
    return {a.name: a for a in arguments if not a.keyword_only and not a.name.startswith("*")}


def _may_be_same(first: Argument, second: Argument) -> bool:
    """Whether the two could be one argument. A tensor and a number could not."""
    first_kinds, second_kinds = _kinds_of_value(first), _kinds_of_value(second)
    if not first_kinds or not second_kinds:
        return True
    return bool(first_kinds & second_kinds)


def _kinds_of_value(argument: Argument) -> set[str]:
    # A wrapper's type is a Python annotation such as `Optional[int]`, which stays whole in `base`.
    clue = argument.parsed_type.base or argument.default or ""
    return {kind for kind, pattern in _KINDS_OF_VALUE.items() if re.search(pattern, clue)}


def _describes_another_default(text: ArgumentText, wrapper: Wrapper, argument: Argument) -> bool:
    """Whether the wrapper's *text* speaks of a default that the operator's *argument* lacks."""
    if argument.is_out or not _SPEAKS_OF_A_DEFAULT.search(text.text):
        return False
    if argument.required:
        return True
    for parameter in wrapper.parameters or ():
        if parameter.name == text.name:
            return _comparable(parameter.default) != _comparable(argument.default)
    return False


def _comparable(default: str | None) -> str | float:
    """Return a value that is equal for two spellings of one default, such as ``1`` and ``1.0``."""
    text = (default or "").strip("'\"").lower()
    return float(text) if _NUMBER.fullmatch(text) else text
