"""The signature of a function that is registered without a schema.

The arguments of a call such as ``m.def("blur", &blur)`` go in, and overloads come out.
``references`` finds which function an argument names, ``declared`` finds that function's
parameters, and ``cpp_types`` reads their types. Then ``inferred`` makes the schema that torch would
infer, or ``pybind`` the signature that pybind11 or nanobind would give it. ``written`` reads one
that the author has spelled out.
"""
