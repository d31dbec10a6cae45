"""Resolving the relative paths in a text that is shown on a page in another folder.

A description file may show ``picture.png`` from its own folder, but Sphinx would look for it beside
the page. So such a path is rewritten to start from the project's root, as ``/about/picture.png``.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from docutils import nodes
from sphinx import addnodes
from sphinx.environment import BuildEnvironment


@dataclass(frozen=True)
class RelativePaths:
    """Starts each path from the first of *folders* that has its file, or else from the page."""

    env: BuildEnvironment
    folders: Sequence[Path]

    @contextlib.contextmanager
    def for_directives(self) -> Iterator[None]:
        """Rewrite the paths of directives such as ``include``, which open a file while parsing."""
        from_page = self.env.relfn2path

        def relfn2path(name: Any, docname: str | None = None) -> Any:
            return from_page(self._from_root(str(name)) or name, docname)

        vars(self.env)["relfn2path"] = relfn2path
        try:
            yield
        finally:
            del vars(self.env)["relfn2path"]

    def rebase(self, elements: Sequence[nodes.Element]) -> None:
        """Rewrite the paths in images, downloads and links, which Sphinx resolves later."""
        for node in elements:
            if isinstance(node, nodes.image):
                node["uri"] = self._from_root(node["uri"]) or node["uri"]
            elif isinstance(node, addnodes.download_reference):
                node["reftarget"] = self._from_root(node["reftarget"]) or node["reftarget"]
            elif isinstance(node, addnodes.pending_xref) and node["reftype"] == "doc":
                node["reftarget"] = self._page(node["reftarget"]) or node["reftarget"]
            elif isinstance(node, nodes.reference) and "refuri" in node:
                self._link_to_file(node)
            elif node.tagname == "graphviz":
                # dot runs in the folder of the page that this option names. A generated page's
                # folder does not exist, so name an imaginary page in one that does.
                node["options"]["docname"] = self._rooted(self.folders[0] / "page").lstrip("/")

    def _link_to_file(self, link: nodes.reference) -> None:
        """Turn a link to the source file of a page into a link to that page, as MyST does."""
        url = urlsplit(link["refuri"])
        if url.scheme or not url.path:
            return
        file = self._from_root(unquote(url.path))
        if not file:
            return
        docname = self.env.path2doc(file.lstrip("/"))
        if docname in self.env.found_docs:
            options = {"refdomain": "std", "reftype": "doc", "refexplicit": True}
            text = nodes.inline("", "", *link.children)
            link.replace_self(addnodes.pending_xref("", text, reftarget=f"/{docname}", **options))

    def _from_root(self, name: str) -> str:
        """Return the relative path *name* from the root. It is empty if no folder has the file."""
        if os.path.isabs(name):
            return ""
        for folder in self.folders:
            if _exists(folder / name):
                return self._rooted(folder / name)
        return ""

    def _page(self, name: str) -> str:
        """Return the page *name* from the root. It is empty if no folder has such a page."""
        for folder in self.folders:
            page = self._rooted(folder / name)
            if page.removeprefix("/") in self.env.found_docs:
                return page
        return ""

    def _rooted(self, path: Path) -> str:
        """Spell *path* with a leading slash, which to Sphinx means the folder of the pages."""
        return "/" + Path(os.path.relpath(path, self.env.srcdir)).as_posix()


def _exists(path: Path) -> bool:
    """Whether there is such a file. An image's name may end in ``.*``, for any of its formats."""
    if os.path.isfile(path):
        return True
    return path.name.endswith(".*") and any(path.parent.glob(path.name))
