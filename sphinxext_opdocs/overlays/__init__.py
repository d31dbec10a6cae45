"""Adding to a source's dtype tables what other files say about its operators.

An overlay is a file in the setting ``availability``: a snapshot from another machine, a table, or
the YAML file in which a backend lists its operators. Those files and the source's ``Library`` go
in. Out come its operators with more rows, or amended ones, in their tables.

Start with ``layers.Overlays``. ``one_file`` has ``tables`` or ``dialects`` read a file into the
``SupportClaim`` records of ``overlay_file``, and ``row_names`` finds the overloads that each is
about. ``row_merging`` combines that with what was known. ``inference`` gives a row to the overloads
that a backend does not list.
"""
