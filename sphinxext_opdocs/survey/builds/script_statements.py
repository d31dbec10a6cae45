"""Following a build script's statements and functions, and noting its calls of other libraries."""

from __future__ import annotations

import ast
import warnings
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.survey.builds.script_expressions import Expressions, Scope
from sphinxext_opdocs.survey.builds.script_library import (
    UNKNOWN,
    Imported,
    ScriptLibrary,
    Unknown,
    attempt,
    imported,
    items_of,
)

#: Gets the dotted name, the arguments and the keywords of a call that is not followed.
CallListener = Callable[[str, list[Any], dict[str, Any]], None]


@dataclass(eq=False)
class _Function(Unknown):
    node: ast.FunctionDef
    scope: Scope


@dataclass
class _Frame:
    """A call that is being followed."""

    node: ast.AST | None
    #: Each returned value, after the number of branches around it that are not taken.
    results: list[tuple[int, Any]] = field(default_factory=list)


def parsed(file: Path) -> ast.Module | None:
    """The syntax tree of a Python file, or None if it has none."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(read_text(file, errors="replace"))
    except (OpdocsError, SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class Script(Expressions):
    """A script in *folder*. Methods for statements return whether the next statement is reached."""

    def __init__(self, folder: Path, root: Path, on_call: CallListener) -> None:
        super().__init__(ScriptLibrary(folder, root))
        self._folder = folder
        self._on_call = on_call
        self._frames = [_Frame(None)]
        self._modules: dict[Path, Scope] = {}
        self._uncalled: dict[ast.AST, _Function] = {}

    def run(self, file: Path) -> None:
        """Follow *file*, and then those of its functions that it did not call itself."""
        scope = self._module(file, "__main__")
        for function in list(self._uncalled.values()):
            if function.node in self._uncalled and function.scope.maps[-1] is scope.maps[-1]:
                self.branches.run_aside(partial(self.call, function, [], {}))

    def call(self, function: object, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(function, _Function):
            return self._follow(function, arguments, keywords)
        if function == Imported("map") and len(arguments) == 2:
            return [self.call(arguments[0], [item], {}) for item in items_of(arguments[1])]
        if function == Imported("types.SimpleNamespace"):
            return ChainMap(keywords)
        if function == Imported("importlib.util.spec_from_file_location"):
            # The module stands for its own spec.
            file = attempt(lambda: self.library.inside(arguments[1]))
            return self._module(file, file.stem) if isinstance(file, Path) else UNKNOWN
        if function == Imported("importlib.util.module_from_spec") and arguments:
            return arguments[0]
        if isinstance(function, Imported):
            self._on_call(function.dotted, arguments, keywords)
            function = self.library.functions.get(function.dotted)
        return attempt(function, *arguments, **keywords) if callable(function) else UNKNOWN

    def _follow(self, function: _Function, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        node, parameters = function.node, function.node.args
        if any(frame.node is node for frame in self._frames):
            return UNKNOWN
        self._uncalled.pop(node, None)
        names = [one.arg for one in (*parameters.posonlyargs, *parameters.args)]
        keyword_names = [one.arg for one in parameters.kwonlyargs]
        variables: dict[str, Any] = dict.fromkeys(names + keyword_names, UNKNOWN)
        defaults = [
            *zip(reversed(names), reversed(parameters.defaults), strict=False),
            *zip(keyword_names, parameters.kw_defaults, strict=True),
        ]
        variables |= {name: self.value(one, function.scope) for name, one in defaults if one}
        if parameters.vararg:
            variables[parameters.vararg.arg] = arguments[len(names) :]
        if parameters.kwarg:
            others = {name: value for name, value in keywords.items() if name not in variables}
            variables[parameters.kwarg.arg] = others
        variables |= dict(zip(names, arguments, strict=False)) | keywords

        # The function returns its result on the caller's path, even if that is not taken.
        depth_aside, frame = self.branches.depth_aside, _Frame(node)
        self._frames.append(frame)
        self._block(node.body, function.scope.new_child(variables))
        self._frames.pop()
        results = [value for depth, value in frame.results if depth == depth_aside]
        result = results.pop() if results else UNKNOWN
        for earlier in results:
            result = self.branches.merged(earlier, result)
        return result

    def _block(self, statements: list[ast.stmt], scope: Scope) -> bool:
        for index, statement in enumerate(statements):
            if not self._statement(statement, scope):
                # What follows an early return may define an extension that is built on request.
                rest = statements[index + 1 :]
                self.branches.run_aside(partial(self._block, rest, scope))
                return False
        return True

    def _statement(self, node: ast.stmt, scope: Scope) -> bool:
        self.count_step()
        match node:
            case ast.Expr():
                self.value(node.value, scope)
            case ast.Assign():
                value = self.value(node.value, scope)
                for target in node.targets:
                    self.assign(target, value, scope)
            case ast.AnnAssign(value=ast.expr() as given):
                self.assign(node.target, self.value(given, scope), scope)
            case ast.AugAssign():
                self._update(node, scope)
            case ast.If():
                return self._if(node, scope)
            case ast.For():
                for item in items_of(self.value(node.iter, scope)):
                    self.assign(node.target, item, scope)
                    self._block(node.body, scope)
            case ast.With():
                return self._block(node.body, scope)
            case ast.Try():
                for handler in node.handlers:
                    self.branches.run_aside(partial(self._block, handler.body, scope))
                return self._block(node.body + node.orelse + node.finalbody, scope)
            case ast.FunctionDef():
                self._uncalled[node] = _Function(node, scope)
                self.bind(node.name, self._uncalled[node], scope)
            case ast.ClassDef():
                self._block(node.body, scope.new_child())
                self.bind(node.name, Imported(node.name), scope)
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope)
            case ast.Return():
                value = node.value and self.value(node.value, scope)
                self._frames[-1].results.append((self.branches.depth_aside, value))
                return False
            case ast.Continue() | ast.Break():
                return False
        # A `raise` is passed over, since the build that matters is one that succeeds.
        return True

    def _update(self, node: ast.AugAssign, scope: Scope) -> None:
        old, given = self.value(node.target, scope), self.value(node.value, scope)
        if isinstance(old, list) and isinstance(node.op, ast.Add):
            self.change(old, "extend", given)
        else:
            self.assign(node.target, self.operation(node.op, old, given), scope)

    def _if(self, node: ast.If, scope: Scope) -> bool:
        holds = self.truth(node.test, scope)
        if holds is None:
            return self.branches.run_either(
                lambda: self._block(node.body, scope), lambda: self._block(node.orelse, scope)
            )
        taken, other = (node.body, node.orelse) if holds else (node.orelse, node.body)
        self.branches.run_aside(lambda: self._block(other, scope))
        return self._block(taken, scope)

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                dotted = alias.name if alias.asname else alias.name.partition(".")[0]
                self.bind(alias.asname or dotted, self._helper(dotted) or imported(dotted), scope)
                continue
            dotted = f"{node.module}.{alias.name}"
            folder = Path(scope["__file__"]).parent if node.level else None
            helper = self._helper(node.module or "", folder)
            value = helper.get(alias.name, UNKNOWN) if helper else imported(dotted)
            self.bind(alias.asname or alias.name, value, scope)

    def _helper(self, module: str, folder: Path | None = None) -> Scope | None:
        """The variables of a module beside the script. Packages are too large to follow."""
        file = (folder or self._folder) / f"{module.replace('.', '/')}.py"
        return self._module(file, module) if file.is_file() else None

    def _module(self, file: Path, name: str) -> Scope:
        if file not in self._modules:
            self._modules[file] = ChainMap({"__file__": str(file), "__name__": name})
            tree = parsed(file)
            # A module is run once, so its variables must outlast the branch that imports it.
            with self.branches.for_good():
                self._block(tree.body if tree else [], self._modules[file])
        return self._modules[file]
