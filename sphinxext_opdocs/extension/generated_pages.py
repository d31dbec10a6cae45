"""The pages that ``opsummary`` adds to a project, one for each entry.

To Sphinx they are ordinary pages, which are added and removed in the second reading. Each is read
from a *stub*, a small file in the doctree folder, so the source tree is never written to.

Once it has been read, a page's file is its *origin*: the operator's description file, or else the
page that asked for it. Extensions that look up a page's last commit then find a real file. A theme
is told that the page has no source, like the general index.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Set
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from sphinxext_opdocs.catalog.lookup import Catalog
from sphinxext_opdocs.extension.internals import other_extensions, rereading, warnings
from sphinxext_opdocs.extension.internals.stub_project import ProjectWithStubs
from sphinxext_opdocs.extension.last_build import last_build
from sphinxext_opdocs.plan.placement import Rendering
from sphinxext_opdocs.support.files import write_atomically


class GeneratedPages:
    """Adds, removes and reads the generated pages, and keeps their stubs in *folder*.

    *descriptions* are the folders of description files, which must not become pages.
    """

    def __init__(self, app: Sphinx, folder: Path, descriptions: Collection[Path]) -> None:
        self._app = app
        self._project = ProjectWithStubs(app.project, folder / "pages", descriptions)
        self._project.generated.update(last_build(app.env).generated)
        self._project.install(app)
        self._held_back: set[str] = set()

    @property
    def names(self) -> Set[str]:
        return self._project.generated

    def hold_back(self, docnames: list[str]) -> None:
        """Change *docnames*, the pages of the first reading, so that none is a generated one.

        What a generated page shows is known only after that reading.
        """
        env = self._app.env
        self._held_back = self._project.generated.intersection(docnames)
        # Someone may have written a page under the name that a generated one had last time.
        now_written = (last_build(env).generated - self.names) & env.found_docs
        docnames[:] = sorted((set(docnames) - self.names) | now_written)

    def replace(self, stubs: Mapping[str, str]) -> set[str]:
        """Make the generated pages those of *stubs*, which has the text of each by its name.

        Return the pages that have to be read now, even if what their directives show is unchanged.
        """
        app, project = self._app, self._project
        added = stubs.keys() - project.generated
        removed = project.generated - stubs.keys()
        outdated = rereading.pages_that_list(app, added | removed) - removed
        # In the first reading, a toctree that lists an added page has warned that it is missing.
        warnings.withdraw_about(added)
        for docname in removed:
            rereading.remove(app, docname)
            project.stub(docname).unlink(missing_ok=True)
        for docname, text in stubs.items():
            is_rewritten = _write_if_different(project.stub(docname), text.encode())
            if is_rewritten or docname in self._held_back or not rereading.was_read(app, docname):
                outdated.add(docname)
        project.show_generated(stubs)
        last_build(app.env).generated = set(stubs)
        return outdated

    def read(self, docnames: Set[str]) -> None:
        """Read these pages, whether generated or written."""
        rereading.read_again(self._app, docnames - self.names)
        with other_extensions.section_labels_prefixed(self._app.config):
            rereading.read_again(self._app, docnames & self.names)

    def use_origins(self, pages: Mapping[str, Rendering], catalog: Catalog) -> None:
        """From now on, give a generated page's origin as its file."""
        self._project.origins = {name: _origin(page, catalog) for name, page in pages.items()}

    def use_stubs(self) -> None:
        """From now on, give a generated page's stub as its file, for the next build."""
        self._project.origins = {}

    def hide_source(
        self, app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: object
    ) -> None:
        """Turn off the theme's "edit" and "show source" links, which would lead to no file."""
        if docname in self.names:
            context.update(sourcename="", page_source_suffix="", display_vcs_links=False)


def _origin(page: Rendering, catalog: Catalog) -> str:
    """Return the operator's description file, or else the file of the page that asked for it."""
    first_operator = next(iter(page.chosen))
    prose = catalog.operator(first_operator).prose
    if prose and prose.written_for_docs and prose.location:
        return os.path.abspath(prose.location.file)
    return os.path.abspath(page.asked_at.file)


def _write_if_different(path: Path, data: bytes) -> bool:
    """Write the file unless it holds *data* already, and return whether it was written."""
    is_different = not path.is_file() or path.read_bytes() != data
    if is_different:
        write_atomically(path, data)
    return is_different
