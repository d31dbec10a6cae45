"""Operator reference pages for Sphinx, with a gate on undocumented operators.

Sphinx calls ``setup``, which leads to ``extension``. The ``opdocs`` command starts in ``cli``. The
manual's architecture page follows one operator through all the folders.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.util.typing import ExtensionMetadata

__version__ = "0.2.0"


def setup(app: Sphinx) -> ExtensionMetadata:
    """Sphinx's entry point."""
    # Imported late: worker processes load this package too, and have no use for Sphinx.
    from sphinxext_opdocs.extension.registration import register

    register(app)
    return {
        "version": __version__,
        "env_version": 3,
        "parallel_read_safe": True,
        "parallel_write_safe": True,
    }
