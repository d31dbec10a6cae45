"""An overload's declared rows: one for each device that it has a kernel for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sphinxext_opdocs.analysis.kernels import arguments, declared_rows, kernel_choice
from sphinxext_opdocs.analysis.kernels.declared_rows import DeclaredRow
from sphinxext_opdocs.analysis.kernels.dispatcher import Dispatcher, Language
from sphinxext_opdocs.analysis.kernels.runs import TooManyRuns
from sphinxext_opdocs.analysis.kernels.values import Doubt
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition
from sphinxext_opdocs.model import Availability, Location, Overload, UnknownCause
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo
from sphinxext_opdocs.support.recursion import deep_recursion


class _Walked(NamedTuple):
    row: DeclaredRow
    #: False if every run fails, or goes into code for another device.
    can_run: bool = True
    has_reached_device_kernel: bool = False
    mentioned_devices: frozenset[str] = frozenset()
    drives_gpu: bool = False


class OverloadRows:
    """Makes the rows for the overloads of a project, and keeps them for the next run."""

    def __init__(
        self, memo: Memo, kernels: Iterable[Kernel], root: str, languages: Sequence[Language]
    ) -> None:
        """*kernels* are those of all namespaces. Rows name files relative to *root*."""
        self._memo = memo
        self._languages = languages
        self._root = root
        by_name: dict[str, list[Kernel]] = {}
        for kernel in kernels:
            by_name.setdefault(f"{kernel.namespace}::{kernel.full_name}", []).append(kernel)
        self._kernels_of = self._memo.lookup("kernels", lambda name: by_name.get(name, []))

    def of_all(
        self, definitions: Sequence[OperatorDefinition]
    ) -> Iterator[tuple[Availability, ...]]:
        """The rows of each definition, in order."""
        makers: dict[Hashable, Callable[[], tuple[Availability, ...]]] = {}
        for definition in definitions:
            name, overload = f"{definition.namespace}::{definition.full_name}", definition.overload
            key = ("rows", name, self._root, overload.signature, overload.condition)
            makers[key] = partial(self._rows, name, overload)
        return self._memo.get_all(makers)

    def _rows(self, name: str, overload: Overload) -> tuple[Availability, ...]:
        if not overload.signature_unknown and not arguments.tensor_arguments(overload):
            return ()
        kernels = self._kernels_of(name)
        rows = {}
        for device in kernel_choice.devices_with_kernel(kernels):
            row = self._walked(name, overload, device).row.availability
            is_native = any(kernel.key == device for kernel in kernels)
            rows[device] = replace(row, status="native") if is_native else row
        for_all = {
            device: self._walked(name, overload, device)
            for device in kernel_choice.USUAL_DEVICES
            if device not in rows and kernel_choice.serves_every_device(kernels)
        }
        for device, walked in for_all.items():
            place = _place_of(self._kernel_for(name, device))
            if _is_meant_for(device, for_all, place, has_other_rows=bool(rows)):
                rows[device] = walked.row.availability
        mentioned = {device for walked in for_all.values() for device in walked.mentioned_devices}
        for device in kernel_choice.DEVICES:
            if device.lower() in mentioned and device not in (*rows, *for_all):
                walked = self._walked(name, overload, device)
                if walked.can_run and _has_own_code(device, walked):
                    rows[device] = walked.row.availability
        return tuple(rows[device] for device in kernel_choice.DEVICES if device in rows)

    def _kernel_for(self, name: str, device: str) -> Kernel:
        return kernel_choice.kernels_for(device, self._kernels_of(name))[-1][0]

    def _walked(self, name: str, overload: Overload, device: str) -> _Walked:
        kernel = self._kernel_for(name, device)
        place = _place_of(kernel)

        def unknown(cause: UnknownCause, where: Location = place) -> DeclaredRow:
            doubt = Doubt(cause, "", where)
            return DeclaredRow(declared_rows.unknown_row(device.lower(), doubt, self._root))

        if overload.signature_unknown:
            return _Walked(unknown("no-schema"))
        try:
            with deep_recursion():
                walk = self._walk(name, overload, device, place, may_mix_devices=False)
                if not walk.paths.alive and kernel.key == device != "CPU":
                    # The kernel may want some of its tensors on the CPU.
                    walk = self._walk(name, overload, device, place, may_mix_devices=True)
                mentioned = frozenset(walk.paths.mentioned_devices)
                if not walk.paths.alive:
                    return _Walked(unknown("always-fails"), False, mentioned_devices=mentioned)
                row = declared_rows.row_of(overload, device.lower(), walk.paths, place, self._root)
        except (TooManyRuns, RecursionError):
            return _Walked(unknown("limit"))
        except OpdocsError as error:
            return _Walked(unknown("unreadable", error.location or place))
        except Exception as error:  # a fault of ours in one kernel must not cost all the others
            doubt = Doubt("internal-error", type(error).__name__, place)
            return _Walked(
                DeclaredRow(declared_rows.unknown_row(device.lower(), doubt, self._root))
            )
        causes = {reason.cause for reason in row.availability.reasons}
        can_run = bool(row.availability.supported) or "other-device" not in causes
        return _Walked(
            row, can_run, walk.has_reached_device_kernel, mentioned, walk.paths.drives_gpu
        )

    def _walk(
        self, name: str, overload: Overload, device: str, place: Location, *, may_mix_devices: bool
    ) -> Dispatcher:
        paths = arguments.starting_paths(overload, place)
        dispatcher = Dispatcher(paths, device, self._kernels_of, self._languages)
        values = arguments.argument_values(
            overload, paths, device.lower(), may_mix_devices=may_mix_devices
        )
        dispatcher.call(name, values)
        return dispatcher


def _place_of(kernel: Kernel) -> Location:
    return kernel.location or Location("")


def _is_meant_for(
    device: str, all_walks: Mapping[str, _Walked], registered_at: Location, *, has_other_rows: bool
) -> bool:
    """Whether a kernel that is registered for every device gives *device* a row.

    Its loops are still written for one device: that of its file, or the only one that its checks
    let through. One that leaves the work to another operator has that operator's devices.
    """
    walked = all_walks[device]
    if not walked.can_run:
        is_hopeless = not any(other.can_run for other in all_walks.values())
        return is_hopeless and not has_other_rows and device == "CPU"
    if walked.has_reached_device_kernel:
        return True
    others = [other for name, other in all_walks.items() if name != device]
    if others and not any(other.can_run for other in others):
        return True
    place = walked.row.place
    if place and (written_for := kernel_choice.devices_named_by(place.file)):
        return device in written_for
    if any(_outcome(other) != _outcome(walked) for other in others):
        return True  # it takes another way on each device
    if walked.drives_gpu:
        return device == "CUDA"
    has_given_up = any(reason.cause == "limit" for reason in walked.row.availability.reasons)
    likely = kernel_choice.USUAL_DEVICES if has_given_up and not place else ("CPU",)
    return device in (kernel_choice.devices_named_by(registered_at.file) or likely)


def _has_own_code(device: str, walked: _Walked) -> bool:
    """Whether a function for every device has sent a less usual one to code of its own."""
    row = walked.row.availability
    files = [walked.row.place.file] if walked.row.place else []
    files += [one.location.file for one in row.requirements if one.location]
    is_in_own_file = any(device in kernel_choice.devices_named_by(file) for file in files)
    return walked.has_reached_device_kernel or is_in_own_file


def _outcome(walked: _Walked) -> Availability:
    return replace(walked.row.availability, device="", requirements=())
