"""The gate on all public names of a module or class, and texts that must not pass it."""

import json

import pytest
from sites import needs

from sphinxext_opdocs.model import Prose
from sphinxext_opdocs.prose.prose_detection import is_prose

MODULE = '''
    import functools
    from os.path import join

    __all__ = ["Grid"]

    def outside_all(x, scale=2.0**16):
        """Scale it.

        Args:
            scale (float, *optional*, default=2.**16): The factor.
        """

    class Grid:
        @property
        def shape(self) -> tuple:
            """The size of each axis."""

        @shape.setter
        def shape(self, value): ...

        @functools.cached_property
        def total(self): ...

        limit = 3
'''


def shown(site, **source):
    site.configure({"my": {"kind": "python", **source}})
    operators = json.loads(site.opdocs("show", "my", "-c", site.docs, "--format", "json").out)[
        "operators"
    ]
    return {one["name"]: one for one in operators}


def test_a_public_callable_outside_all(site):
    site.write("my.py", MODULE)
    assert shown(site).keys() == {"Grid", "outside_all"}
    site.summary("my::outside_all", options=())
    assert "signature" not in site.opdocs("check", site.docs).out


@pytest.mark.parametrize("keys", [{}, {"path": ["my.py"]}])
def test_properties(site, keys):
    site.write("my.py", MODULE)
    found = shown(site, namespace="my.Grid", **keys)
    assert {name: one["overloads"][0]["signature"] for name, one in found.items()} == {
        "shape": "shape: tuple",
        "total": "total",
    }
    site.summary("my::*", options=())
    [warning] = site.build().warnings
    assert "my::total is undocumented" in warning and "The size of each axis." in site.text()


@needs("torch")
def test_torchs_later_signatures(site):
    site.configure(
        {
            "torch": {
                "kind": "python",
                "include": ["sum", "max", "addmm", "hamming_window", "unique"],
            }
        }
    )
    site.summary("torch::*", options=())
    assert site.opdocs("check", site.docs).passed().out == ""
    assert "sum(input, dim, keepdim=False" in site.opdocs("show", "torch::sum", "-c", site.docs).out


def test_a_python_entry_that_shows_none_of_the_prose(site):
    site.write(
        "ops.cpp",
        'TORCH_LIBRARY(my, m) {\n// Warm each cell.\nm.def("warm(Tensor x) -> Tensor");\n}',
    )
    site.configure({"my": {"kind": "cpp", "path": ["ops.cpp"]}})
    entry = ".. py:function:: torch.ops.my.warm(x)\n"
    site.page("index", entry)
    [warning] = site.build().warnings
    assert "index.rst:4" in warning and "does not show the operator's description" in warning
    site.page("index", f"{entry}\n   Heat it up.")
    site.build().passed()


@pytest.mark.parametrize(
    "text",
    [
        "Copyright (c) Acme, Inc. and affiliates.\nAll rights reserved.",
        'Licensed under the Apache License, Version 2.0 (the "License");\n\n    http://www.apache.org/licenses/LICENSE-2.0\n\nUnless required by applicable law, it is as is.',
        "This source code is licensed under the BSD-style license found in the LICENSE file.",
    ],
)
def test_a_licence_is_no_prose(text):
    assert not is_prose(Prose(text), "blur")
    assert is_prose(Prose(f"{text}\n\nSmooth the image."), "blur")


@pytest.mark.parametrize(
    ("remark", "status"), [("Needed for torch.compile.", 1), ("Smooth the image.", 0)]
)
def test_a_docstring_of_the_fake_kernel(site, remark, status):
    code = f'import torch\ntorch.library.define("my::blur", "(Tensor x) -> Tensor")\n@torch.library.register_fake("my::blur")\ndef _(x):\n    """{remark}"""\n'
    site.write("ops.py", code)
    site.configure({"my": {"kind": "source", "path": ["ops.py"]}})
    site.summary("my::*", options=())
    assert site.opdocs("check", site.docs).status == status
