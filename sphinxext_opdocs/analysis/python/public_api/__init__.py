"""Finding what a Python module offers its users, without importing it.

A dotted name and the project's files go in. Out come the module's public names, each with the
``targets`` that it may stand for, such as a ``def``, a class or a function of a compiled module.

Start with ``members``, which chooses the names, and ``decorated``, which chooses them by their
decorators instead. Both ask the ``resolver`` what a name means. That finds the module's file in
``layout`` and the statement that binds the name in ``scopes``, and then follows imports and
aliases. It leaves calls to ``calls``, inheritance to ``classes``, strings and lists to
``constants``, and a module's ``__getattr__`` to ``lazy``. ``hidden_names`` warns of
code that makes names when it runs.

Unlike the interpreter in the folder above, this works backwards from a name. So it reads only the
files that the name leads through, and it keeps each definition as its author wrote it.
"""
