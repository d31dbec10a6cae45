"""The second reading: rendering what each directive shows, and reading its page again."""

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


class SecondReading:
    """Reads those pages again whose contents have changed since the last build."""

    def __init__(self, app: Sphinx, folder: Path, pages: GeneratedPages) -> None:
        self._app = app
        self._pages = pages
        # This file exists from the second reading until the build ends. If a build finds it, the
        # last one died in between, and the saved fingerprints may not match the doctrees.
        self._unfinished = folder / "unfinished"

    def run(self, placement: Placement, contents: Mapping[Slot, Content]) -> list[str]:
        """Read the pages whose contents have changed, and return their names."""
        app = self._app
        templates = _templates_of(app)
        stubs = {name: _stub(rendering, templates) for name, rendering in placement.pages.items()}
        outdated = self._pages.replace(stubs)

        before = last_build(app.env).fingerprints
        fingerprints = _fingerprints(contents, before, templates)
        trusted = {} if self._unfinished.exists() else before
        outdated |= {name for name, value in fingerprints.items() if trusted.get(name) != value}
        if not outdated:
            return []

        slots = sorted(slot for slot in contents if slot.docname in outdated)
        rendered = {slot: render_content(contents[slot], templates) for slot in slots}
        self._unfinished.parent.mkdir(parents=True, exist_ok=True)
        self._unfinished.touch()
        with RENDERED_RST.offering(app, rendered):
            self._pages.read(outdated)
        last_build(app.env).fingerprints = fingerprints
        return sorted(outdated)

    def finish(self) -> None:
        """Note that the build has ended, and so has saved the new fingerprints."""
        self._unfinished.unlink(missing_ok=True)


def _templates_of(app: Sphinx) -> Templates:
    has_graphviz = "sphinx.ext.graphviz" in app.extensions
    helpers = CompactHelpers(graphviz=has_graphviz, myst=myst.is_enabled(app))
    return Templates(helpers, [Path(app.confdir, folder) for folder in app.config.templates_path])


def _stub(rendering: Rendering, templates: Templates) -> str:
    """Return the source of a generated page: its title, and the directive that shows its entry."""
    source = next(iter(rendering.chosen)).source
    names = [address.name for address in rendering.chosen]
    title = templates.render("opdocs/page.rst", source=source, names=names)
    return f"{title}\n\n.. opdocs-generated::\n"


def _fingerprints(
    contents: Mapping[Slot, Content], before: Mapping[str, str], templates: Templates
) -> dict[str, str]:
    """Return for each page a digest of all that its directives' rst depends on.

    That is their contents, our own code, the user's templates and the helpers' settings. *before*
    has the fingerprints of the last build.
    """
    # A page that was filled before has to be read again even if it now has nothing.
    by_page: dict[str, dict[int, Content]] = {docname: {} for docname in before}
    for slot in sorted(contents):
        by_page.setdefault(slot.docname, {})[slot.number] = contents[slot]
    # An operator is in both its entry and a summary. This digests each of them only once.
    digest = Digester(Operator)
    common = digest(code_version(), templates.overrides(), vars(templates.helpers))
    return {docname: digest(common, shown) for docname, shown in by_page.items()}
