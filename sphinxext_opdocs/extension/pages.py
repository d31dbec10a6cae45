"""Generated pages and the second reading. All that leans on Sphinx's internals is here.

A generated page's source is a stub in the doctree folder, so the source tree is never written to.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.project import Project
from sphinx.util.display import status_iterator
from sphinx.util.docutils import new_document
from sphinx.util.logging import WarningStreamHandler
from sphinx.util.parallel import parallel_available

from sphinxext_opdocs.extension.domain import domain_of
from sphinxext_opdocs.files import write_atomically

#: Registered as rst, so that stubs parse in a project that has only Markdown.
STUB_SUFFIX = ".opdocs"
_PARALLEL_FROM = 20


class ProjectWithStubs(Project):
    """Has the generated pages, and lacks the description files."""

    def __init__(self, project: Project, stubs: Path, descriptions: Collection[Path]) -> None:
        super().__init__(project.srcdir, [s for s in project.source_suffix if s != STUB_SUFFIX])
        self.restore(project)
        self.generated: set[str] = set()
        self._stubs = stubs
        self._descriptions = descriptions

    def stub(self, docname: str) -> Path:
        return self._stubs / f"{docname}{STUB_SUFFIX}"

    def discover(
        self, exclude_paths: Iterable[str] = (), include_paths: Iterable[str] = ("**",)
    ) -> set[str]:
        found = super().discover(exclude_paths, include_paths)
        paths = {name: Project.doc2path(self, name, True) for name in found if self._descriptions}
        found -= {name for name, path in paths.items() if path.parent in self._descriptions}
        self.generated = {name for name in self.generated - found if self.stub(name).is_file()}
        found |= self.generated
        return found

    def doc2path(self, docname: str, absolute: bool) -> Any:
        if docname not in self.generated:
            return super().doc2path(docname, absolute)
        path_type = type(self.srcdir)  # Sphinx's own, which also acts as a string
        return path_type(f"{self._stubs}/{docname}{STUB_SUFFIX}" if absolute else f"{docname}.rst")

    def path2doc(self, filename: str | os.PathLike[str]) -> str | None:
        if str(filename).endswith(STUB_SUFFIX) and Path(filename).is_relative_to(self._stubs):
            return Path(filename).relative_to(self._stubs).as_posix().removesuffix(STUB_SUFFIX)
        return super().path2doc(filename)


class Pages:
    def __init__(
        self, app: Sphinx, folder: Path, descriptions: Collection[Path], generated: list[str]
    ) -> None:
        """*generated* is kept in the environment, and names the pages of the last build."""
        self._app = app
        self._generated = generated
        self._project = ProjectWithStubs(app.project, folder / "pages", descriptions)
        self._project.generated.update(generated)
        app.project = app.env.project = self._project
        self._held_back: set[str] = set()
        self._repeats = _RepeatFilter()
        for handler in logging.getLogger("sphinx").handlers:
            if isinstance(handler, WarningStreamHandler):
                handler.filters.insert(0, self._repeats)  # ahead of the filter that counts

    def hold_back(self, docnames: list[str]) -> None:
        """Keep generated pages out of the first reading, as they are in a clean build."""
        generated = self._project.generated
        self._held_back = generated.intersection(docnames)
        taken_over = (set(self._generated) - generated) & self._project.docnames
        docnames[:] = sorted((set(docnames) - generated) | taken_over)
        self._project.docnames -= generated
        vars(self._app.env).pop("master_doctree", None)

    def replace(self, stubs: Mapping[str, str]) -> set[str]:
        """Make these the generated pages. Returns those that Sphinx itself finds out of date."""
        env, project = self._app.env, self._project
        for docname in project.generated - stubs.keys():
            self._forget(docname)
            project.stub(docname).unlink(missing_ok=True)
        outdated = {name for name in stubs if name in self._held_back or name not in env.all_docs}
        for docname, text in stubs.items():
            stub, data = project.stub(docname), text.encode()
            if not stub.is_file() or stub.read_bytes() != data:
                write_atomically(stub, data)
                outdated.add(docname)
        project.generated = set(stubs)
        project.docnames |= project.generated
        self._generated[:] = sorted(stubs)
        return outdated

    def read_again(self, docnames: Collection[str]) -> None:
        app = self._app
        # Forgetting a page is slow in a large project, so forget first, and only what is known.
        for docname in docnames:
            if docname in app.env.all_docs:
                self._forget(docname)
        written = [name for name in docnames if name not in self._project.generated]
        self._repeats.seen = set() if written else None
        ordered = sorted(docnames)
        many = parallel_available and app.parallel > 1 and len(ordered) >= _PARALLEL_FROM
        if many and app.is_parallel_allowed("read"):
            app.builder._read_parallel(ordered, nproc=app.parallel)
            return
        label = "reading operator entries... "
        for docname in status_iterator(ordered, label, "purple", len(ordered), app.verbosity):
            app.builder.read_doc(docname, _cache=False)

    def finish_reading(self) -> None:
        self._repeats.seen = None

    def _forget(self, docname: str) -> None:
        env = self._app.env
        self._app.events.emit("env-purge-doc", env, docname)
        env.clear_doc(docname)
        env._write_doc_doctree_cache.pop(docname, None)
        env._pickled_doctree_cache.pop(docname, None)


class _RepeatFilter(logging.Filter):
    """A page that is read twice warns once. Sphinx holds warnings back until reading ends."""

    seen: set[tuple[str, str]] | None = None

    def filter(self, record: logging.LogRecord) -> bool:
        if self.seen is None:
            return True
        key = (str(getattr(record, "location", "")), logging.LogRecord.getMessage(record))
        is_new = key not in self.seen
        self.seen.add(key)
        return is_new


def keep_out_of_sidebar(app: Sphinx, doctree: nodes.document) -> None:
    """A sidebar that lists every page makes the build quadratic, even when it hides them."""
    toc = app.env.tocs[app.env.docname]
    for toctree in list(toc.findall(addnodes.toctree)):
        if toctree.get("opdocs_sidebar") is False:
            entries = toctree.parent
            entries.remove(toctree)
            if not entries.children and entries.parent:
                entries.parent.remove(entries)


def slim_root_doctree(app: Sphinx, builder: object) -> None:
    """Every page's sidebar searches the root document for toctrees, so give it only those."""
    env = app.env
    if domain_of(env).records.get(env.config.root_doc):
        slim = new_document(str(env.doc2path(env.config.root_doc)))
        slim.extend(
            node.deepcopy() for node in env.tocs[env.config.root_doc].findall(addnodes.toctree)
        )
        vars(env)["master_doctree"] = slim


def remember_stems(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """The search index stems each page's words afresh, and our pages share most of theirs."""
    language = getattr(getattr(app.builder, "indexer", None), "lang", None)
    if language and "stem" not in vars(language):
        language.stem = cache(language.stem)
