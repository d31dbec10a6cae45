"""A project with pages whose sources are outside the source tree."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.project import Project

#: Registered as rst, so that stubs parse in a project that has only Markdown.
STUB_SUFFIX = ".opdocs"


class ProjectWithStubs(Project):
    """Sphinx's list of pages, with the generated pages added and the description files left out.

    A generated page is read from its stub in the folder *stubs*. Once ``origins`` has a file for
    the page, that file is given as its path instead.
    """

    def __init__(self, project: Project, stubs: Path, descriptions: Collection[Path]) -> None:
        super().__init__(project.srcdir, [s for s in project.source_suffix if s != STUB_SUFFIX])
        self.restore(project)
        self.generated: set[str] = set()
        self.origins: Mapping[str, str] = {}
        self._stubs = stubs
        self._descriptions = descriptions

    def install(self, app: Sphinx) -> None:
        """Take the place of the application's own project."""
        app.project = app.env.project = self

    def stub(self, docname: str) -> Path:
        """Return the file that a generated page is read from."""
        return self._stubs / f"{docname}{STUB_SUFFIX}"

    def show_generated(self, docnames: Iterable[str]) -> None:
        """Make *docnames* the generated pages, and add them to the project's pages."""
        self.generated = set(docnames)
        self.docnames |= self.generated

    def discover(
        self, exclude_paths: Iterable[str] = (), include_paths: Iterable[str] = ("**",)
    ) -> set[str]:
        """Find the pages. A generated one stays if it has a stub and no real page has its name."""
        found = super().discover(exclude_paths, include_paths)
        if self._descriptions:
            found -= {name for name in found if self._is_description(name)}
        # `found` is the project's own set of pages, so this adds to it.
        self.show_generated(name for name in self.generated - found if self.stub(name).is_file())
        return found

    def doc2path(self, docname: str, absolute: bool) -> Any:
        usual = super().doc2path(docname, absolute)
        if docname not in self.generated:
            return usual
        path_type = type(usual)  # a string in Sphinx 7, and a path class of Sphinx's own later
        file = self.origins.get(docname) or f"{self._stubs}/{docname}{STUB_SUFFIX}"
        return path_type(file if absolute else f"{docname}.rst")

    def path2doc(self, filename: str | os.PathLike[str]) -> str | None:
        if str(filename).endswith(STUB_SUFFIX) and Path(filename).is_relative_to(self._stubs):
            return Path(filename).relative_to(self._stubs).as_posix().removesuffix(STUB_SUFFIX)
        return super().path2doc(filename)

    def _is_description(self, docname: str) -> bool:
        return Path(super().doc2path(docname, True)).parent in self._descriptions
