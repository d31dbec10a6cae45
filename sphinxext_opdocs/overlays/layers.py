"""Reading the overlay files of a source, and applying them to its operators in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, reduce

from sphinxext_opdocs.model import Availability, Library, Location, Operator, Overload, Problem
from sphinxext_opdocs.overlays import one_file
from sphinxext_opdocs.overlays.inference import DeviceList
from sphinxext_opdocs.overlays.one_file import Match
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim
from sphinxext_opdocs.overlays.related_forms import RelatedForms
from sphinxext_opdocs.overlays.row_merging import with_layer
from sphinxext_opdocs.overlays.row_names import OverloadKey, RowNames
from sphinxext_opdocs.support.errors import OpdocsError


class Overlays:
    """The overlay files of one source, read and matched against its operators.

    What one file says about one overload is a layer. Layers apply in the order of the files, so a
    later file wins. A backend's list is a YAML file, or a table that is given with a ``device``. It
    is taken to be complete, so the operators that it leaves out get a row for its device too.
    """

    def __init__(self, files: Iterable[OverlayFile], source: str, library: Library) -> None:
        #: The rows that should name something in the source, and do not.
        self.unmatched: list[SupportClaim] = []
        #: The locations of the rows whose names are all in the source.
        self.matched: set[Location] = set()
        self.problems: list[Problem] = []
        self.names = RowNames(source, library)
        self._version = library.version
        #: A layer is an ``Overload`` of which only the rows and the facts on autograd are used.
        self._layers: dict[OverloadKey, list[Overload]] = {}
        #: The files that list all of a device's operators, by device.
        self._backends: dict[str, OverlayFile] = {}
        #: The rows of the backends' lists.
        self._listed: list[Match] = []
        for file in files:
            if file.path.suffix.lower() == ".json":
                self._add_snapshot(file)
            else:
                self._add_claims(file)

    @property
    def devices(self) -> set[str]:
        """The devices that the files say something about."""
        devices = set(self._backends)
        for layers in self._layers.values():
            for layer in layers:
                devices.update(row.device for row in layer.availability)
        return devices

    @property
    def listed_devices(self) -> set[str]:
        """The devices that have a complete list."""
        return set(self._backends)

    def other_rows(self, is_hidden: Callable[[str], bool]) -> list[SupportClaim]:
        """The rows of backends' lists that name no operator of the source, or only hidden ones."""
        return [
            match.claim for match in self._listed if all(is_hidden(name) for name, _ in match.keys)
        ]

    def rows_for_stranger(self, name: str) -> dict[str, Availability]:
        """By device, the rows for ``namespace::name.overload``, which the source does not have."""
        whole = _dotted_words(name)
        rows = {}
        for match in self._listed:
            listed = _dotted_words(match.claim.full_name)
            # The file may leave out the namespace, the overload or both.
            if not match.keys and listed in (whole, whole[:2], whole[1:], whole[1:2]):
                rows[match.claim.availability.device] = match.claim.availability
        return rows

    def devices_listing(self, operator: str) -> set[str]:
        """The devices whose list has a kernel for the operator."""
        matches = (match for match in self._listed if operator in dict(match.keys))
        rows = (match.claim.availability for match in matches)
        return {row.device for row in rows if row.status == "native"}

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
        completed = (self._with_inferred_rows(operator, overload) for overload in overloads)
        return replace(operator, overloads=tuple(completed))

    def _with_inferred_rows(self, operator: Operator, overload: Overload) -> Overload:
        rows = {row.device: row for row in overload.availability}
        for device, device_list in self._device_lists.items():
            row = rows.get(device)
            if row is None or not (row.status or row.answered or row.evidence == "stated"):
                rows[device] = device_list.inferred_row(operator, overload)
        return replace(overload, availability=tuple(rows.values()))

    @cached_property
    def _device_lists(self) -> dict[str, DeviceList]:
        listed: dict[str, dict[OverloadKey, Availability]] = {name: {} for name in self._backends}
        for key, layers in self._layers.items():
            for row in reduce(with_layer, layers).availability:
                if row.device in listed and row.evidence == "stated":
                    listed[row.device][key] = row
        forms = RelatedForms(self.names.operators)
        return {
            device: DeviceList(file, listed[device], self._out_kernels(device), forms)
            for device, file in self._backends.items()
        }

    def _out_kernels(self, device: str) -> set[OverloadKey]:
        return {
            key
            for match in self._listed
            if match.claim.serves_functional and match.claim.availability.device == device
            for key in match.keys
        }

    def _add_snapshot(self, file: OverlayFile) -> None:
        """Add the rows of a snapshot, or only those for the file's ``device`` if it has one.

        It may come from another build, so its operators that the source lacks are not reported.
        """
        from sphinxext_opdocs.model import snapshot_format

        snapshot = snapshot_format.read_whole(file.path)
        if not any(operator.name in self.names.operators for operator in snapshot.operators):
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

    def _add_claims(self, file: OverlayFile) -> None:
        matches, problems = one_file.read(file, self.names, self._version)
        self.problems += problems
        for device in dict.fromkeys(match.claim.availability.device for match in matches):
            # A device's first list decides about unlisted operators, unless a file sets `unlisted`.
            if file.unlisted or (file.is_backend_list and device not in self._backends):
                self._backends[device] = replace(file, device=device)
        if file.is_backend_list:
            self._listed += matches
        else:
            one_file.refuse_contradictions(matches)

        strays = [match.claim for match in matches if not match.keys]
        if file.is_backend_list:
            strays = [one for one in strays if not self.names.may_be_of_another_namespace(one)]
        self.unmatched += strays
        self.matched |= {match.claim.location for match in matches if match.keys}
        self.matched -= {claim.location for claim in strays}
        for keys, row in one_file.combined_rows(matches):
            for key in keys:
                layer = Overload(key[1], availability=(one_file.for_version(row, key, keys),))
                self._layers.setdefault(key, []).append(layer)


def _dotted_words(name: str) -> list[str]:
    """``["llama", "sdpa"]`` for ``llama::sdpa`` and for ``torch.ops.llama.sdpa.default``."""
    name = name.removeprefix("torch.ops.").removesuffix(".default")
    namespace, _, rest = name.replace("::", ":").rpartition(":")
    return [namespace, *rest.split(".")] if namespace else rest.split(".")
