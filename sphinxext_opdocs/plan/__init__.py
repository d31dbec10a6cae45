"""Deciding what each directive shows, and what the gate reports.

In come the loaded operators (a ``Catalog``) and what each page asked for (``requests``). Out come
the content of every directive, the targets of links, and the findings. Nothing here reads a file or
imports Sphinx.

Start with ``place_entries``, which decides on which page each operator's entry goes.
``directive_contents`` turns that placement into records for rendering, and ``gate`` runs the checks
over it.
"""
