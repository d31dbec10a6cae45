"""Reading and setting variables, and the imports that bind them."""

from __future__ import annotations

import ast
import builtins
import typing
from typing import Any

from sphinxext_opdocs.analysis.python.forgetting import escape, escaping_parts, is_data
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.modules import is_standard
from sphinxext_opdocs.analysis.python.torch_names import star_export
from sphinxext_opdocs.analysis.python.values import (
    MISSING,
    UNKNOWN,
    Container,
    Either,
    ExternalName,
    LazyImport,
    Scope,
    StandIn,
    choices_of,
    one_of,
)

#: The imports that one search for a name has already followed. This keeps the search linear.
_Followed = set[tuple[str, str]]
_CONSTANTS = {"typing.TYPE_CHECKING": False, "typing_extensions.TYPE_CHECKING": False}


def look_up(machine: Machine, name: str, scope: Scope) -> Any:
    """Return the value of a variable. One that the files do not define is an external name."""
    found = _read(machine, scope.owner_of(name), name, set())
    return ExternalName(name) if found is MISSING else found


def module_member(machine: Machine, module: str, name: str) -> Any:
    """Return the value of ``module.name``, or that name itself if the files do not set it."""
    return _member(machine, module, name, set())


def bind(machine: Machine, name: str, value: Any, scope: Scope) -> None:
    machine.paths.write(scope.owners.get(name, scope), name, value)
    if isinstance(value, Container) and value.is_lazy and value.valid_at is None:
        value.valid_at = machine.paths.changes


def run_import(machine: Machine, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
    """Bind the names of an import statement."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            module = machine.modules.absolute(alias.name, 0, scope.file)
            _start_import(machine, module)
            # `import a.b` binds `a`, and `import a.b as c` binds `a.b`.
            top_level = alias.name.partition(".")[0]
            bound = module if alias.asname or top_level == alias.name else top_level
            bind(machine, alias.asname or top_level, ExternalName(bound), scope)
            continue
        module = machine.modules.absolute(node.module or "", node.level, scope.file)
        _start_import(machine, module)
        if alias.name == "*":
            _import_all(machine, module, scope)
        else:
            _start_import(machine, f"{module}.{alias.name}")
            bind(machine, alias.asname or alias.name, _imported(machine, module, alias.name), scope)


def _start_import(machine: Machine, module: str) -> None:
    if not is_standard(module) or module.count(".") > 1:
        machine.paths.may_raise()
    if machine.imports_at_once and (file := machine.modules.find(module)):
        machine.module(file)


def _imported(machine: Machine, module: str, name: str) -> Any:
    """Take the value now if there is one, because the module may set the variable again."""
    scope = machine.scopes.get(machine.modules.find(module) or "")
    if scope and name in scope.slots and name not in scope.unsteady and name not in scope.exposed:
        return scope.slots[name]
    return LazyImport(module, name)


def _import_all(machine: Machine, module: str, scope: Scope) -> None:
    file = machine.modules.find(module)
    if not file:
        scope.open_imports.append(module)
        if not is_standard(module):
            _doubt_data(machine, scope)
        return
    source = machine.module(file)
    listed = source.slots.get("__all__")
    names = _listed_names(listed)
    if names is None:
        names = [name for name in source.slots if not name.startswith("_")]
        inherited = [module] if file in machine.unfinished else source.open_imports
        scope.open_imports = list(dict.fromkeys([*scope.open_imports, *inherited]))
    is_certain = listed is None or _listed_names(listed) is not None
    for name in names:
        value, old = _imported(machine, module, name), scope.slots.get(name, MISSING)
        if not is_certain or MISSING in choices_of(value):
            value = one_of([*(new for new in choices_of(value) if new is not MISSING), old])
        if value is not old:
            machine.paths.write(scope, name, value)


def _listed_names(listed: Any) -> list[str] | None:
    """Return the names in ``__all__``, or None if they are not all known."""
    if isinstance(listed, Container) and listed.content.is_exact:
        listed = tuple(listed.content.items)
    if isinstance(listed, tuple) and all(isinstance(name, str) for name in listed):
        return list(listed)
    return None


def _doubt_data(machine: Machine, scope: Scope) -> None:
    """An unknown module may override any setting that was made before its ``import *``."""
    for name, value in list(scope.slots.items()):
        if is_data(value) and not name.startswith("_"):
            machine.paths.write(scope, name, one_of([value, UNKNOWN]))


def _read(machine: Machine, owner: Scope, name: str, followed: _Followed) -> Any:
    """Return the variable *name* of *owner*, or ``MISSING``."""
    value = owner.slots.get(name, MISSING)
    if value is MISSING:
        value = _from_open_imports(machine, owner, name, followed)
    elif isinstance(value, (Either, LazyImport)):
        # A path on which the variable is not set ends here, with a NameError.
        choices = [choice for choice in choices_of(value) if choice is not MISSING]
        if len(choices) < len(choices_of(value)):
            machine.paths.may_raise()
        value = one_of([_resolved(machine, choice, followed) for choice in choices])
    if name in owner.exposed:
        escape(machine, *escaping_parts(value, may_change=owner.exposed[name]))
    if name in owner.unsteady and not isinstance(value, StandIn):
        escape(machine, value)
        return UNKNOWN if value is MISSING else one_of([value, UNKNOWN])
    return value


def _resolved(machine: Machine, value: Any, followed: _Followed) -> Any:
    if isinstance(value, LazyImport):
        return _member(machine, value.module, value.attribute, followed)
    return value


def _member(machine: Machine, module: str, name: str, followed: _Followed) -> Any:
    full_name = f"{module}.{name}"
    found = _member_if_set(machine, module, name, followed)
    if found is MISSING or (found is UNKNOWN and machine.modules.find(full_name)):
        return _CONSTANTS.get(full_name, ExternalName(full_name))
    return found


def _member_if_set(machine: Machine, module: str, name: str, followed: _Followed) -> Any:
    file = machine.modules.find(module)
    if not file or (file, name) in followed:
        return MISSING
    followed.add((file, name))
    return _read(machine, machine.module(file), name, followed)


def _from_open_imports(machine: Machine, scope: Scope, name: str, followed: _Followed) -> Any:
    if hasattr(builtins, name):
        return MISSING
    for module in reversed(scope.open_imports):
        if star_export(module, name) or (module == "typing" and name in typing.__all__):
            return _member(machine, module, name, followed)
        found = _member_if_set(machine, module, name, followed)
        if found is not MISSING:
            return found
    return MISSING
