import zlib

from sphinxext_opdocs.extension.internals import other_extensions

HEADER = b"# Sphinx inventory version 2\n# Project: p\n# Version: 1\n# zlib follows\n"


def test_intersphinx_keeps_its_inventory_on_the_environment(make_app, tmp_path):
    inventory = tmp_path / "objects.inv"
    inventory.write_bytes(HEADER + zlib.compress(b"tv::nms op:operator 1 a.html -\n"))
    mapping = {"tv": ("https://example.org/", str(inventory))}
    app = make_app(conf=f"extensions = ['sphinx.ext.intersphinx']\nintersphinx_mapping = {mapping}")
    assert other_extensions.external_operators(app.env) == {"tv::nms"}


def test_autosummary_rows_start_with_a_reference(make_app):
    conf = "extensions = ['sphinx.ext.autosummary']"
    app = make_app("dummy", conf, index=".. autosummary::\n\n   json.dumps")
    app.build()
    assert list(dict(other_extensions.autosummary_rows(app.env.get_doctree("index")))) == [
        "json.dumps"
    ]
