"""Relative paths in a text that is shown on another page than the one beside it."""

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
class Base:
    """A path starts from the first of *folders* that has its file, else from the page."""

    env: BuildEnvironment
    folders: Sequence[Path]

    @contextlib.contextmanager
    def for_directives(self) -> Iterator[None]:
        """Includes and their like ask the environment while they are parsed."""
        from_page = self.env.relfn2path

        def relfn2path(name: Any, docname: str | None = None) -> Any:
            return from_page(self._from_root(str(name)) or name, docname)

        vars(self.env)["relfn2path"] = relfn2path
        try:
            yield
        finally:
            del vars(self.env)["relfn2path"]

    def rebase(self, parsed: Sequence[nodes.Node]) -> None:
        """Sphinx looks at these paths later, from the page."""
        for node in [found for top in parsed for found in top.findall(nodes.Element)]:
            if isinstance(node, nodes.image):
                node["uri"] = self._from_root(node["uri"]) or node["uri"]
            elif isinstance(node, addnodes.download_reference):
                node["reftarget"] = self._from_root(node["reftarget"]) or node["reftarget"]
            elif isinstance(node, addnodes.pending_xref) and node["reftype"] == "doc":
                node["reftarget"] = self._page(node["reftarget"]) or node["reftarget"]
            elif isinstance(node, nodes.reference) and "refuri" in node:
                self._link_to_file(node)
            elif node.tagname == "graphviz":
                # dot runs in that page's folder, which has to exist.
                node["options"]["docname"] = self._rooted(self.folders[0] / "page").lstrip("/")

    def _link_to_file(self, link: nodes.reference) -> None:
        """A link to a page's source leads to the page, as in MyST."""
        url = urlsplit(link["refuri"])
        file = "" if url.scheme or not url.path else self._from_root(unquote(url.path))
        docname = file and self.env.path2doc(file.lstrip("/"))
        if docname in self.env.found_docs:
            options = {"refdomain": "std", "reftype": "doc", "refexplicit": True}
            text = nodes.inline("", "", *link.children)
            link.replace_self(addnodes.pending_xref("", text, reftarget=f"/{docname}", **options))

    def _from_root(self, name: str) -> str:
        """Empty unless *name* is a relative path that one of the folders has."""
        if not os.path.isabs(name):
            for folder in self.folders:
                # An image's name may end in `.*`.
                if os.path.isfile(folder / name) or (
                    name.endswith(".*") and any((folder / name).parent.glob(Path(name).name))
                ):
                    return self._rooted(folder / name)
        return ""

    def _page(self, name: str) -> str:
        candidates = (self._rooted(folder / name) for folder in self.folders)
        return next((page for page in candidates if page[1:] in self.env.found_docs), "")

    def _rooted(self, path: Path) -> str:
        return "/" + Path(os.path.relpath(path, self.env.srcdir)).as_posix()
