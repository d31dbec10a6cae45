"""The dtypes that a C++ kernel takes, from the switches and checks in its source.

An overload and its registered kernels go in, and a declared row for each device comes out. The
kernel's tree from ``syntax`` is run like a program, but on the ``Paths`` and the symbolic values of
``analysis.kernels``. Start with ``cpp_language``, then ``walk``.

- The language: ``statements``, ``loops``, ``expressions``, ``operators``, ``names``, ``types``,
  ``templates`` and ``classes``.
- A call goes from ``calls`` to ``project_calls``, which asks ``overloads`` and ``linking`` for the
  body, and has ``invocation`` walk it. ``summaries`` and ``plain_functions`` save most of that.
- What we know of torch and of the standard library: ``torch_macros``, ``torch_functions``,
  ``tensor_methods``, ``dtype_spellings``, ``library_types`` and ``standard_library``.
- Everything else goes to ``unknown_code``, which casts doubt on whatever it could have touched.
"""
