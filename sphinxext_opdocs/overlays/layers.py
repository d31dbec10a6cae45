"""Reading the overlay files of a source, and applying them to its operators in order."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace

from sphinxext_opdocs.model import Library, Location, Operator, Overload, Problem
from sphinxext_opdocs.overlays import csv_tables
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim
from sphinxext_opdocs.overlays.row_merging import with_layer, with_unlisted_rows
from sphinxext_opdocs.overlays.row_names import OverloadKey, RowNames
from sphinxext_opdocs.support.errors import OpdocsError


class Overlays:
    """The overlay files of one source, read and matched against its operators.

    What one file says about one overload is a layer. Layers apply in the order of the files, so a
    later file wins. A backend's list is a YAML file, or a table that is given with a ``device``. It
    is taken to be complete, so the operators that it leaves out get a row for its device too.
    """

    def __init__(self, files: Iterable[OverlayFile], source: str, library: Library) -> None:
        #: The rows that name nothing in the source.
        self.unmatched: list[SupportClaim] = []
        #: The locations of the rows that do name something.
        self.matched: set[Location] = set()
        self.problems: list[Problem] = []
        self._names = RowNames(source, library)
        self._version = library.version
        #: A layer is an ``Overload`` of which only the rows and the facts on autograd are used.
        self._layers: dict[OverloadKey, list[Overload]] = {}
        #: The files that list all of a device's operators, by device.
        self._backends: dict[str, OverlayFile] = {}
        for file in files:
            suffix = file.path.suffix.lower()
            if suffix == ".json":
                self._add_snapshot(file)
            elif suffix in (".yaml", ".yml"):
                self._add_claims(file, self._read_yaml(file), is_backend_list=True)
            else:
                claims, problems = csv_tables.read(file)
                self.problems += problems
                self._add_claims(file, claims, is_backend_list=bool(file.device))

    @property
    def devices(self) -> set[str]:
        """The devices that the files say something about."""
        devices = set(self._backends)
        for layers in self._layers.values():
            for layer in layers:
                devices.update(row.device for row in layer.availability)
        return devices

    def applied_to(self, operator: Operator) -> Operator:
        """Return *operator* with all that the files say about it."""
        if not self._layers and not self._backends:
            return operator
        overloads = []
        for overload in operator.overloads:
            for layer in self._layers.get((operator.name, overload.name), ()):
                overload = with_layer(overload, layer)
            overloads.append(overload)
        operator = replace(operator, overloads=tuple(overloads))
        for file in self._backends.values():
            operator = with_unlisted_rows(operator, file)
        return operator

    def _add_snapshot(self, file: OverlayFile) -> None:
        """Add the rows of a snapshot, or only those for the file's ``device`` if it has one.

        It may come from another build, so its operators that the source lacks are not reported.
        """
        from sphinxext_opdocs.model import snapshot_format

        snapshot = snapshot_format.read_whole(file.path)
        if not any(operator.name in self._names.operators for operator in snapshot.operators):
            raise OpdocsError(
                "the snapshot has none of this source's operators. Correct 'availability'.",
                Location(str(file.path)),
            )
        for operator in snapshot.operators:
            for overload in operator.overloads:
                rows = overload.availability
                if file.device:
                    rows = tuple(row for row in rows if row.device == file.device)
                layer = replace(overload, availability=rows)
                self._layers.setdefault((operator.name, overload.name), []).append(layer)

    def _read_yaml(self, file: OverlayFile) -> list[SupportClaim]:
        """Return the claims of a backend's YAML file for the overloads that it has kernels for."""
        from sphinxext_opdocs.overlays import dialects

        claims = dialects.read(file, self._version)
        if not claims:
            raise OpdocsError(
                "this lists no operators as a torchgen backend file, edge.yaml or Ascend's does. "
                "Correct 'availability'.",
                Location(str(file.path)),
            )
        if not claims[0].availability.device:
            message = "the file names no device. Give it as {'path': ..., 'device': ...}."
            raise OpdocsError(message, Location(str(file.path)))
        return [claim for claim in claims if claim.availability.status]

    def _add_claims(
        self, file: OverlayFile, claims: list[SupportClaim], *, is_backend_list: bool
    ) -> None:
        for device in dict.fromkeys(claim.availability.device for claim in claims):
            # A device's first list decides about unlisted operators, unless a file sets `unlisted`.
            if file.unlisted or (is_backend_list and device not in self._backends):
                self._backends[device] = replace(file, device=device)

        names = self._names
        match = names.match_backend_row if is_backend_list else names.match_table_row
        matches = [(claim, match(claim)) for claim in claims]
        # Broad rows go first, so that a row for one overload refines the row for the whole
        # operator wherever it stands in the file.
        matches.sort(key=lambda claim_and_keys: len(claim_and_keys[1]), reverse=True)
        first_claims: dict[Hashable, SupportClaim] = {}
        for claim, keys in matches:
            if keys:
                self.matched.add(claim.location)
                _refuse_contradiction(claim, keys, first_claims)
            elif not (is_backend_list and names.may_be_of_another_namespace(claim)):
                self.unmatched.append(claim)
            for operator_name, overload_name in keys:
                layer = Overload(overload_name, availability=(claim.availability,))
                self._layers.setdefault((operator_name, overload_name), []).append(layer)


def _refuse_contradiction(
    claim: SupportClaim, keys: list[OverloadKey], first_claims: dict[Hashable, SupportClaim]
) -> None:
    """Raise an error if an earlier row gave another answer for the same overloads and device.

    *first_claims* has the first row of the file that answered for each cell, and is updated here.
    """
    row = claim.availability
    for dtype in row.answered:
        first = first_claims.setdefault((*keys, row.device, dtype), claim)
        if first.availability.answer(dtype) != row.answer(dtype):
            raise OpdocsError(
                f"line {first.location.line} says the opposite of {dtype} for "
                f"{claim.name} on {row.device}. Keep one of the two.",
                claim.location,
            )
