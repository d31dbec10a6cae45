"""An overload's declared rows: one for each device that it has a kernel for."""

from __future__ import annotations

import gc
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels import arguments, declared_rows, device_choice, kernel_choice
from sphinxext_opdocs.analysis.kernels.declared_rows import DeclaredRow
from sphinxext_opdocs.analysis.kernels.device_choice import Walked
from sphinxext_opdocs.analysis.kernels.dispatcher import Dispatcher, Language
from sphinxext_opdocs.analysis.kernels.runs import TooManyRuns
from sphinxext_opdocs.analysis.kernels.values import Doubt
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition
from sphinxext_opdocs.model import Availability, Location, Overload, UnknownCause
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo
from sphinxext_opdocs.support.recursion import deep_recursion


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
        # The last overload's walks are garbage with cycles. The collector has seen parts of them
        # alive, and by itself would not look at those again for a long time.
        gc.collect(1)
        kernels = self._kernels_of(name)
        rows = {}
        for device in kernel_choice.devices_with_kernel(kernels):
            row = self._walked(name, overload, device).row.availability
            is_native = any(kernel.key == device for kernel in kernels)
            rows[device] = replace(row, status="native") if is_native else row
        if kernel_choice.serves_every_device(kernels):
            rows |= self._rows_for_every_device(name, overload, taken=rows.keys())
        return tuple(rows[device] for device in kernel_choice.DEVICES if device in rows)

    def _rows_for_every_device(
        self, name: str, overload: Overload, taken: Collection[str]
    ) -> dict[str, Availability]:
        """The rows from a kernel for all devices. Those that are *taken* have their own kernel."""
        usual = [device for device in kernel_choice.USUAL_DEVICES if device not in taken]
        walks = {device: self._walked(name, overload, device) for device in usual}
        if "CUDA" in walks and not any(walked.can_run for walked in walks.values()):
            walks["CUDA"] = self._walked(name, overload, "CUDA", may_mix_devices=True)
        chosen = [
            device
            for device in usual
            if device_choice.is_meant_for(device, walks, _place_of(self._kernel_for(name, device)))
        ]
        mentioned = {device for walked in walks.values() for device in walked.mentioned_devices}
        for device in kernel_choice.DEVICES:
            if device.lower() in mentioned and device not in (*taken, *usual):
                walks[device] = self._walked(name, overload, device)
                if device_choice.has_own_code(device, walks[device]):
                    chosen.append(device)
        if not chosen and not taken:
            chosen = [device_choice.likeliest(walks)]
        return {device: walks[device].row.availability for device in chosen}

    def _kernel_for(self, name: str, device: str) -> Kernel:
        return kernel_choice.kernels_for(device, self._kernels_of(name))[-1][0]

    def _walked(
        self, name: str, overload: Overload, device: str, *, may_mix_devices: bool = False
    ) -> Walked:
        kernel = self._kernel_for(name, device)
        place = _place_of(kernel)

        def unknown(cause: UnknownCause, where: Location = place, text: str = "") -> DeclaredRow:
            doubt = Doubt(cause, text, where)
            return DeclaredRow(declared_rows.unknown_row(device.lower(), doubt, self._root))

        if overload.signature_unknown:
            return Walked(unknown("no-schema"))
        try:
            with deep_recursion():
                walk = self._walk(name, overload, device, place, may_mix_devices=may_mix_devices)
                if not walk.paths.alive and kernel.key == device != "CPU":
                    # The kernel may want some of its tensors on the CPU.
                    walk = self._walk(name, overload, device, place, may_mix_devices=True)
                mentioned = frozenset(walk.paths.mentioned_devices)
                if not walk.paths.alive:
                    return Walked(unknown("always-fails"), False, mentioned_devices=mentioned)
                row = declared_rows.row_of(overload, device.lower(), walk.paths, place, self._root)
        except (TooManyRuns, RecursionError):
            return Walked(unknown("limit"))
        except OpdocsError as error:
            return Walked(unknown("unreadable", error.location or place))
        except Exception as error:  # a fault of ours in one kernel must not cost all the others
            return Walked(unknown("internal-error", text=type(error).__name__))
        causes = {reason.cause for reason in row.availability.reasons}
        can_run = bool(row.availability.supported) or "other-device" not in causes
        return Walked(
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
