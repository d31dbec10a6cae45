"""Which jobs share a process, and what a crash or a hang costs."""

import json
import sys

import pytest
from sites import needs

pytestmark = [
    needs("torch"),
    pytest.mark.skipif(sys.platform != "linux", reason="jobs run in forks only on Linux"),
]

LIBRARY = """
    import os, time

    def log(text):
        with open(os.environ["CALL_LOG"], "a") as file:
            file.write(f"{text} {os.getpid()}\\n")

    def define(name, kernel):
        lib.define(name + "(Tensor x) -> Tensor")
        lib.impl(name, lambda x: log(name) or kernel(x), "CPU")

    is_damaged = False

    def damaging(x):
        global is_damaged
        is_damaged = True
        return x * 2

    def fragile(x):
        return os.abort() if is_damaged else x * 2

    def stuck(x):
        if x.dtype in (torch.int8, torch.int16):
            os.abort()
        if x.dtype == torch.int32:
            time.sleep(600)
        return x * 2

    log("import")
    define("alike.first", lambda x: x * 2)
    define("alike.second", lambda x: x * 2)
    define("harmful.first", damaging)
    define("harmful.second", fragile)
    define("stuck", stuck)
"""


def test_forks(site):
    log = site.root / "log"
    site.environment["CALL_LOG"] = str(log)
    site.library(LIBRARY, probe={"timeout": 2})
    run = site.opdocs("show", "mylib", "-c", site.docs, "--format", "json").passed()
    rows = {
        f"{operator['name']}.{overload['name']}".rstrip("."): overload["availability"]["cpu"]
        for operator in json.loads(run.out)["operators"]
        for overload in operator["overloads"]
    }
    processes = {}
    for line in log.read_text().splitlines():
        name, process = line.split()
        processes.setdefault(name, set()).add(process)

    assert processes["alike.first"] == processes["alike.second"]
    assert processes["alike.first"].isdisjoint(processes["harmful.first"])
    # A crash that an earlier overload caused is not held against the next.
    assert rows["harmful.second"]["supported"] == rows["alike.first"]["supported"]

    lost = set(rows["alike.first"]["supported"]) - set(rows["stuck"]["supported"])
    assert lost == {"int8", "int16", "int32"}
    assert rows["stuck"]["errors"]["int32"] == "no answer within 2 s"
    assert len(processes["import"]) == 2  # the reader and one worker
