"""The Sphinx extension: all the code that knows a Sphinx application.

A project's ``conf.py`` and pages go in. Out come doctrees with the operators' entries, the
generated pages, and the gate's warnings.

Pages are read twice. In the *first reading*, our directives only record what they ask for. The
sources are then loaded, the entries placed and the dtypes measured. In the *second reading*, the
directives get their rendered rst and make nodes of it.

Start at ``build.py``, which runs those steps from Sphinx's events. ``registration.py`` lists all
that is added to Sphinx. ``nodes`` makes and writes the nodes, and ``internals`` has every use of a
private API.
"""
