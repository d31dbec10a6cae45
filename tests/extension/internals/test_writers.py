from pathlib import Path

import pytest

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
