"""Reading a library's code without compiling, importing or running it.

Source files go in. Out come a ``Registry`` of the operators and kernels that they register, and
the dtypes that each kernel takes. ``cpp`` and ``python`` each read one language, and ``kernels``
holds the reasoning about dtypes that needs no language. Settings are unknown here: ``sources``
chooses the files and turns the registry into a library. Start with ``registry``.
"""
