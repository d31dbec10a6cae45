"""The checks, each of which turns records into findings or differences.

In come operators, prose and the problems that readers met. Out come ``Finding`` records, which a
build shows as warnings. ``plan/gate.py`` decides which checks run on what.

Start with ``findings`` for the kinds of warning, and ``baseline`` for the file that excuses known
ones. ``comparing`` gives the differences between two versions of a library.
"""
