"""Choosing the public names of a module or class, and warning of those that cannot be followed."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sphinxext_opdocs.analysis.python.public_api import classes
from sphinxext_opdocs.analysis.python.public_api.hidden_names import HiddenNames
from sphinxext_opdocs.analysis.python.public_api.resolver import Resolver
from sphinxext_opdocs.analysis.python.public_api.scopes import Binding, Scope
from sphinxext_opdocs.analysis.python.public_api.targets import (
    READABLE,
    Apply,
    Class,
    Function,
    Instance,
    Module,
    Outside,
    Partial,
    Target,
    Unknown,
    has_decorator,
)
from sphinxext_opdocs.model import Location, Problem
from sphinxext_opdocs.support.errors import OpdocsError, choose_from

_MAX_QUOTED = 60


@dataclass(frozen=True)
class Member:
    """Something callable that a module or class offers."""

    #: The name of its operator.
    name: str
    #: The dotted name that reaches it.
    dotted: str
    #: What it may be. There are several only if a condition chooses between them.
    targets: tuple[Target, ...]
    is_method: bool = False


class Members:
    """Finds the members of a module or class, and keeps the problems that it meets."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.problems: list[Problem] = []

    def holder(self, namespace: str) -> Scope | Class:
        """Return the module or class that the setting ``namespace`` names."""
        if scope := self._resolver.module_scope(namespace):
            return scope
        outer_name, _, name = namespace.rpartition(".")
        if not outer_name:
            raise OpdocsError(f"'path' has no module {namespace!r}. Correct 'path' or 'namespace'.")
        outer = self.holder(outer_name)
        if isinstance(outer, Scope):
            targets = self._resolver.member(outer.module, name)
        else:
            targets = self._resolver.classes.member(outer, name)
        for target in targets:
            if isinstance(target, Class):
                return target
            if isinstance(target, Module):
                return self.holder(target.name)
        choices = [outer_name, *self._resolver.layout.submodules(outer_name)]
        raise OpdocsError(
            f"{namespace!r} is no module or class in 'path'. Correct 'namespace'. "
            f"{choose_from(namespace, choices)}"
        )

    def of_class(self, class_: Class, namespace: str) -> Iterator[Member]:
        """Yield the methods and properties, with those inherited from classes that have source."""
        lineage = self._resolver.classes.lineage(class_)
        scopes = [self._resolver.body_scope(base.at) for base in lineage if isinstance(base, Class)]
        for name in sorted({name for scope in scopes for name in scope.history}):
            inherited = (self._definitions(scope, name) for scope in scopes)
            targets = [
                classes.bound(target) if isinstance(target, Function) else target
                for target in next(filter(None, inherited), [])
            ]
            if member := self._member(name, namespace, targets, is_listed=False):
                yield replace(member, is_method=True)

    def _definitions(self, scope: Scope, name: str) -> list[Target]:
        """A property is described by its getter, which a setter of the same name follows."""
        targets = self._resolver.own(scope, name)
        if any(has_decorator(target, "setter", "deleter") for target in targets):
            return self._resolver.bound_by(scope.history[name][0])
        return targets

    def of_module(self, scope: Scope, namespace: str) -> Iterator[Member]:
        """Yield the callables in ``__all__``, or without one those of the module's own package."""
        listed, unread = self._resolver.listed_names(scope)
        names = set(listed or ())
        hidden = HiddenNames(self._resolver, self.problems)
        changed_later = list(hidden.changes_in_functions(scope)) if listed is not None else []
        if listed is None or unread or changed_later:
            names.update(self._unlisted_names(scope))
            hidden.report_in(scope)
        for binding in *unread, *changed_later:
            hidden.report_unread_list(binding)
        for name in sorted(names):
            targets = self.targets_of(scope, name)
            is_listed = name in (listed or ())
            if not targets and is_listed:
                message = (
                    f"__all__ names {name!r}, and no statement that is followed defines it. "
                    "Import it under 'if TYPE_CHECKING:', or name it in 'exclude'"
                )
                place = self._place_in_list(scope, name)
                self.problems.append(Problem(place, message, "bad-export", name))
            elif member := self._member(name, namespace, targets, is_listed=is_listed):
                yield member

    def targets_of(self, scope: Scope, name: str) -> list[Target]:
        try:
            return self._resolver.member(scope.module, name)
        except RecursionError:
            return [Unknown(name, Location(scope.file))]

    def _unlisted_names(self, scope: Scope) -> Iterator[str]:
        """Yield the names that a module without ``__all__`` offers."""
        if not scope.file:
            return
        nodes = list(ast.walk(self._resolver.modules.tree(scope.file))) if scope.history else []
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        looked_into = {
            node.value.id
            for node in nodes
            if isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(node.value, ast.Name)
        }
        for name in scope.history:
            bindings = scope.visible(name)
            is_helper = name in used and all(map(_imports_a_helper, bindings))
            is_helper = is_helper or any(map(self._is_from_generated_module, bindings))
            # Without its source, `table.items()` is all that shows a name to be no function.
            may_be_data = name in looked_into and not name[0].isupper()
            is_data = may_be_data and self._is_imported_unseen(scope, name)
            if name.isidentifier() and bindings and not is_helper and not is_data:
                yield name
        if self._is_lazy(scope):
            yield from self._resolver.lazy_imports(scope)
            yield from (name for name in scope.typing_only if name not in used)
            stub = self._resolver.stub_scope(scope.module)
            yield from (name for name in (stub.history if stub else ()) if name.isidentifier())

    def _is_from_generated_module(self, binding: Binding) -> bool:
        modules = self._resolver.modules
        return modules.find(binding.module) in modules.generated

    def _is_lazy(self, scope: Scope) -> bool:
        """Whether the module has a ``__getattr__``, or may put an object with one in its place."""
        text = self._resolver.modules.text(scope.file)
        return "__getattr__" in scope.history or "sys.modules[__name__]" in text

    def _is_imported_unseen(self, scope: Scope, name: str) -> bool:
        return all(
            isinstance(target, Outside) and target.at.how == "imported"
            for target in self.targets_of(scope, name)
        )

    def _member(
        self, name: str, namespace: str, targets: list[Target], *, is_listed: bool
    ) -> Member | None:
        """Return the member if the name is callable. Warn if it may be, and cannot be read."""
        dotted = f"{namespace}.{name}"
        readable = [target for target in targets if self._is_readable(target)]
        # A stand-in for a compiled function that is missing says nothing about the real one.
        if any(map(self._is_compiled, targets)):
            readable = [target for target in readable if not _takes_anything(target)]
        if readable:
            own = [target for target in readable if is_listed or self._is_own(target)]
            return Member(name, dotted, tuple(own)) if own else None
        if name.isupper() or name.startswith("__"):
            return None
        for target in targets:
            if self._is_compiled(target):
                return Member(name, dotted, (target,))
            if problem := self._why_unread(name, target, is_listed=is_listed):
                self.problems.append(problem)
                break
        return None

    def _why_unread(self, name: str, target: Target, *, is_listed: bool) -> Problem | None:
        """Return the warning for a name that is not readable, unless it is no public function."""
        origin = _innermost(target)
        is_wanted = is_listed or origin is not target
        declare = "Declare it with a 'def' under 'if TYPE_CHECKING:'"
        if isinstance(origin, Outside) and isinstance(origin.at.statement, ast.Import):
            return None  # a module
        if isinstance(origin, Unknown) and (is_wanted or origin.may_be_function):
            code = " ".join(origin.code.split())
            code = code if len(code) <= _MAX_QUOTED else f"{code[:_MAX_QUOTED]}..."
            place, fault = origin.location, f"comes from '{code}', which is not followed. {declare}"
        elif isinstance(origin, Outside) and self._resolver.layout.is_own(origin.dotted):
            place = origin.at.location
            fault = f"is {origin.dotted}, and no statement that is followed defines that. {declare}"
        elif isinstance(origin, Outside) and is_wanted:
            place = origin.at.location
            fault = f"is {origin.dotted}, whose source is not in 'path'. Add its package there"
        else:
            return None
        return Problem(place, f"{name!r} {fault}, or name it in 'exclude'", "bad-export", name)

    def _is_readable(self, target: Target) -> bool:
        target = _innermost(target)
        if isinstance(target, Instance):
            return self._resolver.classes.call_of(target) is not None
        if isinstance(target, Class) and self._resolver.classes.is_enum_or_exception(target):
            return False  # nobody calls it to compute something
        return isinstance(target, READABLE) and not has_decorator(target, "type_check_only")

    def _is_own(self, target: Target) -> bool:
        """Whether *target* was made in the package that is being read."""
        if isinstance(target, Apply):
            target = target.owner
        if isinstance(target, (Function, Class, Instance, Partial)):
            return self._resolver.layout.is_own(target.at.scope.module)
        return False

    def _is_compiled(self, target: Target) -> bool:
        """Whether *target* is a function that the project builds or registers with torch."""
        origin, layout = _innermost(target), self._resolver.layout
        if not isinstance(origin, Outside):
            return False
        if isinstance(origin.at.statement, ast.Import):
            return False
        if origin.dotted.startswith("torch.ops."):
            return origin.dotted.count(".") >= 3
        module = origin.dotted.rpartition(".")[0]
        files = layout.files_of(module)
        # What a package with source lacks may be the compiled module itself.
        is_in_compiled_module = bool(module) and (
            not files or bool(files.stub and not files.source)
        )
        return layout.is_own(origin.dotted) and (is_in_compiled_module or bool(target.docstring))

    def _place_in_list(self, scope: Scope, name: str) -> Location:
        for binding in scope.history["__all__"]:
            for node in ast.walk(binding.statement):
                if isinstance(node, ast.Constant) and node.value == name:
                    return Location(scope.file, node.lineno)
        return scope.history["__all__"][0].location


def _innermost(target: Target) -> Target:
    while isinstance(target, Partial):
        target = target.inner
    return target


def _takes_anything(target: Target) -> bool:
    if not isinstance(target, Function):
        return False
    declared = target.node.args
    return bool(declared.vararg) and not (declared.posonlyargs or declared.args)


def _imports_a_helper(binding: Binding) -> bool:
    """Whether a name that a module uses is imported only for that, and not for the module's users.

    A package's ``__init__`` imports for its users. So does ``import blur as blur``, and a name from
    a private module has no other public place.
    """
    scope = binding.scope
    if not isinstance(binding.statement, ast.ImportFrom) or scope.module == scope.package:
        return False
    if any(part.startswith("_") for part in binding.module.split(".")):
        return False
    return not any(one.name == one.asname == binding.name for one in binding.statement.names)
