"""Writing views as Markdown that reads the same on GitHub and in MkDocs.

Views go in, and the pages of ``opdocs export`` come out. Start at ``site_pages.py``, which makes
those pages. ``markdown_style.py`` spells each element of a document, and ``tex.py`` formulas. The
code that walks an entry is shared with plain text, in ``render/plain``.
"""
