"""Reading tables of operators, in CSV, Markdown, rst or YAML that is keyed by operator.

A file goes in, and ``SupportClaim`` records come out. Start with ``files``. One module for each
format turns the text into the plain rows of ``table``. From there on the format does not matter:
``columns`` works out what each column is for, ``cells`` what a cell means, and ``claims`` what a
row says.
"""
