"""The signatures of the wrappers that take an argument differently from their operator.

``F.embedding_bag`` has ``mode="mean"`` where the operator has ``int mode=0``. Its text about that
parameter would mislead in the operator's table, so it stands under the wrapper's own signature.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sphinxext_opdocs.model import Argument, Wrapper
from sphinxext_opdocs.render.views.argument_texts import ArgumentDescription
from sphinxext_opdocs.render.views.tables import CodeCell, Table


@dataclass(frozen=True)
class WrapperForm:
    signature: str
    #: The texts of the parameters that have another type than the operator's arguments.
    table: Table


def wrapper_forms(descriptions: Iterable[ArgumentDescription]) -> list[WrapperForm]:
    differing: dict[Wrapper, list[ArgumentDescription]] = {}
    for description in descriptions:
        if description.wrapper and (description.set_apart or description.has_other_default):
            differing.setdefault(description.wrapper, []).append(description)
    forms = []
    for wrapper, own in differing.items():
        texts = {one.original.name: one.set_apart for one in own if one.set_apart}
        rows = [(CodeCell(name), text) for name, text in texts.items()]
        signature = f"{wrapper.name}({_parameter_list(wrapper.parameters)})"
        forms.append(WrapperForm(signature, Table("results", ("Parameter", "Description"), rows)))
    return forms


def _parameter_list(parameters: Sequence[Argument] | None) -> str:
    if parameters is None:
        return "..."
    written: list[str] = []
    for parameter in parameters:
        if parameter.keyword_only and not any(text.startswith("*") for text in written):
            written.append("*")
        default = "" if parameter.default is None else f"={parameter.default}"
        written.append(parameter.name + default)
    return ", ".join(written)
