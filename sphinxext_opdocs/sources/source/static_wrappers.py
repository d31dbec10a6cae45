"""Finding the Python functions that wrap operators, without importing them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Set
from dataclasses import replace
from functools import cached_property

from sphinxext_opdocs.analysis.python import forwarding
from sphinxext_opdocs.analysis.python.interpreter import Interpreter
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.sites import Sites
from sphinxext_opdocs.analysis.python.syntax import parameters_of
from sphinxext_opdocs.analysis.python.values import PythonFunction, choices_of
from sphinxext_opdocs.model import Library, Operator, Wrapper
from sphinxext_opdocs.prose.loose_docstrings import from_loose_docstring
from sphinxext_opdocs.prose.prose_detection import is_sentence
from sphinxext_opdocs.sources.common.callables import parse_parameters
from sphinxext_opdocs.sources.common.passed_arguments import with_passings
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.sources.source.module_calls import calls_bound_function
from sphinxext_opdocs.support.errors import OpdocsError

_TOP_LEVEL_FUNCTION = re.compile(r"^def (\w+)", re.MULTILINE)


def with_wrappers(library: Library, modules: Modules, spec: ReaderSpec) -> Library:
    """Give each operator the Python functions that wrap it, before the name that it has itself."""
    finder = _WrapperFinder(modules, spec, library)
    return replace(library, operators=tuple(map(finder.completed, library.operators)))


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
    def __init__(self, modules: Modules, spec: ReaderSpec, library: Library) -> None:
        self._modules = modules
        self._spec = spec
        self._namespace = library.namespace
        #: The functions of an extension module, which Python calls without ``torch.ops``.
        self._bound = {
            operator.name
            for operator in library.operators
            if Wrapper(f"{library.namespace}.{operator.name}") in operator.wrappers
        }
        # It only resolves names here, to functions as their authors wrote them.
        self._interpreter = Interpreter(modules, Sites(), applies_decorators=False)
        for holder in spec.python or ():
            # An item of the setting is a module, or a class in one.
            if not modules.find(holder) and not modules.find(holder.rpartition(".")[0]):
                raise OpdocsError(f"no file in 'path' is the module {holder!r}. Correct 'python'.")

    def completed(self, operator: Operator) -> Operator:
        wrappers = tuple(self._wrappers_of(operator))
        # A binding's docstring is often a mere title, which must not hide a wrapper's whole text.
        is_title = operator.name in self._bound and not is_sentence(operator.prose)
        if is_title and any(is_sentence(wrapper.prose) for wrapper in wrappers):
            return replace(operator, wrappers=wrappers, prose=None)
        return replace(operator, wrappers=wrappers)

    def _wrappers_of(self, operator: Operator) -> Iterator[Wrapper]:
        for name in self._candidate_names(operator.name):
            if function := self._function(name):
                short_name = name.rpartition(".")[2]
                names = [parameter.arg for parameter in parameters_of(function.node)]
                prose = from_loose_docstring(
                    function.docstring, short_name, function.location, self._spec.napoleon, names
                )
                wrapper = Wrapper(name, parse_parameters(ast.unparse(function.node.args)), prose)
                yield with_passings(wrapper, operator, self._calls_in(function, operator.name))
        yield from operator.wrappers
        if not operator.wrappers and self._is_namespace_used:
            yield Wrapper(f"torch.ops.{self._namespace}.{operator.name}")

    def _calls_in(self, function: PythonFunction, operator: str) -> list[forwarding.Passed]:
        """The calls of *operator* that stand in the function itself."""

        def role_of(name: ast.expr) -> forwarding.Role:
            is_operator = _mentions(ast.unparse(name), self._namespace, operator)
            is_dotted = isinstance(name, ast.Attribute) and "(" not in ast.unparse(name)
            return (
                forwarding.Role.OPERATOR if is_operator and is_dotted else forwarding.Role.UNKNOWN
            )

        if not isinstance(function.node, ast.FunctionDef):
            return []
        return forwarding.trace(forwarding.Function(function.node, role_of)).calls

    @cached_property
    def _is_namespace_used(self) -> bool:
        """A namespace that the build sets is only sure if the Python files call it by that name."""
        use = re.compile(rf"\btorch\.ops\.{re.escape(self._namespace)}\b")
        written = (file for file in self._modules.files if file not in self._modules.generated)
        return any(use.search(self._modules.text(file)) for file in written)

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
                    if self._calls(function, operator):
                        yield self._public_holder(holder, operator, function)
                    break

    def _public_holder(self, module: str, name: str, function: PythonFunction) -> str:
        """Users call a private module's function through the package that offers it."""
        package = module.partition("._")[0]
        return package if self._function(f"{package}.{name}") is function else module

    def _calls(self, function: PythonFunction, operator: str) -> bool:
        if operator in self._bound:
            file = self._modules.tree(function.location.file)
            return calls_bound_function(function.node, file, self._namespace, operator)
        return _mentions(ast.unparse(function.node), self._namespace, operator)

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
