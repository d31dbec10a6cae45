"""Turning the settings of a source into its operators.

In come ``opdocs_sources`` or the tables of a ``pyproject.toml``. Out comes a ``Catalog``, in which
operators are looked up by the names that people write. On the way a reader from ``sources`` runs in
a child process, ``probe`` measures dtypes, and the results of both are cached.

Start with ``loading``, which has the steps in order. ``source_spec`` declares the keys that every
kind of source takes.
"""
