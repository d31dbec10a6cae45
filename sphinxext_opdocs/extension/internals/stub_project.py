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
    """Has the generated pages, and lacks the description files.

    A generated page is read from its stub. Whoever asks for its file afterwards gets its origin.
    """

    def __init__(self, project: Project, stubs: Path, descriptions: Collection[Path]) -> None:
        super().__init__(project.srcdir, [s for s in project.source_suffix if s != STUB_SUFFIX])
        self.restore(project)
        self.generated: set[str] = set()
        self.origins: Mapping[str, str] = {}
        self._stubs = stubs
        self._descriptions = descriptions

    def install(self, app: Sphinx) -> None:
        app.project = app.env.project = self

    def stub(self, docname: str) -> Path:
        return self._stubs / f"{docname}{STUB_SUFFIX}"

    def show_generated(self, docnames: Iterable[str]) -> None:
        self.generated = set(docnames)
        self.docnames |= self.generated

    def discover(
        self, exclude_paths: Iterable[str] = (), include_paths: Iterable[str] = ("**",)
    ) -> set[str]:
        found = super().discover(exclude_paths, include_paths)
        if self._descriptions:
            found -= {name for name in found if self._is_description(name)}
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
