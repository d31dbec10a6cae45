"""What a device's list implies for the overloads that it does not have."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace

from sphinxext_opdocs.model import Availability, Decomposition, Operator, Overload, Status, dotted
from sphinxext_opdocs.overlays.overlay_file import OverlayFile
from sphinxext_opdocs.overlays.related_forms import Form, RelatedForms, is_composite
from sphinxext_opdocs.overlays.row_names import OverloadKey

#: A composite has the status of its worst part.
_WORST_FIRST: tuple[Status, ...] = ("unsupported", "", "fallback")


@dataclass(frozen=True)
class DeviceList:
    """All that the files list for one device. It is taken to be complete."""

    #: The file that decides about the overloads that are not listed.
    file: OverlayFile
    listed: Mapping[OverloadKey, Availability]
    #: The listed ``out=`` kernels that export sends the functional form to.
    out_kernels: Set[OverloadKey]
    forms: RelatedForms

    def inferred_row(self, operator: Operator, overload: Overload) -> Availability:
        """The row of an overload that is not listed."""
        if served := self._served_row((operator, overload)):
            return served
        if functional := operator.functional_sibling(overload):
            return self.inferred_row(operator, functional)
        row = replace(self.file.row(), evidence="inferred")
        if not is_composite(overload):
            return replace(row, status=self.file.unlisted)
        outcomes = [self._outcome(one) for one in self._decompositions(operator, overload)]
        statuses = {status for status, _ in outcomes}
        needs = tuple(dict.fromkeys(name for _, names in outcomes for name in names))
        # If the status depends on the call's shapes, it is unknown for the overload as a whole.
        status = statuses.pop() if len(statuses) == 1 else ""
        return replace(row, status=status, needs=needs, composite=True)

    def _served_row(self, form: Form) -> Availability | None:
        """The row of the nearest related form that is listed."""
        queue, seen = [form], set()
        for operator, overload in queue:
            key = operator.name, overload.name
            if key in self.listed:
                row = self.listed[key]
                return replace(row, evidence="inferred", served_by=dotted(*key), amendments=())
            if key not in seen:
                seen.add(key)
                queue += self._serving_forms(operator, overload)
        return None

    def _serving_forms(self, operator: Operator, overload: Overload) -> Iterator[Form]:
        yield from self.forms.by_torchgen(operator, overload)
        if self.out_kernels:
            for form in self.forms.out_forms(operator, overload):
                if (operator.name, form[1].name) in self.out_kernels:
                    yield form
        # A YAML file registers kernels under exactly its names. A table is written for readers.
        if self.out_kernels or not self.file.is_yaml:
            yield from self.forms.by_export(operator, overload)

    def _decompositions(self, operator: Operator, overload: Overload) -> list[Decomposition]:
        """Those that were traced. Otherwise, a name such as ``_softmax`` may show one."""
        if overload.decompositions:
            return list(overload.decompositions)
        kernels = self.forms.kernels_behind(operator, overload)
        return [Decomposition(((dotted(op.name, kernel.name),),)) for op, kernel in kernels]

    def _outcome(self, decomposition: Decomposition) -> tuple[Status, list[str]]:
        """The status of a call that decomposes so, and its parts that do not run on the device."""
        parts = dict(self._status_of_path(path) for path in decomposition.paths)
        if not parts:  # it does its own work, which may or may not suit the device
            return "", []
        needs = [name for name, status in parts.items() if status in _WORST_FIRST]
        return next((one for one in _WORST_FIRST if one in parts.values()), "decomposed"), needs

    def _status_of_path(self, path: tuple[str, ...]) -> tuple[str, Status]:
        """The overload at which a path leaves the composites, and its status."""
        form = None
        for name in path:
            form = self.forms.named(name)
            if form and (row := self._served_row(form)):
                return name, row.status
        is_known_kernel = form is not None and not is_composite(form[1])
        return path[-1], self.file.unlisted if is_known_kernel else ""
