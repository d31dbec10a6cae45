"""Finding a call of an overload that works.

In go the ``Trials`` of an overload, and out comes a recipe that runs. There are three sources of
one: ``replaying`` takes recorded calls, ``related_operators`` takes the calls that similar
operators make, and ``call_search`` guesses. Start at ``call_search``. It gets the values for one
argument from ``candidate_values``, and whole changed recipes from ``variations``.

The search is deterministic, and its limits count trials. So the order of every list of candidates
here decides which call is found, and with it the examples and some cells.
"""
