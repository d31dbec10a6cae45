"""Walking a kernel that is written in Python or Triton, to see which dtypes it takes.

A reference to a function and the values of its arguments go in. The walk changes the ``Paths`` of
``analysis/kernels``, which makes the row. Nothing is imported or run.

Start with ``language``, which the dispatcher calls, and ``walk``, the state that all modules
share. ``walker`` says which function handles which node. ``statements``, ``expressions`` and
``calls`` follow Python itself, and ``top_level`` works out a module's names when they are first
used. ``libraries`` hands a call outside the files to ``torch_operators``, ``triton_kernels`` or
``builtin_functions``. ``registered_calls`` gives operators and bound C++ functions back to the
dispatcher. All else ends in ``unknown_code``, which makes doubtful whatever it could touch.
``trials`` finds the code that all walks would get lost in, so that they need not enter it.
"""
