import pytest

from sphinxext_opdocs.extension.internals import rereading


@pytest.mark.parametrize("parallel", [0, 2])
def test_a_second_reading_replaces_the_first(make_app, tmp_path, parallel):
    pages = {f"p{number}": ":orphan:\n\nFirst." for number in range(20)}
    app = make_app("text", parallel=parallel, **pages)

    def read_changed(app, env):
        assert rereading.was_read(app, "p0") and env.get_doctree("p0").astext() == "First."
        (tmp_path / "docs/p0.rst").write_text(":orphan:\n\nSecond.")
        rereading.read_again(app, pages)

    app.connect("env-updated", read_changed)
    app.build()
    assert (tmp_path / "out/p0.txt").read_text() == "Second.\n", "Sphinx has another doctree cache"
