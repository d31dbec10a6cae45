"""How a phase's result reaches the directives and the domain, which Sphinx creates and calls.

They ask for it through a private Sphinx event. If the result were stored on the domain or the
environment, every operator would be pickled with them.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinxext_opdocs.plan.link_targets import LinkResolver
from sphinxext_opdocs.plan.placement import Placement
from sphinxext_opdocs.plan.requests import Slot
from sphinxext_opdocs.render.rst.rendered import RenderedRst

T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    """Where each entry goes, and where each link to an operator leads."""

    placement: Placement
    links: LinkResolver


@dataclass(frozen=True)
class Handover(Generic[T]):
    """One kind of result, and the event through which it is handed over."""

    event: str

    @contextlib.contextmanager
    def offering(self, app: Sphinx, result: T) -> Iterator[None]:
        """Let ``take`` return *result* for as long as this context lasts."""
        listener = app.connect(self.event, lambda _: result)
        try:
            yield
        finally:
            app.disconnect(listener)

    def take(self, env: BuildEnvironment) -> T | None:
        """Return the result that is on offer, or None if there is none now."""
        result: T | None = env.events.emit_firstresult(self.event)
        return result


#: The rst of each directive. It is offered during the second reading.
RENDERED_RST: Handover[Mapping[Slot, Sequence[RenderedRst]]] = Handover(
    "opdocs-private-rendered-rst"
)
#: Offered from the end of the first reading until the next build.
PLAN: Handover[Plan] = Handover("opdocs-private-plan")
