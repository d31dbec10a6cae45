"""Reading pages after Sphinx has finished reading."""

from __future__ import annotations

from collections.abc import Collection

from sphinx.application import Sphinx
from sphinx.util.display import status_iterator
from sphinx.util.parallel import parallel_available

#: Fewer pages than this are not worth starting processes for.
_PARALLEL_FROM = 20


def was_read(app: Sphinx, docname: str) -> bool:
    """Whether the environment has a doctree of this page, from this build or an earlier one."""
    return docname in app.env.all_docs


def remove(app: Sphinx, docname: str) -> None:
    """Take a page out of the project."""
    forget(app, docname)
    app.env.project.docnames.discard(docname)


def pages_that_list(app: Sphinx, docnames: Collection[str]) -> set[str]:
    """Return the pages whose toctrees may change now that *docnames* have come or gone."""
    if not docnames:
        return set()
    env = app.env
    # A page whose toctree names a missing page is among those that are always read again.
    pages = {*env.glob_toctrees, *env.reread_always}
    for docname in docnames:
        pages.update(env.files_to_rebuild.get(docname, ()))
    return pages


def read_again(app: Sphinx, docnames: Collection[str]) -> None:
    """Read these pages as Sphinx would, in parallel if the build allows that."""
    # Forgetting a page is slow in a large project, so forget first, and only what is known.
    for docname in docnames:
        if was_read(app, docname):
            forget(app, docname)
    ordered = sorted(docnames)
    are_many = parallel_available and app.parallel > 1 and len(ordered) >= _PARALLEL_FROM
    if are_many and app.is_parallel_allowed("read"):
        app.builder._read_parallel(ordered, nproc=app.parallel)
        return
    label = "reading operator entries... "
    for docname in status_iterator(ordered, label, "purple", len(ordered), app.verbosity):
        app.builder.read_doc(docname, _cache=False)


def forget(app: Sphinx, docname: str) -> None:
    """Discard all that Sphinx and its extensions know about a page, with its cached doctree."""
    env = app.env
    app.events.emit("env-purge-doc", env, docname)
    env.clear_doc(docname)
    env._write_doc_doctree_cache.pop(docname, None)
    env._pickled_doctree_cache.pop(docname, None)
