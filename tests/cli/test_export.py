"""A project without Sphinx: ``pyproject.toml``, ``opdocs export`` and MkDocs."""

import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from sites import needs

OPS = """
import torch

@torch.library.custom_op("mylib::Blur", mutates_args=())
def blur(x: torch.Tensor) -> torch.Tensor:
    \'''Blurs if a < b & <i> costs $5, unlike :op:`mylib::sharpen` or ``a | b``.

    - Outer, see `the notes <notes.md>`_

      - Inner::

          code()
    \'''

torch.library.define("mylib::sharpen", "(Tensor x) -> Tensor")
""".replace("\\", "")
SETTINGS = '[tool.opdocs]\nbaseline = "gaps.txt"\n[tool.opdocs.sources.mylib]\nkind = "source"\npath = ["ops.py"]\n'
EXPORT = "export", "mylib", "-o", "docs/ops"


@pytest.fixture
def project(site):
    (site.root / "ops.py").write_text(OPS)
    (site.root / "pyproject.toml").write_text(SETTINGS)
    return site


@needs("mkdocs")
def test_mkdocs_shows_the_authors_text_and_every_link_works(project):
    project.opdocs(*EXPORT).passed()
    (project.root / "mkdocs.yml").write_text("site_name: x")
    subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--strict", "-q"], cwd=project.root, check=True
    )
    index, blur = (
        BeautifulSoup(
            (project.root / "site/ops" / name / "index.html").read_text(), "html.parser"
        ).find(role="main")
        for name in ("", "mylib.Blur-1")
    )
    assert "Blurs if a < b & <i> costs $5, unlike mylib::sharpen or a | b." in index.text
    assert [link["href"] for link in index.select("td:first-child a")] == [
        "mylib.Blur-1/",
        "mylib.sharpen/",
    ]
    assert blur.select_one("p a")["href"] == "../mylib.sharpen/"
    assert blur.select_one("li li pre").text.strip() == "code()"


FORMULAS = r'''
import torch

@torch.library.custom_op("mylib::clip", mutates_args=())
def clip(x: torch.Tensor) -> torch.Tensor:
    r"""Zero where :math:`x<a` holds, and :math:`\|u*v*w\|` where :math:`x>b` does.

    .. note:: See `this <javascript:f()>`_.

    .. deprecated:: 2.1 Use :math:`<img src=x onerror=f()>`.
    """
'''


@needs("mkdocs")
@pytest.mark.parametrize(("extensions", "formulas"), [("[]", 0), ("[pymdownx.arithmatex]", 4)])
def test_mkdocs_keeps_formulas_and_notes_whole(project, extensions, formulas):
    (project.root / "ops.py").write_text(FORMULAS)
    project.opdocs(*EXPORT).passed()
    (project.root / "mkdocs.yml").write_text(f"site_name: x\nmarkdown_extensions: {extensions}")
    project.run("mkdocs", "build", "--strict", "-q").passed()
    html = (project.root / "site/ops/mylib.clip/index.html").read_text()
    page = BeautifulSoup(html, "html.parser").find(role="main")
    assert "holds, and" in page.text and r"\Vert u * v * w\Vert" in str(page)
    assert len(page.select(".arithmatex")) == formulas
    titles = [note.strong.text for note in page.select("blockquote")]
    assert titles == ["Note", "Deprecated since version 2.1"]
    assert not page.select("img, em, blockquote a")


def test_a_page_of_an_earlier_release_is_replaced(project):
    signature = (
        "<!-- mylib.sharpen.md is written by `opdocs export mylib`. Edits here are lost. -->"
    )
    page = project.write("ops/mylib.sharpen.md", f"# Earlier\n\n{signature}\n")
    project.opdocs(*EXPORT).passed()
    assert page.read_text().startswith(f"# mylib::sharpen\n\n{signature}\n")


def test_only_its_own_files_are_replaced_or_removed(project):
    folder = project.docs / "ops"
    assert project.opdocs(*EXPORT, "--check").status == 1
    project.opdocs(*EXPORT).passed()
    project.opdocs(*EXPORT, "--check").passed()
    (folder / "copy.md").write_text((folder / "mylib.sharpen.md").read_text())
    (project.root / "ops.py").write_text(
        OPS.replace('define("mylib::sharpen', 'define("mylib::edge')
    )
    run = project.opdocs(*EXPORT, "--check")
    assert run.status == 1
    assert "mylib.sharpen.md is out of date" in run.err
    project.opdocs(*EXPORT).passed()
    assert {file.stem for file in folder.iterdir()} == {
        "copy",
        "index",
        "mylib.Blur-1",
        "mylib.edge",
    }
    (folder / "index.md").write_text("Mine")
    assert project.opdocs(*EXPORT).status == 2
    assert (folder / "index.md").read_text() == "Mine"


def test_the_gate_needs_nothing_but_the_toml_file(project):
    assert "pyproject.toml:2" in project.opdocs("check").err
    project.opdocs("baseline", "pyproject.toml").passed()
    assert "mylib::sharpen" in (project.root / "gaps.txt").read_text()
    project.opdocs("check").passed()
    (project.root / "ops.py").write_text(OPS + 'torch.library.define("mylib::new", "() -> ()")')
    run = project.opdocs("check", ".")
    assert run.status == 1
    assert "mylib::new is undocumented" in run.out


@pytest.mark.parametrize(
    ("old", "new", "line"), [("kind", "knd", 4), ("baseline", "base", 2), ('"source"', "source", 4)]
)
def test_a_mistake_names_its_line(project, old, new, line):
    (project.root / "pyproject.toml").write_text(SETTINGS.replace(old, new))
    run = project.opdocs("check")
    assert run.status == 2
    assert f"pyproject.toml:{line}: " in run.err
