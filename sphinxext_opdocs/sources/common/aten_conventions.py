"""The conventions of PyTorch's operators, which most custom operators follow too."""

from __future__ import annotations

from sphinxext_opdocs.model import Conventions

#: The arguments with which a function such as ``zeros`` is told what kind of tensor to make.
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
