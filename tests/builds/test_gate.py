"""Each way in which pages and declarations part, and the baseline."""

import json
import random
import re
import shutil

import pytest
from sites import needs


def declare(site, *schemas, more="", extensions=(), **keys):
    site.declarations(*schemas)
    (site.docs / "about").mkdir(exist_ok=True)
    source = {"kind": "native_functions", "path": "ops.yaml", "descriptions": "about", **keys}
    site.configure({"ops": source}, more, extensions)


def found(run):
    return [
        (
            line.rpartition("[opdocs.")[2][:-1],
            re.search(r"\w+::[\w*.]*[\w*]", line.partition("WARNING")[2])[0],
        )
        for line in run.warnings
    ]


def test_unlisted_and_undocumented_are_two_questions(site):
    site.write("about/a.rst", "Described.")
    site.summary("b")
    for suppressed, expected in [
        ("unlisted", ("undocumented", "ops::b")),
        ("undocumented", ("unlisted", "ops::a")),
    ]:
        declare(site, "a", "b", more=f"suppress_warnings = ['opdocs.{suppressed}']")
        run = site.build()
        assert found(run) == [expected]
        assert "opdocs: 0 documented, 1 generated only, 1 absent, 0 in the baseline" in run.out
        assert site.opdocs("check", site.docs).out.splitlines() == run.warnings


def test_entries_by_autodoc_autosummary_and_hand_are_listed(site):
    site.write("mod.py", "".join(f"def {name}(x):\n    'Does it.'\n" for name in "abcd"))
    declare(site, *"abcd", python=["mod"], extensions=["sphinx.ext.autosummary"])
    site.page(
        "index",
        """
        .. autofunction:: mod.a

        .. autosummary::

           mod.b

        .. py:function:: mod.c(x)

           :param y: Long gone.

        .. A comment about .. autofunction:: mod.d
    """,
    )
    assert found(site.build()) == [("signature", "ops::c"), ("unlisted", "ops::d")]


def test_stale_names_and_their_suggestions(site):
    declare(
        site,
        "box_iou",
        "resample(Tensor image, int rate, str mode) -> Tensor",
        "_inner",
        "flip",
        check="none",
    )
    site.write("about/shrink.rst", "Shrinks.\n\n:param image: a\n:param rate: b\n:param mode: c")
    site.summary(
        "flip",
        "torch.ops.ops.box_overlap_iou",
        "zz*",
        "_inner",
        "flip.two",
        "nowhere::x",
        more=":op:`ops::tanh`",
    )
    messages = [line.partition("WARNING: ")[2] for line in site.build("-n").warnings]
    expected = [
        "ops::shrink .* Is it now ops::resample",
        "ops::box_overlap_iou .* Is it now ops::box_iou",
        r"ops::zz\* matches no operator",
        "ops::_inner .*'private'",
        "ops::flip.two .* one of: default",
        "nowhere::x is in no source",
        "ops::tanh does not exist, but this page names it. Rename",
    ]
    assert len(messages) == len(expected)
    assert all(
        re.match(pattern, message) for pattern, message in zip(expected, messages, strict=True)
    ), messages


def test_the_baseline(site):
    declare(site, "a", "b", "c", more="opdocs_baseline = 'known.txt'")
    site.summary("*")
    site.build().refused("known.txt", "opdocs baseline")
    file = site.docs / "known.txt"
    lines = [
        "# ours",
        "undocumented ops::c  # hard",
        "",
        "undocumented ops::gpu ?",
        "undocumented ops::a",
        "undocumented ops::b",
    ]
    file.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert "3 in the baseline" in site.build().passed().out

    declare(site, "a", "b", "c", "d", more="opdocs_baseline = 'known.txt'")
    site.write("about/a.rst", "Mended.")
    run = site.build()
    assert found(run) == [("undocumented", "ops::d"), ("baseline", "ops::a")]
    assert "known.txt:5" in run.warnings[1]
    site.opdocs("baseline", site.docs).passed()
    lines.remove("undocumented ops::a")
    assert file.read_bytes() == "\r\n".join(lines).encode("utf-8-sig")
    site.opdocs("baseline", site.docs, "--add").passed()
    assert file.read_bytes() == "\r\n".join([*lines, "undocumented ops::d", ""]).encode("utf-8-sig")
    site.build().passed()

    file.write_text("# fine\nundocumnted ops::a")
    site.opdocs("baseline", site.docs).refused("known.txt:2", "Did you mean 'undocumented'")


def test_check_ignores_other_warnings(site):
    declare(site, "a", more="print('noise')")
    site.summary("a", more="Broken *markup.")
    run = site.opdocs("check", site.docs, "--format", "json")
    [finding] = json.loads(run.out)
    assert (run.status, finding["subtype"], finding["address"], finding["line"]) == (
        1,
        "undocumented",
        "ops::a",
        1,
    )
    site.write("about/a.md", "Now described.")
    assert site.opdocs("check", site.docs).status == 0
    site.write("conf.py", "x = 1\n1 / 0")
    site.opdocs("check", site.docs).refused("conf.py:2", "ZeroDivisionError")
    site.write("conf.py", "")
    site.opdocs("check", site.docs).refused("not enabled")


def test_coverage_and_changes_on_a_page(site):
    site.write("old.yaml", "- func: a(Tensor x, int k=1) -> Tensor\n- func: gone() -> ()")
    site.write(
        "new.yaml",
        "- func: a(Tensor x, int k=2) -> Tensor\n- func: b(int n) -> ()\n- func: c() -> ()",
    )
    site.configure(
        {
            n: {"kind": "native_functions", "path": f"{n}.yaml", "check": "none"}
            for n in ("old", "new")
        }
    )
    site.summary(
        "new::b",
        more=".. autoop:: new::a\n\n   Does it.\n\n.. opcoverage::\n\n   new\n\n.. opchanges:: old new",
    )
    site.build("-n").passed()
    text = site.text()
    assert (
        "new: 1 of 3 documented, 1 generated only, 1 absent. Documented: a Generated only: b Absent: c"
        in text
    )
    assert "Added b, c Removed gone Changed a k: default 1 → 2" in text
    assert len(site.html().select(".op-coverage span")) == 3


def test_a_real_rename(site, shared):
    for name in "before", "after":
        flags = (
            "--kind",
            "native_functions",
            "--path",
            shared / f"corpus/rename/{name}.yaml",
            "--private",
        )
        site.opdocs("snapshot", "aten", *flags, "-o", f"{name}.json").passed()
    viewed = ["self: mutated → viewed"]
    assert json.loads(site.opdocs("diff", "before.json", "after.json", "--format", "json").out) == {
        "added": [],
        "removed": [],
        "changed": [],
        "renamed": [
            {"old_name": "set_names", "name": "view_names", "details": viewed, "breaking": viewed},
            {"old_name": "set_names_", "name": "names_", "details": [], "breaking": []},
        ],
        "breaking": ["set_names", "set_names_"],
    }
    site.page("index", ".. autoop:: set_names\n\n   One.\n\n.. autoop:: set_names_\n\n   Other.")
    site.configure({"aten": {"kind": "snapshot", "path": "../before.json", "check": "listed"}})
    site.build().passed()
    site.configure({"aten": {"kind": "snapshot", "path": "../after.json", "check": "listed"}})
    first, second = site.build().warnings
    assert "now aten::view_names?" in first and "now aten::names_?" in second


@needs("torch")
def test_all_of_aten_behind_a_baseline(site):
    site.write("more.py", "")
    site.configure(
        {"aten": {"kind": "torch", "probe": False, "import": ["more"]}},
        "opdocs_baseline = 'known.txt'",
    )
    site.summary("aten::*", options=(":summary-only:",))
    site.opdocs("baseline", site.docs).passed()
    known = (site.docs / "known.txt").read_text().splitlines()
    assert {
        "signature aten::argwhere",
        "signature aten::adjoint",
        "signature aten::to_dense",
    } <= set(known)
    site.build(builder="dummy").passed()
    site.write(
        "more.py",
        "import torch\nlib = torch.library.Library('aten', 'FRAGMENT')\nlib.define('brand_new(Tensor x) -> Tensor')",
    )
    assert found(site.build(builder="dummy")) == [("undocumented", "aten::brand_new")]


def random_page(rng, names):
    pieces = [
        f".. opsummary::\n   :toctree: gen\n\n   {rng.choice(names)}\n   {rng.choice(names)[0]}*",
        f".. opsummary::\n\n   {rng.choice(names)}",
        f".. autoop:: {rng.choice(names)}\n\n   Prose.\n\n   :param k: A number.",
        f".. py:function:: aten.{rng.choice(names)}(x)\n   :no-index:\n\n   By hand.",
        f":op:`{rng.choice(names)}`",
        ".. opcoverage::",
        ".. opmatrix::\n\n   *",
    ]
    return "\n\n".join(rng.sample(pieces, rng.randint(0, 3)))


@pytest.mark.parametrize("seed", range(2))
def test_incremental_builds_equal_clean_ones(site, seed):
    rng = random.Random(seed)
    names = ["add", "add_", "abs", "blur", "Blur", "crop"]
    clean = site.root / "clean"

    def edit(kind):
        if kind == "declarations":
            declare(
                site,
                *(
                    f"{n}(Tensor x{rng.choice(['', ', int k=1'])}) -> Tensor"
                    for n in rng.sample(names, 4)
                ),
            )
        elif kind == "description":
            file = site.docs / "about" / f"{rng.choice(names[:4])}.rst"
            file.unlink() if file.exists() else file.write_text(f"See :op:`{rng.choice(names)}`.")
        else:
            site.page(kind, random_page(rng, names))

    def bodies(out):
        pages = (path for path in out.rglob("*.html") if path.name != "search.html")
        return {
            p.relative_to(out): re.search(
                'role="main">(.*?)<div class="sphinxsidebar"', p.read_text(), re.DOTALL
            )[1]
            for p in pages
        }

    kinds = ["declarations", "description", "p1", "p2", "p3"]
    site.page("index", ".. toctree::\n   :glob:\n\n   p*")
    for kind in kinds:
        edit(kind)
    for _ in range(6):
        edit(rng.choice(kinds))
        shutil.rmtree(clean, ignore_errors=True)
        expected = site.build(out=clean).warnings
        assert site.build().warnings == expected
        assert bodies(site.out) == bodies(clean)
    assert expected
    assert site.build().warnings == expected
    for builder in "latex", "dummy":
        assert site.build("-j", "2", builder=builder, out=site.root / builder).warnings == expected
