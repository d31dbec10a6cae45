"""What the readers of several kinds share.

Start with ``kind`` and ``reader_spec``, which say how a kind is declared and which settings its
reader gets. Most readers then feed overloads into a ``collector``, which makes the ``Library`` and
keeps the problems. ``yaml_entries`` reads lists of declarations. ``callables`` and
``live_wrappers`` inspect imported Python functions. The ``aten_*`` modules hold PyTorch's
conventions.
"""
