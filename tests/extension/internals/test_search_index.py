from sphinxext_opdocs.extension.internals import search_index


def test_the_index_stems_through_our_cache(make_app):
    app = make_app(index="Top\n===\n\nBlurring.", other=":orphan:\n\nOther\n=====\n\nBlurring.")
    app.connect("doctree-resolved", search_index.remember_stems)
    app.build()
    assert app.builder.indexer.lang.stem.cache_info().hits, "the index no longer calls lang.stem"
    assert '"blur"' in (app.outdir / "searchindex.js").read_text()
