import json

from sites import needs, rows

MODULE = '''
import functools, os
from os.path import join
from typing import Optional
LIMIT = 3
def documented(x: int, *rest, flag=False) -> int:
    """Does it.

    Args:
        flag (bool, optional): Whether to.
    """
def bare(x): ...
half = functools.partial(bare, 1)
class Thing(dict):
    """A thing."""
    def method(self, k=2):
        """Does its part."""
'''


def names(site, *arguments):
    run = site.opdocs("show", *arguments, "--kind", "python", "--format", "json").passed()
    return {operator["name"]: operator for operator in json.loads(run.out)["operators"]}


def test_a_module(site):
    site.write("mod.py", MODULE)
    site.configure(
        {"mod": {"kind": "python"}, "thing": {"kind": "python", "namespace": "mod.Thing"}}
    )
    site.summary("mod::*", "thing::*")
    run = site.build()
    assert [warning.split("WARNING: ")[1].split()[0] for warning in run.warnings] == [
        "mod::half",
        "mod::bare",
    ]
    assert site.generated() == [
        "mod.Thing-1",
        "mod.bare",
        "mod.documented",
        "mod.half",
        "thing.method",
    ]
    assert rows(site.html("gen/mod.documented")) == [
        ["x", "int", "required", ""],
        ["*rest", "", "optional", ""],
        ["flag keyword-only", "bool", "False", "Whether to."],
    ]
    assert rows(site.html("gen/thing.method")) == [["k", "2"]]


def test_all_is_honoured(site):
    (site.root / "mod.py").write_text(MODULE + "__all__ = ['bare', 'LIMIT']")
    assert list(names(site, "mod")) == ["bare"]


@needs("torch")
def test_built_ins(site):
    functions, methods = names(site, "torch"), names(site, "torch.Tensor")
    assert (
        functions["add"]["overloads"][0]["signature"]
        == "add(input, other, *, alpha=1, out=None) -> Tensor"
    )
    assert not {"nn", "pi", "float32"} & functions.keys()
    assert "prose" in methods["add_"] and "shape" not in methods


@needs("torch")
def test_torchs_modules_build(site):
    site.configure(
        {
            name: {"kind": "python", "check": "none"}
            for name in ("torch", "torch.Tensor", "torch.nn")
        }
    )
    site.summary("*")
    site.build("-n", builder="dummy").passed()
