import json
import re

import pytest
from sites import DATA, ROOT, dtype_marks, rows

from sphinxext_opdocs.model import snapshot_format
from sphinxext_opdocs.support.errors import OpdocsError

FORMAT_1 = DATA / "format-1.json"  # Never regenerate this: it stands for the files that users keep.


def test_format_1_opens_whole(site):
    written = snapshot_format.to_text(snapshot_format.read(FORMAT_1))
    assert re.sub(r',\n *"software": ".*"', "", written) == FORMAT_1.read_text("utf-8")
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
    library = snapshot_format.read(write(tmp_path, good, bad))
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
        snapshot_format.read(tmp_path / "s.json")


@pytest.mark.parametrize(
    ("overload", "message"),
    [
        ({"name": 3}, "3 is no str at operator.overloads[0].name"),
        ({}, "a key is missing at operator.overloads[0].name"),
        ("f", '"f" is no dict'),
        ({"name": "", "tags": "core"}, '"core" is no list'),
        ({"name": "", "deprecated": "no"}, '"no" is no bool'),
        ({"name": "", "availability": []}, "[] is no dict"),
        ({"name": "", "availability": {"cpu": {"evidence": "heard"}}}, "not one of declared"),
        (
            {
                "name": "",
                "availability": {
                    "cpu": {"evidence": "stated", "supported": ["bool"], "unsupported": ["bool"]}
                },
            },
            "bool is both supported and unsupported on cpu",
        ),
    ],
)
def test_a_value_of_the_wrong_shape_is_named(tmp_path, overload, message):
    good = {"name": "a", "overloads": [{"name": ""}]}
    path = write(tmp_path, good, {"name": "b", "overloads": [overload]})
    [problem] = snapshot_format.read(path).problems
    assert message in problem.message


def test_facts_that_the_first_release_kept_in_words_become_fields():
    folder = ROOT / "tests/release/73b899e/project"
    kernels, graphs, legacy = (
        snapshot_format.read(folder / f"{name}.json").operators[-1].overloads
        for name in ("kernels", "graphs", "legacy")
    )
    assert kernels[0].availability[0].software == "torch 2.13.0+cpu"
    assert [argument.attribute for argument in graphs[0].arguments] == [False, False, True]
    assert [overload.availability[0].layout for overload in legacy] == ["", "sparse"]
