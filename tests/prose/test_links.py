"""A comment or other text that is converted to rst puts no script on a Sphinx page."""

import pytest
from docutils import nodes
from docutils.core import publish_doctree
from hypothesis import given
from hypothesis import strategies as st

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.prose.markdown_to_rst import to_rst

URLS = [
    "javascript:f(1)",
    "JaVaScRiPt:f(1)",
    "vbscript:f(1)",
    "data:text/html,f(1)",
    "java&#115;cript:f(1)",
    "&#1;javascript:f(1)",
    "view-source:f(1)",
]
FORMS = [
    "[x]({})",
    "![x]({})",
    '<a href="{}">x</a>',
    "<{}>",
    "See {} here.",
    "$a` `x <{}>`__ `b$",
    "{{sub}}``a` `x <{}>`__ `b``",
]


def parse(text):
    return publish_doctree(text, settings_overrides={"report_level": 5})


def addresses(tree):
    links = [link["refuri"] for link in tree.findall(nodes.reference)]
    return links + [image["uri"] for image in tree.findall(nodes.image)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("is_casual", [True, False])
def test_an_unsafe_address_is_text(form, is_casual):
    for url in URLS:
        tree = parse(to_rst(form.format(url), is_casual=is_casual))
        assert addresses(tree) == []
        assert "f(1)" in tree.astext()


@given(st.lists(st.sampled_from([*"a1 -.:/*_`\\<>[]()$\n", "javascript:f", "{a}"]), max_size=8))
def test_no_mix_of_signs_makes_a_script_link(pieces):
    text = "".join(pieces)
    for converted in to_rst(text, is_casual=True), rst.escape(text):
        assert not [url for url in addresses(parse(converted)) if url.startswith("javascript:")]


def test_safe_addresses_stay_links():
    text = "[a](https://a.org) [b](../b.html) mailto:c@d.org ![e](data:image/png;base64,AA)"
    expected = ["https://a.org", "../b.html", "mailto:c@d.org", "data:image/png;base64,AA"]
    assert addresses(parse(to_rst(text))) == expected


@pytest.mark.parametrize("opening", ["{raw} html", "{eval-rst}", "{include} a.txt", "{note}"])
def test_a_comment_gets_no_raw_html(opening):
    inner = ".. raw:: html\n\n   <script>f()</script>"
    tree = parse(to_rst(f"```{opening}\n{inner}\n```", is_casual=True))
    assert not list(tree.findall(nodes.raw)) and not list(tree.findall(nodes.system_message))
    assert "<script>f()</script>" in tree.astext()


def test_a_sphinx_page_has_no_script_link(site):
    site.write(
        "ops.cpp",
        r"""
        TORCH_LIBRARY(mylib, m) {
          // Blurs, see [one](javascript:f(1)), <javascript:f(2)> or [this](https://a.org).
          // It gives $\href{javascript:f(3)}{x}$.
          m.def("blur(Tensor x) -> Tensor");
        }
        """,
    )
    keys = {"kind": "source", "path": "ops.cpp", "implementation": "javascript:f(4)//{name}"}
    site.configure({"mylib": keys})
    site.page("index", ".. autoop:: mylib::blur")
    site.build().passed()
    links = site.html().select("[role=main] a.external")
    assert [link["href"] for link in links] == ["https://a.org"]
    assert all(f"javascript:f({number})" in site.text() for number in range(1, 5))
    assert r"\href" not in site.text()
