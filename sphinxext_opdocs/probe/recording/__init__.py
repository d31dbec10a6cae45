"""``opdocs record``: hearing the calls that another program makes, and the file that keeps them.

``command`` starts the program with a copy of this folder, because the program's environment need
not have this package. So ``listener`` and all that it imports use relative imports, the standard
library and torch, and nothing else.
"""
