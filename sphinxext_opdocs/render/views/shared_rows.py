"""Saying once what several forms of an operator have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sphinxext_opdocs.model import dotted
from sphinxext_opdocs.render.views.forms import FormView, RowView
from sphinxext_opdocs.render.views.phrases import Code, Phrase

#: Fewer rows are quicker to read again than to look up.
_MIN_SHARED_ROWS = 3


def without_repetition(forms: Sequence[FormView]) -> list[FormView]:
    """Mark the rows that an earlier form has too, and move the facts of all forms to the last."""
    current = [form for form in forms if not form.overload.superseded]
    if len(current) < 2:
        return list(forms)
    common = tuple(fact for fact in current[0].facts if all(fact in f.facts for f in current))
    shortened: list[FormView] = []
    for form in forms:
        if not form.overload.superseded:
            is_last = form is current[-1]
            whole = [one for one in shortened if not one.shared_names]
            form = _sharing_rows(form, whole)
            form = replace(form, common_facts=common, says_common_facts=is_last)
        shortened.append(form)
    return shortened


def _sharing_rows(form: FormView, earlier: Sequence[FormView]) -> FormView:
    def shared_with(other: FormView) -> list[tuple[RowView, RowView]]:
        return [(row, same) for row in form.rows for same in other.rows if _repeats(row, same)]

    model = max(earlier, key=lambda other: len(shared_with(other)), default=None)
    pairs = shared_with(model) if model else []
    if model is None or len(pairs) < _MIN_SHARED_ROWS:
        return form
    name = dotted(model.signatures[0].operator, model.signatures[0].overload)
    subject = "The other arguments" if len(pairs) < len(form.rows) else "The arguments"
    lost_defaults = any(row.default != same.default for row, same in pairs)
    ending = ", with the defaults that the signature shows." if lost_defaults else "."
    sentence: Phrase = (f"{subject} are as in ", Code(name), ending)
    names = frozenset(row.argument.name for row, _ in pairs)
    return replace(form, shared_names=names, sharing_sentence=sentence)


def _repeats(row: RowView, earlier: RowView) -> bool:
    """A text may be the same behind a label such as "In mylib.blur:"."""
    return (
        (row.name_cell, row.type_cell) == (earlier.name_cell, earlier.type_cell)
        and (row.default == earlier.default or row.required)
        and row.description.rst.endswith(earlier.description.rst)
        and bool(row.description) == bool(earlier.description)
    )
