"""Docstrings, Markdown and description files, turned into rst prose."""
