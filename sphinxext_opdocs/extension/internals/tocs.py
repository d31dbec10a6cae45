"""Tables of contents: the toctree of the generated pages, and keeping the sidebar cheap."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence, Set
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import new_document

_SUBENTRIES = "opdocs_subentries"


def hidden_toctree(parent: str, pages: Sequence[str], *, in_sidebar: bool) -> addnodes.toctree:
    """Return a hidden toctree node that lists *pages*.

    The ``toctree`` directive cannot make it, because it refuses pages that were not there when
    reading began.
    """
    return addnodes.toctree(
        parent=parent,
        entries=[(None, page) for page in pages],
        includefiles=list(pages),
        maxdepth=1,
        caption=None,
        glob=False,
        hidden=True,
        includehidden=False,
        numbered=0,
        titlesonly=True,
        opdocs_sidebar=in_sidebar,
    )


def name_in_toc(heading: addnodes.desc_signature, title: str, parts: tuple[str, ...]) -> None:
    """Make Sphinx list an entry under *title* in its page's table of contents."""
    heading["_toc_name"] = title
    heading["_toc_parts"] = parts


def list_below(env: BuildEnvironment, entry_anchor: str, titles: dict[str, str]) -> None:
    """Have ``add_subentries`` list *titles*, by their anchors, under an entry's own line."""
    entries: Any = env.temp_data.setdefault(_SUBENTRIES, {})
    entries[entry_anchor] = titles


def add_subentries(app: Sphinx, doctree: nodes.document) -> None:
    """Sphinx lists only sections and objects in a page's table of contents, so we add the rest."""
    env = app.env
    entries: Any = env.temp_data.pop(_SUBENTRIES, {})
    for reference in list(env.tocs[env.docname].findall(nodes.reference)) if entries else ():
        titles = entries.get(reference["anchorname"].removeprefix("#"), {})
        items = [_toc_item(env.docname, anchor, title) for anchor, title in titles.items()]
        if items:
            reference.parent.parent.append(nodes.bullet_list("", *items))
            env.toc_num_entries[env.docname] += len(items)


def _toc_item(docname: str, anchor: str, title: str) -> nodes.list_item:
    link = nodes.reference("", title, internal=True, refuri=docname, anchorname=f"#{anchor}")
    return nodes.list_item("", addnodes.compact_paragraph("", "", link, skip_section_number=True))


def keep_out_of_sidebar(app: Sphinx, doctree: nodes.document) -> None:
    """Remove our toctrees from the page's table of contents, unless they have ``:sidebar:``.

    If every page's sidebar lists every page, the build takes quadratic time, even when the list is
    hidden. The links to the previous and the next page do not depend on this table.
    """
    toc = app.env.tocs[app.env.docname]
    for toctree in list(toc.findall(addnodes.toctree)):
        if toctree.get("opdocs_sidebar") is False:
            entries = toctree.parent
            entries.remove(toctree)
            if not entries.children and entries.parent:
                entries.parent.remove(entries)


def slim_root_doctree(env: BuildEnvironment) -> None:
    """Give the sidebar a root document that has only the toctrees.

    For each page, Sphinx searches the whole root document for toctrees. That is slow if it has a
    large table of operators.
    """
    root = env.config.root_doc
    slim = new_document(str(env.doc2path(root)))
    slim.extend(node.deepcopy() for node in env.tocs[root].findall(addnodes.toctree))
    vars(env)["master_doctree"] = slim


def restore_root_doctree(env: BuildEnvironment) -> None:
    """Undo ``slim_root_doctree``."""
    vars(env).pop("master_doctree", None)


def navigation(env: BuildEnvironment, generated: Set[str]) -> dict[str, object]:
    """Return for each page a value that changes when we change what its navigation links to.

    It has the page's parent and neighbours, and a digest of the *generated* pages in the sidebar.
    """
    listed: set[str] = set()
    for toc in env.tocs.values():
        for toctree in toc.findall(addnodes.toctree):
            listed.update(toctree["includefiles"])
    in_sidebar = sorted(listed & generated)
    sidebar = hashlib.sha256(repr(in_sidebar).encode()).hexdigest()
    return {docname: (related, sidebar) for docname, related in env.collect_relations().items()}


def fragments(env: BuildEnvironment) -> set[str]:
    """Return the files that count as pages, but that are there only to be included in others."""
    included = {docname for docnames in env.included.values() for docname in docnames}
    included.discard(env.config.root_doc)
    # `files_to_rebuild` has the pages whose toctrees list a page.
    return {docname for docname in included if not env.files_to_rebuild.get(docname)}
