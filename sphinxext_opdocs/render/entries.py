"""An operator's entry, as the values that templates show."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sphinxext_opdocs.model import Link, Operator, Overload, Prose
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.dtype_table import (
    DtypeRow,
    dtype_rows,
    dtypes_in_brief,
    evidence_lines,
)
from sphinxext_opdocs.render.overloads import Form, forms_of

# These say how torch generated or compiles an overload, which a caller has no use for.
_BOOKKEEPING_TAGS = frozenset(
    {"pt2_compliant_tag", "generated", "out", "out_variant", "inplace"}
    | {"needs_fixed_stride_order", "needs_exact_strides", "flexible_layout"}
)


@dataclass(frozen=True)
class Subject:
    """All that one entry depends on."""

    source: str
    #: The operator, then its in-place twin if that is folded in.
    operators: tuple[Operator, ...]
    version: str = ""
    detail: Literal["full", "summary"] = "full"
    #: Prose written on a page, which comes before the operator's own.
    body: Prose | None = None

    def proses(self) -> Iterator[Prose]:
        """The most authoritative first."""
        yield from filter(None, [self.body])
        for operator in self.operators:
            yield from filter(None, [operator.prose, *(w.prose for w in operator.wrappers)])


class Entry:
    """*excerpt* marks rst that was cut from its context, and so must never raise a warning."""

    def __init__(self, subject: Subject, excerpt: Callable[[str], str] = str) -> None:
        self.source = subject.source
        self.version = subject.version
        self.operators = subject.operators
        self.operator = subject.operators[0]
        self.name = self.operator.name
        self.address = f"{self.source}::{self.name}"
        self.names = [operator.name for operator in subject.operators]
        self._subject = subject
        self._excerpt = excerpt
        self._prose = subject.body or self.operator.description

    @property
    def documented(self) -> bool:
        return self._prose is not None

    @property
    def summary(self) -> str:
        return self._excerpt(self._prose.summary) if self._prose else ""

    @property
    def description(self) -> str:
        return self._shown(self._prose, self._prose.text) if self._prose else ""

    @property
    def twin_description(self) -> str:
        prose = self.operators[-1].description if len(self.operators) > 1 else None
        if not prose:
            return ""
        lead = f"{rst.literal(self.names[-1])}:"
        starts_with_text = prose.text[:1].isalpha() or self._is_abridged(prose)
        text = rst.first_paragraph(prose.text) if self._is_abridged(prose) else prose.text
        return self._shown(prose, f"{lead} {text}" if starts_with_text else f"{lead}\n\n{text}")

    @property
    def returns(self) -> str:
        return self._shown(self._prose, self._prose.returns) if self._prose else ""

    @property
    def calls(self) -> list[str]:
        return [wrapper.name for operator in self.operators for wrapper in operator.wrappers]

    @property
    def links(self) -> tuple[Link, ...]:
        return self.operator.links

    @cached_property
    def forms(self) -> list[Form]:
        return forms_of(self.operators, self._argument_texts)

    @property
    def other_arguments(self) -> list[tuple[str, str]]:
        """Texts for arguments that no table has, such as a wrapper's own."""
        if not self._prose or self._is_abridged(self._prose):
            return []
        shown = {row.description for form in self.forms for row in form.rows}
        left = (a for a in self._prose.arguments if a.text and a.text not in shown)
        return [(rst.literal(argument.name), argument.text) for argument in left]

    @property
    def badges(self) -> list[str]:
        overloads = self._overloads
        inputs = [a for overload in overloads for a in overload.arguments if not a.is_out]
        autograd = {overload.autograd for overload in overloads}
        flags = {
            "autograd": "yes" in autograd,
            "no autograd": autograd == {"no"},
            "mutates": any(argument.mutated for argument in inputs),
            "view": any(result.aliased for overload in overloads for result in overload.returns),
            "deprecated": all(overload.deprecated for overload in overloads),
        }
        since = [overload.since for overload in self.operator.overloads if overload.since]
        return [
            *sorted({variant for overload in overloads for variant in overload.variants}),
            *(badge for badge, applies in flags.items() if applies),
            *sorted({tag for overload in overloads for tag in overload.tags} - _BOOKKEEPING_TAGS),
            *(f"since {first}" for first in since[-1:]),
        ]

    @cached_property
    def dtypes(self) -> list[DtypeRow]:
        return dtype_rows(self.operators)

    @property
    def evidence(self) -> list[str]:
        return evidence_lines(self.dtypes)

    @property
    def dtypes_in_brief(self) -> str:
        return dtypes_in_brief(self.operators[:1])

    @property
    def _overloads(self) -> tuple[Overload, ...]:
        return self.operator.current_overloads or self.operator.overloads

    @cached_property
    def _argument_texts(self) -> dict[str, str]:
        texts: dict[str, str] = {}
        for prose in self._subject.proses():
            for argument in prose.arguments:
                name = argument.name.lstrip("*")
                if argument.text and name not in texts:
                    texts[name] = self._shown(prose, argument.text)
        declared = {a.name for op in self.operators for o in op.overloads for a in o.arguments}
        # Python wrappers have other names for `self`.
        for name in ("input", "A", "tensor", "x"):
            if name in texts and name not in declared:
                texts.setdefault("self", texts[name])
        return texts

    def _is_abridged(self, prose: Prose) -> bool:
        return self._subject.detail == "summary" and not prose.written_for_docs

    def _shown(self, prose: Prose, text: str) -> str:
        if self._is_abridged(prose):
            return self._excerpt(rst.standalone(rst.first_paragraph(text)))
        return text
