from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from docutils import nodes

from sphinxext_opdocs.extension.internals import writers


@pytest.mark.parametrize("builder", ["html", "dirhtml", "text"])
def test_we_know_every_file_of_a_page(make_app, builder):
    app = make_app(builder, "html_copy_source = False", mine=":orphan:\n\nText.")
    app.build()
    written = {
        str(p)
        for p in Path(app.outdir).rglob("*")
        if p.is_file() and "mine" in str(p.relative_to(app.outdir))
    }
    assert written and written <= set(writers.files_of(app.builder, "mine")), "outputs were renamed"


class own_cell(nodes.entry):
    pass


def test_the_writer_goes_on_after_a_cell_of_ours(make_app):
    app = make_app(index=".. list-table::\n   :stub-columns: 1\n\n   * - ours\n     - theirs")

    def visit(translator, node):
        writers.count_cell(node)
        raise nodes.SkipNode

    app.add_node(own_cell, html=(visit, None))
    app.connect(
        "doctree-resolved",
        lambda _, tree, name: next(tree.findall(nodes.entry)).replace_self(own_cell()),
    )
    app.build()
    page = BeautifulSoup((app.outdir / "index.html").read_text(), "html.parser")
    assert page.select_one("tr > *").name == "td", "the writer no longer counts in row.column"
