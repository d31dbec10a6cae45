"""What an operator's entry says."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from sphinxext_opdocs.catalog.lookup import Source
from sphinxext_opdocs.model import Link, Operator, Overload, Prose
from sphinxext_opdocs.plan.directive_contents import Subject
from sphinxext_opdocs.prose import rst, summaries
from sphinxext_opdocs.prose.prose_detection import is_prose
from sphinxext_opdocs.render.views import python_types
from sphinxext_opdocs.render.views.argument_texts import ArgumentDescription, shown, texts_for
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, dtype_rows, dtypes_by_device
from sphinxext_opdocs.render.views.evidence import evidence_in_full
from sphinxext_opdocs.render.views.forms import FormView, forms_of
from sphinxext_opdocs.render.views.phrases import Code, Passage, Phrase, code_list, joined


@dataclass(frozen=True)
class EntryView:
    """Each part is worked out when it is asked for, since a summary's row needs few of them."""

    subject: Subject

    @classmethod
    def alone(cls, operator: Operator, source: Source) -> EntryView:
        """Outside any project."""
        return cls(Subject(source.name, (operator,), source.version, source.detail))

    @property
    def operator(self) -> Operator:
        return self.subject.operators[0]

    @property
    def address(self) -> str:
        return f"{self.subject.source}::{self.operator.name}"

    @cached_property
    def prose(self) -> Prose | None:
        """What the entry leads with."""
        return _lead(self.operator, self.subject.body)

    @property
    def is_documented(self) -> bool:
        return is_prose(self.prose, self.operator.name)

    @property
    def summary(self) -> Passage:
        if not self.prose or not self.is_documented:
            return Passage()
        # The stored one has lost its substitutions and links, unless a handler has set it.
        sentence, stored = summaries.first_sentence(self.prose.text), self.prose.summary
        is_unfinished = stored.endswith(":")  # as an older snapshot has it
        if rst.standalone(sentence) != stored and not is_unfinished:
            return Passage(stored, is_excerpt=True)
        return Passage(rst.detached(sentence, self.prose.text), is_excerpt=True)

    @property
    def descriptions(self) -> list[Passage]:
        """The lead, then what was written for this entry and is no prose, such as a picture."""
        written = filter(None, [self.subject.body, self.operator.prose])
        name = self.operator.name
        extras = (p for p in written if p.written_for_docs and not is_prose(p, name))
        proses = dict.fromkeys(filter(None, [self.prose, *extras]))
        return [passage for prose in proses if (passage := self._description(prose))]

    @property
    def twin_description(self) -> Passage | None:
        twins = self.subject.operators[1:]
        prose = _lead(twins[0]) if twins else None
        return self._description(prose) if prose else None

    @property
    def returns(self) -> Passage:
        return shown(self.subject, self.prose, self.prose.returns) if self.prose else Passage()

    @property
    def returns_title(self) -> Phrase:
        return ("Result of ", Code(self._lender)) if self._lender else ("Result",)

    @property
    def attribution(self) -> Phrase:
        """Whose text the entry borrows. A wrapper may take and return other things."""
        lenders = [text.wrapper.name for text in self._used_texts if text.wrapper]
        names = code_list(dict.fromkeys(filter(None, [self._lender, *lenders])))
        what = "The text is" if self._lender else "Argument texts are"
        return (f"{what} from the docstring of ", *names, ".") if names else ()

    @property
    def calls(self) -> list[str]:
        return [wrapper.name for op in self.subject.operators for wrapper in op.wrappers]

    @property
    def links(self) -> tuple[Link, ...]:
        return self.operator.links

    @cached_property
    def forms(self) -> list[FormView]:
        def passages(overload: Overload) -> dict[str, Passage]:
            return {name: text.passage for name, text in self._texts[id(overload)].items()}

        return forms_of(self.subject.operators, passages)

    @property
    def notation(self) -> Phrase:
        signatures = [signature.text for form in self.forms for signature in form.signatures]
        return joined(python_types.notation(signatures), " ")

    @property
    def example(self) -> str:
        """The first call that was written down while measuring."""
        rows = (
            row for overload in self.operator.current_overloads for row in overload.availability
        )
        return next((row.example for row in rows if row.example), "")

    @property
    def other_arguments(self) -> list[tuple[str, Passage]]:
        """Texts for arguments that no table has, such as a wrapper's own."""
        if not self.prose or self.subject.is_abridged(self.prose):
            return []
        used = {text.original.text for text in self._used_texts}
        return [
            (a.name, Passage(a.text)) for a in self.prose.arguments if a.text not in {"", *used}
        ]

    @property
    def badges(self) -> list[str]:
        overloads = self.operator.current_overloads or self.operator.overloads
        inputs = [a for overload in overloads for a in overload.arguments if not a.is_out]
        autograd = {overload.autograd for overload in overloads}
        flags = {
            "autograd": "yes" in autograd,
            "no autograd": autograd == {"no"},
            "mutates": any(argument.mutated for argument in inputs),
            "view": any(result.aliased for overload in overloads for result in overload.returns),
            "deprecated": all(overload.deprecated for overload in overloads),
        }
        tags = {tag for overload in overloads for tag in overload.tags}
        versions = [overload.since for overload in self.operator.overloads if overload.since]
        return [
            *sorted({variant for overload in overloads for variant in overload.variants}),
            *(badge for badge, applies in flags.items() if applies),
            *sorted(tags.difference(self.operator.conventions.bookkeeping_tags)),
            *(f"since {first}" for first in versions[-1:]),
        ]

    @cached_property
    def dtypes(self) -> list[DtypeRow]:
        return dtype_rows(self.subject.operators)

    @property
    def evidence(self) -> list[Phrase]:
        return evidence_in_full(self.dtypes)

    @property
    def dtypes_in_brief(self) -> str:
        briefs = (f"{device}: {brief}" for device, brief in self._dtypes_by_device.items())
        return "; ".join(briefs) or "unknown"

    @property
    def has_dtypes(self) -> bool:
        return any(brief != "unknown" for brief in self._dtypes_by_device.values())

    @cached_property
    def _dtypes_by_device(self) -> dict[str, str]:
        return dtypes_by_device(self.operator)

    @cached_property
    def _texts(self) -> dict[int, dict[str, ArgumentDescription]]:
        overloads = (overload for op in self.subject.operators for overload in op.overloads)
        return {id(o): texts_for(o, self.subject, self.prose) for o in overloads}

    @property
    def _used_texts(self) -> list[ArgumentDescription]:
        return [text for texts in self._texts.values() for text in texts.values()]

    @property
    def _lender(self) -> str:
        """The wrapper whose docstring the entry leads with."""
        lenders = (w.name for w in self.operator.wrappers if w.prose and w.prose is self.prose)
        return next(lenders, "")

    def _description(self, prose: Prose) -> Passage:
        if not prose.markdown:
            return shown(self.subject, prose, prose.text)
        file = prose.location.file if prose.location and prose is not self.subject.body else ""
        return Passage(prose.text, markdown=prose.markdown, file=file)


def _lead(operator: Operator, body: Prose | None = None) -> Prose | None:
    proses = [body, *operator.proses] if body else operator.proses
    return next((p for p in proses if is_prose(p, operator.name)), next(iter(proses), None))
