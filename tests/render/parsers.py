"""The parsers that read an export, each giving the HTML that a browser would get."""

from functools import cache

import cmarkgfm
import markdown
from bs4 import BeautifulSoup
from cmarkgfm.cmark import Options
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from records import operator

from sphinxext_opdocs.plan.directive_contents import Subject
from sphinxext_opdocs.prose.docstrings import from_rst
from sphinxext_opdocs.render.markdown.site_pages import pages_of
from sphinxext_opdocs.render.views.entry import EntryView

MKDOCS_DEFAULTS = ["toc", "tables", "fenced_code"]
_INLINE_TAGS = ["a", "code", "em", "strong", "span", "sub", "sup"]


@cache
def _python_markdown(*more):
    generic = {"pymdownx.arithmatex": {"generic": True}}
    return markdown.Markdown(extensions=[*MKDOCS_DEFAULTS, *more], extension_configs=generic)


def _soup(html):
    return BeautifulSoup(html, "html.parser")


def mkdocs(text):
    return _soup(_python_markdown().reset().convert(text))


def github(text):
    """With raw HTML let through, so that a tag which slipped in is seen."""
    return _soup(cmarkgfm.github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE))


def arithmatex(text):
    return _soup(_python_markdown("pymdownx.arithmatex").reset().convert(text))


def dollarmath(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(dollarmath_plugin)
    return _soup(parser.render(text))


WITHOUT_FORMULAS = [mkdocs, github]
WITH_FORMULAS = [arithmatex, dollarmath]
PARSERS = WITHOUT_FORMULAS + WITH_FORMULAS


def formulas(page):
    """What MathJax would get, without the delimiters that arithmatex adds."""
    found = [tag.text[2:-2] for tag in page.select(".arithmatex")]
    return [latex.strip() for latex in found + [tag.text for tag in page.select(".math")]]


def words(element):
    """What a reader sees. A block or a line break ends a word, and an inline tag does not."""
    copy = _soup(str(element))
    for tag in copy.find_all():
        if tag.name not in _INLINE_TAGS:
            tag.insert_before(" ")
            tag.insert_after(" ")
    return copy.text.split()


def exported(**fields):
    """The page of an operator ``f(x)``."""
    view = EntryView(Subject("ops", (operator("f", **fields),)))
    return pages_of("ops", "ops", [view])["ops.f.md"]


def description(rst):
    """The part of an exported page that shows *rst* as the operator's description."""
    page = exported(prose=from_rst(f"Starts here.\n\n{rst}\n\nEnds here.", None))
    return page.partition("Starts here.\n")[2].partition("\nEnds here.")[0]


def cell(parse, rst):
    """The table cell that shows *rst* as an argument's text."""
    indented = rst.replace("\n", "\n   ")
    page = parse(exported(prose=from_rst(f"Does it.\n\n:param x:\n   {indented}", None)))
    [row] = page.select("tbody tr")
    _, _, _, text = row.select("td")
    return text
