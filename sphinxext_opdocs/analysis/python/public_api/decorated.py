"""Finding the functions with certain decorators, in a module and all modules under it."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.public_api import classes
from sphinxext_opdocs.analysis.python.public_api.members import Member, Members
from sphinxext_opdocs.analysis.python.public_api.resolver import Resolver
from sphinxext_opdocs.analysis.python.public_api.scopes import Binding, Scope
from sphinxext_opdocs.analysis.python.public_api.targets import (
    Class,
    Function,
    Outside,
    Partial,
    Target,
    decorators_of,
)

#: The methods whose decorators count for their class, since calling the class runs them.
_CALLED_METHODS = ("__init__", "__new__")


class Decorators:
    """Tells whether something has one of the decorators that the user has named."""

    def __init__(self, resolver: Resolver, wanted: Sequence[str]) -> None:
        self._resolver = resolver
        self._wanted = wanted
        #: The wanted decorators that have been seen on something.
        self.seen: set[str] = set()

    def are_on(self, target: Target) -> bool:
        matching = self._matching(
            name for node, at in decorators_of(target) for name in self._names_of(node, at, set())
        )
        self.seen |= matching
        return bool(matching)

    def modules_that_may_use(self) -> set[str]:
        """Return the modules whose text has the name of a decorator, or of an alias of one.

        Only these have to be parsed, which in a large package is most of the work.
        """
        layout = self._resolver.layout
        unmatched = dict(layout.files_under(layout.package))
        found: set[str] = set()
        words = {name.rpartition(".")[2] for name in self._wanted}
        while words:
            mention = re.compile(rf"(?:{'|'.join(sorted(words))})\b")
            text_of = self._resolver.modules.text
            matched = [name for name, file in unmatched.items() if mention.search(text_of(file))]
            words = set()
            for module in matched:
                found.add(module)
                del unmatched[module]
                words.update(self._aliases_in(module))
        return found

    def _aliases_in(self, module: str) -> Iterator[str]:
        scope = self._resolver.module_scope(module)
        for name, bindings in scope.history.items() if scope else ():
            if not any(one.value or one.attribute not in ("", name) for one in bindings):
                continue
            if scope and self._matching(self._names_in(scope, name, [], set())):
                yield name

    def _matching(self, names: Iterable[str]) -> set[str]:
        return {wanted for name in names for wanted in self._wanted if _is_named(name, wanted)}

    def _names_of(self, node: ast.expr, at: Binding, seen: set[Binding]) -> Iterator[str]:
        """Yield each dotted name that a decorator goes by, from its spelling to its definition."""
        if isinstance(node, ast.Call):
            yield from self._names_of(node.func, at, seen)
            return
        first, *rest = syntax.chain_of(node)
        yield ".".join([first, *rest])
        for target in self._resolver.values(node, at):
            while isinstance(target, Partial):
                target = target.inner
            if isinstance(target, Outside):
                yield target.dotted
            elif isinstance(target, (Function, Class)):
                yield f"{target.at.scope.module}.{target.at.name}"
        scope = at.scope
        while first not in scope.history and scope.outer:
            scope = scope.outer.scope
        yield from self._names_in(scope, first, rest, seen)

    def _names_in(
        self, scope: Scope, name: str, rest: list[str], seen: set[Binding]
    ) -> Iterator[str]:
        """Go through imports, and through assignments such as ``tuned = triton.autotune(...)``."""
        for binding in scope.history.get(name, ()):
            if binding in seen:
                continue
            seen.add(binding)
            if binding.module:
                yield ".".join(filter(None, [binding.module, binding.attribute, *rest]))
            if binding.attribute and (source := self._resolver.module_scope(binding.module)):
                yield from self._names_in(source, binding.attribute, rest, seen)
            if binding.value and not rest:
                yield from self._names_of(binding.value, binding, seen)


def _is_named(dotted: str, wanted: str) -> bool:
    """``jit`` names any ``jit``, and ``triton.jit`` also names ``triton.runtime.jit``."""
    parts, wanted_parts = dotted.split("."), wanted.split(".")
    if parts[-len(wanted_parts) :] == wanted_parts:
        return True
    return len(wanted_parts) > 1 and (parts[0], parts[-1]) == (wanted_parts[0], wanted_parts[-1])


def decorated_members(resolver: Resolver, decorators: Decorators, scope: Scope) -> list[Member]:
    """Return what has one of *decorators* in the module *scope* or under it.

    Each comes once, by the shortest dotted name that reaches it.
    """
    # A package may offer the functions of the modules under it by shorter names.
    with_packages = {
        module.rsplit(".", levels)[0]
        for module in decorators.modules_that_may_use()
        for levels in range(module.count(".") + 1)
    }
    below = (module for module in with_packages if module.startswith(f"{scope.module}."))
    modules = [scope.module, *sorted(below, key=_rank)]
    by_target: dict[Target, Member] = {}
    for module in modules:
        for member in _candidates(resolver, module, is_top=module == scope.module):
            chosen = tuple(one for one in member.targets if _counts(resolver, decorators, one))
            earlier = by_target.get(chosen[0]) if chosen else None
            if chosen and (earlier is None or (_is_private(earlier) and not _is_private(member))):
                by_target[chosen[0]] = replace(member, targets=chosen)
    return _with_distinct_names(list(by_target.values()))


def _rank(module: str) -> tuple[bool, int, str]:
    return "._" in module, module.count("."), module


def _is_private(member: Member) -> bool:
    return member.name.startswith("_")


def _candidates(resolver: Resolver, module: str, *, is_top: bool) -> Iterator[Member]:
    """Yield what a module defines or offers its users, and the methods of its classes."""
    scope = resolver.module_scope(module)
    if scope is None:
        return
    # Its warnings are about names that may have no decorator, so they are dropped.
    finder = Members(resolver)
    is_offering = is_top or module == scope.package
    members = list(finder.of_module(scope, module)) if is_offering else []
    for name, bindings in scope.history.items():
        if name.isidentifier() and any(binding.how != "imported" for binding in bindings):
            members.append(Member(name, f"{module}.{name}", tuple(finder.targets_of(scope, name))))
    for member in members:
        yield member
        for target in member.targets:
            if isinstance(target, Class) and not resolver.classes.is_autograd_function(target):
                yield from _methods(resolver, target, member)


def _methods(resolver: Resolver, class_: Class, owner: Member) -> Iterator[Member]:
    body = resolver.body_scope(class_.at)
    for name in body.history:
        methods = (one for one in resolver.own(body, name) if isinstance(one, Function))
        targets = tuple(classes.bound(one) for one in methods if not classes.is_property(one))
        if name not in _CALLED_METHODS:
            # The underscore of a private method goes to the front, where `private` looks for it.
            is_private = name.startswith("_") and not name.endswith("__")
            prefix = "_" if is_private and not _is_private(owner) else ""
            operator = f"{prefix}{owner.name}_{name.strip('_')}"
            yield Member(operator, f"{owner.dotted}.{name}", targets, is_method=True)


def _counts(resolver: Resolver, decorators: Decorators, target: Target) -> bool:
    parts: list[Target | None] = [target]
    if isinstance(target, Class):
        is_function = resolver.classes.is_autograd_function(target)
        called = ("forward",) if is_function else _CALLED_METHODS
        parts += [resolver.classes.method(target, name) for name in called]
    # Each part is asked, so that all the decorators which are there count as seen.
    answers = [decorators.are_on(part) for part in parts if part]
    return any(answers)


def _with_distinct_names(members: list[Member]) -> list[Member]:
    """Tell apart the members that share a name by the parts of their modules' names that differ.

    So ``mylib.blur.kernel`` stays ``kernel``, and ``mylib.cuda.blur.kernel`` is ``kernel__cuda``.
    """
    by_name: dict[str, list[Member]] = {}
    for member in members:
        by_name.setdefault(member.name, []).append(member)
    renamed = []
    used: Counter[str] = Counter()
    for name, namesakes in sorted(by_name.items()):
        shared = set.intersection(*(set(member.dotted.split(".")) for member in namesakes))
        for member in namesakes:
            own = [part.strip("_") for part in member.dotted.split(".") if part not in shared]
            distinct = f"{name}__{'_'.join(own)}" if own else name
            used[distinct] += 1
            number = f"_{used[distinct]}" if used[distinct] > 1 else ""
            renamed.append(replace(member, name=distinct + number))
    return renamed
