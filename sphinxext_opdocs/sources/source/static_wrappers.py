"""The Python functions that stand for operators, found without importing them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Set
from dataclasses import replace
from functools import cached_property

from sphinxext_opdocs.analysis.python.interpreter import Interpreter
from sphinxext_opdocs.analysis.python.modules import Modules, name_of
from sphinxext_opdocs.analysis.python.values import Name, PythonFunction, choices_of
from sphinxext_opdocs.model import Library, Wrapper
from sphinxext_opdocs.prose.docstrings import from_docstring
from sphinxext_opdocs.sources.common.callables import parse_parameters
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.errors import OpdocsError

_TOP_LEVEL_FUNCTION = re.compile(r"^def (\w+)", re.MULTILINE)


def with_wrappers(library: Library, modules: Modules, spec: ReaderSpec) -> Library:
    finder = _Finder(modules, spec, library.namespace)
    operators = (replace(op, wrappers=tuple(finder.of(op.name))) for op in library.operators)
    return replace(library, operators=tuple(operators))


def files_with_wrappers(modules: Modules, namespace: str, operators: Set[str]) -> Iterator[str]:
    """Those that seem to have one. Nothing is parsed."""
    for file in modules.files:
        text = modules.text(file)
        namesakes = operators & set(_TOP_LEVEL_FUNCTION.findall(text))
        if any(_mentions(text, namespace, operator) for operator in namesakes):
            yield file


def _mentions(text: str, namespace: str, operator: str) -> bool:
    return bool(re.search(rf"(ops|_C|{namespace})\w*(\.|::){operator}\b", text))


class _Finder:
    def __init__(self, modules: Modules, spec: ReaderSpec, namespace: str) -> None:
        self._modules = modules
        self._spec = spec
        self._namespace = namespace
        self._follower = Interpreter(modules, lambda _: False, applies_decorators=False)
        for holder in spec.python or ():
            if not modules.find(holder) and not modules.find(holder.rpartition(".")[0]):
                raise OpdocsError(f"no file in 'path' is the module {holder!r}. Correct 'python'.")

    def of(self, operator: str) -> Iterator[Wrapper]:
        named = self._spec.wrappers.get(operator)
        if named and not self._function(named):
            raise OpdocsError(
                f"the files in 'path' have no function {named!r}. Correct 'wrappers'."
            )
        holders = self._holders(operator) if self._spec.python is None else self._spec.python
        for name in dict.fromkeys(filter(None, [named, *(f"{h}.{operator}" for h in holders)])):
            if function := self._function(name):
                short_name = name.rpartition(".")[2]
                prose = from_docstring(
                    function.docstring, short_name, function.location, self._spec.napoleon
                )
                yield Wrapper(name, parse_parameters(ast.unparse(function.node.args)), prose)
        yield Wrapper(f"torch.ops.{self._namespace}.{operator}")

    def _holders(self, operator: str) -> Iterator[str]:
        """The modules whose function of that name calls the operator or defines it."""
        for file in self._files_by_function.get(operator, ()):
            module = name_of(file)
            # After `from .blur import blur`, the package's attribute is no longer the module.
            for holder in module, module.rpartition(".")[0]:
                if function := self._function(f"{holder}.{operator}"):
                    if _mentions(ast.unparse(function.node), self._namespace, operator):
                        yield holder
                    break

    @cached_property
    def _files_by_function(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for file in self._modules.files:
            for name in set(_TOP_LEVEL_FUNCTION.findall(self._modules.text(file))):
                found.setdefault(name, []).append(file)
        return found

    def _function(self, dotted: str) -> PythonFunction | None:
        first, *rest = dotted.split(".")
        found = Name(first)
        for name in rest:
            found = self._follower.attribute(found, name)
        return next(
            (value for value in choices_of(found) if isinstance(value, PythonFunction)), None
        )
