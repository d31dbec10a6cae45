"""The second reading, in which directives find their pieces waiting."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from sphinx.application import Sphinx

from sphinxext_opdocs.catalog.cache import Digester, code_version
from sphinxext_opdocs.extension.generated_pages import GeneratedPages
from sphinxext_opdocs.extension.handover import RENDERED_RST
from sphinxext_opdocs.extension.internals import myst
from sphinxext_opdocs.extension.last_build import last_build
from sphinxext_opdocs.extension.nodes.compact_helpers import CompactHelpers
from sphinxext_opdocs.model import Operator
from sphinxext_opdocs.plan.directive_contents import Content
from sphinxext_opdocs.plan.placement import Placement, Rendering
from sphinxext_opdocs.plan.requests import Slot
from sphinxext_opdocs.render.rst.environment import Templates
from sphinxext_opdocs.render.rst.rendered import render_content


class Filler:
    def __init__(self, app: Sphinx, folder: Path, pages: GeneratedPages) -> None:
        self._app = app
        self._pages = pages
        # Present from the second reading until the environment that describes it is saved.
        self._unfinished = folder / "unfinished"

    def fill(self, placement: Placement, contents: Mapping[Slot, Content]) -> list[str]:
        """Read the pages whose contents have changed, and return their names."""
        app = self._app
        helpers = CompactHelpers(
            graphviz="sphinx.ext.graphviz" in app.extensions, myst=myst.is_enabled(app)
        )
        templates = Templates(helpers, [Path(app.confdir, p) for p in app.config.templates_path])
        stubs = {name: _stub(rendering, templates) for name, rendering in placement.pages.items()}
        outdated = self._pages.replace(stubs)

        before = last_build(app.env).fingerprints
        fingerprints = _fingerprints(contents, before, templates)
        trusted = {} if self._unfinished.exists() else before
        outdated |= {name for name, value in fingerprints.items() if trusted.get(name) != value}
        if not outdated:
            return []

        slots = sorted(slot for slot in contents if slot.docname in outdated)
        pieces = {slot: render_content(contents[slot], templates) for slot in slots}
        self._unfinished.parent.mkdir(parents=True, exist_ok=True)
        self._unfinished.touch()
        with RENDERED_RST.offering(app, pieces):
            self._pages.read(outdated)
        last_build(app.env).fingerprints = fingerprints
        return sorted(outdated)

    def finish(self) -> None:
        self._unfinished.unlink(missing_ok=True)


def _stub(rendering: Rendering, templates: Templates) -> str:
    source = next(iter(rendering.chosen)).source
    names = [address.name for address in rendering.chosen]
    title = templates.render("opdocs/page.rst", source=source, names=names)
    return f"{title}\n\n.. opdocs-generated::\n"


def _fingerprints(
    contents: Mapping[Slot, Content], before: Mapping[str, str], templates: Templates
) -> dict[str, str]:
    # A page that was filled before has to be read again even if it now has nothing.
    by_page: dict[str, dict[int, Content]] = {docname: {} for docname in before}
    for slot in sorted(contents):
        by_page.setdefault(slot.docname, {})[slot.number] = contents[slot]
    digest = Digester(Operator)  # a summary holds every operator a second time
    common = digest(code_version(), templates.overrides(), vars(templates.helpers))
    return {docname: digest(common, shown) for docname, shown in by_page.items()}
