"""How a phase's result reaches the directives and the domain, which Sphinx creates and calls.

They ask through an event. So they hold no state of a build, and no operator is pickled with them.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinxext_opdocs.plan.link_targets import Links
from sphinxext_opdocs.plan.placement import Placement
from sphinxext_opdocs.plan.requests import Slot
from sphinxext_opdocs.render.rst.rendered import RenderedRst

T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    placement: Placement
    links: Links


@dataclass(frozen=True)
class Handover(Generic[T]):
    event: str

    @contextlib.contextmanager
    def offering(self, app: Sphinx, result: T) -> Iterator[None]:
        listener = app.connect(self.event, lambda _: result)
        try:
            yield
        finally:
            app.disconnect(listener)

    def take(self, env: BuildEnvironment) -> T | None:
        result: T | None = env.events.emit_firstresult(self.event)
        return result


#: Offered during the second reading.
RENDERED_RST: Handover[Mapping[Slot, Sequence[RenderedRst]]] = Handover("opdocs-private-pieces")
#: Offered from the end of the first reading until the next build.
PLAN: Handover[Plan] = Handover("opdocs-private-plan")
