"""What was made with commit a0f4f18 keeps working."""

import json
import re
import shutil

import pytest
from releases import holds, lost_anchors
from sites import needs


@pytest.fixture
def measured(released):
    return released / "a0f4f18/measured"


@pytest.fixture
def unreadable(released):
    return released / "a0f4f18/unreadable"


def test_every_template_name_block_page_and_anchor_is_still_there(site, released):
    site.docs = released / "a0f4f18/site"
    site.build("-n").passed()
    assert lost_anchors(site, released / "a0f4f18/anchors.json") == []
    templates = "".join(file.read_text() for file in site.docs.glob("_templates/opdocs/*"))
    pages = "".join(file.read_text("utf-8") for file in site.out.rglob("*.html"))
    blocks = re.findall(r"Block \w+ of \w+\.rst", templates)
    assert len(blocks) == 29
    assert [block for block in blocks if block not in pages] == []


def test_a_snapshot_with_the_newer_keys_opens_whole(site, measured):
    shown = site.opdocs("show", "frozen", "-c", measured, "--format", "json").passed().out
    assert holds(json.loads(shown), json.loads((measured / "pixels.json").read_text("utf-8")))


def test_exported_pages_are_still_known_as_ours(site, measured):
    pages = measured / "pages"
    names = {file.name for file in pages.iterdir()}
    (pages / "mine.md").write_text("My own page.")
    site.opdocs("export", "frozen", "-c", measured, "-o", pages, "--exclude", "slow").passed()
    assert {file.name for file in pages.iterdir()} == names - {"frozen.slow.md"} | {"mine.md"}
    assert "slow" not in (pages / "index.md").read_text("utf-8")


@needs("torch")
def test_the_pyproject_still_passes_its_gate(site, measured):
    assert "0 findings, 1 in the baseline" in site.opdocs("check", measured).passed().err


@needs("torch")
@pytest.mark.parametrize("calls", ["a0f4f18/measured/pixels.calls", "0.2.0/pixels.calls"])
def test_recorded_calls_still_replay_where_that_is_safe(site, released, measured, calls):
    results = site.write("results.txt", "mine")
    text = (released / calls).read_text().replace("/tmp/pixels-results.txt", results.as_posix())
    (measured / "pixels.calls").write_text(text)
    shown = site.opdocs("show", "pixels", "-c", measured, "--format", "json").passed().out
    rows = {o["name"]: o["overloads"][0]["availability"] for o in json.loads(shown)["operators"]}
    assert rows["resize"]["cpu"]["call"] == "resize(image=T[1, 3, 5, 5], size=37, mode='bilinear')"
    assert "float32" in rows["look_up"]["cpu"]["supported"]
    assert rows["resize"]["npu"]["constraints"] == "size up to 4096"
    assert results.read_text() == "mine"
    assert "results.txt" not in shown


@pytest.mark.parametrize("baseline", ["a0f4f18/unreadable/known.txt", "0.2.0/known.txt"])
def test_source_lines_excuse_their_own_problems_and_no_others(site, released, unreadable, baseline):
    shutil.copy(released / baseline, unreadable / "copy.txt")
    (unreadable / "copy.txt").replace(unreadable / "known.txt")
    site.opdocs("check", unreadable).passed()
    file = unreadable / "src/ops.cpp"
    file.write_text("\n\n" + file.read_text().replace("register_more(m)", "register_others(m)"))
    findings = json.loads(site.opdocs("check", unreadable, "--format", "json").out)
    assert sorted(finding["subtype"] for finding in findings) == ["baseline", "source"]


def test_the_baseline_command_gives_old_lines_their_codes_in_place(site, released, unreadable):
    file = unreadable / "known.txt"
    file.write_text(re.sub(r"(source exported\S+)", r"\1 ?  # my remark", file.read_text()))
    site.opdocs("baseline", unreadable).passed()
    migrated = file.read_text()
    assert re.search(r"exported.py@bad-export\.\w{8} \?  # my remark\n", migrated)
    assert migrated.replace(" ?  # my remark", "") == (released / "0.2.0/known.txt").read_text()
