"""Showing an operator's own entry in place of an ``autofunction`` that cannot import it.

A project that reads its operators from source code often builds its docs without the compiled
library. Its ``autofunction`` directives then fail, and our entry stands in for each.
"""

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
    """Replace autodoc's ``autofunction`` with one that falls back on our entry."""
    if "sphinx.ext.autodoc" not in app.extensions:
        return
    # docutils needs a language and a document only to look up a name that is not registered.
    unused: Any = None
    autofunction: Any = directives.directive("autofunction", unused, unused)[0]

    class AutoFunction(RequestingDirective, autofunction):  # type: ignore[misc]
        def run(self) -> list[nodes.Node]:
            # The argument may be "module::name", and may have a signature.
            name = self.arguments[0].partition("(")[0].strip().replace("::", ".")
            module = self.env.ref_context.get("py:module")
            self._names = (name, f"{module}.{name}") if module else (name,)
            with logging.suppress_logging() as held_back:
                found: list[nodes.Node] = autofunction.run(self)
            # A mocked torch gives an operator an entry with nothing in it.
            is_mocked = (
                name.startswith("torch.ops.") and "torch" in self.config.autodoc_mock_imports
            )
            if found and not is_mocked:
                held_back.flushTo(logger.logger)
                return found
            # Whether we have such an operator is not known yet, so the request keeps the warning.
            warnings = [record for record in held_back.buffer if record.levelname == "WARNING"]
            self._warning = "\n".join(record.getMessage() for record in warnings)
            return super().run()

        def request(self) -> StandInRequest:
            return StandInRequest(self.location(), self._names, ENTRY_TEMPLATE, self._warning)

    app.add_directive("autofunction", AutoFunction, override=True)


def repeat_warnings(pages: Records, placement: Placement) -> None:
    """Give autodoc's warning after all for each ``autofunction`` that no operator stands in for."""
    for slot, request in requests_of(pages, StandInRequest):
        if slot not in placement.autoops and request.warning:
            place = str(request.location)
            logger.warning(
                "%s", request.warning, type="autodoc", subtype="import_object", location=place
            )
