import json
import os

import pytest
from markdown_it import MarkdownIt
from sites import DATA

FORMAT_1 = DATA / "format-1.json"


def test_another_file_is_never_overwritten(site):
    mine = site.write("notes.json", '{"mine": true}')
    site.opdocs("snapshot", "s", "--path", FORMAT_1, "-o", mine).refused("not a snapshot")
    assert mine.read_text() == '{"mine": true}'


def test_show_in_each_format(site):
    shown = {
        style: site.opdocs("show", "s::adjust*", "--path", FORMAT_1, "--format", style).passed().out
        for style in ("text", "markdown", "rst", "json")
    }
    assert "image must have a floating-point dtype" in shown["text"]
    assert "<td><code>2.2</code></td>" in MarkdownIt("js-default").render(shown["markdown"])
    assert [operator["name"] for operator in json.loads(shown["json"])["operators"]] == [
        "adjust_gamma"
    ]
    site.write("index.rst", shown["rst"].replace(":op:", ""))
    site.write("conf.py", "")
    site.build().passed()
    assert "The exponent." in site.text()
    site.opdocs("show", "s::nothing", "--path", FORMAT_1).refused("matches no operator")


def test_the_command_starts_on_its_own(site):
    out, err = site.start("sphinxext_opdocs", "show", "--help").communicate()
    assert "--runtime {onnxruntime}" in out and "--check" not in out and not err
    assert "abridges" in out and ".md#" not in out


def test_diff_lists_what_changed(site):
    for name, schemas in ("old", ["a(int k=1) -> ()", "gone"]), ("new", ["a(int k=2) -> ()"]):
        site.declarations(*schemas)
        source = ("ops", "--kind", "native_functions", "--path", "docs/ops.yaml")
        site.opdocs("snapshot", *source, "-o", f"{name}.json").passed()
    assert site.opdocs("diff", "old.json", "new.json", "--format", "markdown").passed().out == (
        "Breaking for callers of `a`, `gone`.\n\n"
        "## Removed\n\n- `gone`\n\n"
        "## Changed\n\n- `a`\n  - k: default 1 → 2 (breaking)\n"
    )


@pytest.mark.parametrize(
    "content",
    ['Notes: {"format": 1, "operators": []}', '{"format": 1, "operators": ["+", "-"]}', None],
)
def test_only_a_snapshot_is_overwritten(site, content):
    target = site.root / "kept"
    os.mkfifo(target) if content is None else target.write_text(content)
    site.opdocs("snapshot", "json", "--kind", "python", "-o", target).refused("kept")
    assert target.is_fifo() if content is None else target.read_text() == content


def test_a_snapshot_that_only_lacks_later_keys_is_up_to_date(site):
    (site.root / "kit.py").write_text("def f(x, /): 'Does it.'")
    command = ("snapshot", "kit", "--kind", "python", "-o", "kit.json")
    site.opdocs(*command).passed()
    file = site.root / "kit.json"
    assert "positional_only" in file.read_text()
    file.write_text(file.read_text().replace(', "positional_only": true', ""))
    site.opdocs(*command, "--check").passed()
    file.write_text(file.read_text().replace("Does", "Did"))
    assert site.opdocs(*command, "--check").status == 1


@pytest.mark.parametrize(
    ("command", "status"), [(["check"], 1), (["show", "ops"], 0), (["show", "absent"], 2)]
)
def test_the_exit_status_is_the_same_when_nobody_reads_the_output(site, command, status):
    site.declarations(*(f"gap{number}" for number in range(200)))
    settings = '[tool.opdocs.sources.ops]\nkind = "native_functions"\npath = "docs/ops.yaml"'
    site.write("../pyproject.toml", settings)
    process = site.start("sphinxext_opdocs", *command)
    process.stdout.close()
    process.stderr.close()
    assert process.wait() == status
