"""Reading C++ and CUDA without a compiler, and without knowing all of the build's settings.

Files and the known macros go in. ``project_scan`` gives the operators and kernels that they
register, with ``signatures`` for those that have no schema. ``kernel_walk`` gives the dtypes of
those kernels, and ``function_comments`` what their authors wrote about them.

Start with ``cpp_files``. It makes a quick ``outline`` of every file, and only the statements that
matter are then turned into ``tokens`` and have their macros expanded. An ``#if`` that the known
macros do not decide is *open*: all its branches are kept, and each token carries the conditions
around it, which are its *guards*. One choice for all the open conditions is a *build*.
"""
