"""The manual as a site.

A code block whose language is followed by ``live`` is shown, and also used: Python as settings, and
rst as part of its page. So the pages stay plain Markdown, and show what their own examples give.
"""

import re
import sys
from pathlib import Path

HERE = Path(__file__).parent
EXAMPLE_SITE = HERE.parent / "example_docs"
sys.path[:0] = [str(HERE / "examples"), str(EXAMPLE_SITE / "lib")]

project = "sphinxext-opdocs"
copyright = "the sphinxext-opdocs contributors"
extensions = ["myst_parser", "sphinxext_opdocs"]
exclude_patterns = ["_build"]
myst_heading_anchors = 3
html_theme = "furo"
html_title = project

opdocs_baseline = "examples/baseline.txt"
opdocs_sources = {
    "released": {
        "kind": "snapshot",
        "path": str(EXAMPLE_SITE / "declarations/tinyvision-0.9.json"),
        "version": "0.9",
        "check": "none",
    },
}


def live_blocks(language):
    return re.compile(rf"^```{language} live\n(.*?)^```\n", re.DOTALL | re.MULTILINE)


for page in sorted(HERE.rglob("*.md")):
    for code in live_blocks("python").findall(page.read_text("utf-8")):
        settings = {}
        exec(code, settings)
        opdocs_sources |= settings["opdocs_sources"]


def render_live_blocks(app, docname, source):
    shown_and_rendered = r"```rst\n\1```\n\n```{eval-rst}\n\1```\n"
    source[0] = live_blocks("rst").sub(shown_and_rendered, source[0])
    source[0] = live_blocks("python").sub(r"```python\n\1```\n", source[0])


def setup(app):
    app.connect("source-read", render_live_blocks)
