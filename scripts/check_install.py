"""Install a wheel, an sdist and a git URL outside the checkout, and build a site with each."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SITE = {
    "conf.py": "extensions = ['sphinxext_opdocs']\n"
    "opdocs_sources = {'ops': {'kind': 'native_functions', 'path': 'ops.yaml'}}\n",
    "ops.yaml": "- func: blur(Tensor self, int radius=1) -> Tensor\n",
    "index.rst": "Ops\n===\n\n.. autoop:: blur\n\n   Blurs.\n\n.. opmatrix::\n\n   *\n",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(*command: str | Path) -> None:
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)

        run(sys.executable, "-m", "build", "--outdir", folder / "dist", ROOT)
        venv.create(folder / "env", with_pip=True)
        programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
        (folder / "docs").mkdir()
        for file, text in SITE.items():
            (folder / "docs" / file).write_text(text)
        packages = [*map(str, (folder / "dist").iterdir()), f"git+{ROOT.as_uri()}"]
        for number, package in enumerate(packages):
            out = folder / f"out{number}"
            run(programs / "pip", "install", package)
            run(programs / "sphinx-build", "-W", "docs", out)
            run(programs / "opdocs", "check", "docs")
            assert "radius" in (out / "index.html").read_text("utf-8")
            assert (out / "_static/opdocs.css").exists() and (out / "_static/opdocs.js").exists()
            assert list((folder / "env").rglob("sphinxext_opdocs/py.typed"))
            run(programs / "pip", "uninstall", "--yes", "sphinxext-opdocs")
            print("works:", package.rpartition("/")[2] if number < 2 else "a git URL")


if __name__ == "__main__":
    main()
