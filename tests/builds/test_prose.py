"""Authors' words on built pages, and which of them close a gap."""

import re

import pytest
from sites import needs, rows, text_of

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg"/>'


def declare(site, *names, more="", extensions=(), **keys):
    site.declarations(*names)
    (site.docs / "about").mkdir(exist_ok=True)
    source = {"kind": "native_functions", "path": "ops.yaml", "descriptions": "about", **keys}
    site.configure({"ops": source}, more, extensions)


def undocumented(run):
    return re.findall(r"::(\w+) is undocumented", run.err)


def test_what_a_condition_drops_is_neither_prose_nor_an_entry(site):
    extensions = ["sphinx.ext.ifconfig", "sphinx.ext.todo"]
    declare(site, *"abcdefg", extensions=extensions)
    site.write("about/e.rst", ".. only:: internal\n\n   Real prose.")
    site.summary(
        "*",
        more="""
        .. only:: internal

           .. autoop:: a

              Real prose.

        .. ifconfig:: project == "other"

           .. container::

              .. py:function:: aten.b(x)

                 Real prose.

        .. py:function:: aten.c(x)

           .. todo:: Write this.

           .. versionadded:: 1.0

           .. only:: not html

              Real prose.

        .. only:: html

           .. autoop:: d

              Real prose.

        .. autoop:: f

           TODO

        .. py:function:: aten.g(x)

           :param x: The input.
        """,
    )
    assert undocumented(site.build()) == list("abcef")
    assert site.generated() == ["ops.a", "ops.b", "ops.e"]
    assert site.opdocs("check", site.docs).out.count("undocumented.") == 5
    assert undocumented(site.build("-t", "internal")) == list("bcf")


@pytest.mark.parametrize("language", ["en", "de", "ja"])
def test_what_autodoc_writes_is_no_prose(site, language):
    site.write(
        "kit.py",
        "class Base:\n    def run(self): 'Runs it.'\nclass Bare(Base): pass\nAlias = Bare\n"
        "class Fine(Base): 'Does it.'",
    )
    more = f"language = {language!r}\nautodoc_default_options = {{'show-inheritance': True}}"
    site.configure({"kit": {"kind": "python", "exclude": "Base"}}, more, ["sphinx.ext.autosummary"])
    site.page(
        "index", ".. autosummary::\n   :toctree: auto\n\n   kit.Bare\n   kit.Alias\n   kit.Fine"
    )
    assert sorted(undocumented(site.build())) == ["Alias", "Bare"]


def test_a_picture_or_an_example_adds_to_a_docstring(site):
    site.write("kit.py", "def a(x): 'Does it.'\ndef b(x): 'Does more.'")
    site.write("about/pic.svg", PICTURE)
    site.write("about/a.rst", ".. image:: pic.svg")
    site.configure({"kit": {"kind": "python", "descriptions": "about"}})
    site.summary("*", more=".. autoop:: b\n\n   >>> b(1)")
    site.build().passed()
    assert "Does it." in site.text("gen/kit.a") and site.html("gen/kit.a").select("dd img")
    assert "Does more. >>> b(1)" in site.text()


@pytest.mark.parametrize("options", [(), (":toctree: deep/gen",)])
@pytest.mark.parametrize("extensions", [[], ["myst_parser"]])
def test_paths_start_from_the_description(site, options, extensions):
    declare(site, "a", "b", extensions=extensions)
    for name, text in {
        "pic.svg": PICTURE,
        "part.txt": "Included words.",
        "code.py": "x = 1",
    }.items():
        site.write(f"about/parts/{name}", text)
    site.write(
        "about/a.rst",
        """
        See :doc:`../guide` and :download:`parts/code.py`.

        .. image:: parts/pic.*
        .. include:: parts/part.txt
        .. literalinclude:: parts/code.py
        """,
    )
    site.write(
        "about/b.md",
        "See [it](../guide.rst).\n\n![x](parts/pic.svg)\n\n```{include} parts/part.txt\n```\n\n"
        ":param x: As in [that](../guide.rst).",
    )
    site.page("guide", "")
    site.summary("*", options=options, more=".. toctree::\n\n   guide")
    site.build("-n").passed()
    pages = [f"deep/gen/ops.{name}" for name in "ab"] if options else ["index"]
    entries = [entry for page in pages for entry in site.html(page).select("dl.operator")]
    for entry, links in zip(entries, (1, 2), strict=True):
        assert entry.select("img[src$='pic.svg']") and "Included words." in entry.text
        assert len(entry.select("a[href$='guide.html']")) == links


def test_a_path_from_the_page_still_works(site):
    declare(site, "a")
    site.write("pics/pic.svg", PICTURE)
    site.write("about/a.rst", "Does it.\n\n.. image:: ../../pics/pic.svg")
    site.summary("*", options=(":toctree: deep/gen",))
    site.build().passed()


MYST = """
    ---
    myst:
      substitutions:
        what: rows
    ---

    Blurs the rows.[^1] Of all {{ what }}, see [below](#use).

    ## Use

    :::{note}
    Careful with **nested *markup***.
    :::

    [^1]: A footnote.

    {nonsense}`x`
"""


def test_a_markdown_description_means_what_a_page_would(site):
    settings = "myst_enable_extensions = ['colon_fence', 'substitution']\nmyst_heading_anchors = 2"
    declare(site, "a", "b", extensions=["myst_parser"], more=settings)
    for name in "ab":
        site.write(f"about/{name}.md", MYST)
    site.summary("*", options=())
    warnings = site.build().warnings
    assert [re.search(r"about/\w.md:\d+", line)[0] for line in warnings] == [
        "about/a.md:17",
        "about/b.md:17",
    ]
    for entry in site.html().select("dl.operator"):
        assert "Of all rows, see below." in text_of(entry) and "myst" not in entry.text
        assert entry.select(".note strong em")
        for link in entry.select("dd > p a.reference, a.footnote-reference"):
            assert entry.find(id=link["href"][1:])


def test_without_myst_parser_its_syntax_is_a_warning(site):
    declare(site, "a", "b", more="sys.modules['myst_parser'] = None")
    site.write("about/pic.svg", PICTURE)
    site.write("about/a.md", "Does it.\n\n:::{note}\nCareful.\n:::")
    site.write("about/b.md", "See [the top](../index.rst).\n\n![x](pic.svg)")
    site.summary("*")
    [warning] = site.build().warnings
    assert "a.md:3" in warning and "myst-parser" in warning
    assert site.html("gen/ops.b").select("dd img") and site.html("gen/ops.b").select(
        "dd a[href='../index.html']"
    )


def test_names_that_are_local_to_a_text_never_collide(site):
    declare(site, "a", "a_", "b")
    for name in "a", "a_", "b":
        site.write(
            f"about/{name}.rst",
            f"""
            By |who| in paper_ [1]_. Also [#n]_, [Key]_, `site <https://{name}.org>`_ and below_.

            .. _below:

            The end.

            .. |who| replace:: {name.upper()}
            .. _paper: https://papers.org/{name}x
            .. [1] One of {name.upper()}x.
            .. [2] Never cited.
            .. [#n] Named of {name.upper()}x.
            .. [Key] Cited of {name.upper()}x.
            """.replace("replace:: A_", "replace:: AA"),
        )
    site.summary("*", options=(), more="Ours [1]_, and theirs [Key]_.\n\n.. [1] Of the page.")
    for builder in "latex", "html":
        site.build("-n", builder=builder).passed()
    page = site.html()
    assert [row[1] for row in rows(page, "table.op-summary")] == [
        "By A in paper.",
        "By B in paper.",
    ]
    last = page.select("dl.operator")[-1]
    assert text_of(last.select_one("dd p")).startswith("By B in paper [1]. Also")
    links = [a["href"] for a in last.select("dd > p a")]
    assert [link for link in links if link[0] != "#"] == ["https://papers.org/bx", "https://b.org"]
    assert all(last.find(id=link[1:]) for link in links if link[0] == "#")
    assert "opdocs-" not in site.text()


@pytest.mark.parametrize("suffix", ["rst", "md"])
def test_the_projects_substitutions_and_links_reach_a_summary(site, suffix):
    more = "rst_prolog = '.. |lib| replace:: MyLib'\nrst_epilog = '.. _torch: https://pytorch.org'"
    declare(site, "a", "b", more=more, extensions=["myst_parser"], detail="summary", python="kit")
    site.write("about/a.rst", "Uses |lib| and torch_.")
    site.write("kit.py", "def b(x): 'Like add_ on |x| in `Some Book`_.'")
    if suffix == "rst":
        site.summary("*", options=())
    else:
        site.write("index.md", "# Top\n\n```{opsummary}\nops::*\n```")
    site.build("-n").passed()
    summaries = [row[1] for row in rows(site.html(), "table.op-summary")]
    assert summaries == ["Uses MyLib and torch.", "Like add_ on |x| in Some Book."]
    assert site.html().select(".op-summary a[href='https://pytorch.org']")


def test_the_projects_napoleon_settings_apply(site):
    site.write("kit.py", "def a(x):\n    'Does it.\\n\\nTuning:\\n    x (int): Its side.'")
    site.summary("*")
    for sections, expected in ("[]", False), ("[('Tuning', 'params_style')]", True):
        more = f"napoleon_custom_sections = {sections}"
        site.configure({"kit": {"kind": "python"}}, more, ["sphinx.ext.napoleon"])
        site.build().passed()
        assert bool(site.html("gen/kit.a").select(".field-list strong")) == expected


def test_faults_in_prose_name_the_docstring_or_the_snapshot(site):
    site.write("kit.py", "\ndef a(x):\n    'Gives :math:`\\frac 1 x`. Broken *markup.'")
    site.configure({"kit": {"kind": "python"}})
    site.summary("*")
    assert ["kit.py:" in line for line in site.build().warnings] == [True, True]
    site.opdocs("snapshot", "kit", "-c", site.docs, "-o", "docs/kit.json")
    site.configure({"kit": {"kind": "snapshot", "path": "kit.json"}})
    [warning] = site.build("-E").warnings
    assert "kit.json:5" in warning


def test_a_wrapper_under_another_name(site):
    site.write(
        "kit.py", "def suppress(boxes):\n    'Drops overlaps.\\n\\n:param boxes: The boxes.'"
    )
    declare(
        site, "nms(Tensor dets) -> Tensor", wrappers={"nms": "kit.suppress", "gone": "kit.suppress"}
    )
    site.summary("*")
    [warning] = site.build().warnings
    assert "ops::gone does not exist, but 'wrappers' names it" in warning
    assert rows(site.html("gen/ops.nms"))[0][-1] == "As boxes in kit.suppress: The boxes."
    assert "The text is from the docstring of kit.suppress." in site.text("gen/ops.nms")


@needs("torch")
def test_short_alias_annotations_of_a_live_library(site):
    site.library(
        """
        lib.define("f(Tensor! out, Tensor x, Tensor!? spare, Tensor[]! many) -> ()")
        lib.impl("f", lambda out, x, spare, many: out.copy_(x.sin()) is None or None, "CPU")
        """,
        probe=True,
    )
    text = site.opdocs("show", "mylib", "-c", site.docs).passed().out
    assert "f(Tensor! out, Tensor x, Tensor!? spare, Tensor[]! many) -> ()" in text
    assert re.search(r"spare mutated +Tensor\? ", text) and re.search(r"yes: .*float32", text)


def test_a_link_that_would_run_a_script_leads_nowhere(site):
    site.declarations("blur")
    site.configure({"ops": {"kind": "native_functions", "path": "ops.yaml"}})
    text = "Blurs `this <JavaScript:alert(1)>`_, that_ and `the rest <irc://example.org>`_."
    site.page("index", f".. autoop:: blur\n\n   {text}\n\n   .. _that: data:text/html,x")
    site.build().passed()
    addresses = [link["href"] for link in site.html().select("dd a.reference")]
    assert addresses == ["#", "#", "irc://example.org"]
