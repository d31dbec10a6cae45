"""Finding the Python functions that wrap operators, without importing them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Set
from dataclasses import replace
from functools import cached_property

from sphinxext_opdocs.analysis.python.interpreter import Interpreter
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.sites import Sites
from sphinxext_opdocs.analysis.python.values import PythonFunction, choices_of
from sphinxext_opdocs.model import Library, Operator, Wrapper
from sphinxext_opdocs.prose.docstrings import from_docstring
from sphinxext_opdocs.sources.common.callables import parse_parameters
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.errors import OpdocsError

_TOP_LEVEL_FUNCTION = re.compile(r"^def (\w+)", re.MULTILINE)


def with_wrappers(library: Library, modules: Modules, spec: ReaderSpec) -> Library:
    """Give each operator the Python functions that wrap it, and its ``torch.ops`` name."""
    finder = _WrapperFinder(modules, spec, library.namespace)
    operators = (
        replace(operator, wrappers=tuple(finder.wrappers_of(operator)))
        for operator in library.operators
    )
    return replace(library, operators=tuple(operators))


def files_with_wrappers(modules: Modules, namespace: str, operators: Set[str]) -> Iterator[str]:
    """Yield the files that seem to wrap one of *operators*, judging by their text alone."""
    for file in modules.files:
        text = modules.text(file)
        same_named = operators & set(_TOP_LEVEL_FUNCTION.findall(text))
        if any(_mentions(text, namespace, operator) for operator in same_named):
            yield file


def _mentions(text: str, namespace: str, operator: str) -> bool:
    """Whether *text* has something like ``ops.mylib.blur``, ``_C.blur`` or ``mylib::blur``."""
    return bool(re.search(rf"(ops|_C|{namespace})\w*(\.|::){operator}\b", text))


class _WrapperFinder:
    def __init__(self, modules: Modules, spec: ReaderSpec, namespace: str) -> None:
        self._modules = modules
        self._spec = spec
        self._namespace = namespace
        # It only resolves names here, to functions as their authors wrote them.
        self._interpreter = Interpreter(modules, Sites(), applies_decorators=False)
        for holder in spec.python or ():
            # An item of the setting is a module, or a class in one.
            if not modules.find(holder) and not modules.find(holder.rpartition(".")[0]):
                raise OpdocsError(f"no file in 'path' is the module {holder!r}. Correct 'python'.")

    def wrappers_of(self, operator: Operator) -> Iterator[Wrapper]:
        for name in self._candidate_names(operator.name):
            if function := self._function(name):
                short_name = name.rpartition(".")[2]
                prose = from_docstring(
                    function.docstring, short_name, function.location, self._spec.napoleon
                )
                yield Wrapper(name, parse_parameters(ast.unparse(function.node.args)), prose)
        # A bound function comes with the name that Python calls it by.
        yield from operator.wrappers or [Wrapper(f"torch.ops.{self._namespace}.{operator.name}")]

    def _candidate_names(self, operator: str) -> list[str]:
        """Return the dotted names that a wrapper may have, with that from ``wrappers`` first."""
        names = []
        if configured := self._spec.wrappers.get(operator):
            if not self._function(configured):
                raise OpdocsError(
                    f"the files in 'path' have no function {configured!r}. Correct 'wrappers'."
                )
            names.append(configured)
        holders = self._spec.python
        if holders is None:
            holders = tuple(self._modules_that_wrap(operator))
        names += [f"{holder}.{operator}" for holder in holders]
        return list(dict.fromkeys(names))

    def _modules_that_wrap(self, operator: str) -> Iterator[str]:
        """Yield the modules whose function of the same name calls or defines *operator*."""
        for file in self._files_by_function.get(operator, ()):
            module = self._modules.module_name(file)
            package = module.rpartition(".")[0]
            # After `from .blur import blur`, `package.blur` is the function and not its module.
            for holder in module, package:
                if function := self._function(f"{holder}.{operator}"):
                    if _mentions(ast.unparse(function.node), self._namespace, operator):
                        yield holder
                    break

    @cached_property
    def _files_by_function(self) -> dict[str, list[str]]:
        """The files that have a top-level function of each name."""
        files: dict[str, list[str]] = {}
        for file in self._modules.files:
            for name in set(_TOP_LEVEL_FUNCTION.findall(self._modules.text(file))):
                files.setdefault(name, []).append(file)
        return files

    def _function(self, dotted: str) -> PythonFunction | None:
        """Return the function that a dotted name refers to, following the files' imports."""
        for choice in choices_of(self._interpreter.named(dotted)):
            if isinstance(choice, PythonFunction):
                return choice
        return None
