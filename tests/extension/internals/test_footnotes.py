from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from sphinxext_opdocs.extension.internals import footnotes, rst_parser


def test_rst_footnotes_work_on_a_markdown_page(make_app, tmp_path):
    class Rst(SphinxDirective):
        has_content = True

        def run(self):
            parsed = rst_parser.parse(self.content, self.state.document)
            footnotes.hide_references(parsed, self.state.document)
            assert not list(parsed[0].findall(nodes.footnote_reference))
            return parsed

    app = make_app("text", "extensions = ['myst_parser']", index=".. toctree::\n\n   page")
    block = "See [#a]_ and [#]_.\n\n.. [#a] One.\n.. [#] Two."
    (tmp_path / "docs/page.md").write_text(f"# Page\n\nText.\n\n```{{rst}}\n{block}\n```")
    app.add_directive("rst", Rst)
    app.add_transform(footnotes.RestoreReferences)
    app.build()
    assert "page.md" not in app.logged()
    assert "See [1] and [2]." in (tmp_path / "out/page.txt").read_text()
