"""Finding the overloads that the name in a row of an overlay stands for."""

from __future__ import annotations

import re

from sphinxext_opdocs.model import Availability, Library, Location, Operator, Overload
from sphinxext_opdocs.overlays.overlay_file import ANY_NAMESPACE, SupportClaim
from sphinxext_opdocs.overlays.python_names import PythonNames
from sphinxext_opdocs.overlays.tables.cells import parse_names

#: An operator's name and an overload's.
OverloadKey = tuple[str, str]


class RowNames:
    """Matches the names that a file uses against the overloads of one source."""

    def __init__(self, source: str, library: Library) -> None:
        self.operators = {operator.name: operator for operator in library.operators}
        #: A file may call the namespace by its own name or by the source's.
        self._namespaces = {source.lower(), library.namespace.lower()}
        namespaces = "|".join(map(re.escape, self._namespaces))
        #: Such as ``aten::``, ``ai.onnx:``, ``torch.ops.aten.`` or ``exir_ops.edge.aten.``.
        self._prefix = re.compile(rf"(?i)^((torch|exir_ops)\.(ops|edge)\.)?({namespaces})(::?|\.)")
        self._by_lower_case: dict[str, list[Operator]] = {}
        for operator in library.operators:
            self._by_lower_case.setdefault(operator.name.lower(), []).append(operator)
        self._python_names = PythonNames(library)
        #: Finding a table's column of operators asks about the same cells many times.
        self._is_operator: dict[str, bool] = {}

    def is_operator(self, cell: str) -> bool:
        """Whether a table's cell names an operator of the source."""
        if cell not in self._is_operator:
            self._is_operator[cell] = any(map(self.match_text, parse_names(cell)[0]))
        return self._is_operator[cell]

    def match_text(self, name: str) -> list[OverloadKey]:
        """Return the overloads that a name in any spelling stands for."""
        return self.match_backend_row(SupportClaim(name, Availability("", "stated"), Location("")))

    def match_table_row(self, claim: SupportClaim) -> list[OverloadKey]:
        """Return the overloads that a row of the user's own table names."""
        # The prefix may only look like one, where an operator is named like the namespace.
        keys = self._overloads(self._prefix.sub("", claim.name)) or self._overloads(claim.name)
        return keys or self._behind_python_name(claim.name)

    def match_backend_row(self, claim: SupportClaim) -> list[OverloadKey]:
        """Return the overloads that a row of a backend's list names.

        Backends are looser with names: ``softmax`` may be ``_softmax``, ``mean_dim`` may be
        ``mean.dim``, and a functional overload may stand for its ``out=`` form.
        """
        if claim.namespace.lower() not in ("", ANY_NAMESPACE, *self._namespaces):
            return self._behind_python_name(f"{claim.namespace}.{claim.name}")
        written = self._prefix.sub("", claim.name)
        spellings = [written, written.replace(" ", "")]  # a narrow column may break a long name
        if "." not in written:
            spellings.append(f"_{written}")
            spellings.append(".".join(written.rsplit("_", 1)))
        for spelling in spellings:
            if keys := self._overloads(spelling):
                return keys
        return self._out_form(written) or self._behind_python_name(claim.name)

    def _behind_python_name(self, name: str) -> list[OverloadKey]:
        operators = self._python_names.operators_behind(name)
        return [(op.name, overload.name) for op in operators for overload in op.overloads]

    def may_be_of_another_namespace(self, claim: SupportClaim) -> bool:
        """Whether *claim* may be for another source or for Python code, and need not match here."""
        if claim.namespace:
            return claim.namespace.lower() not in self._namespaces
        written = self._prefix.sub("", claim.name)
        return ":" in written or written.count(".") > 1 or written.startswith("torch.")

    def _overloads(self, written: str) -> list[OverloadKey]:
        """Return all overloads for ``name``, and one for ``name.overload``.

        Case is ignored if no name is exactly the same.
        """
        name, dot, label = written.partition(".")
        operator = self._operator(name)
        if operator is None:
            return []
        overloads = operator.overloads
        if not dot:
            names = [overload.name for overload in overloads]
        elif any(overload.name == label for overload in overloads):
            names = [label]
        else:
            names = [o.name for o in overloads if o.label.lower() == label.lower()]
        return [(operator.name, overload_name) for overload_name in names]

    def _operator(self, name: str) -> Operator | None:
        if name in self.operators:
            return self.operators[name]
        candidates = self._by_lower_case.get(name.lower(), [])
        return candidates[0] if len(candidates) == 1 else None

    def _out_form(self, written: str) -> list[OverloadKey]:
        """Return the ``out=`` overload that goes with the functional overload *written*.

        This is for a source that has only ``out=`` overloads, as ExecuTorch's kernels do. It has no
        functional schema to compare with, so the overload is guessed from the names.
        """
        name, _, functional = written.partition(".")
        operator = self.operators.get(name)
        if operator is None or not all(map(_may_be_out_form, operator.overloads)):
            return []
        overload_names = [overload.name for overload in operator.overloads]
        for guess in _likely_out_names(functional, overload_names):
            if guess in overload_names:
                return [(name, guess)]
        return []


def _likely_out_names(functional: str, overload_names: list[str]) -> list[str]:
    """Return what the ``out=`` form of the overload *functional* may be called, likeliest first."""
    last_word = functional.rpartition("_")[2]
    likely = [f"{functional}_out", f"{last_word}_out"]
    likely += [name for name in overload_names if name.startswith(f"{functional}_")]
    # A plain `out` goes with the overload for tensors, not with that for a scalar.
    if not functional.startswith("Scalar"):
        likely.append("out")
    if len(overload_names) == 1 and overload_names != ["out"]:
        likely.append(overload_names[0])
    return likely


def _may_be_out_form(overload: Overload) -> bool:
    return overload.signature_unknown or any(argument.is_out for argument in overload.arguments)
