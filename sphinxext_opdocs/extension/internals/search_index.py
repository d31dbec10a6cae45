"""Making the HTML search index faster to build."""

from __future__ import annotations

from functools import cache

from docutils import nodes
from sphinx.application import Sphinx


def remember_stems(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Cache the stemmer's results. Sphinx stems each page anew, and ours share most words."""
    language = getattr(getattr(app.builder, "indexer", None), "lang", None)
    if language and "stem" not in vars(language):
        language.stem = cache(language.stem)
