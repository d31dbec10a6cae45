"""Which overloads a row's name stands for."""

from __future__ import annotations

import re

from sphinxext_opdocs.model import Library, Operator, Overload
from sphinxext_opdocs.overlays.overlay_file import SupportClaim

#: An operator's name and an overload's.
Key = tuple[str, str]


class RowNames:
    def __init__(self, source: str, library: Library) -> None:
        self.operators = {operator.name: operator for operator in library.operators}
        self._own = {source.lower(), library.namespace.lower()}
        prefixes = "|".join(map(re.escape, self._own))
        self._prefix = re.compile(rf"(?i)^((torch|exir_ops)\.(ops|edge)\.)?({prefixes})(::|\.)")
        self._by_lower_case: dict[str, list[Operator]] = {}
        for operator in library.operators:
            self._by_lower_case.setdefault(operator.name.lower(), []).append(operator)

    def exact(self, written: str) -> list[Key]:
        return self._named(self._prefix.sub("", written)) or self._named(written)

    def of_backend(self, statement: SupportClaim) -> list[Key]:
        """A backend names the functional form, and not always as aten does."""
        if statement.namespace.lower() not in ("", "*", *self._own):
            return []
        written = self._prefix.sub("", statement.name)
        spellings = [written]
        if "." not in written:
            spellings += [f"_{written}", ".".join(written.rsplit("_", 1))]
        found = next(filter(None, map(self._named, spellings)), [])
        return found or self._only_out_form(written)

    def is_anothers(self, statement: SupportClaim) -> bool:
        if statement.namespace:
            return statement.namespace.lower() not in self._own
        written = self._prefix.sub("", statement.name)
        return "::" in written or written.count(".") > 1

    def _named(self, written: str) -> list[Key]:
        name, dot, overload = written.partition(".")
        exact = self.operators.get(name)
        candidates = [exact] if exact else self._by_lower_case.get(name.lower(), [])
        if len(candidates) != 1:
            return []
        [operator] = candidates
        names = [o.name for o in operator.overloads]
        if dot:
            same = [o.name for o in operator.overloads if o.label.lower() == overload.lower()]
            names = [overload] if overload in names else same
        return [(operator.name, name) for name in names]

    def _only_out_form(self, written: str) -> list[Key]:
        """In a source of ``out=`` kernels, only the names tell which is whose."""
        name, _, functional = written.partition(".")
        overloads = self.operators[name].overloads if name in self.operators else ()
        if not all(map(_is_out_form, overloads)):
            return []
        names = [overload.name for overload in overloads]
        likely = [f"{functional}_out", f"{functional.rpartition('_')[2]}_out"]
        likely += [other for other in names if other.startswith(f"{functional}_")]
        likely += ["out"] * (not functional.startswith("Scalar")) + names * (
            names != ["out"] and len(names) == 1
        )
        return [(name, found) for found in likely if found in names][:1]


def _is_out_form(overload: Overload) -> bool:
    return overload.signature_unknown or any(argument.is_out for argument in overload.arguments)
