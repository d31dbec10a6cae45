"""What readers of torch's documentation take for granted."""

from __future__ import annotations

from sphinxext_opdocs.model import Conventions

FACTORY_OPTIONS = ("dtype", "layout", "device", "pin_memory")

ATEN = Conventions(
    in_place_suffix="_",
    replaced_by_out=FACTORY_OPTIONS,
    implied_arguments=(*FACTORY_OPTIONS, "out", "requires_grad"),
    receiver="self",
    receiver_aliases=("input", "A", "tensor", "x"),
    bookkeeping_tags=(
        *("pt2_compliant_tag", "generated", "out", "out_variant", "inplace"),
        *("needs_fixed_stride_order", "needs_exact_strides", "flexible_layout"),
    ),
    composite_prefixes=("Composite",),
)
