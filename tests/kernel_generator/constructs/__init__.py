"""The constructs, by topic. Importing this package fills the tables in ``grammar``."""

from kernel_generator.constructs import (
    checks,
    conditions,
    control_flow,
    dispatches,
    functions,
    templates,
    tensors,
    unknowable,
    variables,
)

__all__ = [
    "checks",
    "conditions",
    "control_flow",
    "dispatches",
    "functions",
    "templates",
    "tensors",
    "unknowable",
    "variables",
]
