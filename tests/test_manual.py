"""The manual's snippets work, and its tables are complete."""

import re
import runpy
import shlex
import textwrap
from typing import get_args

import pytest
from sites import ROOT, needs, rows

from sphinxext_opdocs.catalog.settings import parse_sources
from sphinxext_opdocs.catalog.spec import PROBE_KEYS, SOURCE_KEYS
from sphinxext_opdocs.checks import baseline
from sphinxext_opdocs.checks.findings import Subtype
from sphinxext_opdocs.cli import make_parser
from sphinxext_opdocs.model import snapshot_format
from sphinxext_opdocs.overlays import csv_tables
from sphinxext_opdocs.overlays.files import OverlayFile
from sphinxext_opdocs.sources.kinds import KINDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(language, containing=""):
    found = [
        code
        for page in PAGES
        for code in re.findall(rf"```{language}\n(.*?) *```", page.read_text("utf-8"), re.DOTALL)
    ]
    chosen = [textwrap.dedent(code) for code in found if containing in code]
    assert chosen
    return chosen


def test_pages_templates_and_handlers_build(site):
    site.write(
        "ops.yaml",
        """
        - func: blur(Tensor self, int radius=1) -> Tensor
        - func: blur.out(Tensor self, int radius=1, *, Tensor(a!) out) -> Tensor(a!)
    """,
    )
    source = {"kind": "native_functions", "path": "ops.yaml"}
    site.configure(
        {"mylib": source, "released": {**source, "check": "none", "include": ["blur"]}},
        "templates_path = ['_templates']\n" + snippets("python", "def setup")[0],
    )
    site.write("_templates/opdocs/operator.rst", snippets("jinja")[0])
    # With two sources that have it, the bare name would be ambiguous.
    site.page("index", "\n".join(snippets("rst")).replace("<blur>", "<mylib::blur>"))
    site.build("-n").passed()
    assert "Call it as mylib.blur." in site.text()
    assert rows(site.html())[1] == ["radius", "int", "3", "How far to look."]


@pytest.mark.parametrize("code", snippets("python", "opdocs_sources"))
def test_settings_are_valid(site, code):
    for folder in "csrc", "../csrc", "../mylib", "../src", "../include", "../fbgemm_gpu":
        site.write(f"{folder}/ops.cpp", "")
    names = {}
    exec(code, names)
    assert (
        parse_sources(names["opdocs_sources"], site.docs).keys() == names["opdocs_sources"].keys()
    )


def test_commands_parse():
    lines = [
        line for code in snippets("sh") for line in code.splitlines() if line.startswith("opdocs")
    ]
    assert lines and all(
        make_parser().parse_args(shlex.split(line, comments=True)[1:]).run for line in lines
    )


def test_files_are_read(site):
    assert (
        snapshot_format.read_whole(site.write("s.json", snippets("json")[0])).operators[0].name
        == "add"
    )
    table = site.write("t.csv", snippets("text", "operator,device")[0])
    assert len(csv_tables.read(OverlayFile(table))[0]) == 2
    assert [line.is_optional for line in baseline.parse(snippets("text", "SUBTYPE")[0], "f")] == [
        False,
        True,
    ]


@needs("torch")
def test_the_samples_function(site):
    site.library(
        "lib.define('blur(Tensor x, int k) -> Tensor'); lib.impl('blur', lambda x, k: torch.avg_pool1d(x[0], k), 'CPU')"
    )
    site.write("doc_samples.py", snippets("python", "def samples")[0])
    run = site.opdocs("show", "mylib", "-c", site.docs, "--samples", "doc_samples.samples").passed()
    assert "blur(x=T[1, 3, 8, 8], k=2)" in run.out


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("sources", KINDS),
        ("warnings", get_args(Subtype)),
    ],
)
def test_tables_are_complete(page, names):
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    assert [name for name in names if f"\n| `{name}` |" not in text] == []


def test_the_tables_of_keys_are_the_declared_ones():
    script = runpy.run_path(ROOT / "scripts/key_tables.py")
    text = script["PAGE"].read_text("utf-8")
    assert all(f"\n| `{name}` |" in text for name in (*SOURCE_KEYS, *PROBE_KEYS))
    assert script["updated"](text) == text, "Run: python scripts/key_tables.py"


def test_links_between_pages_lead_somewhere():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\(([^):#]+)[#)]", page.read_text("utf-8"))
    ]
    assert links and [target for page, target in links if not (page.parent / target).exists()] == []
