"""``opdocs init``: what it proposes has to work."""

import pytest

OPS = 'TORCH_LIBRARY(mylib, m) {\n// Blurs an image.\nm.def("blur(Tensor x) -> Tensor");\n}'


@pytest.fixture
def repository(site):
    site.write("../csrc/cpu/ops.cpp", OPS)
    return site


def test_for_sphinx(repository):
    repository.write("conf.py", "project = 'mine'")
    repository.page("index", ".. toctree::\n\n   operators")
    assert '"path": ["../csrc"]' in repository.opdocs("init").passed().out
    assert (repository.docs / "conf.py").read_text().strip() == "project = 'mine'"
    repository.opdocs("init", "--write").passed()
    repository.build().passed()
    assert "Blurs an image." in repository.text("operators")
    assert "Nothing to add" in repository.opdocs("init", "--write").passed().out


def test_it_names_the_package_that_only_wraps_the_operators(site):
    site.write("../csrc/ops.cpp", OPS.replace("// Blurs an image.", ""))
    site.write("../examples/demo.py", "torch.ops.mylib.blur(image)")
    site.write("../mylib/__init__.py", "from .blur import blur")
    site.write(
        "../mylib/blur.py",
        'def blur(x):\n    "Blurs an image."\n    return torch.ops.mylib.blur(x)',
    )
    (site.docs / "conf.py").unlink()
    assert 'path = ["csrc", "mylib"]' in site.opdocs("init", "--write").passed().out
    site.opdocs("check").passed()


def test_without_sphinx(repository):
    (repository.docs / "conf.py").unlink()
    (repository.root / "pyproject.toml").write_text('[project]\nname = "mine"')
    repository.opdocs("init", "--write").passed()
    repository.opdocs("check").passed()
    assert 'name = "mine"' in (repository.root / "pyproject.toml").read_text()


def test_without_operators(site):
    site.opdocs("init").refused("found no torch operator")


@pytest.mark.parametrize("conf", [None, "project = 'mine'"])
def test_a_folder_may_have_any_name_and_every_operator_may_be_private(site, conf):
    site.write('../kernels \U0001f680 "é"/ops.cpp', OPS.replace("blur", "_blur"))
    site.write("conf.py", conf) if conf else (site.docs / "conf.py").unlink()
    site.page("index", ".. toctree::\n\n   operators")
    site.opdocs("init", "--write").passed()
    site.opdocs("check", "docs" if conf else ".").passed()


@pytest.mark.parametrize("text", ["tool = { ruff = {} }\n", "[project\n"])
def test_a_pyproject_that_cannot_take_a_table_is_left_alone(repository, text):
    (repository.docs / "conf.py").unlink()
    file = repository.write("../pyproject.toml", text)
    repository.opdocs("init", "--write").refused("pyproject.toml", "nothing was written")
    assert file.read_text() == text


@pytest.mark.parametrize("existing", ["operators.md", "Operators.rst", "operators/index.rst"])
def test_the_page_gets_a_name_that_is_free(repository, existing):
    repository.write("conf.py", "project = 'mine'")
    mine = repository.write(existing, "My guide.")
    assert "operator-reference.rst" in repository.opdocs("init", "--write").passed().out
    assert mine.read_text() == "My guide."
    assert [file.name for file in repository.docs.glob("operator-*")] == ["operator-reference.rst"]
    assert not (repository.docs / "operators.rst").exists()
