import json

import pytest
from markdown_it import MarkdownIt
from sites import DATA, dtype_marks, rows

from sphinxext_opdocs import snapshots
from sphinxext_opdocs.errors import OpdocsError

FORMAT_1 = DATA / "format-1.json"  # Never regenerate this: it stands for the files that users keep.


def test_format_1_opens_whole(site):
    assert snapshots.to_text(snapshots.read(FORMAT_1)) == FORMAT_1.read_text("utf-8")
    site.configure({"old": {"kind": "snapshot", "path": str(FORMAT_1), "check": "none"}})
    site.summary("old::*")
    site.build().passed()
    page = site.html("gen/old.adjust_gamma")
    assert rows(page)[1] == ["gamma", "float", "2.2", "The exponent."]
    assert dtype_marks(page)[0][1]["bfloat16"] == "yes"


def write(tmp_path, *operators, **top):
    path = tmp_path / "s.json"
    lines = ",\n".join(map(json.dumps, operators))
    head = json.dumps({"format": 1, "namespace": "n", **top})[:-1]
    path.write_text(f'{head}, "operators": [\n{lines}]}}')
    return path


def test_only_the_fixed_keys_are_needed_and_a_bad_operator_costs_itself(tmp_path):
    good = {
        "name": "a",
        "new": 1,
        "overloads": [{"name": "", "arguments": [{"name": "k", "type": "int", "default": "1"}]}],
    }
    bad = {"name": "b", "overloads": [{"name": "", "autograd": "perhaps"}]}
    library = snapshots.read(write(tmp_path, good, bad))
    assert [o.signature for op in library.operators for o in op.overloads] == ["a(int k=1)"]
    [problem] = library.problems
    assert problem.location.line == 3 and "perhaps" in problem.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2}', "upgrade"),
        ('{"format": 1,\n"operators": [', "s.json:2: this is not JSON"),
        ("[]", "not a snapshot"),
        ('{"format": 1, "namespace": "n", "operators": []}', "no operator"),
        pytest.param("[" * 5000, "limit of 100", id="deep"),
    ],
)
def test_refusals(tmp_path, text, message):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(OpdocsError, match=message):
        snapshots.read(tmp_path / "s.json")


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
