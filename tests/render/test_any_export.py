"""Whatever an author writes, each parser shows those words, in those blocks, and nothing else."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st
from render.parsers import (
    PARSERS,
    WITH_FORMULAS,
    WITHOUT_FORMULAS,
    exported,
    formulas,
    words,
)

from sphinxext_opdocs.model import ArgumentText, Prose
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.markdown.tex import respelled

FRAGMENTS = [
    *"ab1é .:*_`|\\<>[]{}#-+=()$~&!%\"'",
    *("<img src=x onerror=f()>", "<script>", "<!--", "-->", "</p>", "&lt;", "&#60", "```", "1. "),
    *("[a](javascript:f)", "<javascript:f>", "javascript:f", "www.a.org", "**", "__", "$$", "---"),
]
TEX = [
    *"ab1 *_^`|<>[](){}#-+=~&!$%",
    *(r"\|", r"\\", r"\,", r"\;", r"\alpha", r"\text{", r"\{", r"\}", "<img src=x onerror=f()>"),
    *("&lt;", "[a](javascript:f)", "https://a.org", "www.a.org", "1. "),
]


@dataclass(frozen=True)
class Written:
    rst: str
    #: What a reader should see, without the markers of lists.
    text: str
    tags: tuple[str, ...] = ()


def strings(fragments):
    pieces = st.lists(st.sampled_from(fragments), min_size=1, max_size=6)
    return pieces.map("".join).map(rst.one_line).filter(bool)


def together(parts, rst_between, text_between):
    return Written(
        rst_between.join(part.rst for part in parts),
        text_between.join(part.text for part in parts),
        tuple(tag for part in parts for tag in part.tags),
    )


def paragraph(spans):
    return together(spans, "\\ ", "")


def code_block(lines):
    code = "\n".join(lines)
    return Written(".. code::\n\n" + rst.hanging_indent("   ", code), code, ("pre",))


def note(content):
    source = ".. note::\n\n" + rst.hanging_indent("   ", content.rst)
    return Written(source, f"Note {content.text}", ("blockquote", "strong", *content.tags))


def listed(kind, items):
    marker = "- " if kind == "ul" else "#. "
    parts = [
        Written(rst.hanging_indent(marker, item.rst), item.text, ("li", *item.tags))
        for item in items
    ]
    whole = together(parts, "\n\n", " ")
    return Written(whole.rst, whole.text, (kind, *whole.tags))


def stacked(blocks):
    # The comment ends a list, so that the next list is another one.
    return st.lists(blocks, min_size=1, max_size=3).map(
        lambda b: together(b, "\n\n.. end\n\n", " ")
    )


def containers(content):
    items = st.lists(content, min_size=1, max_size=2)
    lists = st.builds(listed, st.sampled_from(["ul", "ol"]), items)
    return stacked(lists | content.map(note) | leaves)


texts = strings(FRAGMENTS)
spans = st.one_of(
    texts.map(lambda text: Written(rst.escape(text), text)),
    texts.map(lambda text: Written(rst.literal(text), text)),
    texts.map(lambda text: Written(rst.emphasis(text), text, ("em",))),
    texts.map(lambda text: Written(rst.link(f"a{text}", "https://a.org"), f"a{text}", ("a",))),
)
leaves = st.one_of(
    st.lists(spans, min_size=1, max_size=3).map(paragraph),
    st.lists(texts, min_size=1, max_size=3).map(code_block),
)
documents = st.recursive(stacked(leaves), containers, max_leaves=5)


def tags_in(element):
    return Counter(tag.name for tag in element.find_all() if tag.name not in ("p", "code", "br"))


@cache
def page_with(parse, description="", argument="The input."):
    text = f"Starts.\n\n{description}\n\nEnds."
    return parse(exported(prose=Prose(text, "Starts.", (ArgumentText("x", argument),))))


@settings(max_examples=40)
@given(documents)
def test_a_description(document):
    for parse in PARSERS:
        page, empty = page_with(parse, document.rst), page_with(parse)
        shown = words(page)
        assert shown[shown.index("Starts.") + 1 : shown.index("Ends.")] == document.text.split()
        assert tags_in(page) == tags_in(empty) + Counter(document.tags)


@settings(max_examples=40)
@given(documents)
def test_an_arguments_text(document):
    def without_markers(shown):
        return [word for word in shown if not re.fullmatch(r"•|\d\.", word)]

    kept = Counter(tag for tag in document.tags if tag in ("a", "em", "strong"))
    for parse in PARSERS:
        _, _, _, cell = page_with(parse, argument=document.rst).select("td")
        assert without_markers(words(cell)) == without_markers(document.text.split())
        assert tags_in(cell) == kept


@settings(max_examples=60)
@given(st.sampled_from(["{}", "- {}", ".. note:: {}"]), strings(TEX))
def test_a_formula(place, latex):
    block = place.format("Before\n\n   .. math::\n\n      " + latex)
    inline = f"So :math:`{latex}` and :math:`{latex}` hold." if "`" not in latex else "None."
    for parse in WITHOUT_FORMULAS:
        page = page_with(parse, f"{block}\n\n{inline}", inline)
        harmless = page_with(parse, place.format("Before\n\n   .. math::\n\n      x"))
        assert tags_in(page) == tags_in(harmless)
        # These parsers take the backslash from before a sign, which leaves the sign.
        assert respelled(latex).replace("\\", "") in page.text.replace("\\", "")
    for parse in WITH_FORMULAS:
        page = page_with(parse, f"{block}\n\n{inline}", inline)
        assert formulas(page) == [respelled(latex)] * (1 if "`" in latex else 5)
