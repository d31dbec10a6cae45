"""Finding the operators that Python files define, without running or importing the files.

The files go in as ``Modules``. Out come a ``Registry`` of the definitions and kernels that they
register through ``torch.library``, and the docstrings that they give to operators.

Names and schemas are often built from constants, loops and helper functions, so this package is a
small interpreter in which a value may be "unknown". Start with ``entry_points.read``, which picks
the files to interpret. ``interpreter`` handles statements and calls, ``evaluator`` expressions, and
``values`` defines what they compute with. ``torch_library`` stands in for ``torch.library`` and
records what is registered.
"""
