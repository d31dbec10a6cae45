"""An operator's overloads, grouped into forms.

A *form* is an overload together with its ``out=`` and in-place variants. They take the same inputs,
so an entry shows their signatures above one table of arguments. For example, ``add.Tensor``,
``add.out`` and ``add_.Tensor`` are one form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sphinxext_opdocs.model import Argument, Operator, Overload, dotted
from sphinxext_opdocs.render.views import tensor_dtypes
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow
from sphinxext_opdocs.render.views.kernels import kernels_in_words
from sphinxext_opdocs.render.views.phrases import Code, Passage, Phrase, code_list, joined
from sphinxext_opdocs.render.views.python_types import in_python
from sphinxext_opdocs.render.views.tables import CodeCell, RemarkCell, Table, TextCell

#: What the prose says about each argument, by the argument's name.
Texts = Mapping[str, Passage]

_POSITIONAL_ONLY = "positional-only"


@dataclass(frozen=True)
class Signature:
    """An overload's schema as it was declared, with the names that its anchor is made from."""

    operator: str
    overload: str
    text: str


@dataclass(frozen=True)
class RowView:
    """The row of an argument or a result."""

    argument: Argument
    #: The words after its name, such as "keyword-only" and "mutated".
    marks: tuple[str, ...]
    description: Passage
    required: bool
    #: The dtypes of a tensor, in words. Empty if they are unknown.
    dtypes: str

    @property
    def type_in_words(self) -> str:
        """What the declared type does not tell a Python programmer: "Tensor | None; dtype T"."""
        words = []
        python_type = in_python(self.argument.type)
        if python_type and python_type != self.argument.type:
            words.append(python_type)
        if self.dtypes:
            words.append(f"dtype {self.dtypes}")
        return "; ".join(words)

    @property
    def default(self) -> Code | str:
        """The default value, or else the word "required" or "optional"."""
        if self.argument.default is not None:
            return Code(self.argument.default or '""')
        return "required" if self.required else "optional"

    @property
    def name_cell(self) -> CodeCell:
        return CodeCell(self.argument.name, ", ".join(self.marks))

    @property
    def type_cell(self) -> CodeCell:
        return CodeCell(self.argument.type, self.type_in_words, is_explanation=True)

    @property
    def default_cell(self) -> CodeCell | RemarkCell:
        default = self.default
        return CodeCell(default.text) if isinstance(default, Code) else RemarkCell(default)

    def marked(self, mark: str) -> RowView:
        """Return the row with one more mark."""
        return replace(self, marks=(*self.marks, mark))


@dataclass(frozen=True)
class FormView:
    """An overload, with its ``out=`` and in-place variants."""

    overload: Overload
    #: The overload's own signature, then those of its variants.
    signatures: tuple[Signature, ...]
    #: The arguments, including the outputs of the ``out=`` variants.
    rows: tuple[RowView, ...]
    #: Sentences about this overload alone, such as the devices that have a kernel for it.
    facts: tuple[Phrase, ...]
    #: The arguments that the table of an earlier form has too, and the sentence that says so.
    shared_names: frozenset[str] = frozenset()
    sharing_sentence: Phrase = ()
    #: The facts that every form of the entry has. Only one form says them.
    common_facts: tuple[Phrase, ...] = ()
    says_common_facts: bool = False

    @property
    def shown_facts(self) -> list[Phrase]:
        own = [fact for fact in self.facts if fact not in self.common_facts]
        if not self.says_common_facts or not self.common_facts:
            return own
        return [*own, ("For all overloads:",), *self.common_facts]

    @cached_property
    def results(self) -> list[RowView]:
        return [
            _row(result, {}, tensor_dtypes.of_result(self.overload, position))
            for position, result in enumerate(self.overload.returns)
        ]

    @property
    def result_rows(self) -> list[RowView]:
        """The results, if they need a table. Without descriptions or notes, a line is enough."""
        needs_table = any(row.description or row.argument.notes for row in self.results)
        return self.results if needs_table else []

    @property
    def results_in_brief(self) -> Phrase:
        """The results on one line, as they are declared."""
        return code_list(_declaration(result) for result in self.overload.returns)

    @property
    def results_in_words(self) -> Phrase:
        """The results on one line, each with its Python type and its dtypes in brackets."""
        phrases: list[Phrase] = []
        for row in self.results:
            declared = Code(_declaration(row.argument))
            words = row.type_in_words
            phrases.append((declared, f" ({words})") if words else (declared,))
        return joined(phrases, ", ")

    @property
    def argument_table(self) -> Table:
        return _argument_table(self.rows)

    @property
    def own_argument_table(self) -> Table:
        """``argument_table`` without the rows that an earlier form has shown."""
        return _argument_table([r for r in self.rows if r.argument.name not in self.shared_names])

    @property
    def result_table(self) -> Table:
        rows = [(row.name_cell, row.type_cell, row.description) for row in self.result_rows]
        return Table("results", ("Result", "Type", "Description"), rows)

    @property
    def constraint_table(self) -> Table:
        """The type variables of the overload, such as ONNX's ``T``, and what each allows."""
        rows = [
            (CodeCell(each.name), TextCell(", ".join(each.types)), Passage(each.description))
            for each in self.overload.constraints
        ]
        return Table("constraints", ("Type", "Allows", "Description"), rows)

    @property
    def dtypes(self) -> list[DtypeRow]:
        """The dtypes of this overload alone. An entry shows them for an earlier version."""
        return [DtypeRow(row.device, (), row) for row in self.overload.availability]


def _argument_table(rows: Sequence[RowView]) -> Table:
    cells = [(row.name_cell, row.type_cell, row.default_cell, row.description) for row in rows]
    return Table("arguments", ("Argument", "Type", "Default", "Description"), cells)


def _declaration(result: Argument) -> str:
    return f"{result.type} {result.name}".strip()


def forms_of(
    operators: Sequence[Operator], texts_of: Callable[[Overload], Texts]
) -> list[FormView]:
    """Group the overloads of an operator, and of its in-place twin if that follows, into forms.

    *texts_of* gives the descriptions of an overload's arguments.
    """
    forms: list[FormView] = []
    # The positions of the forms that have no in-place variant yet, by their inputs.
    without_twin: dict[object, int] = {}
    for operator in operators:
        is_twin = operator is not operators[0]
        # The position of the form that each overload went into, by the overload's name.
        positions: dict[str, int] = {}
        for overload, sibling in _functional_first(operator):
            texts = texts_of(overload)
            signature = Signature(operator.name, overload.name, overload.signature)
            inputs = tuple((a.name, a.type, a.default, a.keyword_only) for a in overload.arguments)
            if sibling and sibling.name in positions:
                position = positions[sibling.name]
                forms[position] = _with_out_form(forms[position], signature, overload, texts)
            elif is_twin and inputs in without_twin:
                position = without_twin.pop(inputs)
                forms[position] = _with_in_place_form(forms[position], signature, overload)
            else:
                position = len(forms)
                rows = tuple(_argument_rows(overload, texts))
                facts = tuple(_facts(overload, operator))
                forms.append(FormView(overload, (signature,), rows, facts))
                if not is_twin:
                    without_twin.setdefault(inputs, position)
            positions[overload.name] = position
    return forms


def _functional_first(operator: Operator) -> list[tuple[Overload, Overload | None]]:
    """Pair each overload with the one that it is the ``out=`` variant of, or else with None.

    The ``out=`` variants come last, so that the forms which they join exist by then.
    """
    pairs = [(overload, operator.functional_sibling(overload)) for overload in operator.overloads]
    return sorted(pairs, key=lambda pair: pair[1] is not None)


def _with_out_form(form: FormView, signature: Signature, out: Overload, texts: Texts) -> FormView:
    """Add an ``out=`` variant to *form*. Its outputs become optional arguments of the form."""
    mark = f"selects {dotted(signature.operator, signature.overload)}"
    rows = list(form.rows)
    for row in _argument_rows(out, texts):
        if row.argument.is_out:
            rows.append(replace(row.marked(mark), required=False))
    return replace(form, signatures=(*form.signatures, signature), rows=tuple(rows))


def _with_in_place_form(form: FormView, signature: Signature, in_place: Overload) -> FormView:
    """Add an in-place variant to *form*, and mark the arguments that only it mutates."""
    mutated = {argument.name for argument in in_place.arguments if argument.mutated}
    rows = []
    for row in form.rows:
        if row.argument.name in mutated and not row.argument.mutated:
            rows.append(row.marked(f"mutated by {signature.operator}"))
        else:
            rows.append(row)
    return replace(form, signatures=(*form.signatures, signature), rows=tuple(rows))


def _argument_rows(overload: Overload, texts: Texts) -> Iterator[RowView]:
    is_said_once = _takes_no_keywords(overload)
    for argument in overload.arguments:
        row = _row(argument, texts, tensor_dtypes.of_argument(overload, argument))
        if is_said_once:
            row = replace(row, marks=tuple(one for one in row.marks if one != _POSITIONAL_ONLY))
        yield row


def _takes_no_keywords(overload: Overload) -> bool:
    """One sentence then stands for the same mark in each of several rows."""
    arguments = overload.arguments
    return len(arguments) > 1 and all(argument.positional_only for argument in arguments)


def _row(argument: Argument, texts: Texts, dtypes: str) -> RowView:
    flags = {
        "keyword-only": argument.keyword_only and not argument.attribute,
        _POSITIONAL_ONLY: argument.positional_only,
        "mutated": argument.mutated,
        "viewed": argument.aliased,
    }
    marks = (*(mark for mark, applies in flags.items() if applies), *argument.notes)
    description = texts.get(argument.name.lstrip("*")) or Passage(argument.description)
    return RowView(argument, marks, description, argument.required, dtypes)


def _facts(overload: Overload, operator: Operator) -> Iterator[Phrase]:
    """Yield the sentences that stand below the overload's tables."""
    if _takes_no_keywords(overload):
        yield ("All arguments are positional-only.",)
    if overload.condition:
        yield "Only in builds with ", Code(overload.condition), "."
    if overload.deprecated and not operator.deprecation:  # else the top of the entry says it
        yield ("Deprecated.",)
    if overload.since:
        yield (f"Since {overload.since}.",)
    origin = f" (measured with {overload.autograd_origin})" if overload.autograd_origin else ""
    if overload.differentiable:
        yield "Differentiable in ", *code_list(overload.differentiable), f"{origin}."
    # If it holds for all overloads, a badge says it.
    is_in_badge = all(other.autograd == "no" for other in operator.current_overloads)
    if overload.autograd == "no" and (origin or not is_in_badge):
        yield (f"Not differentiable{origin}.",)
    if overload.python_module and not any(wrapper.prose for wrapper in operator.wrappers):
        yield "Python module: ", Code(overload.python_module), "."
    if kernels := kernels_in_words(overload.backends, operator.conventions):
        yield (f"Kernels: {kernels}.",)
