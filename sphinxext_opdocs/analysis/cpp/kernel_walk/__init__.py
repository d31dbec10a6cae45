"""The dtypes that a C++ kernel takes, from the switches and checks in its source.

An overload and its registered kernels go in, and a declared row for each device comes out. The
kernel's tree from ``syntax`` is run like a program, but on the ``Paths`` and the symbolic values of
``analysis.kernels``. Start with ``cpp_rows``, then ``walk``.

- The language: ``statements``, ``loops``, ``expressions``, ``names``, ``types``, ``classes``,
  ``calls``, ``overloads`` and ``invocation``.
- What we know of torch and of the standard library: ``torch_macros``, ``torch_functions``,
  ``tensor_methods``, ``dtype_spellings``, ``library_types`` and ``standard_library``.
- Everything else goes to ``unknown_code``, which casts doubt on whatever it could have touched.
"""
