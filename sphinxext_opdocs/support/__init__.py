"""What every other folder needs, and what knows nothing of operators.

It has the one exception that users see (``errors``), the limits on input, reading and writing
files, child processes, importing the user's code, and every use of a private torch API. Each module
stands alone. ``keys`` is the one to read first, since every setting is declared with it.
"""
