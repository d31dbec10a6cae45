"""What was written against commit 73b899e keeps working."""

import json
import shutil
from pathlib import Path

import pytest
from releases import holds, lost_anchors
from sites import needs

HERE = Path(__file__).parent / "73b899e"


@pytest.fixture
def project(site):
    shutil.copytree(HERE / "project", site.docs, dirs_exist_ok=True)
    shutil.copytree(HERE / "declarations", site.root, dirs_exist_ok=True)
    return site


def test_the_pages_keep_their_names_and_anchors(project):
    assert "2 in the baseline" in project.build("-n").passed().out
    assert lost_anchors(project, HERE / "anchors.json") == []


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
        --implementation x.{name} --no-probe --device npu --samples a.b --skip cap --timeout 3
    """
    table = project.opdocs("matrix", "kernels::soften", *flags.split(), "--format", "csv").passed()
    assert table.out.splitlines()[1].startswith("soften,npu,unknown,unknown,no,")
