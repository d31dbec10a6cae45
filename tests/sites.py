"""Throw-away Sphinx projects, built by the real command in a process of its own."""

import functools
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"


PLAIN_OUTPUT = {"NO_COLOR": "1", "PYTHONUTF8": "1"}


@functools.cache
def launcher():
    command = [sys.executable, ROOT / "tests/launcher.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | PLAIN_OUTPUT, text=True, bufsize=1, **pipes)


def needs(package):
    absent = importlib.util.find_spec(package) is None
    return pytest.mark.skipif(absent, reason=f"{package} is not installed")


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def warnings(self):
        return [line for line in self.err.splitlines() if re.search("WARNING|ERROR|CRIT", line)]

    @property
    def read(self):
        """The pages that were read, in either reading."""
        return set(re.findall(r"reading [\w ]+\.\.\. \[ *\d+%\] (\S+)", self.out))

    def passed(self):
        assert (self.status, self.warnings) == (0, []), self.err
        return self

    def refused(self, *phrases):
        """One message, which has each phrase, and no traceback."""
        assert self.status == 2, self.err
        assert "Traceback" not in self.err + self.out
        assert len(self.err.strip().splitlines()) == 1, self.err
        for phrase in phrases:
            assert phrase in self.err
        return self


class Site:
    def __init__(self, root):
        self.root = root
        self.docs = root / "docs"
        self.out = root / "out"
        self.docs.mkdir(parents=True)
        self.environment = {"OPDOCS_CACHE_DIR": "", "XDG_CACHE_HOME": str(root / "cache")}
        self.configure(None)

    def write(self, name, text):
        path = self.docs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def configure(self, sources, more="", extensions=()):
        lines = [
            "import os, sys",
            "sys.path.insert(0, os.path.dirname(__file__))",
            f"extensions = {['sphinxext_opdocs', *extensions]}",
            f"opdocs_sources = {sources!r}" if sources else "",
            textwrap.dedent(more),
        ]
        self.write("conf.py", "\n".join(lines))

    def page(self, name, text):
        self.write(f"{name}.rst", f"{name}\n{'=' * len(name)}\n\n{textwrap.dedent(text)}")

    def summary(self, *lines, options=(":toctree: gen",), more=""):
        body = "".join(f"   {line}\n" for line in (*options, "", *lines))
        self.page("index", f".. opsummary::\n{body}\n{textwrap.dedent(more)}")

    def library(self, code, **keys):
        """A torch source named mylib, which is not measured unless *keys* say so."""
        preamble = "import torch\nfrom torch import Tensor\n"
        preamble += "lib = torch.library.Library('mylib', 'FRAGMENT')\n"
        self.write("mylib.py", preamble + textwrap.dedent(code))
        self.configure({"mylib": {"kind": "torch", "probe": False, **keys}})

    def declarations(self, *schemas):
        """Write ops.yaml. A bare name stands for a function of one tensor."""
        schemas = [s if "(" in s else f"{s}(Tensor x) -> Tensor" for s in schemas]
        self.write("ops.yaml", "".join(f"- func: {schema}\n" for schema in schemas))

    def copy_examples(self):
        built = shutil.ignore_patterns("_build")
        shutil.copytree(ROOT / "example_docs", self.docs, dirs_exist_ok=True, ignore=built)

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [sys.executable, "-m", *map(str, arguments)],
            cwd=self.root,
            env=self._variables(),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )

    def run(self, *arguments):
        """Run ``python -m`` with these arguments."""
        if sys.platform != "linux":
            process = self.start(*arguments)
            out, err = process.communicate()
            return Run(process.returncode, out, err)
        with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
            request = {
                "arguments": list(map(str, arguments)),
                "cwd": str(self.root),
                "environment": self._variables(),
                "out": out.name,
                "err": err.name,
            }
            print(json.dumps(request), file=launcher().stdin)
            status = int(launcher().stdout.readline())
            return Run(status, out.read().decode(), err.read().decode())

    def _variables(self):
        return {**os.environ, **PLAIN_OUTPUT, **self.environment}

    def run_python(self, code):
        (self.root / "script.py").write_text(code)
        return self.run("script").passed()

    def opdocs(self, *arguments):
        return self.run("sphinxext_opdocs", *arguments)

    def build(self, *options, builder="html", out=None):
        """``--keep-going`` asks Sphinx 7 for what later releases always do."""
        options = ("-W", "--keep-going", "-b", builder, *options)
        return self.run("sphinx", *options, self.docs, out or self.out)

    def html(self, name="index"):
        return BeautifulSoup((self.out / f"{name}.html").read_text("utf-8"), "html.parser")

    def text(self, name="index"):
        return text_of(self.html(name).select_one("[role=main]"))

    def generated(self, folder="gen"):
        return sorted(path.stem for path in (self.out / folder).glob("*.html"))


def text_of(element):
    return " ".join(element.get_text().split())


def rows(element, selector="table.op-arguments"):
    return [
        [text_of(cell) for cell in row.select("td")]
        for row in element.select(f"{selector} tbody tr")
    ]


def dtype_marks(element):
    """For each row of the dtype tables: its device, and the answer for each dtype."""
    found = []
    for table in element.select("table.op-dtypes"):
        names = [text_of(cell) for cell in table.select("th.op-dtype")]
        for row in table.select("tbody tr"):
            answers = [mark["aria-label"] for mark in row.select("[role=img]")]
            found.append((text_of(row.th), dict(zip(names, answers, strict=False))))
    return found


needs_compiler = pytest.mark.skipif(
    not shutil.which("g++") or sys.platform != "linux", reason="needs g++ on Linux"
)
