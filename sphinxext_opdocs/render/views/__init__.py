"""What a page says, whatever its format.

Operators and the plan's directive contents go in. Out come *views*: records that hold the words of
a page without any markup. Only an author's own text stays the rst that it was written in.

Start at ``entry_layout.py``, which lists the parts of an entry in their order. ``parts.py`` defines
the kinds of part, and ``entry.py`` works out what goes into them. ``phrases.py`` and ``tables.py``
have the building blocks. Each of the other modules words one subject, such as dtypes or kernels.
"""
