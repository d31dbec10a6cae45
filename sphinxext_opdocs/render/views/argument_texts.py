"""Choosing the description that stands beside each argument of an overload.

Several texts may describe an argument: the body of a directive, the operator's own prose, and the
docstrings of its Python wrappers. The first that mentions the argument wins. A wrapper may give the
argument another name or another default, and its text is then labelled as the wrapper's. If it
gives it another type, its text is set apart, and ``wrapper_forms`` shows it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sphinxext_opdocs.model import Argument, ArgumentText, Operator, Overload, Prose, Wrapper
from sphinxext_opdocs.plan.directive_contents import Subject
from sphinxext_opdocs.prose import abridging, rst, summaries
from sphinxext_opdocs.prose.matching import by_position, receiver_names
from sphinxext_opdocs.render.views.choices import choices_in_words, known_choices
from sphinxext_opdocs.render.views.phrases import Passage

_SPEAKS_OF_A_DEFAULT = re.compile(
    r"(?i)\bdefault|\boptional\b|\bomitted|\bnot (given|specified|provided)"
)
#: What gives away the broad kind of an argument, in a schema's type, an annotation or a default.
_KINDS_OF_VALUE = {
    "tensor": r"Tensor",
    "switch": r"\b(bool|True|False)\b",
    "text": r"\b(str|string|Dimname|Literal)\b|^['\"]",
    "number": r"\b(int|float|SymInt|Scalar|[Nn]umber)\b|^-?\d",
}
_SEVERAL_BLOCKS = re.compile(r"\n\s*\n|\n *[*+-] ")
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
    #: The wrapper's text, if its parameter has another type. ``passage`` then only points to it.
    set_apart: Passage = Passage()
    has_other_default: bool = False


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
        names = _names_in_prose(overload, operator, prose, wrapper)
        for argument in overload.arguments:
            name = argument.name.lstrip("*")
            original = next((written[used] for used in names[name] if used in written), None)
            if original is None or name in texts:
                continue
            passage = _argument_passage(subject, prose, original.text, prose is main_prose)
            texts[name] = ArgumentDescription(original, passage, wrapper)
            if wrapper:
                texts[name] = _as_borrowed(texts[name], wrapper, argument, operator)
    return texts


def _names_in_prose(
    overload: Overload, operator: Operator, prose: Prose, wrapper: Wrapper | None
) -> dict[str, list[str]]:
    """For each argument, the names under which *prose* may describe it, the likeliest first."""
    receiver = operator.conventions.receiver
    names = {one.name.lstrip("*"): [one.name.lstrip("*")] for one in overload.arguments}
    # A method has a parameter for its object, so none of its others is the receiver.
    parameters = {one.name.lstrip("*") for one in (wrapper and wrapper.parameters) or ()}
    if receiver in names:
        aliases = receiver_names(prose, operator)
        names[receiver] += aliases - parameters if receiver in parameters else aliases
    if wrapper is None:
        return names
    if not wrapper.passings:
        for used, declared in _renamed_by(wrapper, overload).items():
            names[declared].append(used)
        return names
    traced = {one.argument: one.parameter for one in wrapper.passings}
    return {
        name: [traced[name]] if name in traced else [n for n in own if n not in traced.values()]
        for name, own in names.items()
    }


def _as_borrowed(
    description: ArgumentDescription, wrapper: Wrapper, argument: Argument, operator: Operator
) -> ArgumentDescription:
    """Say what differs between *argument* and the wrapper's parameter that the text is about."""
    original, passage = description.original, description.passage
    name, wrapper_name = rst.literal(original.name), rst.literal(wrapper.name)
    parameter = next((one for one in wrapper.parameters or () if one.name == original.name), None)
    is_translated = any(one.choices for one in wrapper.passings if one.argument == argument.name)
    if is_translated or _is_of_another_kind(original, parameter, argument.name, operator):
        numbers = choices_in_words(known_choices(operator, argument))
        pointer = f"{numbers} See {name} in {wrapper_name}, below.".strip()
        return replace(description, passage=Passage(pointer, is_excerpt=True), set_apart=passage)
    if original.name.lstrip("*") != argument.name.lstrip("*") and (
        argument.name != operator.conventions.receiver
    ):
        passage = passage.led_by(f"As {name} in {wrapper_name}:")
    elif _describes_another_default(original, parameter, argument):
        passage = passage.led_by(f"In {wrapper_name}:")
    defaults = (parameter.default if parameter else None, argument.default)
    is_other = all(map(_is_plain_value, defaults)) and len(set(map(_comparable, defaults))) > 1
    return replace(description, passage=passage, has_other_default=is_other)


def _is_of_another_kind(
    text: ArgumentText, parameter: Argument | None, name: str, operator: Operator
) -> bool:
    """Whether the parameter takes only words, and no overload takes a word for *name*."""
    kinds = _kinds_in(text.type) or (_kinds_of_value(parameter) if parameter else set())
    declared = [a for overload in operator.overloads for a in overload.arguments if a.name == name]
    takes = [_kinds_of_value(argument) for argument in declared]
    return kinds == {"text"} and all(own and "text" not in own for own in takes)


def passage_of(subject: Subject, prose: Prose, text: str) -> Passage:
    """Return *text*, which is a part of *prose*. An abridged entry shows its first paragraph."""
    if subject.is_abridged(prose):
        return Passage(rst.detached(summaries.first_paragraph(text), prose.text), is_excerpt=True)
    return Passage(text)


def _argument_passage(subject: Subject, prose: Prose, text: str, is_main: bool) -> Passage:
    """Unless all of *prose* is on the page, *text* cannot use the links that the rest defines."""
    if not subject.is_abridged(prose):
        return Passage(text if is_main else rst.detached(text, prose.text))
    if _SEVERAL_BLOCKS.search(text) and abridging.is_self_contained(text):
        return Passage(abridging.detached(text, prose.text), is_extract=True)
    return passage_of(subject, prose, text)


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
    # A compiled function has its parameters' types only in its docstring.
    types = {text.name: text.type for text in wrapper.prose.arguments} if wrapper.prose else {}
    typed = [
        replace(one, type=one.type or types.get(one.name, "")) for one in wrapper.parameters or ()
    ]
    parameters = _positional(typed)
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
    return _kinds_in(argument.parsed_type.base or argument.default or "")


def _kinds_in(clue: str) -> set[str]:
    return {kind for kind, pattern in _KINDS_OF_VALUE.items() if re.search(pattern, clue)}


def _describes_another_default(
    text: ArgumentText, parameter: Argument | None, argument: Argument
) -> bool:
    """Whether the wrapper's *text* speaks of a default that the operator's *argument* lacks."""
    if argument.is_out or not _SPEAKS_OF_A_DEFAULT.search(text.text):
        return False
    if argument.required:
        return True
    return parameter is not None and _comparable(parameter.default) != _comparable(argument.default)


def _is_plain_value(default: str | None) -> bool:
    """A default of None, or a list, may well stand for the same as another spelling."""
    return bool(default and re.fullmatch(rf"True|False|['\"].*|{_NUMBER.pattern}", default))


def _comparable(default: str | None) -> str | float:
    """Return a value that is equal for two spellings of one default, such as ``1`` and ``1.0``."""
    text = (default or "").strip("'\"").lower()
    return float(text) if _NUMBER.fullmatch(text) else text
