"""Docstrings and Markdown, turned into rst prose."""
