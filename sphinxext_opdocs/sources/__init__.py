"""Reading a library's declarations into records, with one folder for each kind of source.

A source's settings go in as a ``ReaderSpec``, and a ``Library`` of operators comes out. Each folder
is named after the value of ``kind`` that selects it. Its ``__init__`` declares the kind and its
settings, and is cheap to import. Its ``reader`` has ``read(spec)``, and is imported only in the
child process that reads. ``common`` holds what several kinds share.

Start with ``kinds``, which has the table of kinds, and then ``declarations``, a short reader. To
add a kind, add a folder and a row in that table.
"""
