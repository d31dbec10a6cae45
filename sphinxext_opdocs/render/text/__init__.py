"""Writing views as plain text, which the commands print in a terminal.

``text_style.py`` spells each element of a document. The code that takes a view and walks it is
shared with Markdown, in ``render/plain``.
"""
