"""Looking into Sphinx's table of events and their handlers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sphinx.application import Sphinx


def exists(app: Sphinx, event: str) -> bool:
    """Whether Sphinx or an enabled extension has added *event*."""
    return event in app.events.events


def handlers(app: Sphinx, event: str) -> list[Callable[..., Any]]:
    """Return the handlers of *event*, in the order in which ``emit`` would call them."""
    listeners = sorted(app.events.listeners[event], key=lambda listener: listener.priority)
    return [listener.handler for listener in listeners]
