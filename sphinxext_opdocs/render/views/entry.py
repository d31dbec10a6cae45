"""What an operator's entry says."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from sphinxext_opdocs.model import Link, Operator, Prose
from sphinxext_opdocs.plan.contents import Subject
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, dtype_rows, dtypes_in_brief
from sphinxext_opdocs.render.views.evidence import evidence_in_full
from sphinxext_opdocs.render.views.forms import FormView, forms_of
from sphinxext_opdocs.render.views.phrases import Passage, Phrase


@dataclass(frozen=True)
class EntryView:
    """Each part is worked out when it is asked for, since a summary's row needs few of them."""

    subject: Subject

    @property
    def operator(self) -> Operator:
        return self.subject.operators[0]

    @property
    def address(self) -> str:
        return f"{self.subject.source}::{self.operator.name}"

    @property
    def prose(self) -> Prose | None:
        return self.subject.body or self.operator.description

    @property
    def summary(self) -> Passage:
        return Passage(self.prose.summary if self.prose else "", is_excerpt=True)

    @property
    def description(self) -> Passage:
        return self._shown(self.prose, self.prose.text) if self.prose else Passage()

    @property
    def twin_description(self) -> Passage | None:
        twins = self.subject.operators[1:]
        prose = twins[0].description if twins else None
        return self._shown(prose, prose.text) if prose else None

    @property
    def returns(self) -> Passage:
        return self._shown(self.prose, self.prose.returns) if self.prose else Passage()

    @property
    def calls(self) -> list[str]:
        return [wrapper.name for op in self.subject.operators for wrapper in op.wrappers]

    @property
    def links(self) -> tuple[Link, ...]:
        return self.operator.links

    @cached_property
    def forms(self) -> list[FormView]:
        return forms_of(self.subject.operators, self._argument_texts())

    @property
    def other_arguments(self) -> dict[str, Passage]:
        """Texts for arguments that no table has, such as a wrapper's own."""
        if not self.prose or self.subject.is_abridged(self.prose):
            return {}
        shown = {row.description for form in self.forms for row in form.rows}
        texts = {argument.name: Passage(argument.text) for argument in self.prose.arguments}
        return {name: text for name, text in texts.items() if text and text not in shown}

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
        return dtypes_in_brief(self.operator)

    def _argument_texts(self) -> dict[str, Passage]:
        texts: dict[str, Passage] = {}
        for prose in self.subject.proses():
            for argument in prose.arguments:
                name = argument.name.lstrip("*")
                if argument.text and name not in texts:
                    texts[name] = self._shown(prose, argument.text)
        overloads = (overload for op in self.subject.operators for overload in op.overloads)
        declared = {argument.name for overload in overloads for argument in overload.arguments}
        conventions = self.operator.conventions
        for alias in conventions.receiver_aliases:
            if alias in texts and alias not in declared:
                texts.setdefault(conventions.receiver, texts[alias])
        return texts

    def _shown(self, prose: Prose, text: str) -> Passage:
        if self.subject.is_abridged(prose):
            return Passage(rst.standalone(rst.first_paragraph(text)), is_excerpt=True)
        return Passage(text)
