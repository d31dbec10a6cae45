from docutils import nodes
from docutils.core import publish_doctree
from docutils.statemachine import StringList
from sphinx.util.docutils import SphinxDirective

from sphinxext_opdocs.extension.internals import rst_parser

TEXT = ".. note:: One.\n\n.. note:: Two.\n.. tip:: Three.\n\n- *Four*\n\n:five: six"


def parse(text):
    document = publish_doctree("", settings_overrides={"warning_stream": False})
    lines = text.split("\n")
    items = [("prose.py", 10 + number) for number in range(len(lines))]
    return rst_parser.parse(StringList(lines, items=items), document)


def test_our_state_machine_parses_as_docutils_does():
    expected = [node.pformat() for node in publish_doctree(TEXT).children]
    assert [node.pformat() for node in parse(TEXT)] == expected, "docutils' states changed"


def test_a_fault_is_reported_where_its_line_came_from():
    message = parse("Fine.\n\nNot *fine.")[-1]
    assert isinstance(message, nodes.system_message)
    assert (message["source"], message["line"]) == ("prose.py", 13), "the reporter changed"


def test_a_block_of_rst_does_not_make_its_page_rst(make_app, tmp_path):
    answers = {}

    class Ask(SphinxDirective):
        def run(self):
            answers[self.env.docname] = rst_parser.is_page_rst(self.env)
            return []

    app = make_app("dummy", "extensions = ['myst_parser']", index=".. ask::")
    (tmp_path / "docs/page.md").write_text("```{eval-rst}\n.. ask::\n```")
    app.add_directive("ask", Ask)
    app.build()
    assert answers == {"index": True, "page": False}
