"""Logging our own warnings and errors, so that every Sphinx shows them alike.

Before Sphinx 8.1, ``-W`` without ``--keep-going`` raises an exception in place of the first
warning. An author would then learn of one gap in each build. Our messages are exempt from that,
and fail the build through its exit status. Other warnings stop it as the user asked.
"""

from __future__ import annotations

import logging

import sphinx
from sphinx.application import Sphinx
from sphinx.util.logging import MemoryHandler, getLogger

from sphinxext_opdocs.extension.internals.warnings import is_suppressed

logger = getLogger(__name__)

#: A log record with this attribute is shown where ``-W`` would have raised an exception.
_EXEMPT = "skip_warningsiserror"


def warn(app: Sphinx, message: str, subtype: str, location: str | None) -> None:
    """Log a warning of the type ``opdocs.<subtype>``, unless the project suppresses that."""
    if is_suppressed(subtype, app.config.suppress_warnings):
        return
    if _hides_types(app):
        message += f" [opdocs.{subtype}]"
    logger.warning(
        "%s", message, type="opdocs", subtype=subtype, location=location, extra={_EXEMPT: True}
    )
    if sphinx.version_info < (8, 1) and app.warningiserror:
        app.statuscode = 1


def fatal(message: str, location: str | None) -> None:
    """Log the error that is about to stop the build."""
    # The warnings that Sphinx holds back come out first, and one that raised would hide this error.
    for handler in logging.getLogger("sphinx").handlers:
        if isinstance(handler, MemoryHandler):
            for record in handler.buffer:
                setattr(record, _EXEMPT, True)
    logger.error("%s", message, location=location, extra={_EXEMPT: True})


def _hides_types(app: Sphinx) -> bool:
    """Whether Sphinx leaves out a warning's type. 7.2 always does, and 7.3 and 7.4 by default."""
    return sphinx.version_info < (8,) and not getattr(app.config, "show_warning_types", False)
