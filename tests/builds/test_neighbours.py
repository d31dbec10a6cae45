"""Generated pages among other extensions and themes."""

import shutil
import subprocess

import pytest
from sites import rows

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def declare(site, *names, more="", extensions=()):
    site.declarations(*names)
    (site.docs / "about").mkdir(exist_ok=True)
    keys = {
        "kind": "native_functions",
        "path": "ops.yaml",
        "descriptions": "about",
        "check": "none",
    }
    site.configure({"ops": keys}, more, extensions)


@needs_dot
@pytest.mark.parametrize("position", [0, 99])
def test_a_project_with_everything_on(site, position):
    built_in = ("autodoc", "autosummary", "napoleon", "autosectionlabel", "viewcode", "graphviz")
    others = [f"sphinx.ext.{name}" for name in (*built_in, "intersphinx")]
    fillers = [f"filler{number}" for number in range(24)]  # enough to be read in parallel
    site.write(
        "kit.py",
        "def blur(x):\n    'Blur it.\\n\\nArgs:\\n    x: The image.'\n"
        "def crop(x):\n    'Crop it.'\n"
        + "".join(f"def {name}(x):\n    'As in [A]_.\\n\\n.. [A] A paper.'\n" for name in fillers),
    )
    site.declarations("blur", "crop", "turn", "warp", *fillers)
    site.write(
        "about/turn.md", "Turn it.\n\n```{dropdown} More\nSee [the guide](../guide.md).\n```"
    )
    site.write("about/warp.rst", "Warp it.\n\n.. graphviz::\n\n   digraph { a -> b }")
    site.configure(
        {
            "ops": {
                "kind": "native_functions",
                "path": "ops.yaml",
                "descriptions": "about",
                "python": "kit",
            }
        },
        f"extensions.insert({position}, extensions.pop(0))",
        [*others, "myst_parser", "sphinx_design"],
    )
    site.page("index", ".. toctree::\n   :glob:\n\n   api\n   guide\n   p*\n   gen/*")
    site.page(
        "api",
        ".. autosummary::\n   :toctree: auto\n\n   kit.crop\n\n"
        ".. opsummary::\n   :toctree: gen\n\n   ops::*",
    )
    site.write("guide.md", "# Guide\n\n## Blur\n\n{op}`ops::blur`, {ref}`blur` and {ref}`warp`.")
    for number in range(4):
        site.page(f"p{number}", "")

    site.build("-n", "-j", "2").passed()
    assert site.build("-n", "-j", "2").passed().read == set()
    assert len(site.generated()) == len(fillers) + 3
    links = [a["href"] for a in site.html("guide").select("[role=main] p a")]
    assert links == ["gen/ops.blur.html#op-ops.blur", "#blur", "gen/ops.warp.html#warp"]
    assert site.html("gen/ops.warp").select("img.graphviz")
    assert site.html("gen/ops.turn").select_one("details a")["href"] == "../guide.html"
    assert rows(site.html("gen/ops.blur"))[0][-1] == "The image."
    assert site.html().select('[role=main] a[href="gen/ops.warp.html"]')


@pytest.mark.parametrize("entry", ["gen/*", "gen/ops.b", "/gen/ops.b"])
def test_a_toctree_follows_generated_pages(site, entry):
    site.page("index", f".. toctree::\n   :glob:\n\n   api\n   {entry}")
    site.page("api", ".. opsummary::\n   :toctree: gen\n\n   ops::*")
    for names in ("ab", "abc", "b"):
        declare(site, *names)
        site.build().passed()
        listed = {a.text for a in site.html().select("[role=main] .toctree-l1 > a")} - {"api"}
        assert listed == set(names if "*" in entry else "b")
    declare(site, "a")
    assert len(site.build().warnings) == (0 if "*" in entry else 1)


def test_a_toctree_that_is_wrong_still_warns(site):
    declare(site, "a")
    site.summary("*", more=".. toctree::\n   :glob:\n\n   gen/ops.a\n   gen/ops.b\n   none/*")
    first, second = site.build().warnings
    assert "gen/ops.b" in first and "none/*" in second


def test_a_theme_links_to_no_missing_file_and_no_removed_page(site):
    theme = """
        html_theme = "furo"
        html_theme_options = dict(source_repository="https://github.com/a/b", source_branch="main")
    """
    declare(site, "a", "b", more=theme)
    site.summary("*", options=(":toctree: gen", ":sidebar:"), more=".. toctree::\n\n   last")
    site.page("last", "")
    site.build().passed()
    assert site.html().select('a[href*="github.com/a/b"]')
    assert not site.html("gen/ops.a").select('a[href*="github.com/a/b"], a[href*="_sources"]')
    declare(site, "a", more=theme)
    site.build().passed()
    assert not [page for page in site.out.rglob("*.html") if "ops.b.html" in page.read_text()]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_page_is_dated_by_its_description_or_its_summary(site):
    declare(site, "a", "b", extensions=["sphinx_last_updated_by_git"])
    site.summary("*")

    def commit(year):
        person = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for command in ["init"], ["add", "."], ["commit", "-m.", f"--date={year}-06-01T12:00:00"]:
            subprocess.run(
                ["git", *person, *command], cwd=site.docs, check=True, capture_output=True
            )

    commit(2020)
    site.write("about/a.rst", "Described later.")
    commit(2021)
    site.build().passed()
    dates = (site.html(f"gen/ops.{n}").select_one("meta[property$=modified_time]") for n in "ab")
    assert [date["content"][:4] for date in dates] == ["2021", "2020"]


@pytest.mark.parametrize("entry", ["", "- glob: gen/*", "- file: gen/ops.a"])
def test_an_external_toc(site, entry):
    declare(site, "a", extensions=["sphinx_external_toc"])
    site.write("_toc.yml", f"root: index\nentries:\n- file: api\n{entry}")
    site.page("index", "")
    site.page("api", ".. opsummary::\n   :toctree: gen\n\n   ops::*")
    for _ in range(2):
        site.build().passed()
    assert site.html("api").select_one("link[rel=next]")["href"] == "gen/ops.a.html"


def test_entries_of_a_fragment_land_on_the_page_that_includes_it(site):
    declare(site, "a", "b")
    site.write("_part.rst", ".. opsummary::\n\n   a\n\n.. autoop:: b")
    site.page("index", ".. include:: _part.rst")
    site.build().passed()
    assert site.html().find(id="op-ops.a") and site.html().find(id="op-ops.b")


def test_the_gate_with_a_separate_configuration_folder(site):
    site.declarations("a")
    site.configure({"ops": {"kind": "native_functions", "path": "ops.yaml"}})
    site.write("pages/index.rst", ".. only:: extra\n\n   .. autoop:: a\n\n      Does it.")
    pages = shutil.move(site.docs / "pages", site.root / "pages")
    site.opdocs("check", site.docs).refused("has no page 'index'", "-c ")
    assert site.opdocs("check", pages, "-c", site.docs).status == 1
    site.opdocs("check", pages, "-c", site.docs, "-t", "extra").passed()


def test_directives_and_python_entries_in_eval_rst_blocks(site):
    site.declarations("blur", "crop", "flip")
    for name in "blur", "crop":
        site.write(f"about/{name}.rst", f"Does |verb| as in [#]_.\n\n.. [#] The book of {name}.")
    site.write("about/flip.rst", "Flips an image.")
    site.configure(
        {"ops": {"kind": "native_functions", "path": "ops.yaml", "descriptions": "about"}},
        "rst_prolog = '.. |verb| replace:: its work'",
        ["myst_parser"],
    )
    blocks = [
        ".. autoop:: ops::blur",
        ".. autoop:: ops::crop",
        ".. opsummary::\n   :toctree: gen\n\n   ops::*",
        ".. py:function:: pad(x)\n\n   Pads an image.",
    ]
    site.write("index.md", "# Top\n\n" + "".join(f"```{{eval-rst}}\n{b}\n```\n\n" for b in blocks))
    site.build("-n").passed()
    page = site.html()
    notes = [page.find(id=link["href"][1:]).text for link in page.select("a.footnote-reference")]
    assert ["book of blur" in notes[0], "book of crop" in notes[1]] == [True, True]
    assert "Does its work as in" in site.text()
    assert site.generated() == ["ops.flip"]
