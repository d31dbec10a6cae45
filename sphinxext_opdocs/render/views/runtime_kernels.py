"""The table of the kernels that an ONNX runtime registers for an operator."""

from __future__ import annotations

from sphinxext_opdocs.model import Operator
from sphinxext_opdocs.model.rows import RuntimeKernel
from sphinxext_opdocs.render.views.tables import CodeCell, Table, TextCell


def kernel_table(operator: Operator) -> Table:
    """A row for each provider, range of opsets and type variable."""
    rows: list[tuple[TextCell | CodeCell, ...]] = []
    for overload in operator.current_overloads:
        for row in overload.availability:
            for kernel in row.kernels:
                place = TextCell(row.device), TextCell(_opsets(kernel))
                for one in kernel.variables:
                    rows.append((*place, CodeCell(one.variable), TextCell(", ".join(one.types))))
                    place = TextCell(""), TextCell("")
                if not kernel.variables:
                    rows.append((*place, TextCell(""), TextCell("All that the schema allows")))
    return Table("kernels", ("Provider", "Opsets", "Type", "Takes"), rows)


def _opsets(kernel: RuntimeKernel) -> str:
    if not kernel.last_opset:
        return f"{kernel.first_opset} and later"
    if kernel.last_opset == kernel.first_opset:
        return str(kernel.first_opset)
    return f"{kernel.first_opset} to {kernel.last_opset}"
