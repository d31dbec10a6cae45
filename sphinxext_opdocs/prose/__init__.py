"""Reading what people write about operators.

In go docstrings, rst, Markdown and description files. Out comes a ``Prose`` record, which holds
the description, a one-sentence summary, the text of each argument and the text about the result,
all as rst.

Start with ``docstrings.from_docstring``. It takes the signatures off the top
(``signature_lines``), moves the ``:param:`` fields out of the text (``fields``) and finds the first
sentence (``summaries``). ``markdown_to_rst.from_markdown`` does the same for Markdown, and
``descriptions`` picks one of the two for a file. ``loose_docstrings`` and ``loose_rst`` mend
the docstrings that are read from source files, which have often never been through Sphinx.

The other modules work on the result. ``prose_detection`` decides whether a text counts as a
description, and ``matching`` pairs the argument names that it uses with those of a schema.
``rst`` and ``safe_links`` are for any code that writes rst.
"""
