"""Nothing in an operator's text becomes a script or an unsafe link in Markdown."""

from importlib.metadata import version

import pytest
from render.parsers import PARSERS, cell, description, exported

from sphinxext_opdocs.checks.comparing import Change, Changes
from sphinxext_opdocs.model import Link
from sphinxext_opdocs.render.markdown.markdown_style import Markdown
from sphinxext_opdocs.render.plain.change_lists import changes_text
from sphinxext_opdocs.render.plain.passages import restyled
from sphinxext_opdocs.render.text.text_style import PlainText

TAG = "<img src=x onerror=f()>"
UNSAFE = [
    "javascript:f(1)//",
    "JaVaScRiPt:f(1)//",
    "vbscript:f(1)//",
    "data:text/html,f(1)",
    "data:image/svg+xml,f(1)",
    "jar:///f(1)",
    "java&#115;cript:f(1)//",
    "javascript&colon;f(1)//",
    "\x01javascript:f(1)//",
]

every_parser = pytest.mark.parametrize("parse", PARSERS)


def live(page):
    return page.select("a:not([href='index.md']), img, script")


@every_parser
@pytest.mark.parametrize("url", UNSAFE)
def test_an_unsafe_address_is_text(parse, url):
    rst = f"`it <{url}>`__, named_ and {url}\n\n.. _named: {url}\n\n.. image:: {url}"
    shown = parse(restyled(rst, Markdown()))
    linked = parse(exported(links=(Link("Source", url),)))
    for page in shown, linked, parse(description(rst)), cell(parse, rst):
        assert not live(page)
        assert "f(1)" in page.text


@every_parser
@pytest.mark.parametrize("url", ["https://a.org/b_(c)?d=1&copy=2#e", "mailto:a@b.org"])
def test_a_safe_address_is_a_link(parse, url):
    [link] = live(parse(description(f"Look!\\ `it <{url}>`__")))
    assert (link.name, link.text, link["href"]) == ("a", "it", url)


@every_parser
@pytest.mark.parametrize(
    "rst",
    [
        f".. raw:: html\n\n   {TAG}",
        f".. raw:: html\n   :file: {TAG}",
        f".. |x| raw:: html\n\n   {TAG}\n\nSo |x|.",
        f".. rubric:: {TAG}",
        f".. admonition:: {TAG}\n\n   Text.",
        f".. deprecated:: 2 {TAG}",
        f".. image:: jar:a.png\n   :alt: {TAG}",
        f".. code-block:: `{TAG}\n\n   {TAG}",
        f".. code-block:: a`b\n\n   {TAG}",
        f"- Item.\n\n  .. code-block:: c++\n\n     {TAG}",
        f"https\\://a.org/{TAG}",
    ],
)
def test_a_tag_is_text_wherever_it_stands(parse, rst):
    for page in parse(description(rst)), parse(restyled(rst, Markdown())), cell(parse, rst):
        assert not live(page)
        assert TAG in page.text


@every_parser
def test_a_picture_keeps_its_alt_text(parse):
    if parse.__name__ == "dollarmath" and version("markdown-it-py").startswith("3."):
        pytest.skip("markdown-it-py 3 drops every escaped character from an alt text")
    alt = f'"] {TAG}'
    [image] = live(parse(description(f".. image:: https://a.org/b.png\n   :alt: {alt}")))
    assert image.attrs == {"src": "https://a.org/b.png", "alt": alt}


@every_parser
def test_a_tag_in_a_change_is_text(parse):
    changes = Changes((TAG,), (), (), (Change("f", "f", (f"1. {TAG}",)),))
    page = parse(changes_text(changes, Markdown()))
    assert not live(page)
    assert f"1. {TAG}" in page.text


def test_code_cannot_steer_a_terminal():
    assert restyled("::\n\n   a\x1b[2Jb", PlainText()) == r"    a\x1b[2Jb"
