import pytest
from bs4 import BeautifulSoup
from sphinx import addnodes

from sphinxext_opdocs.extension.internals import tocs

PAGES = {
    "index": "Top\n===\n\nA long table.\n\n.. toctree::\n\n   written",
    "written": "Written\n=======",
}


def page(app, name):
    return BeautifulSoup((app.outdir / f"{name}.html").read_text(), "html.parser")


@pytest.mark.parametrize("in_sidebar", [True, False])
def test_our_toctree_orders_pages_and_can_stay_out_of_the_sidebar(make_app, in_sidebar):
    app = make_app(**PAGES, made="Made\n====")

    def add(app, doctree):
        if app.env.docname == "index":
            doctree[0].append(tocs.hidden_toctree("index", ["made"], in_sidebar=in_sidebar))

    app.connect("doctree-read", add, 100)
    app.connect("doctree-read", tocs.keep_out_of_sidebar, 900)
    app.connect("env-get-updated", lambda app, env: tocs.slim_root_doctree(env) or [])
    app.build()
    written = page(app, "written")
    assert written.select_one("link[rel=next]")["href"] == "made.html", "toctree nodes changed"
    shown = bool(written.select('.toctree-l1 a[href="made.html"]'))
    assert shown == in_sidebar, "the sidebar no longer comes from env.tocs"


def test_the_sidebar_reads_the_slim_root(make_app):
    app = make_app(**PAGES)

    def slim(app, env):
        tocs.slim_root_doctree(app.env)
        toctree = next(app.env.master_doctree.findall(addnodes.toctree))
        toctree["entries"] = [("From the slim one", "written")]
        return []

    app.connect("env-get-updated", slim)
    app.build()
    assert "From the slim one" in page(app, "written").text, "env.master_doctree is not used"
    tocs.restore_root_doctree(app.env)
    assert "A long table." in app.env.master_doctree.astext()


def test_fragments_and_navigation(make_app):
    app = make_app(
        **{**PAGES, "written": "Written\n=======\n\n.. include:: part.rst"}, part="Text."
    )
    app.build()
    assert tocs.fragments(app.env) == {"part"}, "env.included or env.files_to_rebuild changed"
    states = [tocs.navigation(app.env, generated)["index"] for generated in (set(), {"written"})]
    assert "written" in states[0][0] and states[0] != states[1], "env.collect_relations changed"


def test_an_entry_is_named_in_the_toc(make_app):
    app = make_app(index="Top\n===\n\n.. py:function:: f()")

    def rename(app, doctree):
        tocs.name_in_toc(next(doctree.findall(addnodes.desc_signature)), "ours", ("a", "b"))

    app.connect("doctree-read", rename, 100)
    app.build()
    assert "ours" in app.env.tocs["index"].astext(), "Sphinx no longer reads _toc_name"
