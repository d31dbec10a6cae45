"""A build changes the garbage collector's thresholds only while it runs."""

import pytest

CONF = """
    import gc

    def setup(app):
        app.connect("env-updated", report, 1)

    def report(app, env):
        print("during", gc.get_threshold()[2], file=sys.__stdout__)
        {ending}
"""
SCRIPT = """
import contextlib, gc, io
from sphinx.application import Sphinx
from sphinxext_opdocs.cli import main

def run(step):
    with contextlib.suppress(BaseException), contextlib.redirect_stderr(io.StringIO()):
        step()
    print("after", gc.get_threshold()[2])

app = Sphinx("docs", "docs", "out", "doctrees", "dummy", status=None, warning=None)
for step in app.build, app.build, lambda: main(["check", "docs"]):
    gc.set_threshold(*gc.get_threshold()[:2], gc.get_threshold()[2] + 1)
    run(step)
"""


@pytest.mark.parametrize(
    "ending", ["pass", "raise ValueError", "raise SystemExit(2)", "raise KeyboardInterrupt"]
)
def test_the_thresholds_are_put_back_after_each_build_and_check(site, ending):
    site.declarations("blur")
    source = {"kind": "native_functions", "path": "ops.yaml", "check": "none"}
    site.configure({"ops": source}, CONF.format(ending=ending))
    site.summary("*")
    lines = site.run_python("import gc; gc.set_threshold(700, 10, 10)" + SCRIPT).out.splitlines()
    assert lines[0::2] == ["during 100"] * 3
    assert lines[1::2] == ["after 11", "after 12", "after 13"]
