"""The facts and texts that go into an operator's entry. ``entry_layout`` puts them in order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sphinxext_opdocs.catalog.lookup import Source
from sphinxext_opdocs.model import Link, Operator, Overload, Prose
from sphinxext_opdocs.model.deprecation import deprecation_in
from sphinxext_opdocs.plan.directive_contents import Subject
from sphinxext_opdocs.prose import rst, summaries
from sphinxext_opdocs.prose.abridging import Abridged, abridged
from sphinxext_opdocs.prose.prose_detection import is_prose
from sphinxext_opdocs.render.views import past, python_types
from sphinxext_opdocs.render.views.argument_texts import ArgumentDescription, passage_of, texts_for
from sphinxext_opdocs.render.views.choices import choices_in_words, known_choices
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, dtype_rows, dtypes_by_device
from sphinxext_opdocs.render.views.evidence import evidence_in_full
from sphinxext_opdocs.render.views.forms import FormView, forms_of
from sphinxext_opdocs.render.views.phrases import Code, Passage, Phrase, code_list, joined
from sphinxext_opdocs.render.views.shared_rows import without_repetition
from sphinxext_opdocs.render.views.wrapper_forms import WrapperForm, wrapper_forms


@dataclass(frozen=True)
class EntryView:
    """The contents of one entry.

    Each is worked out only when it is asked for, since the row of a summary table needs few of
    them.
    """

    subject: Subject

    @classmethod
    def alone(cls, operator: Operator, source: Source) -> EntryView:
        """Return the view of one operator outside any Sphinx project, for the command line."""
        return cls(Subject(source.name, (operator,), source.version, source.detail))

    @property
    def operator(self) -> Operator:
        return self.subject.operators[0]

    @property
    def address(self) -> str:
        """The operator's full name, such as ``aten::add``."""
        return f"{self.subject.source}::{self.operator.name}"

    @cached_property
    def prose(self) -> Prose | None:
        """The prose that the entry shows as its description."""
        return _main_prose(self.operator, self.subject.body)

    @property
    def is_documented(self) -> bool:
        return is_prose(self.prose, self.operator.name)

    @property
    def summary(self) -> Passage:
        """The first sentence of the description, for a summary, and whether it is deprecated."""
        sentence = self._first_sentence
        is_deprecated = self.operator.is_deprecated or deprecation_in(self.prose)
        if is_deprecated and not sentence.rst.lstrip("*").startswith("Deprecated"):
            return Passage(f"**Deprecated.** {sentence.rst}".strip(), is_excerpt=True)
        return sentence

    @property
    def _first_sentence(self) -> Passage:
        if not self.prose or not self.is_documented:
            return Passage()
        stored = self.prose.summary
        sentence = summaries.first_sentence(self.prose.text)
        # The stored summary has lost its links and substitutions, so the sentence is cut from the
        # text again. If the two differ otherwise, an event handler has set the summary, and that
        # wins. The exception is an older snapshot, whose summary may stop short at a colon.
        was_set_by_handler = stored != rst.standalone(sentence) and not stored.endswith(":")
        if was_set_by_handler:
            return Passage(stored, is_excerpt=True)
        return Passage(rst.detached(sentence, self.prose.text), is_excerpt=True)

    @property
    def descriptions(self) -> list[Passage]:
        """The description, then what was written for the docs but is no prose, such as an image."""
        proses = [self.prose] if self.prose else []
        for prose in self.subject.body, self.operator.prose:
            if not prose or not prose.written_for_docs or prose in proses:
                continue
            if not is_prose(prose, self.operator.name):
                proses.append(prose)
        passages = [self._description(prose) for prose in proses]
        return [passage for passage in passages if passage]

    @cached_property
    def abridged(self) -> Abridged:
        """What else the prose says, and that of the twin, if only first paragraphs are shown."""
        proses = filter(None, [self.prose, *map(_main_prose, self.subject.operators[1:])])
        parts = [abridged(prose) for prose in proses if self.subject.is_abridged(prose)]
        kept = dict.fromkeys(part.kept for part in parts if part.kept)
        rest = dict.fromkeys(part.rest for part in parts if part.rest)
        return Abridged("\n\n".join(kept), "\n\n".join(rest))

    @property
    def wrapper_forms(self) -> list[WrapperForm]:
        return wrapper_forms(self._used_texts)

    @property
    def twin_description(self) -> Passage | None:
        """The description of the in-place twin, if the entry has a twin that has one."""
        if len(self.subject.operators) == 1:
            return None
        prose = _main_prose(self.subject.operators[1])
        return self._description(prose) if prose else None

    @property
    def returns(self) -> Passage:
        """What the prose says about the result."""
        if not self.prose:
            return Passage()
        return passage_of(self.subject, self.prose, self.prose.returns)

    @property
    def returns_title(self) -> Phrase:
        """The title of ``returns``. It names the wrapper if the text is about a wrapper."""
        wrapper = self._describing_wrapper
        return ("Result of ", Code(wrapper)) if wrapper else ("Result",)

    @property
    def attribution(self) -> Phrase:
        """The sentence that names the wrappers whose docstrings the entry shows, if any.

        A reader has to know, because a wrapper may take and return other things than its operator.
        """
        wrappers = [text.wrapper.name for text in self._used_texts if text.wrapper]
        opening = "Argument texts are"
        if self._describing_wrapper:
            wrappers.insert(0, self._describing_wrapper)
            opening = "The text is abridged" if self.abridged.rest else "The text is"
        if not wrappers:
            return ("The text is abridged.",) if self.abridged.rest else ()
        return (f"{opening} from the docstring of ", *code_list(dict.fromkeys(wrappers)), ".")

    @property
    def calls(self) -> list[str]:
        """The names of the Python functions that call the operator or its twin."""
        return [wrapper.name for op in self.subject.operators for wrapper in op.wrappers]

    @property
    def links(self) -> tuple[Link, ...]:
        return self.operator.links

    @cached_property
    def forms(self) -> list[FormView]:
        """The overloads, grouped by the table that they share. Earlier versions are included."""

        def passages(overload: Overload) -> dict[str, Passage]:
            written = {name: text.passage for name, text in self._texts[id(overload)].items()}
            for argument in overload.arguments:
                has_no_text = argument.name not in written and not argument.description
                if has_no_text and (choices := known_choices(self.operator, argument)):
                    written[argument.name] = Passage(choices_in_words(choices), is_excerpt=True)
            return written

        return without_repetition(forms_of(self.subject.operators, passages))

    @property
    def current_forms(self) -> list[FormView]:
        return [form for form in self.forms if not form.overload.superseded]

    @property
    def notation(self) -> Phrase:
        """The sentences that explain marks such as ``Tensor(a!)`` in the signatures."""
        signatures = [signature.text for form in self.forms for signature in form.signatures]
        return joined(python_types.notation(signatures), " ")

    @property
    def example(self) -> str:
        """The code of the first call that was written down while measuring. It may be empty."""
        for overload in self.operator.current_overloads:
            for row in overload.availability:
                if row.example:
                    return row.example
        return ""

    @property
    def other_arguments(self) -> list[tuple[str, Passage]]:
        """The name and text of each described argument that no table has, such as a wrapper's."""
        if not self.prose or self.subject.is_abridged(self.prose):
            return []
        used = {text.original.text for text in self._used_texts}
        return [
            (argument.name, Passage(argument.text))
            for argument in self.prose.arguments
            if argument.text and argument.text not in used
        ]

    @property
    def badges(self) -> list[str]:
        """Short facts about the operator: its variants, its behaviour, its tags and its age."""
        overloads = self.operator.current_overloads or self.operator.overloads
        variants = {variant for overload in overloads for variant in overload.variants}
        tags = {tag for overload in overloads for tag in overload.tags}
        tags.difference_update(self.operator.conventions.bookkeeping_tags)
        badges = [*sorted(variants), *_behaviour_badges(overloads), *sorted(tags)]
        # Behind "deprecated", a version would be read as that of the deprecation.
        dated = [
            one for one in self.operator.overloads if one.deprecated or "deprecated" not in badges
        ]
        versions = [overload.since for overload in dated if overload.since]
        if versions:
            badges.append(f"since {versions[-1]}")  # the oldest version comes last
        if added := past.arrival(self.operator):
            badges.append(added)
        return badges

    @cached_property
    def dtypes(self) -> list[DtypeRow]:
        return dtype_rows(self.subject.operators)

    @property
    def evidence(self) -> list[Phrase]:
        """The sentences that say where the answers in ``dtypes`` came from."""
        return [*evidence_in_full(self.dtypes), *past.support_notes(self.operator)]

    @property
    def dtypes_in_brief(self) -> str:
        """The supported dtypes in a few words, such as "cpu: floats; cuda: floats, complex"."""
        briefs = (f"{device}: {brief}" for device, brief in self._dtypes_by_device.items())
        return "; ".join(briefs) or "unknown"

    @property
    def has_dtypes(self) -> bool:
        """Whether anything is known about the dtypes on any device."""
        return any(brief != "unknown" for brief in self._dtypes_by_device.values())

    @cached_property
    def _dtypes_by_device(self) -> dict[str, str]:
        return dtypes_by_device(self.operator)

    @cached_property
    def _texts(self) -> dict[int, dict[str, ArgumentDescription]]:
        """The descriptions of each overload's arguments, by the ``id`` of the overload."""
        texts = {}
        for operator in self.subject.operators:
            for overload in operator.overloads:
                texts[id(overload)] = texts_for(overload, self.subject, self.prose)
        return texts

    @property
    def _used_texts(self) -> list[ArgumentDescription]:
        return [text for texts in self._texts.values() for text in texts.values()]

    @property
    def _describing_wrapper(self) -> str:
        """The name of the wrapper whose docstring is the description. Empty if there is none."""
        for wrapper in self.operator.wrappers:
            if wrapper.prose and wrapper.prose is self.prose:
                return wrapper.name
        return ""

    def _description(self, prose: Prose) -> Passage:
        if not prose.markdown:
            return passage_of(self.subject, prose, prose.text)
        file = ""
        if prose.location and prose is not self.subject.body:
            file = prose.location.file
        return Passage(prose.text, markdown=prose.markdown, file=file)


def _main_prose(operator: Operator, body: Prose | None = None) -> Prose | None:
    """Return the first text that is real prose, or else the first text of any kind.

    *body* is the text that a page gave to its directive. It comes before the operator's own.
    """
    candidates = [body, *operator.proses] if body else operator.proses
    for prose in candidates:
        if is_prose(prose, operator.name):
            return prose
    return candidates[0] if candidates else None


def _behaviour_badges(overloads: Sequence[Overload]) -> list[str]:
    arguments = [argument for overload in overloads for argument in overload.arguments]
    results = [result for overload in overloads for result in overload.returns]
    autograd = {overload.autograd for overload in overloads}
    flags = {
        "autograd": "yes" in autograd,
        "no autograd": autograd == {"no"},
        "mutates": any(argument.mutated and not argument.is_out for argument in arguments),
        "view": any(result.aliased for result in results),
        "deprecated": all(overload.deprecated for overload in overloads),
    }
    return [badge for badge, applies in flags.items() if applies]
