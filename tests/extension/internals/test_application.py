import contextlib

from docutils import nodes
from sphinx.util.docutils import is_node_registered, register_node

from sphinxext_opdocs.extension.internals import application


def test_conf_runs_as_in_a_build(tmp_path):
    (tmp_path / "conf.py").write_text("import os\nfound = os.listdir(), tags.has('x')")
    assert application.run_conf(tmp_path / "conf.py")["found"] == (["conf.py"], False)


def test_what_an_application_registers_is_taken_back(tmp_path):
    class mine(nodes.Element):
        pass

    with application.docutils_prepared(tmp_path):
        register_node(mine)
    assert not is_node_registered(mine)


def test_a_context_surrounds_each_build(make_app):
    app, steps = make_app("dummy"), []

    @contextlib.contextmanager
    def context():
        steps.append("enter")
        yield
        steps.append("leave")

    application.around_each_build(app, context)
    app.connect("build-finished", lambda app, error: steps.append("build"))
    app.build()
    app.build(force_all=True)
    assert steps == ["enter", "build", "leave"] * 2
