"""Follow docs/recipes/older-sphinx.md, in an environment whose Sphinx is too old for us."""

import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RECIPE = ROOT / "docs/recipes/older-sphinx.md"
LIBRARY = """
import torch

@torch.library.custom_op("fastops::halve_", mutates_args=["x"])
def halve_(x: torch.Tensor) -> None:
    "Store :math:`x / 2` in ``x``, for $1 or $2 <each>. See :op:`fastops::normalise`."
"""


def block(language: str) -> str:
    """The recipe's one code block in this language."""
    [code] = re.findall(rf"^```{language}\n(.*?)^```", RECIPE.read_text("utf-8"), re.S | re.M)
    return code


def write_project(folder: Path) -> None:
    shutil.copytree(ROOT / "docs/examples/csrc", folder / "csrc")
    files = {
        "fastops/ops.py": LIBRARY,
        "pyproject.toml": block("toml"),
        "docs/conf.py": "extensions = []\n" + block("python"),
        "docs/index.rst": "Top\n===\n\n" + block("rst"),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def check_pages(pages: Path) -> None:
    html = {page.stem: page.read_text("utf-8") for page in pages.glob("*.html")}
    assert "Scale each row to unit length." in html["index"]
    assert re.search(r"<td>.*The least length to divide by", html["fastops.normalise"])
    assert "float16" in html["fastops.normalise"]
    assert r"\(x / 2\)" in html["fastops.halve_"]
    assert "for $1 or $2 &lt;each&gt;" in html["fastops.halve_"]
    assert re.search(r'See <a [^>]*href="fastops.normalise.html"', html["fastops.halve_"])


def main() -> None:
    commands = block("sh").replace("./sphinxext-opdocs", shlex.quote(str(ROOT)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder)
        subprocess.run(["sh", "-ec", commands], check=True, cwd=folder, stdout=subprocess.DEVNULL)
        check_pages(folder / "docs/_build/ops")
    print("works:", RECIPE.name)


if __name__ == "__main__":
    main()
