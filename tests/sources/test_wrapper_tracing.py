"""A function is a wrapper if its code calls the operator, and its texts follow what it passes."""

import json

import pytest
from sites import needs, rows

pytestmark = needs("torch")

LIBRARY = '''
    import functools
    for name in "swapped numbered tabled helped derived applied hidden kernel other pure".split():
        lib.define(f"{name}(Tensor x, Tensor y, int mode=0) -> Tensor")
    ops = torch.ops.mylib
    MODES = {"box": 0, "tent": 1}

    def swapped(x, y):
        """Swaps.

        Args:
            x: The first.
            y: The second.
        """
        return ops.swapped(y.contiguous(), x)

    def numbered(x, y, mode="tent"):
        """Numbers.

        Args:
            mode: "box" or "tent". Default: "tent"
        """
        if mode == "box":
            number = 0
        elif mode == "tent":
            number = 1
        return ops.numbered.default(x, y, number)

    def tabled(x, y, kind="box"):
        return torch.ops.mylib.tabled(x, y, mode=MODES[kind])

    def _call(first, second):
        return ops.helped(second, first)

    def helped(left, right):
        return _call(left, second=right)

    def derived(x, y, mode):
        """Derives.

        Args:
            mode: Counted from one.
        """
        return ops.derived(x, y, mode - 1)

    class Applied(torch.autograd.Function):
        @staticmethod
        def forward(ctx, a, b):
            return ops.applied(a, b)

    def applied(left, right):
        return Applied.apply(left, right)

    def hidden(x, y):
        return getattr(ops, "hidden")(x, y)

    def kernel(x, y, mode=0):
        return x + y

    lib.impl("kernel", kernel, "CPU")

    def other(x, y):
        """Is about another operator."""
        return ops.swapped(x, y)

    def pure(x, y):
        """Is about something else."""
        return torch.cat([x, y]).sum()
'''


def wrappers_in(site, *arguments):
    shown = site.opdocs("show", *arguments, "--format", "json").passed()
    return {
        wrapper["name"]: {
            one["argument"]: one.get("parameter") for one in wrapper.get("passings", [])
        }
        for operator in json.loads(shown.out)["operators"]
        for wrapper in operator["wrappers"]
        if not wrapper["name"].startswith("torch.ops.")
    }


def test_wrappers_are_found_by_what_they_call(site):
    site.library(LIBRARY, python=["mylib"], check="none")
    assert wrappers_in(site, "mylib", "-c", site.docs) == {
        "mylib.swapped": {"x": "y", "y": "x"},
        "mylib.numbered": {"x": "x", "y": "y", "mode": "mode"},
        "mylib.tabled": {"x": "x", "y": "y", "mode": "kind"},
        "mylib.helped": {"x": "right", "y": "left"},
        "mylib.derived": {"x": "x", "y": "y", "mode": None},
        "mylib.applied": {"x": "left", "y": "right"},
        "mylib.hidden": {},
        "mylib.kernel": {},
    }


def test_texts_go_where_the_parameters_go(site):
    site.library(LIBRARY, python=["mylib"], wrappers={"pure": "mylib.pure"}, check="none")
    site.summary("mylib::*")
    site.build().passed()

    def texts(name):
        return {row[0]: "".join(row[3:]) for row in rows(site.html(f"gen/mylib.{name}"))}

    assert texts("swapped")["x"] == "As y in mylib.swapped: The second."
    assert texts("derived")["mode"] == ""
    assert texts("tabled")["mode"] == "0 for box, 1 for tent."
    assert texts("numbered")["mode"] == "0 for box, 1 for tent. See mode in mylib.numbered, below."
    assert "mylib.numbered(x, y, mode='tent')" in site.text("gen/mylib.numbered")
    assert "another operator" not in site.text("gen/mylib.other")
    assert "Is about something else." in site.text("gen/mylib.pure")


@pytest.mark.parametrize("builder", ["html", "text", "latex"])
def test_atens_borrowed_texts(site, builder):
    site.configure({"aten": {"kind": "torch", "probe": False, "check": "none"}})
    names = "embedding_bag mse_loss mse_loss_backward index index_copy index_copy_ linalg_norm"
    site.summary(*(f"aten::{name}" for name in names.split()), "aten::scaled_dot_product_attention")
    site.build("-n", builder=builder).passed()
    if builder != "html":
        return

    def texts(name):
        table = site.html(f"gen/aten.{name}").select_one("table.op-arguments")
        return {row[0].split()[0]: "".join(row[3:]) for row in rows(table.parent)}

    assert texts("embedding_bag")["mode"].startswith("0 for sum, 1 for mean, 2 for max.")
    assert texts("mse_loss")["reduction"].startswith("0 for none, 1 for mean, 2 for sum. See")
    assert texts("mse_loss_backward")["reduction"] == "0 for none, 1 for mean, 2 for sum."
    assert texts("index_copy")["self"] == ""
    assert "values to copy" in texts("index_copy")["source"]
    assert "torch.Tensor.index" not in site.text("gen/aten.index")

    attention = site.html("gen/aten.scaled_dot_product_attention")
    assert "FlashAttention" in attention.select_one("pre.op-remainder").extract().get_text()
    for words in ("is abridged from", "Source sequence length", "number_of_heads_key =="):
        assert words in attention.get_text()
    norms = site.html("gen/aten.linalg_norm").select("table:not(.op-table):not(.op-dtypes)")
    assert "nuclear norm" in norms[0].get_text()
