"""Pages of the operators in data/tiny_aten, from its files alone and beside the installed torch."""

import shutil

from sites import DATA, dtype_marks, needs

TREE = DATA / "tiny_aten"


def test_a_site_of_the_tree_has_rows_for_both_devices_and_their_conditions(site):
    site.configure({"aten": {"kind": "source", "path": str(TREE), "check": "none"}})
    site.summary("aten::*")
    site.build().passed()
    marks = dict(dtype_marks(site.html("gen/aten.factor")))
    assert (marks["cpu"]["bfloat16"], marks["cuda"]["bfloat16"]) == ("no", "yes")
    text = site.text("gen/aten.factor")
    assert "cpu: Only if AT_BUILD_WITH_LAPACK()." in text
    assert "cuda: bfloat16 only if major compute capability >= 8." in text


@needs("torch")
def test_a_live_source_gets_the_cuda_row_and_warns_of_another_version(site):
    import torch

    tree = shutil.copytree(TREE, site.root / "tree")
    site.configure({"aten": {"kind": "torch", "path": str(tree), "check": "none"}})
    site.page("index", ".. autoop:: aten::add.Tensor")
    [warning] = site.build().warnings
    assert "the files in 'path' are those of 0.3.1" in warning
    marks = dict(dtype_marks(site.html()))
    assert marks["cpu"]["float32"] == marks["cuda"]["float32"] == "yes"
    assert "Measured" in site.text()

    (tree / "version.txt").write_text(torch.__version__.partition("+")[0] + "a0\n")
    warnings = site.build().warnings
    assert "aten::blur is defined here, but no import reached it" in warnings[0]
    assert "version" not in " ".join(warnings).replace(str(site.root), "")
