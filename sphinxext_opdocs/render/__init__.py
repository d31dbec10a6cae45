"""Turning operators into pages: records go in, and rst, Markdown or plain text comes out.

``views`` decides what a page says: its parts, their order, the titles, the columns and the notes.
``rst``, ``markdown`` and ``text`` only decide how each part is written. ``plain`` has the code that
the last two share. Nothing here imports Sphinx. Start reading at ``views/entry_layout.py``.
"""
