"""The manual's snippets work, and its tables are complete."""

import re
import runpy
import shlex
import textwrap
from typing import get_args

import pytest
import yaml
from sites import ROOT, dtype_marks, needs, rows, text_of

from sphinxext_opdocs.catalog.source_settings import parse_sources
from sphinxext_opdocs.catalog.source_spec import PROBE_KEYS, SOURCE_KEYS
from sphinxext_opdocs.checks import baseline
from sphinxext_opdocs.checks.findings import Subtype
from sphinxext_opdocs.cli import make_parser
from sphinxext_opdocs.model import snapshot_format
from sphinxext_opdocs.overlays.overlay_file import OverlayFile
from sphinxext_opdocs.overlays.tables import files
from sphinxext_opdocs.sources.kinds import KINDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def snippets(language, containing="", pages=PAGES):
    fence = re.compile(rf"```{language}(?: live)?\n(.*?) *```", re.DOTALL)
    found = [code for page in pages for code in fence.findall(page.read_text("utf-8"))]
    chosen = [textwrap.dedent(code) for code in found if containing in code]
    assert chosen
    return chosen


@needs("torch")
@needs("onnxruntime")
def test_the_manual_builds_and_shows_what_its_examples_give(site):
    site.run("sphinx", "-W", "-n", ROOT / "docs", site.out).passed()
    assert "result = torch.ops.mylib.blur(image)" in site.text("tutorial")
    assert dtype_marks(site.html("recipes/source-only"))[0][1]["float16"] == "yes"
    assert "ceil_mode=False" in text_of(site.html("recipes/backend").select_one(".op-support"))
    assert "Removed mirror Renamed gamma_correct → adjust_gamma" in site.text("directives")


@needs("torch")
def test_the_steps_of_the_tutorial(site):
    page = [ROOT / "docs/tutorial.md"]
    library, conf, more_conf = snippets("python", pages=page)
    build, create, check, prune = (shlex.split(c)[2:] for c in snippets("sh", "python -m", page))
    site.write("../mylib.py", library)
    site.write("conf.py", conf)
    site.page("index", snippets("rst", pages=page)[0])
    [warning] = site.run(*build).warnings
    assert snippets("text", pages=page)[0].strip() in warning
    site.write("conf.py", conf + more_conf)
    site.run(*create).passed()
    site.run(*build).passed()
    site.write(
        "../mylib.py", library.replace("    return ~", '    "Swap true and false."\n    return ~')
    )
    assert site.run(*check).status == 1
    site.run(*prune).passed()
    site.run(*check).passed()
    site.write("../mylib.py", library)
    assert site.run(*build).status == 1


@pytest.mark.parametrize(
    ("language", "file"),
    [("python", "mylib.py"), ("cpp", "csrc/normalise.cu"), ("text", "npu.csv")],
)
def test_the_example_files_are_shown_as_they_are(language, file):
    assert (ROOT / "docs/examples" / file).read_text("utf-8") in snippets(language)


def test_the_template_and_the_handler(site):
    site.write(
        "ops.yaml",
        """
        - func: blur(Tensor self, int radius=1) -> Tensor
        - func: blur.out(Tensor self, int radius=1, *, Tensor(a!) out) -> Tensor(a!)
    """,
    )
    source = {"kind": "native_functions", "path": "ops.yaml"}
    site.configure(
        {"mylib": source},
        "templates_path = ['_templates']\n" + snippets("python", "def setup")[0],
    )
    site.write("_templates/opdocs/operator.rst", snippets("jinja")[0])
    site.page("index", ".. autoop:: blur\n\n   Blurs.\n\n   :param radius: How far to look.")
    site.build("-n").passed()
    assert "Call it as mylib.blur." in site.text()
    assert rows(site.html())[1] == ["radius", "int", "3", "How far to look."]


@pytest.mark.parametrize("code", snippets("python", "opdocs_sources"))
def test_settings_are_valid(site, code):
    for folder in "csrc", "../csrc", "../mylib", "examples/csrc", "../aten/src/ATen":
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
    assert len(files.read(OverlayFile(table), is_operator=bool)[0]) == 2
    assert [line.is_optional for line in baseline.parse(snippets("text", "SUBTYPE")[0], "f")] == [
        False,
        True,
        False,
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


def test_the_generated_tables_are_up_to_date():
    script = runpy.run_path(ROOT / "scripts/manual_tables.py")
    for name, tables in script["tables"]().items():
        text = (ROOT / "docs" / name).read_text("utf-8")
        assert all(table in text for table in tables), "Run: python scripts/manual_tables.py"
    settings = (ROOT / "docs/settings.md").read_text("utf-8")
    assert all(f"\n| `{name}` |" in settings for name in (*SOURCE_KEYS, *PROBE_KEYS))


def test_each_source_key_has_one_row():
    script = runpy.run_path(ROOT / "scripts/manual_tables.py")
    names = [row[0].strip("`") for row in script["source_key_rows"]()]
    assert sorted(names) == sorted(SOURCE_KEYS)


def test_the_architecture_page_names_files_that_exist():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    paths = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", text)
    files = "\n".join(path.as_posix() for path in (ROOT / "sphinxext_opdocs").rglob("*.py"))
    assert len(paths) > 30
    assert [p for p in paths if f"/{p}" not in files and not (ROOT / p).exists()] == []


def test_links_between_pages_lead_somewhere():
    texts = {page: re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")) for page in PAGES}
    links = [
        (page, target)
        for page, text in texts.items()
        for target in re.findall(r"\]\(([^):#]+)[#)]", text)
    ]
    assert links and [target for page, target in links if not (page.parent / target).exists()] == []


def test_the_workflow_runs_every_step_of_ci():
    workflow = yaml.safe_load((ROOT / ".github/workflows/ci.yml").read_text("utf-8"))
    steps = re.search("set -- (.*)", (ROOT / ".ci/run").read_text("utf-8"))[1].split()
    assert workflow["jobs"]["ci"]["strategy"]["matrix"]["environment"] == steps
