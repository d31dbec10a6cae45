"""Other builders, other projects, odd names, and builds that go wrong."""

import csv
import html
import io
import json

import pytest
from markdown_it import MarkdownIt
from sites import DATA, needs, rows

BUILDERS = {
    "html": "html",
    "dirhtml": "html",
    "singlehtml": "html",
    "epub": "xhtml",
    "latex": "tex",
    "text": "txt",
    "man": "1",
}
ODD = [
    "<script>alert(1)</script>",
    "a`b``c",
    "a|b",
    "{{ 7 * 6 }}",
    "=1+1",
    "../../x",
    "con",
    "index",
    "*a*_",
    "%\\end{x}",
]
SNAPSHOT = {"tv": {"kind": "snapshot", "path": str(DATA / "format-1.json")}}
BOOK = "project = 'p'\nversion = '1'\ncopyright = 'c'\n"


def output(site, builder):
    site.build(
        "-n", "-d", site.root / "doctrees", builder=builder, out=site.root / builder
    ).passed()
    files = (site.root / builder).rglob(f"*.{BUILDERS[builder]}")
    return "".join(path.read_text("utf-8") for path in files)


def assert_tables_in_every_builder(site):
    for builder in BUILDERS:
        text = output(site, builder)
        for content in "The exponent.", "2.2", "bfloat16", "Dtype availability":
            assert content in text, (builder, content)


def test_every_builder(site):
    site.configure({"tv": {**SNAPSHOT["tv"], "check": "none"}}, BOOK)
    site.summary("*", more=".. opmatrix::\n\n   *\n\n.. opcoverage::")
    assert_tables_in_every_builder(site)


@needs("torch")
@needs("onnxruntime")
def test_every_builder_on_the_examples(site):
    site.copy_examples()
    assert_tables_in_every_builder(site)


@pytest.fixture
def odd(site):
    def operator(name):
        row = {"evidence": "stated", "origin": name, "note": name, "supported": ["bool"]}
        arguments = [{"name": name, "type": name, "default": name}]
        return {
            "name": name,
            "overloads": [
                {"name": "", "arguments": arguments, "tags": [name], "availability": {"cpu": row}}
            ],
        }

    path = site.write(
        "odd.json",
        json.dumps({"format": 1, "namespace": "n", "operators": list(map(operator, ODD))}),
    )
    site.configure({"con": {"kind": "snapshot", "path": "odd.json", "check": "none"}}, BOOK)
    site.summary("con::*", more=".. opmatrix::\n\n   *\n\n.. opcoverage::")
    return path


def test_odd_text_stays_text_on_pages(site, odd):
    outputs = {builder: output(site, builder) for builder in BUILDERS}
    assert {path.name for path in site.root.iterdir()} == {"docs", "doctrees", *BUILDERS}
    assert not any(
        "<script>alert" in outputs[builder] for builder in ("html", "singlehtml", "epub")
    )
    assert "\\end{x}" not in outputs["latex"]
    assert all(name in outputs["text"] for name in ODD)
    site.out = site.root / "html"
    assert sorted(row[0] for row in rows(site.html(), "table.op-summary")) == sorted(ODD)
    assert not any(page.startswith("con.") for page in site.generated())
    assert sorted(rows(site.html(f"gen/{page}"))[0] for page in site.generated()) == sorted(
        [name] * 3 for name in ODD
    )


def test_odd_text_stays_text_in_the_terminal(site, odd):
    def shown(command, style):
        return site.opdocs(command, "s", "--path", odd, "--format", style).passed().out

    for command in "show", "matrix":
        page = MarkdownIt("commonmark").enable("table").render(shown(command, "markdown"))
        assert "<script>" not in page and "<em>" not in page
        assert all(f">{name}<" in html.unescape(page) for name in ODD)
    assert all(name in shown("show", "text") for name in ODD[:4])
    cells = [cell for row in csv.reader(io.StringIO(shown("matrix", "csv"))) for cell in row]
    assert "'=1+1" in cells and "=1+1" not in cells


def test_another_project_links_through_intersphinx(site):
    site.configure({"tv": {**SNAPSHOT["tv"], "check": "none"}})
    site.summary("*")
    site.build(out=site.root / "first").passed()
    mapping = {"tv": ("https://example.org/", str(site.root / "first/objects.inv"))}
    site.configure(None, f"intersphinx_mapping = {mapping}", ["sphinx.ext.intersphinx"])
    site.page("index", ":op:`tv::box_area` :op:`torch.ops.tv.saturate.out` :op:`~tv::saturate_`")
    site.build("-n").passed()
    assert [(a.text, a["href"]) for a in site.html().select("[role=main] a.external")] == [
        ("tv::box_area", "https://example.org/gen/tv.box_area.html#op-tv.box_area"),
        (
            "torch.ops.tv.saturate.out",
            "https://example.org/gen/tv.saturate.html#op-tv.saturate..out",
        ),
        ("saturate_", "https://example.org/gen/tv.saturate.html#op-tv.saturate_"),
    ]


KILLER = """
def setup(app):
    def die(app, *arguments):
        if os.environ.get("DIE_AT") != "source-read" or arguments[0] == "index":
            os._exit(9)
    if os.environ.get("DIE_AT"):
        app.connect(os.environ["DIE_AT"], die)
"""


def declare(site, default):
    site.write("ops.yaml", f"- func: a(int k={default}) -> ()\n- func: b() -> ()")
    site.configure({"ops": {"kind": "native_functions", "path": "ops.yaml"}}, KILLER)
    if not (site.docs / "index.rst").exists():
        site.summary("*")


def assert_right(site, default):
    run = site.build()
    assert (run.status, len(run.warnings)) == (1, 2), run.err
    assert rows(site.html("gen/ops.a")) == [["k", "int", str(default)]]


@pytest.mark.parametrize(
    "event", ["source-read", "env-updated", "env-check-consistency", "html-collect-pages"]
)
def test_a_killed_build_leaves_nothing_wrong(site, event):
    declare(site, 1)
    assert_right(site, 1)
    declare(site, 2)
    site.environment["DIE_AT"] = event
    assert site.build().status == 9
    site.environment["DIE_AT"] = ""
    declare(site, 1)  # back to what the saved environment describes
    assert_right(site, 1)


def test_a_damaged_cache_is_rebuilt(site):
    declare(site, 1)
    assert_right(site, 1)
    for damage in (
        (lambda data: data[: len(data) // 2]),
        (lambda data: data[:-9] + b"\xff" * 9),
        (lambda data: b""),
    ):
        files = [path for path in (site.out / ".doctrees/opdocs").rglob("*") if path.is_file()]
        assert files
        for path in files:
            path.write_bytes(damage(path.read_bytes()))
        assert_right(site, 1)


def test_two_builds_share_a_cache(site):
    imports = site.root / "imports"
    site.write("mod.py", f"open({str(imports)!r}, 'a').write('x')\ndef f():\n    'Does it.'")
    site.configure({"mod": {"kind": "python"}})
    site.summary("*")
    site.environment["OPDOCS_CACHE_DIR"] = str(site.root / "cache")
    other = site.start("sphinx", "-W", site.docs, site.root / "at the same time")
    site.build().passed()
    assert (other.communicate()[1], other.returncode) == ("", 0)

    before = imports.read_text()
    site.build(out=site.root / "later").passed()
    assert imports.read_text() == before
    site.environment["OPDOCS_CACHE_DIR"] = ""
    site.build(out=site.root / "alone").passed()
    assert imports.read_text() == before + "x"


def test_the_source_tree_is_only_read(site):
    declare(site, 1)
    before = {path: path.stat().st_mtime_ns for path in [site.docs, *site.docs.rglob("*")]}
    site.docs.chmod(0o555)
    try:
        assert_right(site, 1)
    finally:
        site.docs.chmod(0o755)
    assert {path: path.stat().st_mtime_ns for path in [site.docs, *site.docs.rglob("*")]} == before


def test_an_unusable_cache_folder_costs_only_time(site):
    declare(site, 1)
    site.environment["OPDOCS_CACHE_DIR"] = str(site.docs / "conf.py" / "not a folder")
    assert_right(site, 1)


@needs("torch")
def test_a_wrapper_is_linked_through_intersphinx(site):
    site.page("index", ".. py:function:: torch.nonzero(input)")
    site.build(out=site.root / "first").passed()
    mapping = {"torch": ("https://example.org/", str(site.root / "first/objects.inv"))}
    sources = {"aten": {"kind": "torch", "probe": False, "check": "listed"}}
    site.configure(sources, f"intersphinx_mapping = {mapping}", ["sphinx.ext.intersphinx"])
    site.summary("aten::nonzero", options=())
    site.build("-n").passed()
    links = [(a.text, a["href"]) for a in site.html().select("[role=main] a.external")]
    assert links == [("torch.nonzero", "https://example.org/index.html#torch.nonzero")]
    assert "torch.Tensor.nonzero" in site.text()
    assert rows(site.html(), "table.op-summary")[0][1].startswith(
        "Returns a tensor containing the indices"
    )
