"""Tables of contents: ours, and the sidebar's."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence, Set

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import new_document


def hidden_toctree(parent: str, pages: Sequence[str], *, in_sidebar: bool) -> addnodes.toctree:
    """The directive would refuse pages that were not there when reading began."""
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
    heading["_toc_name"] = title
    heading["_toc_parts"] = parts


def keep_out_of_sidebar(app: Sphinx, doctree: nodes.document) -> None:
    """A sidebar that lists every page makes the build quadratic, even when it hides them."""
    toc = app.env.tocs[app.env.docname]
    for toctree in list(toc.findall(addnodes.toctree)):
        if toctree.get("opdocs_sidebar") is False:
            entries = toctree.parent
            entries.remove(toctree)
            if not entries.children and entries.parent:
                entries.parent.remove(entries)


def slim_root_doctree(env: BuildEnvironment) -> None:
    """Every page's sidebar searches the root document for toctrees. Give it just those it shows."""
    root = env.config.root_doc
    slim = new_document(str(env.doc2path(root)))
    slim.extend(node.deepcopy() for node in env.tocs[root].findall(addnodes.toctree))
    vars(env)["master_doctree"] = slim


def restore_root_doctree(env: BuildEnvironment) -> None:
    vars(env).pop("master_doctree", None)


def navigation(env: BuildEnvironment, generated: Set[str]) -> dict[str, object]:
    """For each page, the pages that its navigation links to, so far as we add and remove them."""
    toctrees = (node for toc in env.tocs.values() for node in toc.findall(addnodes.toctree))
    in_sidebar = sorted({page for node in toctrees for page in node["includefiles"]} & generated)
    sidebar = hashlib.sha256(repr(in_sidebar).encode()).hexdigest()
    return {docname: (around, sidebar) for docname, around in env.collect_relations().items()}


def fragments(env: BuildEnvironment) -> set[str]:
    """Files that count as pages, but that are there only to be included in others."""
    included = {docname for docnames in env.included.values() for docname in docnames}
    return {docname for docname in included if not env.files_to_rebuild.get(docname)} - {
        env.config.root_doc
    }
