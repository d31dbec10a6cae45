from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from sphinxext_opdocs.extension.internals.relative_paths import RelativePaths


def test_directives_and_nodes_take_their_paths_from_the_base(make_app, tmp_path):
    class Elsewhere(SphinxDirective):
        has_content = True

        def run(self):
            base = RelativePaths(self.env, [tmp_path / "docs/about"])
            holder = nodes.Element()
            with base.for_directives():
                self.state.nested_parse(self.content, self.content_offset, holder)
            base.rebase(holder.children)
            return holder.children

    app = make_app(index=".. elsewhere::\n\n   .. literalinclude:: a.svg\n   .. image:: a.svg")
    (tmp_path / "docs/about").mkdir()
    (tmp_path / "docs/about/a.svg").write_text("<svg/>")
    app.add_directive("elsewhere", Elsewhere)
    app.build()
    page = app.env.get_doctree("index")
    assert "<svg/>" in page.astext(), "directives no longer ask env.relfn2path"
    assert next(page.findall(nodes.image))["uri"] == "about/a.svg"
