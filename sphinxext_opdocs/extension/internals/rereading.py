"""Reading pages after Sphinx has finished reading."""

from __future__ import annotations

from collections.abc import Collection

from sphinx.application import Sphinx
from sphinx.util.display import status_iterator
from sphinx.util.parallel import parallel_available

_PARALLEL_FROM = 20


def was_read(app: Sphinx, docname: str) -> bool:
    return docname in app.env.all_docs


def remove(app: Sphinx, docname: str) -> None:
    forget(app, docname)
    app.env.project.docnames.discard(docname)


def pages_that_list(app: Sphinx, docnames: Collection[str]) -> set[str]:
    """Those whose toctrees may have changed now that *docnames* have come or gone."""
    env = app.env
    by_name = (page for docname in docnames for page in env.files_to_rebuild.get(docname, ()))
    # A page whose toctree names a missing page asks to be read always.
    return {*by_name, *env.glob_toctrees, *env.reread_always} if docnames else set()


def read_again(app: Sphinx, docnames: Collection[str]) -> None:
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
    env = app.env
    app.events.emit("env-purge-doc", env, docname)
    env.clear_doc(docname)
    env._write_doc_doctree_cache.pop(docname, None)
    env._pickled_doctree_cache.pop(docname, None)
