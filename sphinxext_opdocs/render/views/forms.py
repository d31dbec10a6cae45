"""Overloads arranged for reading: those that take the same arguments share one table."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sphinxext_opdocs.model import Argument, Conventions, Operator, Overload, dotted
from sphinxext_opdocs.render.views import tensor_dtypes
from sphinxext_opdocs.render.views.kernels import kernels_in_words
from sphinxext_opdocs.render.views.phrases import Code, Passage, Phrase, code_list, joined
from sphinxext_opdocs.render.views.python_types import in_python

#: What prose says of each argument, by name.
Texts = Mapping[str, Passage]

ARGUMENT_TITLES = ("Argument", "Type", "Default", "Description")
RESULT_TITLES = ("Result", "Type", "Description")
CONSTRAINT_TITLES = ("Type", "Allows", "Description")


@dataclass(frozen=True)
class Signature:
    operator: str
    overload: str
    text: str


@dataclass(frozen=True)
class RowView:
    """An argument or a result."""

    argument: Argument
    #: Keyword-only, mutated and the like.
    marks: tuple[str, ...]
    description: Passage
    required: bool
    dtypes: str

    @property
    def type_in_words(self) -> str:
        """What the declared type does not tell a Python programmer."""
        python = in_python(self.argument.type)
        parts = [python * (python != self.argument.type), self.dtypes and f"dtype {self.dtypes}"]
        return "; ".join(filter(None, parts))

    @property
    def default(self) -> Code | str:
        if self.argument.default is not None:
            return Code(self.argument.default or '""')
        return "required" if self.required else "optional"

    def marked(self, mark: str) -> RowView:
        return replace(self, marks=(*self.marks, mark))


@dataclass(frozen=True)
class FormView:
    """An overload, with its ``out=`` and in-place variants."""

    overload: Overload
    signatures: tuple[Signature, ...]
    rows: tuple[RowView, ...]
    #: Sentences about this overload alone.
    facts: tuple[Phrase, ...]

    @property
    def results(self) -> list[RowView]:
        returns = enumerate(self.overload.returns)
        return [_row(r, {}, tensor_dtypes.of_result(self.overload, n)) for n, r in returns]

    @property
    def result_rows(self) -> list[RowView]:
        """Empty unless the results have more to them than fits on a line."""
        rows = self.results
        return rows if any(row.description or row.argument.notes for row in rows) else []

    @property
    def results_in_brief(self) -> Phrase:
        return code_list(f"{r.type} {r.name}".strip() for r in self.overload.returns)

    @property
    def results_in_words(self) -> Phrase:
        """On a line, each with what its type does not tell."""

        def phrase(row: RowView) -> Phrase:
            declared = Code(f"{row.argument.type} {row.argument.name}".strip())
            return (declared, f" ({row.type_in_words})") if row.type_in_words else (declared,)

        return joined(map(phrase, self.results), ", ")


def forms_of(
    operators: Sequence[Operator], texts_of: Callable[[Overload], Texts]
) -> list[FormView]:
    """*operators* are an operator and perhaps its in-place twin."""
    forms: list[FormView] = []
    #: The forms of the first operator that no overload of its twin has joined, by their inputs.
    without_twin: dict[object, int] = {}
    for operator in operators:
        positions: dict[str, int] = {}
        for overload, sibling in _functional_first(operator):
            texts = texts_of(overload)
            signature = Signature(operator.name, overload.name, overload.signature)
            inputs = tuple((a.name, a.type, a.default, a.keyword_only) for a in overload.arguments)
            if sibling and sibling.name in positions:
                position = positions[sibling.name]
                forms[position] = _with_out_form(forms[position], signature, overload, texts)
            elif operator is not operators[0] and inputs in without_twin:
                position = without_twin.pop(inputs)
                forms[position] = _with_in_place_form(forms[position], signature, overload)
            else:
                position = len(forms)
                rows = tuple(_argument_rows(overload, texts))
                facts = tuple(_facts(overload, operator.conventions))
                forms.append(FormView(overload, (signature,), rows, facts))
                if operator is operators[0]:
                    without_twin.setdefault(inputs, position)
            positions[overload.name] = position
    return forms


def _functional_first(operator: Operator) -> list[tuple[Overload, Overload | None]]:
    """Each overload, with the one that it is the ``out=`` form of."""
    pairs = [(overload, operator.functional_sibling(overload)) for overload in operator.overloads]
    return sorted(pairs, key=lambda pair: pair[1] is not None)


def _with_out_form(form: FormView, signature: Signature, out: Overload, texts: Texts) -> FormView:
    mark = f"selects {dotted(signature.operator, signature.overload)}"
    outputs = (row for row in _argument_rows(out, texts) if row.argument.is_out)
    rows = (*form.rows, *(replace(row.marked(mark), required=False) for row in outputs))
    return replace(form, signatures=(*form.signatures, signature), rows=rows)


def _with_in_place_form(form: FormView, signature: Signature, in_place: Overload) -> FormView:
    mutated = {argument.name for argument in in_place.arguments if argument.mutated}
    rows = (
        row.marked(f"mutated by {signature.operator}")
        if row.argument.name in mutated and not row.argument.mutated
        else row
        for row in form.rows
    )
    return replace(form, signatures=(*form.signatures, signature), rows=tuple(rows))


def _argument_rows(overload: Overload, texts: Texts) -> Iterator[RowView]:
    for argument in overload.arguments:
        yield _row(argument, texts, tensor_dtypes.of_argument(overload, argument))


def _row(argument: Argument, texts: Texts, dtypes: str) -> RowView:
    flags = {
        "keyword-only": argument.keyword_only and not argument.attribute,
        "positional-only": argument.positional_only,
        "mutated": argument.mutated,
        "viewed": argument.aliased,
    }
    marks = (*(mark for mark, applies in flags.items() if applies), *argument.notes)
    description = texts.get(argument.name.lstrip("*")) or Passage(argument.description)
    return RowView(argument, marks, description, argument.required, dtypes)


def _facts(overload: Overload, conventions: Conventions) -> Iterator[Phrase]:
    if overload.condition:
        yield "Only in builds with ", Code(overload.condition), "."
    if overload.deprecated:
        yield ("Deprecated.",)
    if overload.since:
        yield (f"Since {overload.since}.",)
    origin = f" (measured with {overload.autograd_origin})" if overload.autograd_origin else ""
    if overload.differentiable:
        yield "Differentiable in ", *code_list(overload.differentiable), f"{origin}."
    if overload.autograd == "no":
        yield (f"Not differentiable{origin}.",)
    if overload.python_module:
        yield "Python module: ", Code(overload.python_module), "."
    if kernels := kernels_in_words(overload.backends, conventions):
        yield (f"Kernels: {kernels}.",)
