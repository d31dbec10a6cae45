"""Random C++ kernels, and what they really do, for judging the reader of source against a compiler.

``kernels`` writes them from the ``constructs``, ``batch`` compiles and calls them, and
``comparison`` holds the declared rows against the result.
"""
