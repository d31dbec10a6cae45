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


def test_a_public_callable_outside_all_is_listed(site):
    (site.root / "mod.py").write_text(MODULE + "__all__ = ['bare', 'LIMIT']")
    assert list(names(site, "mod")) == ["Thing", "bare", "documented", "half"]


@needs("torch")
def test_built_ins(site):
    functions, methods = names(site, "torch"), names(site, "torch.Tensor")
    assert (
        functions["add"]["overloads"][0]["signature"]
        == "add(input, other, *, alpha=1, out=None) -> Tensor"
    )
    assert not {"nn", "pi", "float32"} & functions.keys()
    assert "prose" in methods["add_"] and "prose" in methods["shape"]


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


SIGNATURES = """
import functools, typing
EPS, MISSING = 1e-5, object()
def hiding(function):
    def wrapper(*args, **kwargs): return function(*args, **kwargs)
    return wrapper
class Compiled:
    "A compiler's object."
    def __init__(self, function): self.fn = function
    def __call__(self, *args, **kwargs): ...

def plain(
    x, y: "list[int]" = [1,
       2], /,  # a comment
    eps=EPS, *, mode="a,  b", fill=MISSING,
) -> int:
    "Does it."
@hiding
def hidden(x, k=0x10):
    "Is hidden."
@functools.lru_cache
def cached(x, k=1e-3): ...
@Compiled
def compiled(x, k=2):
    "Is compiled."
@typing.overload
def several(x: int) -> int: ...
@typing.overload
def several(x: str, k: int = ...) -> str: ...
def several(x, k=0): ...
def min(a): "The least."
def min_(a): "Builds an expression."
def add(a): "Adds."
def add_(a): "In-place version of add."
class Base:
    def __init__(self, size=1e3): ...
    def blend(self, other):
        "Mixes them."
class Fast(Base):
    def blend(self, other, /): ...
"""


def test_signatures_are_as_their_author_wrote_them(site):
    (site.root / "mod.py").write_text(SIGNATURES)
    found = names(site, "mod")
    signatures = [o["signature"] for operator in found.values() for o in operator["overloads"]]
    assert {
        'plain(x, y: "list[int]" = [1, 2], /, eps=EPS, *, mode="a,  b", fill=MISSING) -> int',
        "hidden(x, k=0x10)",
        "cached(x, k=1e-3)",
        "compiled(x, k=2)",
        "several(x: int) -> int",
        "several(x: str, k: int = ...) -> str",
        "Fast(size=1e3)",
    } <= set(signatures)
    defaults = [a["default"] for a in found["plain"]["overloads"][0]["arguments"]]
    assert (defaults[2], defaults[4]) == ("1e-05", "MISSING")
    assert [found[n]["prose"]["text"] for n in ("hidden", "compiled")] == [
        "Is hidden.",
        "Is compiled.",
    ]
    blend = names(site, "mod.Fast")["blend"]
    assert (blend["overloads"][0]["signature"], blend["prose"]["text"]) == (
        "blend(other, /)",
        "Mixes them.",
    )


def test_only_an_in_place_twin_is_folded(site):
    site.write("mod.py", SIGNATURES)
    site.configure({"mod": {"kind": "python", "include": ["min*", "add*"]}})
    site.summary("mod::*")
    site.build().passed()
    assert site.generated() == ["mod.add", "mod.min", "mod.min_"]


def test_a_key_that_would_be_ignored_is_refused(site):
    site.opdocs("show", "json", "--kind", "python", "--library", "a.so").refused("'libraries'")


@needs("torch")
def test_what_torch_has_compiled(site):
    functions = (
        f"@{compiler}\ndef f{number}(x: torch.Tensor, k: float = 1e-3):\n    'Does it.'\n    return x\n"
        for number, compiler in enumerate(["torch.jit.script", "torch.no_grad()"])
    )
    (site.root / "mod.py").write_text("import torch\n" + "".join(functions))
    assert [
        (op["overloads"][0]["signature"], op["prose"]["text"]) for op in names(site, "mod").values()
    ] == [(f"f{n}(x: torch.Tensor, k: float = 1e-3)", "Does it.") for n in (0, 1)]
