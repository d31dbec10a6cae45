"""Run tox with the given arguments, installing it into ``.venv-tox`` first if need be."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    home = ROOT / ".venv-tox"
    programs = home / ("Scripts" if os.name == "nt" else "bin")
    python = str(programs / "python")
    if not any(programs.glob("tox*")):
        venv.create(home, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "tox>=4"], check=True)
    return subprocess.run([python, "-m", "tox", *sys.argv[1:]], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
