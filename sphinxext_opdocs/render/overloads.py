"""Overloads arranged for reading: those that take the same arguments share one table."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sphinxext_opdocs.model import Argument, Operator, Overload, dotted
from sphinxext_opdocs.prose.rst import escape, escape_inline, literal, one_line


@dataclass(frozen=True)
class Signature:
    operator: str
    overload: str
    text: str


@dataclass
class Row:
    argument: Argument
    #: Keyword-only, mutated and the like, as plain text.
    marks: list[str]
    #: rst
    description: str
    required: bool

    @property
    def name_cell(self) -> str:
        marks = escape_inline(one_line(", ".join(self.marks)))
        return f"{literal(self.argument.name)} *{marks}*" if marks else literal(self.argument.name)

    @property
    def default_cell(self) -> str:
        if self.argument.default is not None:
            return literal(self.argument.default or '""')
        return "*required*" if self.required else "*optional*"


@dataclass
class Form:
    """An overload, with its ``out=`` and in-place variants."""

    overload: Overload
    signatures: list[Signature] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    @property
    def argument_cells(self) -> list[list[str]]:
        return [
            [row.name_cell, literal(row.argument.type), row.default_cell, row.description]
            for row in self.rows
        ]

    @property
    def result_cells(self) -> list[list[str]]:
        """Empty unless the results have more to them than fits on a line."""
        rows = [_row(result, {}) for result in self.overload.returns]
        if not any(row.description or row.argument.notes for row in rows):
            return []
        return [[row.name_cell, literal(row.argument.type), row.description] for row in rows]

    @property
    def results_in_brief(self) -> str:
        return ", ".join(literal(f"{r.type} {r.name}") for r in self.overload.returns)

    @property
    def constraint_cells(self) -> list[list[str]]:
        return [
            [literal(constraint.name), escape(", ".join(constraint.types)), constraint.description]
            for constraint in self.overload.constraints
        ]

    @property
    def facts(self) -> list[str]:
        """Sentences about this overload alone, as rst."""
        overload = self.overload
        differentiable = ", ".join(map(literal, overload.differentiable))
        origin = f" (measured with {escape(overload.autograd_origin)})" * bool(
            overload.autograd_origin
        )
        # A composite kernel is no device: it serves whichever ones its parts do.
        kernels = dict.fromkeys(
            re.sub("^Composite.*", "composite", key) for key in overload.backends
        )
        facts = [
            overload.condition and f"Only in builds with {literal(overload.condition)}.",
            overload.deprecated and "Deprecated.",
            overload.since and f"Since {escape(overload.since)}.",
            differentiable and f"Differentiable in {differentiable}{origin}.",
            overload.autograd == "no" and f"Not differentiable{origin}.",
            overload.python_module and f"Python module: {literal(overload.python_module)}.",
            kernels and f"Kernels: {escape(', '.join(kernels))}.",
        ]
        return [fact for fact in facts if isinstance(fact, str) and fact]


def forms_of(operators: Sequence[Operator], texts: Mapping[str, str]) -> list[Form]:
    """*texts* describes arguments by name."""
    forms: dict[tuple[str, str], Form] = {}
    foldable: dict[object, Form] = {}
    for operator in operators:
        siblings = {o.name: operator.functional_sibling(o) for o in operator.overloads}
        for overload in sorted(operator.overloads, key=lambda o: siblings[o.name] is not None):
            sibling = siblings[overload.name]
            inputs = tuple((a.name, a.type, a.default, a.keyword_only) for a in overload.arguments)
            if sibling and (operator.name, sibling.name) in forms:
                form = forms[operator.name, sibling.name]
                _add_outs(form, dotted(operator.name, overload.name), overload, texts)
            elif operator is not operators[0] and inputs in foldable:
                form = foldable.pop(inputs)
                for row, argument in zip(form.rows, overload.arguments, strict=False):
                    if argument.mutated and not row.argument.mutated:
                        row.marks.append(f"mutated by {operator.name}")
            else:
                form = Form(overload, rows=[_row(a, texts) for a in overload.arguments])
                if operator is operators[0]:
                    foldable.setdefault(inputs, form)
            form.signatures.append(Signature(operator.name, overload.name, overload.signature))
            forms[operator.name, overload.name] = form
    return list({id(form): form for form in forms.values()}.values())


def _add_outs(form: Form, name: str, overload: Overload, texts: Mapping[str, str]) -> None:
    for argument in overload.arguments:
        if argument.is_out:
            row = _row(argument, texts)
            row.required = False
            row.marks.append(f"selects {name}")
            form.rows.append(row)


def _row(argument: Argument, texts: Mapping[str, str]) -> Row:
    flags = {
        "keyword-only": argument.keyword_only and "attribute" not in argument.notes,
        "mutated": argument.mutated,
        "viewed": argument.aliased,
    }
    marks = [mark for mark, applies in flags.items() if applies] + list(argument.notes)
    description = texts.get(argument.name.lstrip("*")) or argument.description
    return Row(argument, marks, description, argument.required)
