from sphinxext_opdocs.extension.internals.stub_project import STUB_SUFFIX, ProjectWithStubs


def test_sphinx_finds_reads_and_writes_pages_through_the_project(make_app, tmp_path):
    app = make_app(conf=f"source_suffix = ['.rst', {STUB_SUFFIX!r}]")
    (tmp_path / "docs/about").mkdir()
    (tmp_path / "docs/about/blur.rst").write_text("No page.")
    project = ProjectWithStubs(app.project, tmp_path, [tmp_path / "docs/about"])
    project.stub("made").write_text(":orphan:\n\nFrom a stub.")
    project.generated.add("made")
    project.install(app)
    app.build()
    assert app.env.found_docs == {"index", "made"}, "Sphinx no longer asks Project.discover"
    assert "From a stub." in (tmp_path / "out/made.html").read_text(), "nor Project.doc2path"
    assert app.env.path2doc(project.stub("made")) == "made"


def test_a_page_can_borrow_a_file(make_app, tmp_path):
    app = make_app()
    project = ProjectWithStubs(app.project, tmp_path, [])
    project.install(app)
    project.show_generated(["made"])
    project.origins = {"made": str(tmp_path / "about.rst")}
    assert str(app.env.doc2path("made")) == str(tmp_path / "about.rst")
