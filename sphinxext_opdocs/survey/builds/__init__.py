"""Reading a project's build files, without running them, to tell its extensions apart.

A ``setup.py``, a ``CMakeLists.txt``, a ``build.toml`` or a script that calls
``torch.utils.cpp_extension.load`` goes in. Out come ``Extension`` records: the name that Python
imports, the files and the macros. Where a build has choices, the one for Linux with CUDA is taken.

Start with ``extension``, and then ``setup_script`` or ``cmake``.
"""
