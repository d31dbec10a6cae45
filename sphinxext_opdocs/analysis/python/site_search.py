"""Searching a project for all that looks like a registration, by its syntax and imports alone.

The search starts at torch's own functions. A function that passes its parameters to one is a
*helper*, and so is a class with such a method, or another name for either. The uses of each helper
are searched for in turn. Only files that mention one of these names are ever parsed.
"""

from __future__ import annotations

import ast
import enum
import re
from collections import deque

from sphinxext_opdocs.analysis.python import foreign_helpers, syntax, torch_names
from sphinxext_opdocs.analysis.python.inputs import takes_from_parameters
from sphinxext_opdocs.analysis.python.modules import is_standard
from sphinxext_opdocs.analysis.python.outline import Use
from sphinxext_opdocs.analysis.python.sites import Site, Sites
from sphinxext_opdocs.analysis.python.symbols import Symbol, Symbols
from sphinxext_opdocs.analysis.python.syntax import FUNCTIONS

#: A test of a file's text that saves parsing those which only have a common word such as `impl`.
_MAY_CALL = re.compile(r"\b(define|impl)\(|[.'\"]define\b|library\.impl\b|library import")
_IMPORTS_LIBRARY = re.compile(r"torch\.library|from torch import [^\n]*library")
#: ``add_docs(torch.ops.mylib.blur, "...")``, or an assignment to a docstring.
_MAY_DOCUMENT = re.compile(r"doc\w*\(\s*torch\.ops|__doc__ *\+?=")
#: The methods that run when a class or an instance is called.
_IMPLICIT_METHODS = ("__init__", "__post_init__", "__new__", "__call__")


class Role(enum.IntEnum):
    """What a call may register. A helper that does both has the greater role."""

    NOTHING = 0
    #: A kernel or a docstring.
    ADDITION = 1
    DEFINITION = 2


def find_sites(symbols: Symbols) -> Sites:
    return _Search(symbols).run()


class _Search:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._sites = Sites()
        #: The role of each helper, by its method. That of the symbol itself is under "", and that
        #: of its result under "__call__".
        self._helpers: dict[Symbol, dict[str, Role]] = {}
        self._discoveries = 0
        self._roles: dict[Use, Role] = {}
        #: The names whose uses are still to be looked at, each with the methods to look for.
        self._pending: deque[tuple[str, tuple[str, ...]]] = deque()

    def run(self) -> Sites:
        symbols = self._symbols
        for file in symbols.files_with("library"):
            if _IMPORTS_LIBRARY.search(symbols.modules.text(file)):
                self._sites.files.add(file)
        for name in (*torch_names.DEFINING, *torch_names.IMPLEMENTING):
            for file in symbols.files_with(name):
                if name not in ("define", "impl") or _MAY_CALL.search(symbols.modules.text(file)):
                    self._search_file(file, name, ())
        for file in symbols.modules.files:
            text = symbols.modules.text(file)
            if ("__doc__" in text or "torch.ops" in text) and _MAY_DOCUMENT.search(text):
                self._search_docstrings(file)
        for site in foreign_helpers.sites_in(symbols):
            self._add(site.use, Role.DEFINITION, site)
        # A name is searched for again only if a helper has been found since the last time.
        searched: dict[tuple[str, tuple[str, ...]], int] = {}
        while self._pending:
            wanted = self._pending.popleft()
            if searched.get(wanted) != self._discoveries:
                searched[wanted] = self._discoveries
                for file in symbols.files_with(wanted[0]):
                    self._search_file(file, *wanted)
        return self._sites

    def _search_file(self, file: str, name: str, methods: tuple[str, ...]) -> None:
        outline = self._symbols.outline(file)
        if not outline.is_readable:
            self._sites.files.add(file)
        for alias in outline.renamed.get(name, ()):
            # Other files may import it from here by its new name.
            self._pending.append((alias, methods))
        for word in (name, *methods):
            for use in outline.uses.get(word, ()):
                role = self._role_of(use)
                if not role and word != name and use.chain[-1] == word:
                    role = self._role_of_method(use, name)
                if role > self._roles.get(use, Role.NOTHING):
                    self._add(use, role, Site(use, use.chain[-1]))

    def _role_of(self, use: Use) -> Role:
        role = Role.NOTHING
        is_local = _is_local(use, use.chain[0])
        for symbol, rest in [] if is_local else self._symbols.meanings(use.file, use.chain):
            if not symbol:
                role = max(role, _role_of_name(torch_names.library_function(".".join(rest))))
                continue
            methods = self._helpers.get(symbol, {})
            role = max(role, methods.get(rest[-1] if rest else "", Role.NOTHING))
            if isinstance(use.node, ast.ClassDef):
                role = max(role, methods.get("__init_subclass__", Role.NOTHING))
            if methods and not rest:
                self._inherit(use, methods)
        return role or self._role_of_unknown_method(use)

    def _role_of_unknown_method(self, use: Use) -> Role:
        """Judge ``x.define(...)`` and the like, where ``x`` may be a library or an operator."""
        name = use.chain[-1]
        if len(use.chain) < 2 or name in ("custom_op", "triton_op"):
            return Role.NOTHING
        # Parsers, TorchScript and many other things have a `define` or an `impl` too.
        if name in ("define", "impl") and not self._may_be_library_method(use):
            return Role.NOTHING
        return _role_of_name(name)

    def _role_of_method(self, use: Use, class_name: str) -> Role:
        """Judge ``x.method(...)`` for an ``x`` that may be an instance of a helper class."""
        if len(use.chain) < 2 or (use.chain[0] and not _is_local(use, use.chain[0])):
            return Role.NOTHING
        meanings = self._symbols.meanings(use.file, (class_name,))
        roles = (
            self._helpers.get(one.symbol, {}).get(use.chain[-1]) for one in meanings if one.symbol
        )
        return max(filter(None, roles), default=Role.NOTHING)

    def _may_be_library_method(self, use: Use) -> bool:
        texts = [
            node.value
            for node in syntax.own_nodes(*use.arguments[:1])
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        if any("def " in text for text in texts):
            return False
        if any(") ->" in text for text in texts) or "lib" in use.chain[-2].lower():
            return True
        has_library = all(self._symbols.mentions(use.file, word) for word in ("torch", "Library"))
        return has_library and use.is_call

    def _add(self, use: Use, role: Role, site: Site) -> None:
        self._roles[use] = role
        sites = self._sites
        sites.include(use)
        if role is Role.DEFINITION and use.is_call:
            sites.definitions[use.node] = site
            sites.around_definitions.update([use.statement, *use.around])
        if not use.functions:
            makes_decorator = use.chain[-1] in ("custom_op", "triton_op")
            if not use.is_call or (makes_decorator and not self._is_given_function(use)):
                self._add_aliases(use, {"": role})
        elif not use.is_call or takes_from_parameters(use):
            self._add_enclosing_helper(use, role)

    def _add_enclosing_helper(self, use: Use, role: Role) -> None:
        functions = use.functions
        if role is Role.DEFINITION:
            self._sites.helpers.update(one for one in functions if syntax.parameters_of(one))
        outermost = next(one for one in use.around if isinstance(one, (*FUNCTIONS, ast.ClassDef)))
        if isinstance(outermost, ast.Lambda):
            for name in _assigned_names(use.around):
                self._add_helper(Symbol(use.file, name), {"": role})
            return
        if outermost is not functions[0]:
            method = getattr(functions[0], "name", "")
            decorators = map(syntax.chain_of, getattr(functions[0], "decorator_list", ()))
            is_property = any(chain[-1].endswith("property") for chain in decorators)
            names = [method, ""] if method in _IMPLICIT_METHODS or is_property else [method]
        elif len(functions) > 1 or isinstance(use.around[-1], ast.Return) or not use.is_call:
            names = ["", "__call__"]  # what it returns may be the decorator that registers
        else:
            names = [""]
        self._add_helper(Symbol(use.file, outermost.name), dict.fromkeys(names, role))

    def _inherit(self, use: Use, methods: dict[str, Role]) -> None:
        """Pass a helper's roles on to a subclass, to another name for it, or to its result."""
        if isinstance(use.node, ast.ClassDef):
            if not use.functions:
                self._add_helper(Symbol(use.file, use.node.name), methods)
        elif not use.is_call:
            self._add_aliases(use, methods)
        else:
            of_result = {
                name: role for name, role in methods.items() if name not in ("", "__call__")
            }
            if "__call__" in methods and not self._is_given_function(use):
                of_result[""] = methods["__call__"]
            self._add_aliases(use, of_result)

    def _is_given_function(self, use: Use) -> bool:
        """A decorator factory that gets its function at once returns the finished operator."""
        for argument in use.arguments:
            for symbol, rest in self._symbols.meanings(use.file, syntax.chain_of(argument)):
                if not symbol and not is_standard(rest[0]):
                    return True
                if symbol and isinstance(self._symbols.bindings(symbol)[0], FUNCTIONS):
                    return True
        return False

    def _add_aliases(self, use: Use, methods: dict[str, Role]) -> None:
        """After ``op = helper(lib)`` or ``op = lib.define``, calling ``op`` may register too."""
        if use.decorated or use.functions:
            return
        # The use is the whole value, or the first argument of `partial` or a wrapper like it.
        depth = 1 if use.is_call else 2
        if any(isinstance(node, (ast.Assign, ast.AnnAssign)) for node in use.around[-depth:]):
            for name in _assigned_names(use.around):
                self._add_helper(Symbol(use.file, name), methods)

    def _add_helper(self, symbol: Symbol, methods: dict[str, Role]) -> None:
        known = self._helpers.setdefault(symbol, {})
        new = {name: role for name, role in methods.items() if role > known.get(name, Role.NOTHING)}
        if new:
            known.update(new)
            self._discoveries += 1
            called_by_name = (name for name in new if name and not name.startswith("__"))
            self._pending.append((symbol.name, tuple(called_by_name)))

    def _search_docstrings(self, file: str) -> None:
        """Include a file that may attach docstrings, and the functions in it that do."""
        self._sites.files.add(file)
        for statements in self._symbols.outline(file).bindings.values():
            for function in statements:
                if isinstance(function, ast.FunctionDef):
                    self._search_docstrings_in(file, function)

    def _search_docstrings_in(self, file: str, function: ast.FunctionDef) -> None:
        parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        for node in ast.walk(function):
            match node:
                case ast.Attribute(attr="__doc__", ctx=ast.Store(), value=owner):
                    self._sites.functions.add(function)
                    if syntax.chain_of(owner)[0] in parameters:
                        self._add_helper(Symbol(file, function.name), {"": Role.ADDITION})
                case ast.Call(func=callee, args=[first, _]) if "ops" in syntax.chain_of(first):
                    if "doc" in syntax.chain_of(callee)[-1].lower():
                        self._sites.functions.add(function)


def _role_of_name(name: str) -> Role:
    if name in torch_names.DEFINING:
        return Role.DEFINITION
    return Role.ADDITION if name in torch_names.IMPLEMENTING else Role.NOTHING


def _assigned_names(around: tuple[ast.AST, ...]) -> list[str]:
    """Return the variables that the innermost statement among *around* assigns to."""
    statement = next((node for node in reversed(around) if isinstance(node, ast.stmt)), None)
    if isinstance(statement, ast.Assign):
        return [name for target in statement.targets for name in syntax.names_bound_by(target)]
    return syntax.names_bound_by(statement.target) if isinstance(statement, ast.AnnAssign) else []


def _is_local(use: Use, name: str) -> bool:
    return any(name in syntax.local_variables(function) for function in use.functions)
