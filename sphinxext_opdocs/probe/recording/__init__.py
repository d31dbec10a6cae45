"""``opdocs record``: capturing the calls that another program makes, and the file that keeps them.

In goes a command, such as the user's tests. Out comes a file with a few valid calls of each
overload, which the search replays. Start at ``command``, which starts the program with ``listener``
inside it. ``capture`` turns a call into the plain data that ``call_data`` describes, ``privacy``
takes out what must not be stored, and ``calls_file`` reads, merges and writes the file.

The program gets a copy of this folder, because its environment need not have this package. So
``listener`` and all that it imports use relative imports, the standard library and torch, and
nothing else.
"""
