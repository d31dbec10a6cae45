"""Following a name through imports, aliases and attributes to what it stands for."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.modules import Modules, is_standard, is_torch
from sphinxext_opdocs.analysis.python.public_api import classes, lazy
from sphinxext_opdocs.analysis.python.public_api.calls import Calls
from sphinxext_opdocs.analysis.python.public_api.constants import Constants, NotConstant
from sphinxext_opdocs.analysis.python.public_api.layout import Layout
from sphinxext_opdocs.analysis.python.public_api.scopes import Binding, Scope, ScopeFiller
from sphinxext_opdocs.analysis.python.public_api.targets import (
    Apply,
    Class,
    Data,
    Docstring,
    Function,
    Instance,
    Module,
    Outside,
    Target,
    Unknown,
)
from sphinxext_opdocs.model import Problem
from sphinxext_opdocs.support.errors import OpdocsError

#: Only the first few meanings of a name are kept, so that they cannot multiply.
_MAX_TARGETS = 8
_CONTAINERS = (ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.DictComp)


class Resolver:
    """Like an interpreter, it must not be shared between two results of a ``Memo``."""

    def __init__(self, modules: Modules, layout: Layout) -> None:
        self.modules = modules
        self.layout = layout
        self.constants = Constants(self)
        self.classes = classes.Classes(self)
        #: The files that could not be parsed.
        self.problems: list[Problem] = []
        self._calls = Calls(self, self.constants)
        self._module_scopes: dict[str, Scope | None] = {}
        self._file_scopes: dict[str, Scope] = {}
        self._body_scopes: dict[Binding, Scope] = {}
        self._lazy_imports: dict[Scope, lazy.LazyImports] = {}
        self._bound: dict[Binding, list[Target]] = {}
        #: The bindings and members that are being worked out, since imports may go in a circle.
        self._running: set[Binding] = set()
        self._pending: set[tuple[str, str]] = set()

    def module_scope(self, module: str) -> Scope | None:
        """Return the scope of a module's source, or of its stub if it has no source."""
        if module not in self._module_scopes:
            files = self.layout.files_of(module)
            if files and (file := files.source or files.stub):
                return self._file_scope(file, module, files.is_package)
            self._module_scopes[module] = Scope("", module, module) if files else None
        return self._module_scopes[module]

    def stub_scope(self, module: str) -> Scope | None:
        """Return the scope of the ``.pyi`` file that lies beside a module's source."""
        files = self.layout.files_of(module)
        if files and files.source and files.stub:
            return self._file_scope(files.stub, module, files.is_package)
        return None

    def _file_scope(self, file: str, module: str, is_package: bool) -> Scope:
        if file not in self._file_scopes:
            scope = Scope(file, module, module if is_package else module.rpartition(".")[0])
            # As in Python, a circular import sees the module as far as it has got.
            self._file_scopes[file] = scope
            self._module_scopes.setdefault(module, scope)
            try:
                body = self.modules.tree(file).body
            except OpdocsError as error:
                if error.location is None:
                    raise
                self.problems.append(Problem.of_error(error, error.location))
                body = []
            ScopeFiller(scope, self._star_names).fill(body)
        return self._file_scopes[file]

    def body_scope(self, definition: Binding) -> Scope:
        """Return the scope of a class."""
        if definition not in self._body_scopes:
            self._body_scopes[definition] = self._inner_scope(definition, is_function=False)
        return self._body_scopes[definition]

    def call_scope(self, definition: Binding) -> Scope:
        """Return a new scope for one call of a function."""
        return self._inner_scope(definition, is_function=True)

    def _inner_scope(self, definition: Binding, *, is_function: bool) -> Scope:
        scope = definition.scope.inner(definition, is_function=is_function)
        ScopeFiller(scope, self._star_names).fill(getattr(definition.statement, "body", []))
        return scope

    def _star_names(self, module: str) -> list[str] | None:
        scope = self.module_scope(module)
        if scope is None:
            return None
        listed, unread = self.listed_names(scope)
        if listed is not None and not unread:
            return listed
        own = (name for name in scope.history if name.isidentifier() and scope.visible(name))
        return [*(listed or ()), *(name for name in own if not name.startswith("_"))]

    def listed_names(self, scope: Scope) -> tuple[list[str] | None, list[Binding]]:
        """Return the names in ``__all__`` if there is one, and its statements that are not read."""
        try:
            value, unread = self.constants.as_far_as_known(scope, "__all__")
        except NotConstant:
            return None, []
        if not isinstance(value, (list, tuple)) or not all(isinstance(one, str) for one in value):
            return [], unread or scope.history["__all__"][-1:]
        return list(dict.fromkeys([*value, *self._exported_by_decorator(scope, value)])), unread

    def _exported_by_decorator(self, scope: Scope, listed: Sequence[str]) -> Iterator[str]:
        """Yield the definitions with a decorator such as ``@export``, which adds to ``__all__``."""
        for name in [name for name in scope.history if name not in listed]:
            for binding in scope.visible(name):
                for node in getattr(binding.statement, "decorator_list", ()):
                    named = node.func if isinstance(node, ast.Call) else node
                    if any(map(self._mentions_all, self.values(named, binding))):
                        yield name

    def _mentions_all(self, decorator: Target) -> bool:
        if not isinstance(decorator, Function):
            return False
        lines = self.modules.text(decorator.at.scope.file).split("\n")
        node = decorator.node
        return any("__all__" in line for line in lines[node.lineno - 1 : node.end_lineno])

    def lazy_imports(self, scope: Scope) -> lazy.LazyImports:
        if scope not in self._lazy_imports:
            self._lazy_imports[scope] = lazy.lazy_imports(self, scope)
        return self._lazy_imports[scope]

    def member(self, module: str, name: str) -> list[Target]:
        """Return what ``from module import name`` gives. It is empty if nothing is found."""
        scope = self.module_scope(module)
        if scope is None:
            return self._submodule(module, name)
        if (module, name) in self._pending:
            return self.own(scope, name) or self._submodule(module, name)
        self._pending.add((module, name))
        try:
            return self._member(scope, name)
        finally:
            self._pending.remove((module, name))

    def _member(self, scope: Scope, name: str) -> list[Target]:
        found = self.own(scope, name)
        if found and not all(isinstance(target, Unknown) for target in found):
            return found
        # Type checkers are told what the code itself does not show.
        declared = self._bound_by_all(scope.typing_only.get(name, [])[-1:])
        if not declared and name in self.lazy_imports(scope):
            declared = self.member(*self.lazy_imports(scope)[name])
        if not declared and (stub := self.stub_scope(scope.module)):
            declared = self.own(stub, name)
        declared = [target for target in declared if not found or not isinstance(target, Data)]
        return (
            declared
            or found
            or self._submodule(scope.module, name)
            or self._from_open_star(scope, name)
        )

    def _submodule(self, module: str, name: str) -> list[Target]:
        dotted = f"{module}.{name}"
        return [Module(dotted)] if self.layout.files_of(dotted) else []

    def _from_open_star(self, scope: Scope, name: str) -> list[Target]:
        return [Outside(f"{star.module}.{name}", star) for star in reversed(scope.open_stars)]

    def own(self, scope: Scope, name: str, at: Binding | None = None) -> list[Target]:
        """Return what the scope's own statements make of *name* before *at*, or by their end."""
        bindings = scope.visible(name, at)
        # A circular import gets what the name was before the import that is still running.
        while running := [one for one in bindings if one in self._running]:
            bindings = scope.visible(name, running[0])
        found = self._bound_by_all([one for one in bindings if one.how != "changed"])
        for assignment in scope.visible(f"{name}.__doc__", at)[-1:]:
            if bindings and assignment.position > bindings[0].position:
                docstring = self._attached_docstring(assignment)
                found = [replace(target, docstring=docstring) for target in found]
        return found

    def _attached_docstring(self, assignment: Binding) -> Docstring:
        match assignment.statement:
            case ast.AugAssign(target=docstring, op=operation, value=added):
                return self._calls.docstring(ast.BinOp(docstring, operation, added), assignment)
        return self._calls.docstring(assignment.value, assignment)

    def _bound_by_all(self, bindings: list[Binding]) -> list[Target]:
        found: list[Target] = []
        for binding in bindings:
            targets = self.bound_by(binding)
            if len(bindings) > 1 and binding.condition:
                targets = [replace(target, condition=binding.condition) for target in targets]
            found += targets
        return _few(found)

    def bound_by(self, binding: Binding) -> list[Target]:
        if binding in self._running:
            return []
        if binding not in self._bound:
            self._running.add(binding)
            try:
                found = self._bound_by(binding)
            finally:
                self._running.remove(binding)
            if binding.docstring:
                docstring = Docstring(binding.docstring, binding.location)
                found = [replace(target, docstring=docstring) for target in found]
            self._bound[binding] = _few(found)
        return self._bound[binding]

    def _bound_by(self, binding: Binding) -> list[Target]:
        statement = binding.statement
        if isinstance(statement, ast.ClassDef):
            return [Class(statement, binding)]
        if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef)):
            return [Function(statement, binding)]
        if binding.how == "imported":
            return self._imported(binding)
        if isinstance(statement, ast.AnnAssign) and binding.how == "declared":
            return self._declared(statement.annotation, binding)
        return self.values(binding.value, binding) if binding.value else [Data()]

    def _declared(self, annotation: ast.expr, at: Binding) -> list[Target]:
        """Return what a variable is that has only a type, as those in a stub do."""
        while isinstance(annotation, ast.Subscript):
            is_qualifier = syntax.chain_of(annotation.value)[-1] in ("Final", "ClassVar")
            annotation = annotation.slice if is_qualifier else annotation.value
        match self.values(annotation, at):
            case [Class() as class_, *_]:
                return [Instance(class_, at)]
            case [Outside(dotted=dotted), *_] if not is_standard(dotted) or "Callable" in dotted:
                return [Unknown(ast.unparse(at.statement), at.location)]
        return [Data()]

    def docstring_in_body(self, class_: Class) -> Docstring | None:
        """Return the docstring that a class computes with ``__doc__ = ...``."""
        assignments = self.body_scope(class_.at).visible("__doc__")
        return self._attached_docstring(assignments[-1]) if assignments else None

    def _imported(self, binding: Binding) -> list[Target]:
        module, name = binding.module, binding.attribute
        if module == "typing_extensions":
            module = "typing"
        if not name:
            return [Module(module) if self.layout.files_of(module) else Outside(module, binding)]
        if module == binding.scope.module and binding.scope.outer is None:
            # In `from . import blur`, a package means what it has so far, or else its submodule.
            found = self.own(binding.scope, name, binding) or self._submodule(module, name)
        else:
            found = self.member(module, name)
        # What a package lacks may be a compiled module, which has no file here.
        return found or [Outside(f"{module}.{name}", binding)]

    def values(self, node: ast.expr, at: Binding) -> list[Target]:
        """Return what the expression *node* may be, in the statement *at*."""
        match node:
            case ast.Name(id=name):
                return self._variable(name, at)
            case ast.Attribute(value=owner, attr=name):
                return self._attributes(owner, name, node, at)
            case ast.Call(func=ast.Name(id="getattr"), args=[owner, ast.Constant(str(name)), *_]):
                return self._attributes(owner, name, node, at)
            case ast.Call():
                return _few(self._calls.result(node, at))
            case ast.Lambda():
                return [Function(node, at)]
            case ast.IfExp(test=test, body=first, orelse=second):
                chosen = (
                    replace(one, condition=ast.unparse(test)) for one in self.values(first, at)
                )
                return _few([*chosen, *self.values(second, at)])
            case ast.BoolOp(values=choices):
                return _few(target for choice in choices for target in self.values(choice, at))
            case ast.Subscript(value=container):
                containers = self.values(container, at)
                return _few(item for target in containers for item in _items_of(target, node, at))
            case ast.Tuple(elts=parts) if at.scope.is_function:
                if not any(isinstance(part, ast.Starred) for part in parts):
                    return [Data(True, tuple(tuple(self.values(part, at)) for part in parts))]
        is_container = isinstance(node, _CONTAINERS)
        return [Data(is_container and any(isinstance(one, ast.Name) for one in ast.walk(node)))]

    def _variable(self, name: str, at: Binding) -> list[Target]:
        scope = at.scope
        place: Binding | None = at
        while True:
            found = self.own(scope, name, place)
            if name in scope.arguments:
                is_replaced = any(not one.branches for one in scope.visible(name, place))
                found = found if is_replaced else [*scope.arguments[name], *found]
            if found:
                return found
            if scope.outer is None:
                break
            # A function runs later, when the scope around it has all its names.
            place = None if scope.is_function else scope.outer
            scope = scope.outer.scope
        if hasattr(builtins, name):
            return [Outside(f"builtins.{name}", at)]
        # A stub may use a name before its definition, and an imported submodule needs none.
        return self.member(scope.module, name) or [Unknown(name, at.location)]

    def _attributes(self, owner: ast.expr, name: str, node: ast.expr, at: Binding) -> list[Target]:
        found: list[Target] = []
        for target in self.values(owner, at):
            members = self.attribute(target, name, at) or [Unknown(ast.unparse(node), at.location)]
            found += [replace(one, condition=one.condition or target.condition) for one in members]
        return _few(found)

    def attribute(self, owner: Target, name: str, at: Binding) -> list[Target]:
        """Return ``owner.name``. It is empty if nothing is known of it."""
        match owner:
            case Module(name=module):
                return self.member(module, name) or [Outside(f"{module}.{name}", at)]
            case Outside(dotted=dotted):
                return [Outside(f"{dotted}.{name}", at)]
            case Class():
                found = self.classes.member(owner, name)
                if name == "apply" and self.classes.is_autograd_function(owner):
                    is_torchs = all(_is_torchs_own(target) for target in found)
                    return [Apply(owner)] if is_torchs else found
                return found
            case Instance(of=class_):
                return [_seen_on_instance(one) for one in self.classes.member(class_, name)]
            case Data():
                return [owner]
        return []


def _few(targets: Iterable[Target]) -> list[Target]:
    return list(dict.fromkeys(targets))[:_MAX_TARGETS]


def _is_torchs_own(target: Target) -> bool:
    return isinstance(target, Function) and target.at.scope.module == "torch.autograd.function"


def _seen_on_instance(member: Target) -> Target:
    if classes.is_property(member):
        return Data()
    return classes.bound(member) if isinstance(member, Function) else member


def _items_of(container: Target, node: ast.Subscript, at: Binding) -> Sequence[Target]:
    """Return ``container[...]``. An item of a class, as in ``list[int]``, is a type alias."""
    match container, node.slice:
        case Data(items=items), ast.Constant(value=int(index)) if index < len(items):
            return items[index]
        case Class() | Data(may_hold_functions=False), _:
            return [Data()]
        case Outside(dotted=dotted), _ if is_standard(dotted) and not is_torch(dotted):
            return [Data()]
        case Outside() | Unknown(may_be_function=False), _:
            return [Unknown(ast.unparse(node), at.location, may_be_function=False)]
    return [Unknown(ast.unparse(node), at.location)]
