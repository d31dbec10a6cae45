"""Directives, links, templates and incremental builds."""

import pytest
from sites import dtype_marks, rows, text_of


@pytest.fixture
def declare(site):
    def write(*schemas, more="", extensions=(), **keys):
        site.declarations(*schemas)
        source = {"kind": "native_functions", "path": "ops.yaml", "check": "none", **keys}
        site.configure({"mylib": source}, more, extensions)

    return write


def links(site, page="index"):
    return {text_of(a): a["href"] for a in site.html(page).select("[role=main] a.reference")}


def test_a_removed_operator_takes_only_its_own_page_along(site, declare):
    declare("a", "b", "c")
    site.summary("mylib::*")
    site.write("gen/mylib.a.rst", ":orphan:\n\nMine\n====\n")
    site.build().passed()
    (site.out / "gen/mylib.c.html").write_text("edited by hand")
    (site.out / "gen/notes.html").write_text("mine")
    declare("a")
    site.build().passed()
    assert site.generated() == ["mylib.a", "mylib.a-op", "mylib.c", "notes"]
    assert not list((site.out / "_sources").rglob("mylib.b*"))
    assert "mylib.b" not in (site.out / "searchindex.js").read_text()
    assert [p.name for p in (site.docs / "gen").iterdir()] == ["mylib.a.rst"]
    assert site.text("gen/mylib.a").startswith("Mine")


def test_one_changed_operator_rereads_only_the_pages_that_show_it(site, declare):
    declare("a", "b", "c")
    site.summary("mylib::*", more=".. toctree::\n\n   other")
    site.page("other", ".. autoop:: c")
    site.build().passed()
    declare("a(Tensor x, int k=2) -> Tensor", "b", "c")
    assert site.build().passed().read == {"index", "gen/mylib.a"}
    assert rows(site.html("gen/mylib.a"))[1] == ["k", "int", "2"]


@pytest.mark.parametrize("position", [0, 1])
def test_a_rebuild_beside_autosummary(site, declare, position):
    declare("a", more=f"extensions.insert({position}, 'sphinx.ext.autosummary')")
    site.summary("mylib::*")
    site.build().passed()
    (site.out / "gen/mylib.a.html").unlink()
    assert site.build().passed().read == set()
    assert site.generated() == ["mylib.a"]


def test_links_follow_an_entry_that_moves(site, declare):
    declare("a")
    site.summary("mylib::*", more=".. toctree::\n\n   uses\n   other")
    site.page("uses", ":op:`mylib::a`")
    site.page("other", "")
    site.build().passed()
    assert links(site, "uses") == {"mylib::a": "gen/mylib.a.html#op-mylib.a"}
    site.page("other", ".. autoop:: mylib::a")
    site.build().passed()
    assert links(site, "uses") == {"mylib::a": "other.html#op-mylib.a"}
    assert site.generated() == []


def test_spellings_of_a_reference(site, declare):
    declare("a", "a.two(Tensor x, int k) -> Tensor", "a_")
    spellings = ["torch.ops.mylib.a", "mylib.a.two", "a.default", "~mylib::a_", "it <a>"]
    site.summary(
        "a", options=(), more=" ".join(f":op:`{s}`" for s in spellings) + " :any:`mylib::a`"
    )
    site.build("-n").passed()
    found = links(site)
    assert found == {
        "a": "#op-mylib.a",
        "torch.ops.mylib.a": "#op-mylib.a",
        "mylib.a.two": "#op-mylib.a..two",
        "a.default": "#op-mylib.a..default",
        "a_": "#op-mylib.a_",
        "it": "#op-mylib.a",
        "mylib::a": "#op-mylib.a",
    }
    assert all(site.html().find(id=target[1:]) for target in found.values())
    assert "a (mylib operator)" in site.text("genindex")


def test_globs_exclusions_and_filters(site, declare):
    declare("ab", "ab_", "ac", "ad(Tensor x) -> Tensor\n  variants: method\n  tags: core", "b")
    site.page(
        "index",
        """
        .. opsummary::
           :summary-only:

           mylib::a*
           !ab_
           !mylib::a[d]

        .. opsummary::
           :variant: method
           :tag: core

           *
    """,
    )
    site.build("-n").passed()
    assert [row[0] for row in rows(site.html(), "table.op-summary")] == ["ab", "ac", "ad"]
    assert [text_of(name) for name in site.html().select("dl.operator .descname")] == ["ad"]


def test_myst(site, declare):
    declare("a", "b", "c", extensions=["myst_parser"], more="source_suffix = {'.md': 'markdown'}")
    site.write(
        "index.md",
        """
        # Title

        ```{opsummary}
        mylib::a
        ```

        ```{opsummary}
        :toctree: gen

        mylib::*
        mylib::gone
        ```

        ```{autoop} c
        Uses [Markdown](https://example.org), see {op}`b`.

        :param x: The `x` itself.
        ```
    """,
    )
    [warning] = site.build("-n").warnings
    assert "index.md:11: WARNING: mylib::gone" in warning
    assert site.generated() == ["mylib.b"]
    assert rows(site.html()) == [
        ["x", "Tensor", "required"],
        ["x", "Tensor", "required", "The x itself."],
    ]
    assert links(site)["Markdown"] == "https://example.org"
    assert links(site)["b"] == "gen/mylib.b.html#op-mylib.b"
    assert "`" not in site.text() and ".. " not in site.text()


def test_directives_count_in_includes_but_not_in_literal_blocks(site, declare):
    declare("a", "b")
    site.write("part.txt", ".. opsummary::\n   :toctree: gen\n\n   a\n")
    site.page(
        "index", ".. include:: part.txt\n\n::\n\n   .. opsummary::\n      :toctree: gen\n\n      b"
    )
    site.build().passed()
    assert site.generated() == ["mylib.a"]


def test_a_parallel_build_equals_a_serial_one(site, declare):
    declare(*(f"op{n}{letter}" for n in range(10) for letter in "abc"), check="all")
    site.page("index", ".. toctree::\n   :glob:\n\n   p*")
    for n in range(10):
        site.page(f"p{n}", f".. opsummary::\n   :toctree: gen\n\n   op{n}*\n\n:op:`op0a`")
    serial, parallel = site.build(), site.build("-j", "2", out=site.root / "parallel")
    assert len(serial.warnings) == 30
    assert parallel.warnings == serial.warnings
    for page in site.out.rglob("*.html"):
        assert page.read_text() == (site.root / "parallel" / page.relative_to(site.out)).read_text()


def test_a_page_that_is_read_twice_warns_once(site, declare):
    declare("a")
    site.summary("a", more="Broken *markup.")
    run = site.build()
    assert len(run.warnings) == 1
    assert "1 warning" in run.out


@pytest.mark.parametrize(("options", "shown"), [((), False), ((":sidebar:",), True)])
def test_generated_pages_are_in_the_sidebar_on_request(site, declare, options, shown):
    declare("a", "b")
    site.summary("*", options=(":toctree: gen", *options))
    site.build().passed()
    page = site.html("gen/mylib.a")
    assert bool(page.select('.sphinxsidebar .toctree-l1 a[href="mylib.b.html"]')) == shown
    assert page.select_one("link[rel=next]")["href"] == "mylib.b.html"


def test_templates_extend_by_block_and_an_edit_is_seen(site, declare):
    declare("a", more="templates_path = ['t']")
    site.summary("a")
    for word in "First", "Second":
        site.write(
            "t/opdocs/operator.rst",
            f"""
            {{% extends "!opdocs/operator.rst" %}}
            {{% block calls %}}{word} {{{{ entry.name | literal }}}}.{{% endblock %}}
        """,
        )
        site.build().passed()
        assert f"{word} a." in site.text("gen/mylib.a")
        assert rows(site.html("gen/mylib.a"))


def test_a_table_keeps_the_order_of_its_plain_and_its_rich_cells(site, declare):
    declare("a", more="templates_path = ['t']")
    site.summary("a")
    site.write(
        "t/opdocs/operator.rst",
        """
        {{ table(["Name", "*Use* of it"], [
            [":ref:`genindex`", "``x<y``"], ["", "- one\\n- two"], ["``z`` *last*", "Plain words"]
        ]) }}
        """,
    )
    site.build().passed()
    table = site.html("gen/mylib.a").select_one("table.op-plain")
    assert list(map(text_of, table.select("thead th"))) == ["Name", "Use of it"]
    cells = [["Index", "x<y"], ["", "one two"], ["z last", "Plain words"]]
    assert rows(table.parent, "table") == cells
    assert table.a["href"] == "../genindex.html"

    site.build(builder="text").passed()
    lines = (site.out / "gen/mylib.a.txt").read_text().splitlines()
    written = [line.replace("|", " ").split() for line in lines if "| " in line]
    assert written[1] == ["Index", '"x<y"']
    assert written[-1] == ['"z"', "*last*", "Plain", "words"]


@pytest.mark.parametrize(
    ("template", "phrases"),
    [
        ("fine\n{{ entry.nmae }}", ["mine.rst:2", "nmae"]),
        ("fine\n\n{% if %}", ["mine.rst:3", "TemplateSyntaxError"]),
        ("{% extends 'mine.rst' %}", ["mine.rst:1", "!opdocs/operator.rst"]),
        (None, ["index.rst:4", "no template 'mine.rst'", "templates_path"]),
    ],
)
def test_a_broken_template(site, declare, template, phrases):
    declare("a", more="templates_path = ['t']")
    if template:
        site.write("t/mine.rst", template)
    site.summary("a", options=(":template: mine.rst",))
    site.build().refused(*phrases)


def test_the_event_replaces_and_drops_operators(site, declare):
    declare(
        "a",
        "b",
        more="""
        from dataclasses import replace
        def drop(app, source, operator):
            return False if operator.name == "b" else None
        def patch(app, source, operator):
            [overload] = operator.overloads
            return replace(operator, overloads=(replace(overload, tags=("patched",)),))
        def setup(app):
            app.connect("opdocs-process-operator", patch)
            app.connect("opdocs-process-operator", drop)
    """,
    )
    site.summary("*")
    site.build().passed()
    assert site.generated() == ["mylib.a"]
    assert "patched" in site.text("gen/mylib.a")


def test_a_toctree_folder_outside_the_project_is_refused(site, declare):
    declare("a")
    site.summary("a", options=(":toctree: ../../up",))
    [error] = site.build().warnings
    assert "index.rst:4" in error and "outside the project" in error


def test_a_column_that_is_unknown_in_every_row_is_left_out(site):
    site.declarations("blur", "crop")
    site.write("npu.csv", "operator,device,float16,int8\nblur,npu,yes,no")
    source = {"kind": "native_functions", "path": "ops.yaml", "check": "none"}
    site.configure({"ops": {**source, "availability": ["npu.csv"]}})
    site.summary("crop", more=".. autoop:: blur")
    site.build().passed()
    assert [th.text for th in site.html().select(".op-summary th")] == ["Operator"]
    assert dtype_marks(site.html()) == [("npu", {"int8": "no", "float16": "yes"})]
    assert "without a column are unknown" in site.text()
