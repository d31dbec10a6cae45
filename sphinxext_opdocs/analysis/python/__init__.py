"""Finding the operators that Python files define, without running or importing the files.

The files go in as ``Modules``. Out come a ``Registry`` of the definitions and kernels that they
register through ``torch.library``, and the docstrings that they give to operators. Start with
``entry_points.read``, which takes three steps.

1. **The search** goes by syntax and imports alone. ``site_search`` finds each *site*, a call or a
   decorator that should give an operator. ``inputs`` and ``shared_state`` add the code that
   computes or changes what the sites use. They build on ``symbols`` and ``outline``.
2. **The interpreter** runs those files, with ``values`` that may be unknown. ``interpreter`` joins
   ``statements``, ``evaluator`` and ``calls``, and ``torch_library`` records what is registered.
   Two modules keep it honest. ``paths`` takes every branch that is not certainly dead, and merges
   the results. ``forgetting`` makes unknown whatever code that is not followed could have changed.
3. **The census** compares the sites with the interpreter's ``trace``, and warns of the difference.
"""
