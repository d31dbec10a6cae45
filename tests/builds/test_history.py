"""What entries say of an operator's past, and of its deprecation."""

import json

import pytest
from sites import needs, text_of


def operator(name, default="1", supported=(), unsupported=(), **more):
    rows = {"cpu": {"evidence": "measured", "supported": supported, "unsupported": unsupported}}
    rows |= more.pop("rows", {})
    arguments = [{"name": "k", "type": "int", "default": default}]
    overload = {
        "name": "",
        "arguments": arguments,
        "availability": rows,
        **more.pop("overload", {}),
    }
    return {
        "name": name,
        "overloads": [overload],
        "prose": {"text": more.pop("text", f"It is {len(name)} letters of work.")},
    }


def release(site, file, *operators):
    site.write(file, json.dumps({"format": 1, "namespace": "my", "operators": operators}))


def test_entries_say_what_happened_in_which_release(site):
    cuda = {"cuda": {"evidence": "measured", "supported": ["float32"]}}
    release(
        site,
        "1.0.json",
        operator("old"),
        operator("blur", unsupported=["int8"]),
        operator("warp", text="Bends it."),
    )
    later_blur = operator("blur", "2", ["int8", "bool"], rows=cuda)
    release(
        site,
        "1.1.json",
        operator("old"),
        later_blur,
        operator("distort", text="Bends it."),
        operator("fresh"),
    )
    gone_stale = operator("fresh", overload={"deprecated": True})
    release(
        site,
        "now.json",
        operator("old"),
        later_blur,
        operator("distort", text="Bends it."),
        gone_stale,
        operator("newest"),
    )
    source = {
        "kind": "snapshot",
        "path": "now.json",
        "history": {"1.0": "1.0.json", "1.1": "1.1.json"},
    }
    site.configure({"my": {**source, "version": "1.2"}})
    site.summary("my::*")
    site.build().passed()
    assert not any(word in site.text("gen/my.old") for word in ("Added", "Changed", "since"))
    blur = site.text("gen/my.blur")
    assert "Changed in 1.1: k: default 1 → 2." in blur and "Added" not in blur
    assert "cpu: int8 since 1.1." in blur and "cuda: Supported since 1.1." in blur
    assert "Renamed in 1.1, from warp." in site.text("gen/my.distort")
    assert "Added in 1.1" in site.text("gen/my.fresh")
    assert "Deprecated since 1.2." in site.text("gen/my.fresh")
    assert "fresh Deprecated." in site.text()
    assert "Added in 1.2" in site.text("gen/my.newest")
    assert not site.build().passed().read

    site.configure({"my": source})
    release(site, "1.0.json", operator("old"), operator("fresh"))
    site.build().passed()
    assert "Added after 1.1" in site.text("gen/my.newest")
    assert "Added" not in site.text("gen/my.fresh")


@pytest.mark.parametrize(
    ("history", "words"),
    [
        ({"1.10": "a.json", "1.9": "a.json"}, "the oldest first"),
        ({"1.0": "absent.json"}, "absent.json"),
        ({"1.0": "other.json"}, "none of this source's operators"),
        (["a.json"], "'1.0': 'mylib-1.0.json'"),
    ],
)
def test_mistakes(site, history, words):
    release(site, "a.json", operator("blur"))
    release(site, "other.json", operator("unrelated"))
    site.configure({"my": {"kind": "snapshot", "path": "a.json", "history": history}})
    site.opdocs("show", "my", "-c", site.docs).refused(words)


PYTHON = '''
    import torch
    from typing_extensions import deprecated

    @torch.library.custom_op("my::by_directive", mutates_args=())
    def by_directive(x: torch.Tensor) -> torch.Tensor:
        """Copy it.

        .. deprecated:: 2.0
           Use something else.
        """
        return x.clone()

    @torch.library.custom_op("my::by_decorator", mutates_args=())
    @deprecated("Use <b>blur</b>.")
    def by_decorator(x: torch.Tensor) -> torch.Tensor:
        """Copy it."""
        return x.clone()

    @torch.library.custom_op("my::only_an_argument", mutates_args=())
    def only_an_argument(x: torch.Tensor) -> torch.Tensor:
        """Copy it.

        Args:
            x: The input.

                .. deprecated:: 2.0
        """
        return x.clone()
'''


@pytest.mark.parametrize(
    "source",
    [
        {"kind": "source", "path": ["my.py"]},
        {"kind": "python", "path": ["my.py"]},
        pytest.param({"kind": "torch", "probe": False}, marks=needs("torch")),
    ],
)
def test_deprecation_in_python(site, source):
    site.write("my.py", PYTHON)
    site.configure({"my": source})
    site.summary("my::*")
    site.build().passed()
    cells = [text_of(row.select("td")[1]) for row in site.html().select(".op-summary tbody tr")]
    assert cells == ["Deprecated. Copy it.", "Deprecated. Copy it.", "Copy it."]
    assert "Deprecated: Use <b>blur</b>. Copy it." in site.text("gen/my.by_decorator")
    assert site.text("gen/my.by_directive").count("Deprecated") == 1


def test_deprecation_in_doxygen_reaches_the_diff(site):
    for name, more in ("old", ""), ("new", "/// @deprecated Use crop."):
        site.write(
            "ops.cpp",
            f'TORCH_LIBRARY(my, m) {{\n/// Cut it.\n{more or "///"}\nm.def("cut(Tensor x) -> Tensor");\n}}',
        )
        site.opdocs(
            "snapshot", "my", "--kind", "cpp", "--path", "docs/ops.cpp", "-o", f"{name}.json"
        ).passed()
    assert "- cut\n  - deprecated" in site.opdocs("diff", "old.json", "new.json").out
