"""The schemas and kernels that the installed onnxruntime registers."""

from __future__ import annotations

import contextlib
import importlib
from typing import Any

from sphinxext_opdocs.model.rows import RuntimeKernel, VariableTypes
from sphinxext_opdocs.support import importing

#: The end of a kernel's range of opsets, where that range is open.
_OPEN_ENDED = 2**31 - 1
#: The nodes that move data between providers. No model has them.
_INSERTED_BY_RUNTIME = "Memcpy"
_OLDEST_IR_VERSION = 3


class Runtime:
    """onnxruntime's registry. A provider is one of its backends, such as that for the CPU."""

    def __init__(self, onnx: Any) -> None:
        onnxruntime = importing.require("onnxruntime")
        self.origin = f"onnxruntime {onnxruntime.__version__}"
        #: It refuses every model that imports a later version of the default domain.
        self.newest_opset = _newest_opset(onnx, onnxruntime)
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

    def additions_to(self, standard: list[Any]) -> list[Any]:
        """The schemas of the operators that the runtime adds to the domain, and has kernels for."""
        domain, names = standard[0].domain, {schema.name for schema in standard}
        return [
            schema
            for schema in self.schemas
            if schema.domain == domain and (domain, schema.name) in self._kernels
            if schema.name not in names and not schema.name.startswith(_INSERTED_BY_RUNTIME)
        ]

    def last_opset_with_kernel(self, schema: Any, provider: str) -> int:
        """Return the last opset in which *provider* has a kernel, or 0 for none or no end."""
        ends = [kernel.last_opset for kernel in self.kernels_by_opsets(schema, provider)]
        return max(ends) if ends and all(ends) else 0

    def kernels_by_opsets(self, schema: Any, provider: str) -> tuple[RuntimeKernel, ...]:
        """What the kernels of all the operator's versions take, the newest first."""
        by_range: dict[tuple[int, int], dict[str, set[str]]] = {}
        for kernel in self._of_any_version(schema, provider):
            first, last = kernel.version_range
            if last == _OPEN_ENDED:  # it lasts only until the operator changes
                versions = self._versions.get((schema.domain, schema.name), ())
                last = min((version - 1 for version in versions if version > first), default=0)
            variables = by_range.setdefault((first, last), {})
            for variable, types in kernel.type_constraints.items():
                variables.setdefault(variable, set()).update(types)
        return tuple(
            RuntimeKernel(
                *opsets, tuple(VariableTypes(v, tuple(sorted(types[v]))) for v in sorted(types))
            )
            for opsets, types in sorted(by_range.items(), reverse=True)
        )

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


def _newest_opset(onnx: Any, onnxruntime: Any) -> int:
    """The runtime does not tell, so it is given a model without nodes in each opset."""
    value = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1])
    graph = onnx.helper.make_graph([], "empty", [value], [value])
    for opset in range(onnx.defs.onnx_opset_version(), 0, -1):
        imports = [onnx.helper.make_opsetid("", opset)]
        model = onnx.helper.make_model(graph, opset_imports=imports, ir_version=_OLDEST_IR_VERSION)
        with contextlib.suppress(Exception):  # the runtime's errors share no other base
            onnxruntime.InferenceSession(
                model.SerializeToString(), providers=["CPUExecutionProvider"]
            )
            return opset
    return 0


def _opsets(kernel: Any) -> tuple[int, int]:
    """Return the first and the last version of its operator that *kernel* serves.

    An open range lasts only until the operator changes, so it serves just its first version.
    """
    first, last = kernel.version_range
    if last == _OPEN_ENDED:
        return first, first
    return first, last
