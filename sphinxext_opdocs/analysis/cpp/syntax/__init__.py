"""C++ as a tree of declarations, statements and expressions.

Tokens with their macros expanded go in. ``groups`` pairs the brackets, and the parsers then work
on one pair at a time, when it is first needed. Start with ``tree``, which has the nodes.

The parsers have no table of names, so they tell a template from a comparison by what follows it.
Whatever they cannot parse becomes an ``Unreadable`` node, and is never dropped.
"""
