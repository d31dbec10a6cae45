"""Bad settings give one message, with the place and the remedy."""

import pytest

from sphinxext_opdocs.catalog.source_settings import parse_sources
from sphinxext_opdocs.support.errors import OpdocsError


@pytest.mark.parametrize(
    ("keys", "phrases"),
    [
        ({"kind": "troch"}, ["conf.py:4", "unknown kind 'troch'", "Did you mean 'torch'?"]),
        ({"kind": "torch", "imports": []}, ["conf.py:4", "Did you mean 'import'?"]),
    ],
)
def test_in_a_build(site, keys, phrases):
    site.configure({"mylib": keys})
    site.page("index", "")
    site.build().refused(*phrases)


@pytest.mark.parametrize(
    ("sources", "phrase"),
    [
        (["mylib"], "must be a dict"),
        ({"a": "torch"}, "must be a dict"),
        ({"a::b": {"kind": "torch"}}, "Rename it"),
        ({"a": {}}, "'kind' is missing"),
        ({"a": {"kind": ["torch"]}}, "unknown kind"),
        ({"a": {"kind": "torch", "private": "yes"}}, "True or False"),
        ({"a": {"kind": "torch", "include": [1]}}, "a list of strings"),
        ({"a": {"kind": "torch", "check": False}}, "all, listed, none"),
        ({"a": {"kind": "onnx", "path": "x"}}, "Remove 'path'"),
        ({"a": {"kind": "torch", "probe": {"timeout": 0}}}, "positive number"),
        ({"a": {"kind": "torch", "probe": {"device": "cpu"}}}, "Did you mean 'devices'"),
        ({"a": {"kind": "torch", "probe": {"samples": print}}}, "dotted name"),
    ],
)
def test_wrong_shapes(tmp_path, sources, phrase):
    with pytest.raises(OpdocsError, match=phrase):
        parse_sources(sources, tmp_path)


def test_without_torch(site):
    # A package that is first on the path, and fails as an absent one does.
    site.write("torch.py", "raise ModuleNotFoundError(\"No module named 'torch'\", name='torch')")
    site.page("index", "Nothing here uses the default source.")
    site.build().passed()
    site.summary("aten::add")
    site.build().refused("torch is not installed", "pip install torch", "snapshot")
