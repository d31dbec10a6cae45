"""The pages that we add to a project.

A generated page's source is a stub in the doctree folder, so the source tree is never written to.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path

from sphinx.application import Sphinx

from sphinxext_opdocs.extension.internals import reading
from sphinxext_opdocs.extension.internals.project import ProjectWithStubs
from sphinxext_opdocs.extension.last_build import last_build
from sphinxext_opdocs.support.files import write_atomically


class GeneratedPages:
    def __init__(self, app: Sphinx, folder: Path, descriptions: Collection[Path]) -> None:
        self._app = app
        self._project = ProjectWithStubs(app.project, folder / "pages", descriptions)
        self._project.generated.update(last_build(app.env).generated)
        self._project.install(app)
        self._held_back: set[str] = set()

    def hold_back(self, docnames: list[str]) -> None:
        """Keep generated pages out of the first reading, as they are in a clean build."""
        env, generated = self._app.env, self._project.generated
        self._held_back = generated.intersection(docnames)
        now_written = (last_build(env).generated - generated) & env.found_docs
        docnames[:] = sorted((set(docnames) - generated) | now_written)
        self._project.hide_generated()

    def replace(self, stubs: Mapping[str, str]) -> set[str]:
        """Make these the generated pages. Returns those that have to be read in any case."""
        app, project = self._app, self._project
        for docname in project.generated - stubs.keys():
            reading.forget(app, docname)
            project.stub(docname).unlink(missing_ok=True)
        outdated = set()
        for docname, text in stubs.items():
            is_rewritten = _write_if_different(project.stub(docname), text.encode())
            if is_rewritten or docname in self._held_back or not reading.was_read(app, docname):
                outdated.add(docname)
        project.show_generated(stubs)
        last_build(app.env).generated = set(stubs)
        return outdated


def _write_if_different(path: Path, data: bytes) -> bool:
    is_different = not path.is_file() or path.read_bytes() != data
    if is_different:
        write_atomically(path, data)
    return is_different
