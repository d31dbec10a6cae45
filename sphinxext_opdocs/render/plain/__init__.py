"""What Markdown and plain text share: both are written without templates and without Sphinx.

A view and a ``Style`` go in, and a string comes out. ``style.py`` lists the elements of a document,
and the folders ``markdown`` and ``text`` each say how those are spelled. Start at ``entries.py``,
which writes the parts of an entry with those elements. ``passages.py`` does so for an author's rst.
"""
