from docutils import nodes
from docutils.parsers.rst import Directive

from sphinxext_opdocs.extension.internals import local_names


def test_names_that_are_parsed_apart_do_not_collide(make_app, tmp_path):
    class Apart(Directive):
        has_content = True

        def run(self):
            holder = nodes.Element()

            def parse():
                self.state.nested_parse(self.content, self.content_offset, holder)
                return holder.children

            return local_names.parsed_apart(self.state.document, parse)

    text = ".. apart::\n\n   |s| [1]_ [A]_\n\n   .. |s| replace:: {}\n   .. [1] x\n   .. [A] y\n\n"
    app = make_app("text", index=text.format("One") + text.format("Two") + "All [A]_")
    app.add_directive("apart", Apart)
    app.connect("missing-reference", local_names.resolve_by_plain_name)
    app.build()
    written = (tmp_path / "out/index.txt").read_text()
    assert "index.rst" not in app.logged(), "docutils has other tables"
    assert "One [1] [A]" in written and "Two [1] [A]" in written
