"""From rendered rst to docutils nodes, and from those nodes to each output format.

``compact_helpers.py`` gives the templates helpers that write our own directives. ``parsing.py``
parses a template's output, which runs those directives (``helper_directives.py`` and
``table_directives.py``). They make the nodes of ``compact.py``. ``html.py`` writes those nodes as
HTML, and ``expansion.py`` turns them into standard ones for other builders.
Start reading at ``compact.py``.
"""
