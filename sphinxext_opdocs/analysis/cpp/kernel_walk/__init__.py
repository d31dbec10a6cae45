"""The dtypes that a C++ kernel takes, from the switches and checks in its source.

An overload and its registered kernels go in, and a declared row for each device comes out. Start
with ``cpp_rows``. It has ``bodies`` parse the kernel into the statements of ``syntax``, and takes a
``Flow`` of ``analysis.kernels`` through them. The walk is one object, built from three classes that
call each other: ``expressions`` evaluates, ``branching`` adds conditions, and ``walker`` adds
statements and calls. ``dtype_spellings`` and ``torch_calls`` hold what we know of torch's C++ API.
"""
