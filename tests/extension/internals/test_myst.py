from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from sphinxext_opdocs.extension.internals import myst


def test_markdown_inside_an_rst_page(make_app):
    class Markdown(SphinxDirective):
        def run(self):
            return myst.parse("Is **bold**.\n\n{nonsense}`x`", "/about.md", self.state.document)

    app = make_app(conf="extensions = ['myst_parser']", index=".. markdown::")
    app.add_directive("markdown", Markdown)
    app.build()
    assert next(app.env.get_doctree("index").findall(nodes.strong)).astext() == "bold"
    assert "/about.md:3" in app.logged(), "myst-parser reports its warnings in another way"
