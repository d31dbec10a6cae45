"""An operator's own entry, in place of an ``autofunction`` that cannot import it."""

from __future__ import annotations

from typing import Any

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util import logging

from sphinxext_opdocs.extension.directives import RequestingDirective
from sphinxext_opdocs.plan.placement import Placement
from sphinxext_opdocs.plan.requests import Records, StandInRequest, requests_of
from sphinxext_opdocs.render.rst.environment import ENTRY_TEMPLATE

logger = logging.getLogger(__name__)


def enable(app: Sphinx) -> None:
    if "sphinx.ext.autodoc" not in app.extensions:
        return
    unused: Any = None
    autofunction: Any = directives.directive("autofunction", unused, unused)[0]

    class AutoFunction(RequestingDirective, autofunction):  # type: ignore[misc]
        def run(self) -> list[nodes.Node]:
            written = self.arguments[0].partition("(")[0].strip().replace("::", ".")
            module = self.env.ref_context.get("py:module")
            self._names = (written, f"{module}.{written}") if module else (written,)
            with logging.suppress_logging() as held_back:
                found: list[nodes.Node] = autofunction.run(self)
            said = [
                record.getMessage() for record in held_back.buffer if record.levelname == "WARNING"
            ]
            # A mocked torch gives an operator an entry with nothing in it.
            is_mocked = (
                written.startswith("torch.ops.") and "torch" in self.config.autodoc_mock_imports
            )
            if found and not is_mocked:
                held_back.flushTo(logger.logger)
                return found
            self._warning = "\n".join(said)
            return super().run()

        def request(self) -> StandInRequest:
            return StandInRequest(self.location(), self._names, ENTRY_TEMPLATE, self._warning)

    app.add_directive("autofunction", AutoFunction, override=True)


def repeat_warnings(pages: Records, placement: Placement) -> None:
    for slot, request in requests_of(pages, StandInRequest):
        if slot not in placement.autoops and request.warning:
            place = str(request.location)
            logger.warning(
                "%s", request.warning, type="autodoc", subtype="import_object", location=place
            )
