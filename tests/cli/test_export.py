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
