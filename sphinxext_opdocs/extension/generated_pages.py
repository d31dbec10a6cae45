"""The pages that we add to a project.

To Sphinx they are ordinary pages, which come and go in the second reading. Each is read from a stub
in the doctree folder, so the source tree is never written to. After that its file is its origin:
the description, or the page that asked for it. To a theme it has no source, like the index.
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
        """Keep generated pages out of the first reading, which cannot fill them."""
        env, generated = self._app.env, self._project.generated
        self._held_back = generated.intersection(docnames)
        now_written = (last_build(env).generated - generated) & env.found_docs
        docnames[:] = sorted((set(docnames) - generated) | now_written)

    def replace(self, stubs: Mapping[str, str]) -> set[str]:
        """Make these the generated pages. Returns the pages that have to be read in any case."""
        app, project = self._app, self._project
        added, removed = stubs.keys() - project.generated, project.generated - stubs.keys()
        outdated = rereading.pages_that_list(app, added | removed) - removed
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
        self._project.origins = {name: _origin(page, catalog) for name, page in pages.items()}

    def use_stubs(self) -> None:
        self._project.origins = {}

    def hide_source(
        self, app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: object
    ) -> None:
        """Themes make edit links from a page's name, which here is that of no file."""
        if docname in self.names:
            context.update(sourcename="", page_source_suffix="", display_vcs_links=False)


def _origin(page: Rendering, catalog: Catalog) -> str:
    prose = catalog.operator(next(iter(page.chosen))).prose
    description = prose.location if prose and prose.written_for_docs else None
    return os.path.abspath((description or page.asked_at).file)


def _write_if_different(path: Path, data: bytes) -> bool:
    is_different = not path.is_file() or path.read_bytes() != data
    if is_different:
        write_atomically(path, data)
    return is_different
