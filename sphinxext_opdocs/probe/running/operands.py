"""The arguments of an overload for which the prober makes up values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sphinxext_opdocs.model import Argument
from sphinxext_opdocs.model.argument_types import ArgumentType


@dataclass(frozen=True)
class Operand:
    """An argument that the search may change, with what it knows about the argument's values."""

    name: str
    type: ArgumentType
    has_default: bool
    #: Values from the defaults and annotations of the operator's wrappers.
    hints: tuple[Any, ...] = ()

    @classmethod
    def of(cls, argument: Argument, hints: Mapping[str, tuple[Any, ...]]) -> Operand:
        parsed = argument.parsed_type
        if parsed.item and parsed.item.is_list:
            # The search makes no lists of lists, so `int[][]` must not pass for a list of integers.
            parsed = ArgumentType("nested list", is_optional=parsed.is_optional)
        has_default = argument.default is not None
        return cls(argument.name, parsed, has_default, hints.get(argument.name, ()))

    @property
    def needs_value(self) -> bool:
        """Whether a call can neither leave the argument out nor pass None."""
        return not self.has_default and not self.type.is_optional

    @property
    def is_dtype(self) -> bool:
        return self.type.base == "ScalarType"
