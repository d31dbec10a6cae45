"""Writing views as rst, through the Jinja templates that users can replace.

The contents of a directive go in, and rst comes out, which the Sphinx extension then parses. Start
at ``rendered.py``, which picks the template for each kind of content. ``environment.py`` runs it,
``context.py`` has the values that it gets, and ``helpers.py`` the functions that it can call.
``part_writer.py`` writes the parts of an entry, and ``inline.py`` phrases and cells.
"""
