from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from sphinxext_opdocs.extension.internals import side_documents


def test_what_an_eval_rst_block_noted_reaches_the_page(make_app, tmp_path):
    class Use(SphinxDirective):
        def run(self):
            side_documents.note_use(self.state.document)
            return []

    app = make_app(conf="extensions = ['myst_parser']", index="Top\n===\n\n.. toctree::\n\n   page")
    block = ".. use::\n\n.. rst-class:: marked\n\nSays |it|.\n\n.. |it| replace:: this"
    (tmp_path / "docs/page.md").write_text(f"# Page\n\n```{{eval-rst}}\n{block}\n```")
    app.add_directive("use", Use)
    app.add_transform(side_documents.AdoptSideDocuments)
    app.build()
    paragraph = next(app.env.get_doctree("page").findall(nodes.paragraph))
    assert (paragraph.astext(), paragraph["classes"], app.logged()) == (
        "Says this.",
        ["marked"],
        "",
    )
