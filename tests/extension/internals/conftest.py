"""Plain Sphinx, without the extension, so that a failure here can only mean that Sphinx changed."""

import io

import pytest
from sphinx.application import Sphinx

from sphinxext_opdocs.extension.internals.application import docutils_prepared


@pytest.fixture
def make_app(tmp_path):
    def make(builder="html", conf="", parallel=0, **pages):
        (tmp_path / "docs").mkdir(exist_ok=True)
        (tmp_path / "docs/conf.py").write_text(conf)
        for name, text in {"index": "Top\n===", **pages}.items():
            (tmp_path / f"docs/{name}.rst").write_text(text)
        folders = (tmp_path / name for name in ("docs", "docs", "out", "doctrees"))
        warnings = io.StringIO()
        app = Sphinx(*folders, builder, status=None, warning=warnings, parallel=parallel)
        app.logged = warnings.getvalue
        return app

    with docutils_prepared(tmp_path):
        yield make
