"""Runs ``python -m MODULE`` in a fork of a process that has Sphinx imported already.

Importing takes longer than most of the tests' builds. Each run is still a process of its own.
"""

import importlib
import json
import os
import runpy
import sys
import traceback


def run_module(request):
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["environment"])
    for descriptor, path in (1, request["out"]), (2, request["err"]):
        os.dup2(os.open(path, os.O_WRONLY), descriptor)
    sys.path[:1] = [request["cwd"], *filter(None, os.getenv("PYTHONPATH", "").split(os.pathsep))]
    sys.argv[:] = request["arguments"]
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        return stop.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def serve():
    from sphinx.application import builtin_extensions

    for module in *builtin_extensions, "sphinx.cmd.build", "sphinxext_opdocs.cli":
        importlib.import_module(module)
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
            continue
        try:
            status = run_module(json.loads(line))
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)
        finally:
            os._exit(1)


if __name__ == "__main__":
    serve()
