"""Adding to a source's dtype tables what other files say about its operators.

An overlay is a file in the setting ``availability``: a snapshot from another machine, a table in
CSV, or the YAML file in which a backend lists its operators. Those files and the source's
``Library`` go in. Out come its operators with more rows, or amended ones, in their tables.

Start with ``layers.Overlays``. ``csv_tables`` and ``dialects`` read a file into the
``SupportClaim`` records of ``overlay_file``. ``row_names`` finds the overloads that each claim is
about, and ``row_merging`` combines what it says with what was known.
"""
