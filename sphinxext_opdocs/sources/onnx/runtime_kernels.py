"""The schemas and kernels that the installed onnxruntime registers."""

from __future__ import annotations

import importlib
from typing import Any

from sphinxext_opdocs.support import importing

#: The end of a kernel's range of opsets, where that range is open.
_OPEN_ENDED = 2**31 - 1


class Runtime:
    """onnxruntime's registry. A provider is one of its backends, such as that for the CPU."""

    def __init__(self) -> None:
        self.origin = f"onnxruntime {importing.require('onnxruntime').__version__}"
        state = importlib.import_module("onnxruntime.capi._pybind_state")
        self.schemas: list[Any] = state.get_all_operator_schema()
        kernels = state.get_all_opkernel_def()
        self.providers: list[str] = sorted({kernel.provider for kernel in kernels})

        # Both tables are keyed by domain and operator name.
        self._kernels: dict[tuple[str, str], list[Any]] = {}
        for kernel in kernels:
            self._kernels.setdefault((kernel.domain, kernel.op_name), []).append(kernel)
        self._versions: dict[tuple[str, str], list[int]] = {}
        for schema in self.schemas:
            self._versions.setdefault((schema.domain, schema.name), []).append(schema.since_version)

    def version_for(self, schema: Any) -> int:
        """Return the version of the operator that the runtime has for *schema*.

        That is the schema's own version, or an earlier one if the runtime is older than it.
        """
        known = self._versions.get((schema.domain, schema.name), ())
        not_newer = [version for version in known if version <= schema.since_version]
        return int(max(not_newer, default=schema.since_version))

    def last_opset_with_kernel(self, schema: Any, provider: str) -> int:
        """Return the last opset in which *provider* has a kernel for the operator, or 0."""
        kernels = self._of_any_version(schema, provider)
        return max((_opsets(kernel)[1] for kernel in kernels), default=0)

    def kernels(self, schema: Any, provider: str) -> list[Any]:
        """Return the kernels that *provider* has for this version of the operator."""
        version = self.version_for(schema)
        matching = []
        for kernel in self._of_any_version(schema, provider):
            first, last = _opsets(kernel)
            if first <= version <= last:
                matching.append(kernel)
        return matching

    def _of_any_version(self, schema: Any, provider: str) -> list[Any]:
        kernels = self._kernels.get((schema.domain, schema.name), ())
        return [kernel for kernel in kernels if kernel.provider == provider]


def _opsets(kernel: Any) -> tuple[int, int]:
    """Return the first and the last version of its operator that *kernel* serves.

    An open range lasts only until the operator changes, so it serves just its first version.
    """
    first, last = kernel.version_range
    if last == _OPEN_ENDED:
        return first, first
    return first, last
