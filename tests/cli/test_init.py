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
    repository.opdocs("init", "--write").refused("nothing was written")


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
    site.opdocs("init").refused("defines a torch operator")
