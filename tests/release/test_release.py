"""What was written against release 0.1.0 keeps working."""

import json
import shutil
from pathlib import Path

import pytest
from sites import needs, text_of

HERE = Path(__file__).parent


@pytest.fixture
def project(site):
    shutil.copytree(HERE / "project", site.docs, dirs_exist_ok=True)
    shutil.copytree(HERE / "declarations", site.root, dirs_exist_ok=True)
    return site


def pages_of(site):
    pages = {}
    for path in sorted(site.out.rglob("*.html")):
        name = path.relative_to(site.out).as_posix().removesuffix(".html")
        if name not in ("genindex", "search"):
            main = site.html(name).select_one("[role=main]")
            pages[name] = {
                "anchors": sorted(element["id"] for element in main.select("[id^=op-]")),
                "links": sorted({a["href"] for a in main.select("a.reference")}),
                "text": [text_of(element) for element in main.select("h1, dt, p:not(td p), tr")],
            }
    return pages


def holds(whole, part):
    """Whether *whole* has all that *part* has. It may have more keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_the_pages_keep_their_names_anchors_and_text(project):
    assert "2 in the baseline" in project.build("-n").passed().out
    assert pages_of(project) == json.loads((HERE / "pages.json").read_text("utf-8"))


def test_the_baseline_is_still_complete(project):
    before = (project.docs / "known.txt").read_bytes()
    assert project.opdocs("check", "docs", "--format", "json").passed().out == "[]\n"
    project.opdocs("baseline", "docs", "--add").passed()
    assert (project.docs / "known.txt").read_bytes() == before


@pytest.mark.parametrize("name", ["kernels", "graphs", "legacy"])
def test_a_snapshot_opens_whole(project, name):
    path = project.docs / f"{name}.json"
    shown = project.opdocs("show", name, "--path", path, "--format", "json").passed().out
    assert holds(json.loads(shown), json.loads(path.read_text("utf-8")))
    assert project.opdocs("diff", path, path).passed().out == "No operator changed.\n"


def test_a_snapshot_of_a_file_is_not_out_of_date(project):
    source = ("legacy", "--kind", "cwrap", "--path", "old.cwrap")
    project.opdocs("snapshot", *source, "-o", "docs/legacy.json", "--check").passed()


@needs("torch")
def test_a_measured_snapshot_is_out_of_date_for_another_torch_only(project):
    installed = project.run_python("import torch; print(torch.__version__)").out.strip()
    text = (project.docs / "kernels.json").read_text("utf-8").replace("x86_64", "another processor")
    for version, status in (installed, 0), ("1.0", 1):
        project.write("kernels.json", text.replace("2.13.0+cpu", version))
        run = project.opdocs("snapshot", "kernels", "-o", "docs/kernels.json", "--check")
        assert run.status == status, run.err


def test_every_flag_is_still_taken(project):
    flags = """
        --kind snapshot --path docs/kernels.json --version 1 --namespace kernels --import json
        --library a.so --libraries b.so --include * --exclude ramp --private --python json
        --descriptions docs/about --detail summary --availability docs/npu.csv
        --implementation x.{name} --no-probe --device cpu --samples a.b --skip cap --timeout 3
    """
    table = project.opdocs("matrix", "kernels::soften", *flags.split(), "--format", "csv").passed()
    assert table.out.splitlines()[2].startswith("soften,npu,unknown,unknown,no,")
