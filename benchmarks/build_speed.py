"""Build every public aten operator as a page of its own, with this extension and with autosummary.

    python benchmarks/build_speed.py [peer] [history] [scaling]   # Linux; scaling needs the themes

Times are CPU seconds of the build and its children. The builds that are compared take turns, and
the median of each counts. Set OPDOCS_CACHE_DIR to keep the measured dtypes between runs; they are
made beforehand either way. A build's peak memory is never given as less than this script's own.
"""

import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import Any

import sphinxext_opdocs

THEMES = ("alabaster", "furo", "pydata_sphinx_theme")
ROUNDS = 5
SMALL_SITE = 1000
RELEASES = 10
SUMMARY = "Operators\n=========\n\n.. {}::\n   :toctree: generated\n\n"
# The handler stands for an edit to one declaration.
OUR_CONF = """
import dataclasses, os
extensions = ["sphinxext_opdocs"]
opdocs_sources = {"aten": {"kind": "torch", "check": "none"}}
def edit(app, source, operator):
    if operator.name == os.environ.get("EDITED"):
        return dataclasses.replace(operator, overloads=operator.overloads[:1])
def setup(app):
    app.connect("opdocs-process-operator", edit)
"""
PEER_CONF = """
extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_sidebars = {"**": []}
"""
BARE_CONF = 'html_sidebars = {"**": []}'
BARE_INDEX = "Titles\n======\n\n.. toctree::\n   :glob:\n   :hidden:\n\n   page*\n"


@dataclass(order=True)
class Cost:
    seconds: float
    wall: float
    megabytes: float
    read: list[str]

    def __str__(self) -> str:
        times = f"{self.seconds:.1f} s ({self.wall:.1f} s wall)"
        return f"{times}, {self.megabytes:.0f} MB, {len(self.read)} pages read"


def project(folder: Path, conf: str, index: str) -> Path:
    folder.mkdir()
    (folder / "conf.py").write_text(conf)
    (folder / "index.rst").write_text(index)
    return folder


def build(docs: Path, *options: str, **environment: str) -> Cost:
    command = [sys.executable, "-m", "sphinx", "--no-color", *options, docs, f"{docs}-html"]
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        output = log.read()
    if status:
        sys.exit(output[-2000:])
    read = sorted(set(re.findall(r"reading [\w ]+\.\.\. \[ *\d+%\] (\S+)", output)))
    wall = time.perf_counter() - started
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, read)


def cold_build(docs: Path, *options: str) -> Cost:
    for made in f"{docs}-html", docs / "generated":
        shutil.rmtree(made, ignore_errors=True)
    return build(docs, *options)


def compare(label: str, builds: dict[str, Callable[[], Cost]]) -> None:
    rounds = [{name: run() for name, run in builds.items()} for _ in range(ROUNDS)]
    costs = {name: sorted(found[name] for found in rounds) for name in builds}
    for name, found in costs.items():
        middle = median_low(found)
        ratio = middle.seconds / median_low(costs["peer"]).seconds
        spread = f"{found[0].seconds:.1f} to {found[-1].seconds:.1f} s"
        print(f"{label}, {name}: {middle}; {spread}; ratio {ratio:.2f}")


def against_peer(folder: Path, snapshot: dict[str, Any]) -> None:
    # The name that a reader knows: the first Python wrapper, else the one in torch.ops.
    names = [operator["wrappers"][0]["name"] for operator in snapshot["operators"]]
    listing = "".join(f"   {name}\n" for name in names)
    peer = project(folder / "peer", PEER_CONF, SUMMARY.format("autosummary") + listing)
    ours = project(folder / "ours", OUR_CONF, SUMMARY.format("opsummary") + "   aten::*\n")
    subprocess.run([sys.executable, "-m", "sphinxext_opdocs", "check", ours], check=True)
    bare = project(folder / "bare", BARE_CONF, BARE_INDEX)
    for number in range(len(build(ours).read) - 1):
        (bare / f"page{number}.rst").write_text("Title\n=====\n")
    sites = {"ours": ours, "peer": peer, "titles only": bare}
    in_parallel = {"ours with -j 2": partial(cold_build, ours, "-j", "2")}
    compare("cold", in_parallel | {name: partial(cold_build, docs) for name, docs in sites.items()})
    compare("unchanged", {name: partial(build, docs) for name, docs in sites.items()})
    edited = build(ours, EDITED="mul")
    print(f"one operator changed: {edited}: {', '.join(edited.read)}")


def with_history(folder: Path, snapshot: dict[str, Any]) -> None:
    """Each of the earlier releases lacks some more of today's operators."""
    history = {}
    for number in range(RELEASES):
        operators = [
            op for n, op in enumerate(snapshot["operators"]) if n % 100 >= RELEASES - number
        ]
        history[f"1.{number}"] = str(folder / f"1.{number}.json")
        Path(history[f"1.{number}"]).write_text(json.dumps({**snapshot, "operators": operators}))
    index = SUMMARY.format("opsummary") + "   aten::*\n"
    conf = f"{OUR_CONF}opdocs_sources['aten']['history'] = {history}"
    sites = {
        "with": project(folder / "with", conf, index),
        "peer": project(folder / "without", OUR_CONF, index),
    }
    for name, docs in sites.items():
        print(f"first build, {name}: {build(docs)}")
    compare("history, unchanged", {name: partial(build, docs) for name, docs in sites.items()})


def scaling(folder: Path, snapshot: dict[str, Any]) -> None:
    operators = snapshot["operators"]
    sample = operators[:: len(operators) // SMALL_SITE][:SMALL_SITE]
    for theme in THEMES:
        costs = []
        for copies in 1, 10:
            many = [{**op, "name": f"{op['name']}{n}"} for op in sample for n in range(copies)]
            source = {"kind": "snapshot", "path": "ops.json", "check": "none"}
            conf = f"extensions = ['sphinxext_opdocs']\nopdocs_sources = {{'ops': {source}}}\n"
            index = SUMMARY.format("opsummary") + "   ops::*\n"
            docs = project(folder / f"{theme}{copies}", f"{conf}html_theme = {theme!r}", index)
            (docs / "ops.json").write_text(json.dumps({**snapshot, "operators": many}))
            costs.append(build(docs))
        print(
            f"{theme}: {costs[0]}; then {costs[1]}; ratio {costs[1].seconds / costs[0].seconds:.1f}"
        )


def main() -> None:
    parts = {"peer": against_peer, "history": with_history, "scaling": scaling}
    compileall.compile_dir(sphinxext_opdocs.__path__[0], quiet=1)  # as pip does
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.setdefault("OPDOCS_CACHE_DIR", str(folder / "cache"))
        docs = project(folder / "prepare", OUR_CONF, "")
        started = time.perf_counter()
        command = [sys.executable, "-m", "sphinxext_opdocs", "show", "aten", "-c", docs]
        shown = subprocess.run([*command, "--format", "json"], check=True, capture_output=True)
        print(f"dtypes ready after {time.perf_counter() - started:.0f} s")
        for part in sys.argv[1:] or parts:
            parts[part](folder, json.loads(shown.stdout))


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    main()
