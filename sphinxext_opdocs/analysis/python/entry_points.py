"""Reading a project's Python files: the search for sites, the interpreter, and the census."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sphinxext_opdocs.analysis.python import shared_state, syntax
from sphinxext_opdocs.analysis.python.census import with_census
from sphinxext_opdocs.analysis.python.interpreter import Interpreter
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.site_search import find_sites
from sphinxext_opdocs.analysis.python.sites import Sites
from sphinxext_opdocs.analysis.python.symbols import Symbols
from sphinxext_opdocs.analysis.python.torch_library import Docstring
from sphinxext_opdocs.analysis.python.values import PythonFunction
from sphinxext_opdocs.analysis.registry import Registry

#: Each call or import in the files takes about twenty frames of our own.
_RECURSION_LIMIT = 4000


def read(modules: Modules) -> tuple[Registry, dict[tuple[str, str], Docstring]]:
    """Return what the files register, and the docstrings by namespace and ``name.overload``."""
    symbols = Symbols(modules)
    sites = find_sites(symbols)
    shared_state.add_writers(symbols, sites)
    interpreter = Interpreter(modules, sites)
    with _deeper_recursion():
        _run_files(interpreter, sites)
        _run_uncalled_functions(interpreter, sites, symbols)
    syntax.local_variables.cache_clear()
    api = interpreter.api
    return with_census(api.registry, sites, interpreter.trace), api.docstrings


def _run_files(interpreter: Interpreter, sites: Sites) -> None:
    """Import each file that may register something, and so all that those import."""
    files = sorted(sites.files)
    if sites.has_shared_state:
        # The order matters, so start where a user would: at the packages, and then at the modules
        # that import others. A file that none of these imports may or may not be imported first.
        packages = filter(None, map(interpreter.modules.package_of, files))
        for package in sorted({*packages, *(one for one in files if Path(one).stem == "__init__")}):
            interpreter.module(package)
        for file in sorted(sites.writing_files):
            interpreter.paths.maybe(partial(interpreter.module, file))
    for file in files:
        interpreter.module(file)


def _run_uncalled_functions(interpreter: Interpreter, sites: Sites, symbols: Symbols) -> None:
    """A function such as ``register_ops()`` may be called from anywhere, or only by the user."""

    def urgency(function: PythonFunction) -> tuple[bool, bool]:
        # Those that fill tables come first. Then come those without parameters, which may call
        # the others with real arguments.
        return function.node not in sites.writers, _needs_arguments(function)

    while interpreter.uncalled:
        first = min(map(urgency, interpreter.uncalled.values()))
        for function in [one for one in interpreter.uncalled.values() if urgency(one) == first]:
            if function.node not in interpreter.uncalled:
                continue
            is_used = _is_used(function, sites, symbols)
            if is_used or function.node not in sites.writers:
                interpreter.call_with_unknowns(function, is_used=is_used)
            else:
                del interpreter.uncalled[function.node]


def _needs_arguments(function: PythonFunction) -> bool:
    return len(syntax.parameters_of(function.node)) > len(function.defaults)


def _is_used(function: PythonFunction, sites: Sites, symbols: Symbols) -> bool:
    """Whether something may call *function*, although the interpreter has seen no call.

    A helper with parameters that no code names defines no operator, so its unknown arguments
    deserve no warning.
    """
    if function.scope.is_unused:
        return False
    if not _needs_arguments(function):
        return True
    if function.node in sites.helpers and not function.owner:
        if not function.has_escaped:
            return False  # the census answers for each of its calls
        if not getattr(function.node, "decorator_list", ()):
            return True
    files = symbols.files_with(function.name)
    return any(function.name in symbols.outline(file).uses for file in files)


@contextlib.contextmanager
def _deeper_recursion() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
